//! Sorts a short list and counts its repeats, as every row of a sparse vector needs.

use super::simd::vectorized;

const LANES: usize = 32;
/// Between these lengths, comparing all pairs in vector registers beats sorting.
const RANKED: std::ops::Range<usize> = 8..256;

/// Appends the distinct values in ascending order, and how often each occurs. It may reorder `values`.
#[inline(always)]
pub fn count_runs(values: &mut [i32], distinct: &mut Vec<i32>, counts: &mut Vec<f32>) {
    // A category's vector has an entry or two, for which a sort would be mostly overhead.
    match *values {
        [only] => {
            distinct.push(only);
            counts.push(1.0);
        }
        [a, b] if a != b => {
            distinct.extend([a.min(b), a.max(b)]);
            counts.extend([1.0; 2]);
        }
        _ => count_many(values, distinct, counts),
    }
}

fn count_many(values: &mut [i32], distinct: &mut Vec<i32>, counts: &mut Vec<f32>) {
    if !RANKED.contains(&values.len()) {
        values.sort_unstable();
        for run in values.chunk_by(|a, b| a == b) {
            distinct.push(run[0]);
            counts.push(run.len() as f32);
        }
        return;
    }
    vectorized! {
        // Equal values have the same number of smaller ones, and so meet in one place.
        let (mut sorted, mut repeats) = ([0; RANKED.end], [0u8; RANKED.end]);
        for group in values.chunks(LANES) {
            let (mut lanes, mut smaller) = ([0; LANES], [0u32; LANES]);
            lanes[..group.len()].copy_from_slice(group);
            for &value in values.iter() {
                // Opaque, so that the lanes are vectorised and not this loop.
                let value = std::hint::black_box(value);
                for lane in 0..LANES {
                    smaller[lane] += u32::from(value < lanes[lane]);
                }
            }
            for (&value, rank) in group.iter().zip(smaller) {
                sorted[usize::from(rank as u8)] = value;
                repeats[usize::from(rank as u8)] += 1;
            }
        }
        let mut kept = 0u8;
        for rank in 0..values.len() {
            let count = repeats[rank];
            (sorted[usize::from(kept)], repeats[usize::from(kept)]) = (sorted[rank], count);
            kept += u8::from(count != 0);
        }
        distinct.extend_from_slice(&sorted[..usize::from(kept)]);
        counts.extend(repeats[..usize::from(kept)].iter().map(|&count| f32::from(count)));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use crate::kernels::random::word;

    #[test]
    fn it_agrees_with_a_sorted_map_at_every_length() {
        for (length, range) in (0..300).flat_map(|length| [(length, 1), (length, 40), (length, 1 << 31)]) {
            let mut values: Vec<i32> = (0..length).map(|at| (word(length, at) % range) as i32).collect();
            let mut want = BTreeMap::new();
            values.iter().for_each(|&value| *want.entry(value).or_insert(0.0) += 1.0);
            let mut got = (Vec::new(), Vec::new());
            super::count_runs(&mut values, &mut got.0, &mut got.1);
            assert_eq!(got, want.into_iter().unzip());
        }
    }
}
