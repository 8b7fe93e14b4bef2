//! Rows are inconsistent when they agree in every column of a subset and not in their class (Liu and Setiono, 1996).

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use itertools::Itertools;

use super::choice::Choice;
use super::discrete::Cutting;
use super::search::{Search, SubsetScore, toggled};
use super::study::levelled;
use crate::kernels::models::Levelled;
use crate::resources::Resources;
use crate::stats::Stats;
use crate::steps::Outcome;
use crate::steps::prelude::*;

/// Impurity is summed in whole parts of this many to a row, so that the order of the groups cannot matter.
const PARTS: f64 = (1u64 << 30) as f64;

/// The groups of rows that some columns cannot tell apart. Those of one class are left out: they stay consistent.
#[derive(Clone, Default)]
struct Mixed {
    /// Group after group, and by class within each.
    rows: Vec<u32>,
    ends: Vec<usize>,
}

impl Mixed {
    fn groups(&self) -> impl Iterator<Item = &[u32]> {
        [&0].into_iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.rows[start..end])
    }

    fn divided(&self, column: &Levelled, classes: &[u32]) -> Self {
        let (mut parts, mut met, mut mixed) = (vec![Vec::new(); column.size], Vec::new(), Self::default());
        for group in self.groups() {
            for &row in group {
                let level = column.codes[row as usize] as usize;
                if parts[level].is_empty() {
                    met.push(level);
                }
                parts[level].push(row);
            }
            for level in met.drain(..) {
                let part = &mut parts[level];
                if classes[part[0] as usize] != classes[part[part.len() - 1] as usize] {
                    mixed.rows.extend_from_slice(part);
                    mixed.ends.push(mixed.rows.len());
                }
                part.clear();
            }
        }
        mixed
    }

    /// The rows outside their group's largest class, and the groups' Gini impurity times their size.
    fn disorder(&self, classes: &[u32]) -> (usize, f64) {
        let (mut inconsistent, mut impurity) = (0, 0);
        for group in self.groups() {
            let counts = group.chunk_by(|&a, &b| classes[a as usize] == classes[b as usize]).map(<[u32]>::len);
            let (largest, squares) = counts.fold((0, 0), |all, rows| (all.0.max(rows), all.1 + rows * rows));
            inconsistent += group.len() - largest;
            impurity += (PARTS * (group.len() as f64 - squares as f64 / group.len() as f64)) as u64;
        }
        (inconsistent, impurity as f64 / PARTS)
    }
}

struct Consistency<'a> {
    columns: &'a [Levelled],
    classes: &'a [u32],
    undivided: Mixed,
    /// The rows that are inconsistent even with all columns.
    unavoidable: usize,
    resources: &'a Resources,
}

impl Consistency<'_> {
    fn mixed(&self, subset: &[usize]) -> Mixed {
        subset.iter().fold(self.undivided.clone(), |mixed, &column| mixed.divided(&self.columns[column], self.classes))
    }

    /// Less the share of rows that are needlessly inconsistent. Where the count ties, as it does while one class is
    /// the largest in every group, the purer groups win.
    fn score(&self, mixed: &Mixed) -> f64 {
        let ((inconsistent, impurity), rows) = (mixed.disorder(self.classes), self.classes.len() as f64);
        if inconsistent == self.unavoidable {
            return 0.0;
        }
        -((inconsistent - self.unavoidable) as f64 + impurity / rows) / rows
    }
}

impl SubsetScore for Consistency<'_> {
    fn around<'a>(
        &'a mut self,
        base: &'a [usize],
        changes: &'a [Option<usize>],
    ) -> LocalBoxFuture<'a, Result<Vec<f64>>> {
        let shared = self.mixed(base);
        let score = |index: usize| match changes[index] {
            None => self.score(&shared),
            Some(column) if base.contains(&column) => self.score(&self.mixed(&toggled(base, Some(column)))),
            Some(column) => self.score(&shared.divided(&self.columns[column], self.classes)),
        };
        std::future::ready(Ok(self.resources.map(changes.len(), score))).boxed_local()
    }

    fn noise(&self) -> f64 {
        1e-11
    }

    fn ceiling(&self) -> Option<f64> {
        Some(0.0)
    }
}

pub async fn choose(
    columns: &[Column],
    cutting: Cutting,
    outcome: &Outcome,
    rows: &Stats,
    search: &Search<'_>,
) -> Result<Choice> {
    let mut codes = in_order(columns.iter().map(|column| cutting.codes(column, &outcome.stats))).await?;
    codes.push(cutting.target(outcome).await?.codes);
    let resident = levelled(rows, &codes, None).await?;
    let (columns, classes) = (&resident.columns[..columns.len()], &resident.columns[columns.len()].codes);
    let by_class = (0..classes.len() as u32).sorted_by_key(|&row| classes[row as usize]).collect();
    let undivided = Mixed { rows: by_class, ends: vec![classes.len()] };
    let mut score = Consistency { columns, classes, undivided, unavoidable: 0, resources: rows.resources() };
    score.unavoidable = score.mixed(&(0..columns.len()).collect_vec()).disorder(classes).0;

    let mut choice = search.run(&mut score, 1.0).await?;
    let inconsistent = score.mixed(&choice.selected).disorder(classes).0;
    choice.note("inconsistency", inconsistent as f64 / classes.len() as f64);
    choice.note("inconsistency_of_all", score.unavoidable as f64 / classes.len() as f64);
    choice.note("rows", classes.len());
    Ok(choice)
}
