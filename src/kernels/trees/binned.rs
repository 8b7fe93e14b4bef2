//! A column of numbers in one byte a row.

use crate::kernels::{random, simd};

/// The bin of a missing value.
pub(super) const MISSING: u8 = u8::MAX;
pub(super) const BINS: usize = 256;
const MOST_CUTS: usize = BINS - 2;
/// Cut points are placed from this many rows.
const SAMPLE: usize = 16_384;

pub struct BinnedColumn {
    /// Ascending. A value's bin is the number of them at or below it.
    pub(super) cuts: Vec<f64>,
    pub(super) bins: Vec<u8>,
}

impl BinnedColumn {
    /// NaN is missing.
    pub fn new(values: &[f64]) -> Self {
        let cuts = cut_points(values);
        let mut padded = [f64::NAN; BINS];
        padded[..cuts.len()].copy_from_slice(&cuts);
        let bins = simd::map(values, |x| {
            let mut below = 0;
            for step in [128, 64, 32, 16, 8, 4, 2, 1] {
                below += step * usize::from(padded[(below + step - 1) % BINS] <= x);
            }
            if x.is_nan() { MISSING } else { below as u8 }
        });
        Self { cuts, bins }
    }

    pub fn bin(&self, row: usize) -> u8 {
        self.bins[row]
    }
}

/// Midway between neighbouring values: between all of them if they are few, and otherwise at even ranks.
fn cut_points(values: &[f64]) -> Vec<f64> {
    let mut sample: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
    if sample.len() > SAMPLE {
        // The extremes keep a rare flag from looking constant.
        let extremes = [f64::min, f64::max].map(|pick| sample.iter().copied().fold(sample[0], pick));
        let draws = (0..SAMPLE as u64).map(|draw| sample[(random::word(0, draw) % sample.len() as u64) as usize]);
        sample = draws.chain(extremes).collect();
    }
    sample.sort_unstable_by(f64::total_cmp);
    let mut rises: Vec<usize> = (1..sample.len()).filter(|&rank| sample[rank - 1] < sample[rank]).collect();
    if rises.len() > MOST_CUTS {
        rises.dedup_by_key(|rank| *rank * MOST_CUTS / sample.len());
    }
    let midway = |low: f64, high: f64| Some(low / 2.0 + high / 2.0).filter(|&middle| middle > low).unwrap_or(high);
    rises.into_iter().map(|rank| midway(sample[rank - 1], sample[rank])).collect()
}
