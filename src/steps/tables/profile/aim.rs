//! The target as a profile sees it, and how well one column predicts it.

use arrow::array::Array;
use itertools::Itertools;

use super::column::FEWEST_JUDGED;
use super::sample::level_codes;
use super::{Groups, Sampled};
use crate::ErrorKind;
use crate::arrays::{floats, spell};
use crate::kernels::moments::Comoments;
use crate::stats::Stats;
use crate::steps::prelude::*;
use crate::steps::{Outcome, Target, Task};

const MOST_CLASSES: usize = 100;
/// A class needs this many rows before being ranked apart from the rest means anything.
const FEWEST_IN_CLASS: f64 = 10.0;
const FEWEST_PER_LEVEL: usize = 3;

pub struct Aim {
    column: Column,
    pub outcome: Outcome,
}

#[derive(Serialize)]
pub struct TargetProfile {
    pub column: String,
    /// Whole numbers that could be classes or amounts are taken as amounts.
    pub task: Task,
    /// Of two, the positive one is the second.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<u32>,
    /// The amounts or the classes' positions in the sampled rows. NaN is missing.
    #[serde(skip)]
    pub sample: Vec<f64>,
}

impl Aim {
    /// `None` if nothing can be set against the target, as when it has one class: that must not stop a profile.
    pub async fn of(target: Option<&Target>, stats: &Stats) -> Result<Option<Self>> {
        let Some(target) = target else { return Ok(None) };
        let as_amounts = Target { column: target.column.clone(), task: Some(Task::Regression), positive: None };
        for reading in [target, &as_amounts] {
            match reading.outcome(stats).await {
                Ok(outcome) => {
                    let few = outcome.classes.as_ref().is_none_or(|classes| classes.names.len() <= MOST_CLASSES);
                    return Ok(few.then(|| Self { column: target.column.clone(), outcome }));
                }
                Err(error) if error.kind == ErrorKind::Recipe => {}
                Err(error) if error.kind == ErrorKind::Data => break,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    pub async fn profile(&self, stats: &Stats, sample_rows: u64, salt: u64) -> Result<TargetProfile> {
        let (column, task) = (self.column.name.clone(), self.outcome.task());
        let Some(classes) = &self.outcome.classes else {
            let sample = floats(&stats.spread_sample(&self.column.node.number(), sample_rows, salt).await?).to_vec();
            return Ok(TargetProfile { column, task, classes: Vec::new(), counts: Vec::new(), sample });
        };
        let (counts, values) = futures::try_join!(
            self.outcome.stats.counts(&classes.codes),
            stats.spread_sample(&self.column.node, sample_rows, salt)
        )?;
        let class = |row| {
            let name = values.is_valid(row).then(|| spell(&values, row))?;
            classes.names.iter().position(|known| *known == name)
        };
        let sample = (0..values.len()).map(|row| class(row).map_or(f64::NAN, |class| class as f64)).collect();
        Ok(TargetProfile { column, task, classes: classes.names.clone(), counts: counts.to_vec(), sample })
    }
}

impl TargetProfile {
    /// The largest of three measures on the scale of a correlation: the correlation ratio over the column's groups or
    /// levels, |r| with amounts, and |2·AUC − 1| with two classes.
    pub(super) fn association(&self, sample: &Sampled, groups: Option<&Groups>) -> Result<Option<f64>> {
        let measures = match (sample, groups.and_then(Groups::cuts)) {
            (Sampled::Levels(values), _) => [self.correlation_ratio(&level_codes(values)?), None],
            (Sampled::Numbers(values), Some(cuts)) => {
                let bin = |&x: &f64| if x.is_nan() { cuts.len() + 1 } else { cuts.partition_point(|&cut| cut <= x) };
                [self.correlation_ratio(&floats(values).iter().map(bin).collect_vec()), self.trend(floats(values))]
            }
            _ => [None; 2],
        };
        Ok(measures.into_iter().flatten().filter(|measure| measure.is_finite()).reduce(f64::max))
    }

    /// Adjusted for the number of levels. Classes count as one indicator each.
    fn correlation_ratio(&self, codes: &[usize]) -> Option<f64> {
        let rows = codes.iter().zip(&self.sample).filter(|(_, y)| !y.is_nan()).collect_vec();
        let (width, size) = (self.classes.len().max(1), codes.iter().max()? + 1);
        let (origin, n) = (*rows.first()?.1, rows.len() as f64);
        let (mut counts, mut sums, mut squares) = (vec![0.0; size], vec![0.0; size * width], 0.0);
        for &(&code, &y) in &rows {
            let (part, value) = if self.classes.is_empty() { (0, y - origin) } else { (y as usize, 1.0) };
            counts[code] += 1.0;
            sums[code * width + part] += value;
            squares += value * value;
        }
        let levels = counts.iter().filter(|&&rows| rows > 0.0).count();
        if rows.len() < (FEWEST_JUDGED as usize).max(FEWEST_PER_LEVEL * levels) {
            return None;
        }
        let fitted = |(sums, rows): (&[f64], &f64)| sums.iter().map(|sum| sum * sum).sum::<f64>() / rows.max(1.0);
        let totals = (0..width).map(|part| sums.iter().skip(part).step_by(width).sum()).collect_vec();
        let within = (squares - sums.chunks(width).zip(&counts).map(fitted).sum::<f64>()) / (n - levels as f64);
        let overall = (squares - fitted((&totals, &n))) / (n - 1.0);
        (overall > 0.0).then(|| (1.0 - within / overall).clamp(0.0, 1.0).sqrt())
    }

    /// Over the rows where both are present, and scaled down by their share, so that a few rows prove nothing.
    fn trend(&self, values: &[f64]) -> Option<f64> {
        let pairs = values.iter().zip(&self.sample).filter(|(x, y)| !x.is_nan() && !y.is_nan());
        let mut pairs = pairs.map(|(&x, &y)| (x, y)).collect_vec();
        let labelled = self.sample.iter().filter(|y| !y.is_nan()).count();
        let weight = (2.0 * pairs.len() as f64 / labelled as f64).min(1.0).sqrt();
        let strength = match self.task {
            _ if pairs.len() < FEWEST_JUDGED as usize => return None,
            Task::Regression => Comoments::of(values, &self.sample).correlation(),
            Task::Multiclass => return None,
            Task::Binary => {
                pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
                for tied in pairs.chunk_by(|a, b| a.0 == b.0) {
                    let ones: f64 = tied.iter().map(|pair| pair.1).sum();
                    let zeros = tied.len() as f64 - ones;
                    wins += ones * (negatives + zeros / 2.0);
                    (positives, negatives) = (positives + ones, negatives + zeros);
                }
                (f64::min(positives, negatives) >= FEWEST_IN_CLASS)
                    .then(|| 2.0 * wins / (positives * negatives) - 1.0)?
            }
        };
        Some(weight * strength.abs())
    }
}
