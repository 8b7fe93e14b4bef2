//! Numbers to bins.

use super::simd::{self, vectorized};

/// Up to here, comparing with every cut point beats a binary search.
const FEW_CUTS: usize = 64;
const RUN: usize = 32;

/// How many of the ascending `cuts` are at or below each value, or `missing` for NaN.
pub fn bin(values: &[f64], cuts: &[f64], missing: i32) -> Vec<i32> {
    let search = |x: f64| if x.is_nan() { missing } else { cuts.partition_point(|&cut| cut <= x) as i32 };
    if cuts.len() > FEW_CUTS {
        return simd::map(values, search);
    }
    let (runs, rest) = values.as_chunks::<RUN>();
    let mut bins = Vec::with_capacity(values.len());
    vectorized! {
        for run in runs {
            let mut below = [0i64; RUN];
            for &cut in cuts {
                for (below, &x) in below.iter_mut().zip(run) {
                    *below += i64::from(cut <= x);
                }
            }
            let mut narrow = [0; RUN];
            for ((bin, below), x) in narrow.iter_mut().zip(below).zip(run) {
                *bin = if x.is_nan() { missing } else { below as i32 };
            }
            bins.extend_from_slice(&narrow);
        }
    }
    bins.extend(rest.iter().copied().map(search));
    bins
}
