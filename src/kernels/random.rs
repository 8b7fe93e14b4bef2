//! Random draws that depend on a seed, a purpose and a position, and on nothing else.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// SplitMix64's finaliser: every bit of the input moves every bit of the output.
#[inline(always)]
pub fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// A seed of its own for each purpose, so that two steps never make the same draw.
pub fn salted(seed: u64, purpose: &str) -> u64 {
    xxh3_64_with_seed(purpose.as_bytes(), seed)
}

/// The `index`th number of the stream `salt`.
#[inline(always)]
pub fn word(salt: u64, index: u64) -> u64 {
    mix(salt.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// Likewise, uniform in [0, 1).
#[inline(always)]
pub fn uniform(salt: u64, index: u64) -> f64 {
    (word(salt, index) >> 11) as f64 / (1u64 << 53) as f64
}

/// The numbers below `count`, in random order.
pub fn shuffled(count: usize, salt: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    (1..count).for_each(|last| order.swap(last, (word(salt, last as u64) % (last as u64 + 1)) as usize));
    order
}

/// At most `most` of `rows` positions, one from each of equal stretches, so that no cycle in the rows is in step.
pub fn thinned(rows: usize, most: usize) -> impl Iterator<Item = usize> {
    let count = most.min(rows);
    (0..count).map(move |stretch| {
        let [start, end] = [stretch, stretch + 1].map(|bound| bound * rows / count);
        start + (word(0, stretch as u64) % (end - start) as u64) as usize
    })
}
