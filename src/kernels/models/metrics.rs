//! How good a fold's predictions are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Cases;

/// A smaller chance of what happened counts as this, so that one row cannot make the log loss infinite.
const LEAST_CHANCE: f64 = 1e-15;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Metric {
    LogLoss,
    Auc,
    Accuracy,
    Rmse,
    R2,
}

/// A mean that is not yet divided, so that folds can be pooled.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub sum: f64,
    pub weight: f64,
}

impl Tally {
    /// `None` where there was nothing to judge.
    pub fn pooled(tallies: &[Self]) -> Option<f64> {
        let (sum, weight) = tallies.iter().fold((0.0, 0.0), |all, one| (all.0 + one.sum, all.1 + one.weight));
        (weight > 0.0).then(|| sum / weight)
    }
}

impl Metric {
    pub fn is_for_classes(self) -> bool {
        !matches!(self, Self::Rmse | Self::R2)
    }

    /// `predictions` has [`Cases::outputs`] numbers for each row of `fold`. RMSE and R² both tally the squared error.
    pub fn tally(self, cases: &Cases, fold: usize, predictions: &[f64]) -> Tally {
        let target = &cases.target[cases.folds[fold].clone()];
        let rows = predictions.chunks_exact(cases.outputs()).zip(target);
        let sum = match self {
            Self::Auc => return ordered_pairs(cases, fold, predictions),
            Self::Rmse | Self::R2 => rows.map(|(predicted, y)| (predicted[0] - y) * (predicted[0] - y)).sum(),
            Self::Accuracy => rows.filter(|&(chances, &class)| likeliest(chances) == class as usize).count() as f64,
            Self::LogLoss => {
                let chance = |(chances, &class): (&[f64], &f64)| match chances {
                    [second] => (class - 1.0 + second).abs().max(LEAST_CHANCE),
                    _ => chances[class as usize].max(LEAST_CHANCE),
                };
                // Sixteen chances can be multiplied without underflow, which saves logarithms.
                let chances: Vec<f64> = rows.map(chance).collect();
                chances.chunks(16).map(|run| -libm::log(run.iter().product())).sum()
            }
        };
        Tally { sum, weight: target.len() as f64 }
    }
}

fn likeliest(chances: &[f64]) -> usize {
    let best = || (0..chances.len()).fold(0, |best, class| if chances[class] > chances[best] { class } else { best });
    if let [second] = chances { usize::from(*second > 0.5) } else { best() }
}

/// Of the pairs of a row in a class and a row outside it, those that the class's chance puts in order. A tie is half.
fn ordered_pairs(cases: &Cases, fold: usize, predictions: &[f64]) -> Tally {
    let mut tally = Tally::default();
    for output in 0..cases.outputs() {
        let chances = predictions.iter().skip(output).step_by(cases.outputs());
        // Chances are not negative, so their bits sort as they do and leave one free.
        let key = |(chance, row): (&f64, usize)| chance.to_bits() << 1 | cases.truth(row, output) as u64;
        let mut keys: Vec<u64> = chances.zip(cases.folds[fold].clone()).map(key).collect();
        keys.sort_unstable();
        let mut below = 0.0;
        for tied in keys.chunk_by(|a, b| a >> 1 == b >> 1) {
            let others = tied.partition_point(|key| key & 1 == 0) as f64;
            tally.sum += (tied.len() as f64 - others) * (below + others / 2.0);
            below += others;
        }
        tally.weight += below * (keys.len() as f64 - below);
    }
    tally
}
