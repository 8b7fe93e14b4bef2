//! Scores of one continuous column, over the rows where it is present. An undefined score is 0.

use crate::kernels::moments::Moments;
use crate::steps::Outcome;
use crate::steps::prelude::*;

pub async fn pearson(column: &Column, outcome: &Outcome) -> Result<f64> {
    if outcome.classes.as_ref().is_some_and(|classes| !classes.binary) {
        return Err(
            Error::recipe("pearson needs a binary or regression target; try anova or mutual_info").in_option("method")
        );
    }
    Ok(outcome.stats.comoments(&column.number()?, &outcome.number()).await?.correlation().abs())
}

pub async fn anova(column: &Column, outcome: &Outcome) -> Result<f64> {
    let Some(classes) = &outcome.classes else {
        return Err(Error::recipe("anova of a number needs a target with classes; try pearson").in_option("method"));
    };
    Ok(f_statistic(&outcome.stats.class_moments(&column.number()?, &classes.codes).await?))
}

/// Groups that differ and have no spread of their own get the largest finite score.
fn f_statistic(groups: &[Moments]) -> f64 {
    let groups: Vec<_> = groups.iter().filter(|group| group.count > 0).collect();
    let mut all = Moments::default();
    groups.iter().for_each(|group| all.merge(group));
    let between: f64 = groups.iter().map(|group| group.count as f64 * (group.mean() - all.mean()).powi(2)).sum();
    let within: f64 = groups.iter().map(|group| group.m2).sum();
    let (count, rows) = (groups.len() as f64, all.count as f64);
    let f = (between / (count - 1.0)) / (within / (rows - count));
    if f.is_nan() || count < 2.0 { 0.0 } else { f.min(f64::MAX) }
}
