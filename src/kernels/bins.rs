//! Numbers to bins.

use super::simd::{self, WHOLE};

/// How many of the ascending `cuts` are at or below each value, or `missing` for NaN.
pub fn bin(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    match cuts.len() {
        ..=4 => compare_all::<4>(values, cuts, missing),
        5..=9 => compare_all::<9>(values, cuts, missing),
        10..=15 => compare_all::<15>(values, cuts, missing),
        16..=24 => compare_all::<24>(values, cuts, missing),
        _ => search(values, cuts, missing),
    }
}

/// For few cuts this beats a search. With their number fixed they stay in registers, and each lane takes a value.
fn compare_all<const N: usize>(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    let cuts: [f64; N] = std::array::from_fn(|i| cuts.get(i).copied().unwrap_or(f64::NAN));
    simd::map(
        values,
        #[inline(always)]
        move |x| {
            // Counted in a float's low bits, so that the lanes stay as wide as the comparisons and need no packing.
            let below = cuts.iter().fold(WHOLE.to_bits(), |below, &cut| below + u64::from(cut <= x));
            simd::nearest_i32(if x.is_nan() { missing.into() } else { f64::from_bits(below) - WHOLE })
        },
    )
}

/// Binary searches for a run of values in step, so that no search waits for its own last load.
fn search(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    const RUN: usize = 8;
    let (runs, rest) = values.as_chunks::<RUN>();
    let mut bins = Vec::with_capacity(values.len());
    for run in runs {
        let (mut first, mut left) = ([0; RUN], cuts.len());
        while left > 1 {
            let half = left / 2;
            for (first, &x) in first.iter_mut().zip(run) {
                // SAFETY: `first + left` never exceeds the number of cuts, and `half` is under `left`.
                let cut = unsafe { *cuts.get_unchecked(*first + half) };
                *first = std::hint::select_unpredictable(cut <= x, *first + half, *first);
            }
            left -= half;
        }
        let bin =
            |(first, &x): (usize, &f64)| if x.is_nan() { missing } else { first as i32 + i32::from(cuts[first] <= x) };
        bins.extend(first.into_iter().zip(run).map(bin));
    }
    bins.extend(rest.iter().map(|&x| if x.is_nan() { missing } else { cuts.partition_point(|&cut| cut <= x) as i32 }));
    bins
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_way_counts_the_cuts_at_or_below() {
        let values: Vec<f64> = (-3..150).map(|half| f64::from(half) / 2.0).chain([f64::NAN]).rev().collect();
        for count in 0..70 {
            let cuts: Vec<f64> = (0..count).map(f64::from).collect();
            let want = |x: &f64| if x.is_nan() { -1 } else { (x.floor() as i32 + 1).clamp(0, count) };
            assert_eq!(super::bin(&values, &cuts, -1), values.iter().map(want).collect::<Vec<_>>());
        }
    }
}
