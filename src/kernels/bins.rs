//! Numbers to bins.

use super::simd;

/// How many of the ascending `cuts` are at or below each value, or `missing` for NaN.
pub fn bin(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    match cuts.len() {
        ..=4 => compare_all::<4>(values, cuts, missing),
        5..=9 => compare_all::<9>(values, cuts, missing),
        10..=15 => compare_all::<15>(values, cuts, missing),
        16..=24 => compare_all::<24>(values, cuts, missing),
        _ => simd::map(values, |x| if x.is_nan() { missing } else { cuts.partition_point(|&cut| cut <= x) as i32 }),
    }
}

/// For few cuts this beats a search. With their number fixed they stay in registers, and each lane takes a value.
fn compare_all<const N: usize>(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    let cuts: [f64; N] = std::array::from_fn(|i| cuts.get(i).copied().unwrap_or(f64::NAN));
    simd::map(
        values,
        #[inline(always)]
        move |x| {
            let mut below = 0;
            for cut in cuts {
                below += i32::from(cut <= x);
            }
            if x.is_nan() { missing } else { below }
        },
    )
}
