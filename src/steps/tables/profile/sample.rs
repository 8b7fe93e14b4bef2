//! The one seeded sample of a profile, a column at a time.

use arrow::array::{Array, ArrayRef};
use indexmap::IndexSet;

use crate::Result;
use crate::arrays::{Keys, floats};

/// A table of up to this many cells is used whole.
const SMALL_TABLE: u64 = 500_000;
const SAMPLE_CELLS: u64 = 1_000_000;

pub fn size(rows: u64, columns: usize) -> u64 {
    let columns = columns.max(1) as u64;
    if rows * columns <= SMALL_TABLE { rows } else { (SAMPLE_CELLS / columns).clamp(500, 5000).min(rows) }
}

/// A column's values in the sampled rows, in input order.
#[derive(Default)]
pub enum Sampled {
    /// NaN is missing.
    Numbers(ArrayRef),
    Levels(ArrayRef),
    #[default]
    Nothing,
}

impl Sampled {
    pub fn numbers(&self) -> Option<&[f64]> {
        if let Self::Numbers(values) = self { Some(floats(values)) } else { None }
    }

    /// The present numbers, ascending.
    pub fn sorted(&self) -> Vec<f64> {
        let mut present: Vec<f64> = self.numbers().into_iter().flatten().copied().filter(|x| !x.is_nan()).collect();
        present.sort_unstable_by(f64::total_cmp);
        present
    }
}

/// Numbers the levels by first appearance. Missing counts as one.
pub fn level_codes(values: &ArrayRef) -> Result<Vec<usize>> {
    let (fingerprints, mut seen) = (Keys::of(values)?.fingerprints(), IndexSet::new());
    Ok((0..values.len()).map(|row| seen.insert_full(values.is_valid(row).then(|| fingerprints[row])).0).collect())
}
