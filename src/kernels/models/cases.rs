//! The rows that a model learns from, in order of fold.

use std::ops::Range;

use super::dense::{CHUNK, add_scaled};
use crate::kernels::simd::vectorized;

pub struct Cases {
    /// Standardised amounts, or the classes' codes.
    pub target: Vec<f64>,
    pub classes: Option<usize>,
    pub folds: Vec<Range<usize>>,
}

impl Cases {
    /// How many numbers a model predicts for a row: the amount, the second class's chance, or the chance of each of
    /// more classes.
    pub fn outputs(&self) -> usize {
        self.classes.filter(|&count| count > 2).unwrap_or(1)
    }

    /// What a perfect model would predict.
    #[inline]
    pub fn truth(&self, row: usize, output: usize) -> f64 {
        if self.outputs() == 1 { self.target[row] } else { f64::from(self.target[row] == output as f64) }
    }

    /// The rows outside `fold`.
    pub fn learning(&self, fold: Option<usize>) -> [Range<usize>; 2] {
        let left_out = fold.map_or(0..0, |fold| self.folds[fold].clone());
        [0..left_out.start, left_out.end..self.target.len()]
    }

    /// At least 1, to divide by.
    pub(super) fn learning_rows(&self, fold: Option<usize>) -> f64 {
        self.learning(fold).iter().map(Range::len).sum::<usize>().max(1) as f64
    }

    pub(super) fn testing(&self, fold: usize) -> &[Range<usize>] {
        &self.folds[fold..=fold]
    }
}

pub(super) fn chunks(rows: &[Range<usize>], size: usize) -> Vec<Range<usize>> {
    rows.iter().flat_map(|rows| rows.clone().step_by(size).map(|start| start..rows.end.min(start + size))).collect()
}

/// Standardised columns, with 0 for missing. The index after the last is the intercept's: a column of ones.
pub struct Design<'a> {
    pub cases: &'a Cases,
    columns: Vec<&'a [f32]>,
    truths: Vec<Vec<f32>>,
}

impl<'a> Design<'a> {
    pub fn new(cases: &'a Cases, columns: impl IntoIterator<Item = &'a [f32]>) -> Self {
        let truth = |output| (0..cases.target.len()).map(|row| cases.truth(row, output) as f32).collect();
        Self { cases, columns: columns.into_iter().collect(), truths: (0..cases.outputs()).map(truth).collect() }
    }

    pub fn intercept(&self) -> usize {
        self.columns.len()
    }

    /// Of one chunk.
    #[inline(always)]
    pub(super) fn column(&self, column: usize, rows: &Range<usize>) -> &[f32] {
        static ONES: [f32; CHUNK] = [1.0; CHUNK];
        self.columns.get(column).map_or(&ONES[..rows.len()], |values| &values[rows.clone()])
    }

    #[inline(always)]
    pub(super) fn truth(&self, output: usize, rows: &Range<usize>) -> &[f32] {
        &self.truths[output][rows.clone()]
    }

    /// The sum of each column times its coefficient, for one chunk.
    #[inline(always)]
    pub(super) fn combine(&self, coefficients: &[f64], rows: &Range<usize>, sums: &mut [f32]) {
        sums.fill(0.0);
        for (column, &coefficient) in coefficients.iter().enumerate() {
            if coefficient != 0.0 {
                add_scaled(sums, coefficient, self.column(column, rows));
            }
        }
    }

    /// `link` of that sum, for each row of a fold.
    pub fn predict(&self, coefficients: &[f64], fold: usize, link: impl Fn(f32) -> f32) -> Vec<f64> {
        let (mut predictions, mut sums) = (Vec::with_capacity(self.cases.folds[fold].len()), [0.0; CHUNK]);
        vectorized! {
            for rows in chunks(self.cases.testing(fold), CHUNK) {
                let sums = &mut sums[..rows.len()];
                self.combine(coefficients, &rows, sums);
                for sum in sums.iter_mut() {
                    *sum = link(*sum);
                }
                predictions.extend(sums.iter().copied().map(f64::from));
            }
        }
        predictions
    }
}
