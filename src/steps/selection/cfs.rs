//! Correlation-based feature selection (Hall, 1999), by symmetric uncertainty.

use std::collections::HashMap;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::choice::Choice;
use super::discrete::{Discrete, REPEATED_SHARE};
use super::search::{Search, SubsetScore};
use crate::stats::Stats;
use crate::steps::prelude::*;

struct Merit<'a> {
    columns: &'a [(Discrete, f64)],
    relevance: Vec<f64>,
    /// A column's symmetric uncertainty with every other, found once a search goes on from a subset that has it.
    overlaps: HashMap<usize, Vec<f64>>,
    stats: &'a Stats,
}

fn symmetric_uncertainty(shared: f64, a: &Discrete, b: &Discrete) -> f64 {
    if shared > 0.0 { 2.0 * shared / (a.entropy + b.entropy) } else { 0.0 }
}

impl Merit<'_> {
    async fn compare(&mut self, column: usize) -> Result<()> {
        if self.overlaps.contains_key(&column) {
            return Ok(());
        }
        let own = &self.columns[column].0;
        let overlap = async |(index, (other, _)): (usize, &(Discrete, f64))| match self.overlaps.get(&index) {
            _ if index == column => Ok(0.0),
            Some(known) => Ok(known[column]),
            None => Ok(symmetric_uncertainty(other.mutual_information(own, self.stats).await?, other, own)),
        };
        let overlaps = in_order(self.columns.iter().enumerate().map(overlap)).await?;
        self.overlaps.insert(column, overlaps);
        Ok(())
    }
}

impl SubsetScore for Merit<'_> {
    fn around<'a>(
        &'a mut self,
        base: &'a [usize],
        changes: &'a [Option<usize>],
    ) -> LocalBoxFuture<'a, Result<Vec<f64>>> {
        async move {
            for &column in base {
                self.compare(column).await?;
            }
            let rows: Vec<_> = base.iter().map(|column| &self.overlaps[column]).collect();
            let with_base = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>();
            let relevance: f64 = base.iter().map(|&column| self.relevance[column]).sum();
            let redundancy: f64 = base.iter().map(|&column| 1.0 + with_base(column)).sum();
            let merit = |change: &Option<usize>| match *change {
                None if base.is_empty() => 0.0,
                None => relevance / redundancy.sqrt(),
                Some(column) if base == [column] => 0.0,
                Some(column) => {
                    let sign = if base.contains(&column) { -1.0 } else { 1.0 };
                    let redundancy = redundancy + sign * (1.0 + 2.0 * with_base(column));
                    (relevance + sign * self.relevance[column]) / redundancy.sqrt()
                }
            };
            Ok(changes.iter().map(merit).collect())
        }
        .boxed_local()
    }

    fn noise(&self) -> f64 {
        1e-12
    }
}

pub async fn choose(
    columns: &[(Discrete, f64)],
    target: &Discrete,
    search: &Search<'_>,
    stats: &Stats,
) -> Result<Choice> {
    let relevance = columns.iter().map(|(column, shared)| symmetric_uncertainty(*shared, column, target)).collect();
    let mut merit = Merit { columns, relevance, overlaps: HashMap::new(), stats };
    let mut choice = search.run(&mut merit, 1.0).await?;
    for column in (0..columns.len()).filter(|column| !choice.selected.contains(column)) {
        let overlaps = choice.selected.iter().filter_map(|kept| Some((*kept, merit.overlaps.get(kept)?[column])));
        let closest = overlaps.min_by(|a, b| b.1.total_cmp(&a.1));
        choice.marks[column].repeats = closest.filter(|one| one.1 >= REPEATED_SHARE).map(|one| one.0);
    }
    Ok(choice)
}
