//! How the numeric features vary together, in the sample.

use std::sync::Arc;

use indexmap::IndexMap;

use super::column::FEWEST_JUDGED;
use super::{ColumnProfile, Sampled};
use crate::Result;
use crate::column::Role;
use crate::stats::Gram;

/// The work grows with the square of this.
pub const MOST_RELATED: usize = 1000;

#[derive(Default)]
pub struct Relations {
    /// Positions in the profile of the first numeric features that vary, id-like ones aside.
    pub columns: Vec<usize>,
    /// Indexed like `columns`.
    pub gram: Option<Gram>,
}

impl Relations {
    pub(super) fn of(columns: &IndexMap<String, ColumnProfile>) -> Result<Self> {
        let related = columns.values().enumerate().filter_map(|(position, column)| {
            let Sampled::Numbers(values) = &column.sample else { return None };
            let varies = column.numbers()?.std.is_normal();
            (varies && column.role == Role::Feature && !column.is_id_like()).then(|| (position, Arc::clone(values)))
        });
        let (columns, samples): (Vec<_>, Vec<_>) = related.take(MOST_RELATED).unzip();
        Ok(Self { gram: (!samples.is_empty()).then(|| Gram::of(&samples)).transpose()?, columns })
    }

    /// Pearson's r of two of `columns`, over the rows where both are present.
    pub fn correlation(&self, i: usize, j: usize) -> Option<f64> {
        let pair = self.gram.as_ref()?.pair(i, j);
        (pair.count >= 3.0 && pair.squares.iter().all(|&squares| squares > 0.0)).then(|| pair.correlation())
    }

    /// Likewise, if there are enough such rows to trust it.
    pub(super) fn sure_correlation(&self, i: usize, j: usize) -> Option<f64> {
        self.correlation(i, j)
            .filter(|_| self.gram.as_ref().is_some_and(|gram| gram.pair(i, j).count >= FEWEST_JUDGED as f64))
    }
}
