//! A column cut into a few groups, in which the target and other rows are counted exactly.

use arrow::array::{Array, UInt32Array};
use arrow::compute::take;
use itertools::Itertools;

use super::Aim;
use crate::arrays::spell;
use crate::graph::Constant;
use crate::graph::ops::Codes;
use crate::stats::{Levels, Stats};
use crate::steps::prelude::*;

const BINS: usize = 10;
pub const MOST_LEVELS: usize = 12;
/// Keeps the logarithm of an empty group's share finite.
const LEAST_SHARE: f64 = 1e-4;

#[derive(Serialize)]
#[serde(transparent)]
pub struct Groups {
    /// In the order of their codes, empty ones too.
    pub list: Vec<Group>,
    #[serde(skip)]
    rule: Rule,
}

enum Rule {
    Cuts(Vec<f64>),
    Levels(Constant),
}

#[derive(Default, Serialize)]
pub struct Group {
    pub label: String,
    pub rows: u32,
    /// Those that have a target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled: Option<u32>,
    /// The rows of each of the target's classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<u32>,
    /// The mean of a regression target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
}

/// A column in other rows.
#[derive(Serialize)]
pub struct Comparison {
    pub coverage: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// The rows in each group.
    pub groups: Vec<u32>,
    /// The population stability index.
    pub psi: f64,
    /// The index that two samples of these sizes from one population have on average.
    pub psi_by_chance: f64,
}

/// A number in about four digits, or whole.
pub fn short(x: f64) -> String {
    match x.abs() {
        0.0 => "0".to_owned(),
        1000.0..1e15 => format!("{x:.0}"),
        1e-4..1000.0 => format!("{x:.3e}").parse().unwrap_or(x).to_string(),
        _ => format!("{x:.2e}"),
    }
}

/// The names of the bins between some cut points.
pub fn intervals(ends: &[String]) -> impl Iterator<Item = String> {
    (0..=ends.len()).map(|bin| match (bin.checked_sub(1).map(|before| &ends[before]), ends.get(bin)) {
        (Some(low), Some(high)) => format!("[{low}, {high})"),
        (None, Some(high)) => format!("< {high}"),
        (Some(low), None) => format!("≥ {low}"),
        (None, None) => "(present)".to_owned(),
    })
}

impl Groups {
    fn new(rule: Rule, labels: impl IntoIterator<Item = String>) -> Self {
        Self { rule, list: labels.into_iter().map(|label| Group { label, ..Group::default() }).collect() }
    }

    /// Cuts at a sample's deciles, or at each of a few values.
    pub fn of_numbers(sorted: &[f64], distinct: usize, spelled: impl Fn(f64) -> Result<String>) -> Result<Self> {
        let values = sorted.iter().copied().dedup().take(MOST_LEVELS + 1).collect_vec();
        let missing = ["(missing)".to_owned()];
        if values.len() == distinct && (1..=MOST_LEVELS).contains(&distinct) {
            let labels: Vec<_> = values.iter().map(|&x| spelled(x)).try_collect()?;
            return Ok(Self::new(Rule::Cuts(values[1..].to_vec()), labels.into_iter().chain(missing)));
        }
        let decile = |i: usize| sorted[i * sorted.len() / BINS].max(values[1]);
        let cuts = if values.len() < 2 { Vec::new() } else { (1..BINS).map(decile).dedup().collect_vec() };
        let ends: Vec<_> = cuts.iter().map(|&x| spelled(x)).try_collect()?;
        Ok(Self::new(Rule::Cuts(cuts), intervals(&ends).chain(missing)))
    }

    /// The `most` most frequent levels, in value order.
    pub fn of_levels(levels: &Levels, most: usize) -> Result<Self> {
        let kept = levels.by_frequency().into_iter().take(most).map(|level| level as u32).sorted();
        let values = take(levels.values.array(), &UInt32Array::from_iter_values(kept), None)?;
        let labels = (0..values.len()).map(|level| spell(&values, level));
        let labels = labels.chain(["(missing)", "(other)"].map(str::to_owned)).collect_vec();
        Ok(Self::new(Rule::Levels(Constant::new(values)), labels))
    }

    pub fn cuts(&self) -> Option<&[f64]> {
        if let Rule::Cuts(cuts) = &self.rule { Some(cuts) } else { None }
    }

    fn codes(&self, node: &Node) -> Codes {
        match &self.rule {
            Rule::Cuts(cuts) => ops::bin_codes(node, cuts.clone()),
            Rule::Levels(levels) => Codes::of_levels(node, levels),
        }
    }

    /// Fills in each group's rows, and what the target is in them.
    pub async fn count(&mut self, node: &Node, stats: &Stats, aim: Option<&Aim>) -> Result<()> {
        let codes = self.codes(node);
        let outcomes = async {
            let Some(Aim { outcome, .. }) = aim else { return Ok(()) };
            let labelled = &outcome.stats;
            if let Some(classes) = &outcome.classes {
                let counts = labelled.counts(&codes.pair(&classes.codes)?).await?;
                for (group, counts) in self.list.iter_mut().zip(counts.chunks(classes.codes.size)) {
                    (group.labelled, group.classes) = (Some(counts.iter().sum()), counts.to_vec());
                }
                return Ok(());
            }
            let amounts = outcome.number();
            let (counts, sums) = futures::try_join!(labelled.counts(&codes), labelled.sums(&amounts, &codes))?;
            for ((group, &rows), sum) in self.list.iter_mut().zip(counts.iter()).zip(sums.iter()) {
                (group.labelled, group.mean) = (Some(rows), (rows > 0).then(|| sum.high / f64::from(rows)));
            }
            Ok(())
        };
        let (counts, ()) = futures::try_join!(stats.counts(&codes), outcomes)?;
        self.list.iter_mut().zip(counts.iter()).for_each(|(group, &rows)| group.rows = rows);
        Ok(())
    }

    pub async fn compare(&self, other: &Column, stats: &Stats) -> Result<Comparison> {
        let (codes, numeric) = (self.codes(&other.node), other.kind == Kind::Numeric);
        let mean = async { if numeric { Ok(Some(stats.moments(&other.node).await?.mean())) } else { Ok(None) } };
        let (counts, mean) = futures::try_join!(stats.counts(&codes), mean)?;
        let pairs = self.list.iter().zip(counts.iter()).map(|(group, &rows)| [group.rows, rows].map(f64::from));
        let pairs = pairs.filter(|[ours, theirs]| ours + theirs > 0.0).collect_vec();
        let totals = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>());
        let term = |pair: &[f64; 2]| {
            // Half a row in an empty group, or a small sample would seem to have drifted far.
            let [p, q] = [0, 1].map(|side| (pair[side].max(0.5) / totals[side]).max(LEAST_SHARE));
            (p - q) * libm::log(p / q)
        };
        let missing = counts[codes.size - if self.cuts().is_some() { 1 } else { 2 }];
        Ok(Comparison {
            coverage: 1.0 - f64::from(missing) / totals[1],
            mean,
            groups: counts.to_vec(),
            psi: pairs.iter().map(term).sum(),
            psi_by_chance: (pairs.len() as f64 - 1.0) * (1.0 / totals[0] + 1.0 / totals[1]),
        })
    }
}
