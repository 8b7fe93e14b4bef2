//! Scores from one column's table of levels against the target's.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::choice::Mark;
use super::discrete::Cutting;
use super::filters::unsuited;
use crate::kernels::tails::chi2_log_tail;
use crate::stats::Joint;
use crate::steps::Outcome;
use crate::steps::prelude::*;

/// As `woe` has by default.
const SMOOTHING: f64 = 0.5;
/// The weights of this many levels of a column are recorded, the largest first.
const MOST_LEVELS_SHOWN: usize = 200;

/// Pearson's statistic, with no continuity correction.
pub fn chi2(table: &Joint) -> Mark {
    let mut totals = [BTreeMap::<u32, u64>::new(), BTreeMap::new()];
    for (codes, rows) in &table.0 {
        totals.iter_mut().zip(codes).for_each(|(totals, &code)| *totals.entry(code).or_default() += u64::from(*rows));
    }
    let all: u64 = totals[0].values().sum();
    // An empty cell adds its expected count. Those are found as a remainder, in integers so that nothing cancels.
    let (mut statistic, mut empty) = (0.0, all * all);
    for ([level, class], rows) in &table.0 {
        let expected = totals[0][level] * totals[1][class];
        let excess = (u64::from(*rows) * all).abs_diff(expected) as f64;
        statistic += excess * excess / expected as f64;
        empty -= expected;
    }
    let statistic = (statistic + empty as f64) / all as f64;
    let freedom = totals.iter().map(|totals| totals.len().saturating_sub(1) as f64).product();
    Mark::tested(statistic, chi2_log_tail(statistic, freedom))
}

/// What a column's weights of evidence are summed up as.
#[derive(Clone, Copy)]
pub enum Evidence {
    Largest,
    InformationValue,
}

pub async fn evidence(sum: Evidence, column: &Column, cutting: Cutting, outcome: &Outcome) -> Result<Mark> {
    let method = if matches!(sum, Evidence::Largest) { "naive_bayes" } else { "iv" };
    let classes = outcome.classes.as_ref().filter(|classes| classes.binary);
    let classes = classes.ok_or_else(|| unsuited(method, "a binary target", "mutual_info or chi2"))?;
    let table = outcome.stats.joint(&cutting.codes(column, &outcome.stats).await?, &classes.codes).await?;
    let rows = |cells: &[([u32; 2], u32)], class| {
        cells.iter().filter(|cell| cell.0[1] == class).fold(0.0, |rows, cell| rows + f64::from(cell.1))
    };
    let levels = table.0.chunk_by(|a, b| a.0[0] == b.0[0]).collect_vec();
    let totals = [0, 1].map(|class| rows(&table.0, class) + SMOOTHING * levels.len() as f64);
    let (mut value, mut weights) = (0.0, Vec::new());
    for cells in levels {
        let [q, p] = [0, 1].map(|class| (rows(cells, class) + SMOOTHING) / totals[class as usize]);
        value += (p - q) * libm::log(p / q);
        weights.push((cells[0].0[0] as usize, libm::log(p / q)));
    }
    weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let score = if matches!(sum, Evidence::Largest) { weights[0].1.abs() } else { value };
    let labels = cutting.labels(column, &outcome.stats).await?;
    let shown = weights.into_iter().take(MOST_LEVELS_SHOWN).sorted_by_key(|(level, _)| *level);
    let levels = shown.map(|(level, weight)| json!({"value": labels[level], "woe": weight})).collect();
    Ok(Mark { levels: Some(levels), ..Mark::scored(score) })
}
