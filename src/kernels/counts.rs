//! Counting codes, and the information in counts.

/// Below this many cells, neighbouring rows often hit one cell and would wait for each other.
const FEW_CELLS: usize = 512;

/// Adds one to `counts[code]` for each code.
pub fn tally(counts: &mut [u32], codes: &[i32]) {
    if counts.len() > FEW_CELLS || codes.len() < FEW_CELLS {
        return codes.iter().for_each(|&code| counts[code as usize] += 1);
    }
    let mut copies = [[0u32; FEW_CELLS]; 4];
    let (runs, rest) = codes.as_chunks::<4>();
    for run in runs {
        for (copy, &code) in copies.iter_mut().zip(run) {
            copy[code as usize % FEW_CELLS] += 1;
        }
    }
    for (cell, count) in counts.iter_mut().enumerate() {
        *count += copies.iter().map(|copy| copy[cell]).sum::<u32>();
    }
    tally(counts, rest);
}

/// Adds `other` to `counts`, cell by cell.
pub fn add(counts: &mut [u32], other: &[u32]) {
    counts.iter_mut().zip(other).for_each(|(count, more)| *count += more);
}

/// In nats. Summed in order of size, so that relabelling the levels cannot break a tie.
pub fn entropy(counts: impl IntoIterator<Item = u32>) -> f64 {
    let mut counts: Vec<u32> = counts.into_iter().filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let rows: f64 = counts.iter().map(|&count| f64::from(count)).sum();
    let term = |run: &[u32]| run.len() as f64 * f64::from(run[0]) / rows * libm::log(rows / f64::from(run[0]));
    counts.chunk_by(|a, b| a == b).fold(0.0, |sum, run| sum + term(run))
}
