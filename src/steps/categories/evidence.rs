//! What the other folds say of the target, for each level and fold.

use std::sync::Arc;

use crate::Result;
use crate::graph::ops::Codes;
use crate::kernels::exact::Wide;
use crate::stats::Stats;
use crate::steps::Outcome;

/// The targets of some rows.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub rows: f64,
    pub sum: f64,
    /// The sum of squared distances from their mean, if it was asked for.
    pub scatter: f64,
}

/// Totals by level and fold.
pub struct Tallies {
    /// With the last, which holds no training row.
    pub folds: usize,
    cells: Cells,
}

enum Cells {
    Classes { counts: Arc<Vec<u32>>, classes: usize },
    Amounts { counts: Arc<Vec<u32>>, sums: Arc<Vec<Wide>>, squares: Option<Arc<Vec<Wide>>> },
}

/// Rows, sum and sum of squares.
pub type Sums = (f64, Wide, Wide);

#[inline]
pub fn plus(a: Sums, b: Sums) -> Sums {
    (a.0 + b.0, a.1 + b.1, a.2 + b.2)
}

impl Evidence {
    /// From the number of rows, and of those in a class.
    #[inline]
    pub fn of_hits((rows, hits): (u32, u32)) -> Self {
        let (rows, sum) = (f64::from(rows), f64::from(hits));
        Self { rows, sum, scatter: sum * (rows - sum) / rows.max(1.0) }
    }

    #[inline]
    pub fn of_sums((rows, sum, squares): Sums) -> Self {
        let scatter = (squares.times(rows.into()) - sum.times(sum)).high / rows.max(1.0);
        // What is left of a constant level is rounding error in the last of about 100 bits.
        Self { rows, sum: sum.high, scatter: if scatter > 1e-28 * squares.high { scatter } else { 0.0 } }
    }
}

impl Tallies {
    /// `cells` has a code for each level and fold. `stats` is over some or all of the outcome's rows.
    pub async fn gather(
        cells: &Codes,
        folds: usize,
        outcome: &Outcome,
        stats: &Stats,
        with_scatter: bool,
    ) -> Result<Self> {
        let cells = match &outcome.classes {
            Some(classes) => Cells::Classes {
                counts: stats.counts(&cells.pair(&classes.codes)?).await?,
                classes: classes.codes.size,
            },
            None => {
                let amounts = outcome.number();
                let squares =
                    async { if with_scatter { stats.square_sums(&amounts, cells).await.map(Some) } else { Ok(None) } };
                let (counts, sums, squares) =
                    futures::try_join!(stats.counts(cells), stats.sums(&amounts, cells), squares)?;
                Cells::Amounts { counts, sums, squares }
            }
        };
        Ok(Self { folds, cells })
    }

    /// `encode(fold, level's evidence, all levels' evidence)` for each level and fold, both from the other folds alone.
    /// With classes, the target is whether a row is of `class`.
    pub fn map<T>(&self, class: usize, mut encode: impl FnMut(usize, Evidence, Evidence) -> T) -> Vec<T> {
        let folds = self.folds;
        match &self.cells {
            Cells::Classes { counts, classes } => {
                let own = |cell: &[u32]| (cell.iter().sum::<u32>(), cell[class]);
                let add = |a: (u32, u32), b: (u32, u32)| (a.0 + b.0, a.1 + b.1);
                let cell = |cell: usize| own(&counts[cell * classes..][..*classes]);
                from_other_folds(counts.len() / classes, folds, cell, add, Evidence::of_hits, &mut encode)
            }
            Cells::Amounts { counts, sums, squares } => {
                let cell = |cell: usize| {
                    (f64::from(counts[cell]), sums[cell], squares.as_ref().map_or(0.0.into(), |all| all[cell]))
                };
                from_other_folds(counts.len(), folds, cell, plus, Evidence::of_sums, &mut encode)
            }
        }
    }
}

/// A fold's own cells are never added in, rather than added and subtracted, so not even their rounding reaches it.
fn from_other_folds<S: Copy + Default, T>(
    cells: usize,
    folds: usize,
    cell: impl Fn(usize) -> S,
    add: impl Fn(S, S) -> S,
    evidence: impl Fn(S) -> Evidence,
    encode: &mut impl FnMut(usize, Evidence, Evidence) -> T,
) -> Vec<T> {
    let leave_each_out = |own: &[S], others: &mut [S]| {
        let (mut before, mut after) = (S::default(), S::default());
        for (own, others) in own.iter().zip(others.iter_mut()) {
            *others = before;
            before = add(before, *own);
        }
        for (own, others) in own.iter().zip(others.iter_mut()).rev() {
            *others = add(*others, after);
            after = add(after, *own);
        }
        others[folds - 1] = before;
    };
    let (mut own, mut others) = (vec![S::default(); folds], vec![S::default(); folds]);
    for first in (0..cells).step_by(folds) {
        own.iter_mut().zip(first..).for_each(|(total, index)| *total = add(*total, cell(index)));
    }
    leave_each_out(&own, &mut others);
    let overall: Vec<Evidence> = others.iter().map(|&sums| evidence(sums)).collect();

    let mut encoded = Vec::with_capacity(cells);
    for first in (0..cells).step_by(folds) {
        own.iter_mut().zip(first..).for_each(|(own, index)| *own = cell(index));
        leave_each_out(&own, &mut others);
        encoded.extend((0..folds).map(|fold| encode(fold, evidence(others[fold]), overall[fold])));
    }
    encoded
}
