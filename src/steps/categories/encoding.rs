//! Encodings by the target: a formula over the evidence that a scheme allows each row.

use itertools::Itertools;

use super::earlier;
use super::evidence::{Evidence, Tallies};
use super::folds::Scheme;
use crate::arrays::number_array;
use crate::graph::ops::Codes;
use crate::kernels::logs::ln;
use crate::steps::Outcome;
use crate::steps::prelude::*;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formula {
    /// No `weight` is empirical Bayes, and no `prior` the mean of all rows.
    Mean {
        weight: Option<f64>,
        prior: Option<f64>,
    },
    Woe {
        smoothing: f64,
    },
}

impl Formula {
    pub fn needs_scatter(self) -> bool {
        matches!(self, Self::Mean { weight: None, .. })
    }

    /// `levels` is how many levels have a row among `all`.
    #[inline]
    pub fn of(self, level: Evidence, all: Evidence, levels: f64) -> f64 {
        match self {
            Self::Mean { weight, prior } => {
                let prior = prior.unwrap_or(all.sum / all.rows);
                // The variance within the level, over that of all rows.
                let weight = weight.unwrap_or_else(|| (level.scatter / level.rows) / (all.scatter / all.rows));
                if level.rows == 0.0 || weight.is_nan() {
                    prior
                } else {
                    (level.sum + weight * prior) / (level.rows + weight)
                }
            }
            Self::Woe { .. } if level.rows == 0.0 => 0.0,
            Self::Woe { smoothing } => {
                let share = |own: f64, total: f64| (own + smoothing) / (total + smoothing * levels);
                let odds = share(level.sum, all.sum) / share(level.rows - level.sum, all.rows - all.sum);
                if odds.is_finite() { ln(odds) } else { f64::NAN }
            }
        }
    }

    /// For each level and fold.
    fn by_cell(self, tallies: &Tallies, class: usize) -> Vec<f64> {
        let mut levels = vec![0.0; tallies.folds];
        if let Self::Woe { .. } = self {
            tallies.map(class, |fold, level, _| levels[fold] += f64::from(level.rows > 0.0));
        }
        tallies.map(class, |fold, level, all| self.of(level, all, levels[fold]))
    }
}

/// One column's encoding, to be made for each of some classes. With a regression target, the one class is 0.
pub struct Encoder<'a> {
    pub column: &'a Node,
    pub levels: Codes,
    pub outcome: &'a Outcome,
    pub classes: Vec<usize>,
    pub formula: Formula,
}

pub struct Encoding {
    pub node: Node,
    /// By level, from all training rows.
    pub whole: Vec<f64>,
}

impl Encoder<'_> {
    pub async fn encode(&self, scheme: &Scheme, fit: &Fit<'_>) -> Result<Vec<Encoding>> {
        let (stats, levels) = (&self.outcome.stats, &self.levels);
        let (cells, folds) = match scheme {
            Scheme::Folds { outer, .. } => (levels.pair(outer)?, outer.size),
            _ => (levels.clone(), 1),
        };
        let tables = async |stats| -> Result<Vec<Vec<f64>>> {
            let tallies = Tallies::gather(&cells, folds, self.outcome, &stats, self.formula.needs_scatter()).await?;
            Ok(self.classes.iter().map(|&class| self.formula.by_cell(&tallies, class)).collect())
        };
        let mut by_cell = tables(stats.clone()).await?;
        let whole = |by_cell: &Vec<f64>| {
            let whole = by_cell.iter().skip(folds - 1).step_by(folds).copied().collect_vec();
            Encoding { node: levels.lookup(number_array(whole.clone())), whole }
        };
        let mut encodings = by_cell.iter().map(whole).collect_vec();

        if let Scheme::Folds { inner: Some(inner), .. } = scheme {
            let mut totals = vec![vec![(0.0, 0.0); cells.size]; self.classes.len()];
            for left_out in 0..inner.size {
                let part = tables(stats.only(&ops::not(&inner.within(left_out..left_out + 1)))).await?;
                let defined = totals.iter_mut().flatten().zip(part.iter().flatten()).filter(|(_, x)| x.is_finite());
                defined.for_each(|((sum, count), x)| (*sum, *count) = (*sum + x, *count + 1.0));
            }
            for (table, totals) in by_cell.iter_mut().zip(totals) {
                for (cell, (sum, count)) in totals.into_iter().enumerate().filter(|(cell, _)| cell % folds < folds - 1)
                {
                    table[cell] = sum / count;
                }
            }
        }
        let training = match scheme {
            Scheme::All => return Ok(encodings),
            Scheme::Folds { .. } => by_cell.into_iter().map(|table| cells.lookup(number_array(table))).collect(),
            Scheme::Earlier { time, gap } => earlier::encodings(self, time, *gap, &encodings, fit.stats.rows()),
        };
        for (encoding, training) in encodings.iter_mut().zip(training) {
            encoding.node = training.folded(encoding.node.clone());
        }
        Ok(encodings)
    }
}
