//! Scores of one continuous column, over the rows where it is present.

use itertools::Itertools;

use super::choice::Mark;
use crate::arrays::floats;
use crate::kernels::moments::{Comoments, Moments};
use crate::kernels::tails::f_log_tail;
use crate::steps::prelude::*;
use crate::steps::{Outcome, Task};

/// The error for a method that does not suit the target.
pub fn unsuited(method: &str, needs: &str, instead: &str) -> Error {
    Error::recipe(format!("{method} needs {needs}; try {instead}")).in_option("method")
}

fn require_order(method: &str, outcome: &Outcome) -> Result<()> {
    let refusal =
        || unsuited(method, "a binary or regression target, as more classes have no order", "anova or mutual_info");
    (outcome.task() != Task::Multiclass).then_some(()).ok_or_else(refusal)
}

fn correlated(pair: &Comoments) -> Mark {
    let (r, freedom) = (pair.correlation().abs(), pair.count - 2.0);
    Mark::tested(r, f_log_tail(freedom * r * r / (1.0 - r * r), [1.0, freedom]))
}

pub async fn pearson(column: &Column, outcome: &Outcome) -> Result<Mark> {
    require_order("pearson", outcome)?;
    Ok(correlated(&outcome.stats.comoments(&column.number()?, &outcome.number()).await?))
}

/// The rows that have a value, in its order.
fn sorted_rows(values: &[f64]) -> Vec<(f64, u32)> {
    let mut rows = values.iter().copied().zip(0..).filter(|(x, _)| !x.is_nan()).collect_vec();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    rows
}

/// For each of `rows` rows, its place in `sorted`, or NaN. Ties share the mean of theirs.
fn ranks(sorted: &[(f64, u32)], rows: usize) -> Vec<f64> {
    let (mut ranks, mut before) = (vec![f64::NAN; rows], 0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|&(_, row)| ranks[row as usize] = before as f64 + tied.len() as f64 / 2.0);
        before += tied.len();
    }
    ranks
}

/// Ranks need a whole column in memory, so these go a few at a time.
pub async fn spearman(columns: &[Column], outcome: &Outcome) -> Result<Vec<Mark>> {
    require_order("spearman", outcome)?;
    let (stats, numbers) = (&outcome.stats, columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?);
    let (rows, held) = (stats.count().await? as usize, stats.resources().memory.reserve("the ranks of a column"));
    held.resize(rows * (24 + 40 * stats.resources().threads.min(columns.len())))?;
    let target = sorted_rows(floats(&stats.collect(&[outcome.number()]).await?[0]));
    let target_ranks = ranks(&target, rows);
    let score = |_, values: &[f64]| {
        let own = ranks(&sorted_rows(values), rows);
        if !values.iter().any(|x| x.is_nan()) {
            return correlated(&Comoments::of(&own, &target_ranks));
        }
        let shared = target.iter().copied().filter(|&(_, row)| !values[row as usize].is_nan()).collect_vec();
        correlated(&Comoments::of(&own, &ranks(&shared, rows)))
    };
    Ok(stats.resident(&numbers, 0, score).await?.columns)
}

/// The sum of squares between groups over that within them, and the degrees of freedom of each.
fn spread_ratio(groups: &[Moments]) -> (f64, [f64; 2]) {
    let groups = groups.iter().filter(|group| group.count > 0).collect_vec();
    let mut all = Moments::default();
    groups.iter().for_each(|group| all.merge(group));
    let between: f64 = groups.iter().map(|group| group.count as f64 * (group.mean() - all.mean()).powi(2)).sum();
    let within: f64 = groups.iter().map(|group| group.m2).sum();
    let count = groups.len() as f64;
    (between / within, [count - 1.0, all.count as f64 - count])
}

/// Groups that differ and have no spread of their own get the largest finite score.
fn capped(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score.min(f64::MAX) }
}

pub async fn fisher(column: &Column, outcome: &Outcome) -> Result<Mark> {
    let classes = outcome.classes.as_ref();
    let classes = classes.ok_or_else(|| unsuited("fisher", "a target with classes", "pearson or spearman"))?;
    Ok(Mark::scored(capped(spread_ratio(&outcome.stats.class_moments(&column.number()?, &classes.codes).await?).0)))
}

/// Whether `anova` takes this kind of column for this target, when it is not named.
pub fn suits_anova(column: &Column, outcome: &Outcome) -> bool {
    column.kind != if outcome.classes.is_some() { Kind::Categorical } else { Kind::Numeric }
}

/// A number across the target's classes, or a regression target across the column's levels.
pub async fn anova(column: &Column, outcome: &Outcome) -> Result<Mark> {
    let (stats, name, data_type) = (&outcome.stats, &column.name, column.node.data_type());
    let groups = match &outcome.classes {
        Some(classes) => {
            let numbers = column.number().map_err(|_| {
                unsuited("anova", &format!("numbers when the target has classes, and `{name}` has none"), "chi2")
            })?;
            stats.class_moments(&numbers, &classes.codes).await?
        }
        None if column.kind == Kind::Numeric && !data_type.is_integer() => {
            let needs = format!("categories or flags when the target is an amount, and `{name}` is a number");
            return Err(unsuited("anova", &needs, "pearson"));
        }
        None => {
            let levels = stats.levels(&column.node).await?;
            let mut groups = stats.class_moments(&outcome.number(), &levels.codes(&column.node)).await?;
            groups.truncate(levels.counts.len());
            groups
        }
    };
    let (ratio, freedom) = spread_ratio(&groups);
    let f = if freedom[0] < 1.0 { 0.0 } else { capped(ratio * freedom[1] / freedom[0]) };
    Ok(Mark::tested(f, f_log_tail(f, freedom)))
}
