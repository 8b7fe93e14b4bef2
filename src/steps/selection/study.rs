//! The rows that a model learns from: sampled, dealt into folds, and brought into memory.

use itertools::Itertools;

use crate::arrays::{codes, floats};
use crate::graph::ops::Codes;
use crate::kernels::models::{Cases, LeastSquares, Levelled};
use crate::kernels::moments::Moments;
use crate::kernels::simd;
use crate::stats::{Resident, Stats};
use crate::steps::prelude::*;
use crate::steps::{Outcome, finite};

/// Unless `sample` says otherwise, a model holds at most this many rows, and this many values.
const USUAL_ROWS: u64 = 200_000;
const USUAL_VALUES: u64 = 50_000_000;
/// Each class costs a model of its own, or a cell in every histogram.
const MOST_CLASSES: usize = 100;
/// A linear model keeps a product for every two columns.
const MOST_LINEAR_COLUMNS: usize = 5000;
/// A held-out value is never more standard deviations than this from the training mean.
const FARTHEST: f64 = 1e6;

pub fn usual_sample(columns: usize) -> u64 {
    USUAL_ROWS.min(USUAL_VALUES / columns.max(1) as u64)
}

/// How many classes there are, if the models can take them.
pub fn class_count(outcome: &Outcome) -> Result<Option<usize>> {
    match outcome.classes.as_ref().map(|classes| classes.names.len()) {
        Some(count) if count > MOST_CLASSES => Err(Error::data(format!(
            "the target has {count} classes, and a model takes {MOST_CLASSES}; `select` by mutual_info or chi2 takes more"
        ))),
        count => Ok(count),
    }
}

pub fn require_narrow(columns: usize) -> Result<()> {
    if columns > MOST_LINEAR_COLUMNS {
        return Err(Error::recipe(format!(
            "it has {columns} columns, and a linear model takes {MOST_LINEAR_COLUMNS}; `select` by mutual_info first"
        )));
    }
    Ok(())
}

/// What standardises a column.
#[derive(Clone, Copy)]
pub struct Scale {
    pub mean: f64,
    pub spread: f64,
}

impl Scale {
    pub fn of(moments: &Moments) -> Result<Self> {
        if moments.count == 0 {
            return Ok(Self { mean: 0.0, spread: 0.0 });
        }
        Ok(Self { mean: finite(moments.mean())?, spread: finite(moments.variance())?.sqrt() })
    }

    /// 0 for a constant.
    fn factor(self) -> f64 {
        if self.spread > 0.0 { 1.0 / self.spread } else { 0.0 }
    }

    /// Missing counts as the mean.
    pub fn apply<T>(self, values: &[f64], narrow: impl Fn(f64) -> T) -> Vec<T> {
        let (mean, factor) = (self.mean, self.factor());
        simd::map(values, move |x| {
            let z = (x - mean) * factor;
            narrow(if z.is_nan() { 0.0 } else { z.clamp(-FARTHEST, FARTHEST) })
        })
    }

    /// Of the target, which has to vary.
    pub async fn of_target(outcome: &Outcome, rows: &Stats) -> Result<Self> {
        if outcome.classes.is_some() {
            return Ok(Self { mean: 0.0, spread: 1.0 });
        }
        let scale = Self::of(&rows.moments(&outcome.number()).await?).map_err(|error| error.context("the target"))?;
        let constant =
            "the target has one value, so there is nothing to learn from it; `select` by `variance` needs none";
        (scale.spread > 0.0).then_some(scale).ok_or_else(|| Error::data(constant))
    }
}

/// Columns of codes, with their rows in `order` if that is given.
pub async fn levelled(rows: &Stats, columns: &[Codes], order: Option<&[u32]>) -> Result<Resident<Levelled>> {
    let sizes = columns.iter().map(|codes| codes.size).collect_vec();
    let convert = |index: usize, values: &[f64]| {
        let codes = match order {
            Some(order) => order.iter().map(|&row| values[row as usize] as u32).collect(),
            None => values.iter().map(|&code| code as u32).collect(),
        };
        Levelled { codes, size: sizes[index] }
    };
    rows.resident(&columns.iter().map(|codes| codes.node.clone()).collect_vec(), 4, convert).await
}

/// Rows with a target, in folds.
pub struct Study<'a> {
    pub outcome: &'a Outcome,
    pub rows: Stats,
    pub folds: Codes,
    /// The last fold is the holdout, which not even a column's scale is learned from.
    pub holds_out: bool,
    pub target: Scale,
}

impl<'a> Study<'a> {
    /// With no folds, all rows are in one.
    pub async fn new(outcome: &'a Outcome, rows: Stats, folds: Option<Codes>) -> Result<Self> {
        class_count(outcome)?;
        if let Some(folds) = &folds
            && rows.counts(folds).await?.iter().filter(|&&rows| rows > 0).count() < 2
        {
            return Err(Error::data("all its rows fall in one fold, so nothing is left to test a model on"));
        }
        let folds = folds.unwrap_or_else(|| Codes { size: 1, ..ops::bin_codes(&ops::position(), Vec::new()) });
        Ok(Self { target: Scale::of_target(outcome, &rows).await?, outcome, rows, folds, holds_out: false })
    }

    fn fold(&self, fold: usize) -> Stats {
        if self.folds.size == 1 { self.rows.clone() } else { self.rows.only(&self.folds.within(fold..fold + 1)) }
    }

    /// From one pass that holds no row.
    pub async fn least_squares(&self, columns: &[Column]) -> Result<LeastSquares> {
        let (size, folds) = (columns.len(), self.folds.size);
        let learning = if self.holds_out { self.fold(0) } else { self.rows.clone() };
        let scale = async |column: &Column| named(column, Scale::of(&learning.moments(&column.number()?).await?));
        let mut scales = in_order(columns.iter().map(scale)).await?;
        scales.push(self.target);
        let numbers = columns.iter().map(|column| column.node.number()).chain([self.outcome.number()]).collect_vec();
        let centres = scales.iter().map(|scale| scale.mean).collect_vec();
        let held = self.rows.resources().memory.reserve("the products of the columns");
        held.resize(8 * (size + 2).pow(2) * (2 * folds + 1))?;
        let of_fold = async |fold| self.fold(fold).gram_around(&numbers, centres.clone()).await;
        let grams = in_order((0..folds).map(of_fold)).await?;
        // The model has the ones before the target, and the table has them last.
        let place = |term: usize| if term < size { term } else { 2 * size + 1 - term };
        let factor = |place: usize| scales.get(place).map_or(1.0, |scale| scale.factor());
        let product = |fold: usize, i, j| grams[fold].product(place(i), place(j)) * factor(place(i)) * factor(place(j));
        Ok(LeastSquares::new(size, folds, product))
    }

    /// Brings the target into memory, fold after fold.
    pub async fn deal(&self) -> Result<Dealt<'_>> {
        let arrays = self.rows.collect(&[self.folds.node.clone(), self.outcome.number()]).await?;
        let mut members = vec![Vec::new(); self.folds.size];
        codes(&arrays[0]).iter().zip(0..).for_each(|(&fold, row)| members[fold as usize].push(row));
        let ends = members.iter().scan(0, |end, rows| Some(std::mem::replace(end, *end + rows.len())..*end)).collect();
        let (order, values): (Vec<u32>, _) = (members.concat(), self.target.apply(floats(&arrays[1]), |y| y));
        let cases = Cases { target: arranged(&values, &order), classes: class_count(self.outcome)?, folds: ends };
        Ok(Dealt { study: self, order, cases })
    }
}

fn named<T>(column: &Column, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.context(format!("`{}`", column.name)))
}

fn arranged<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|&row| values[row as usize]).collect()
}

/// A study whose rows are in memory, in order of fold.
pub struct Dealt<'a> {
    study: &'a Study<'a>,
    order: Vec<u32>,
    pub cases: Cases,
}

/// Columns that are ready for a [`Design`](crate::kernels::models::Design).
pub struct Standardised(Resident<Result<Vec<f32>>>);

impl Standardised {
    pub fn columns(&self) -> impl Iterator<Item = &[f32]> {
        self.0.columns.iter().flatten().map(Vec::as_slice)
    }
}

impl Dealt<'_> {
    /// `convert` of each column's numbers, in order of fold. Each result takes `bytes` a row.
    pub async fn resident<T: Send>(
        &self,
        columns: &[Column],
        bytes: usize,
        convert: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Resident<T>> {
        let (numbers, order) = (columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?, &self.order);
        self.study.rows.resident(&numbers, bytes, |_, values| convert(&arranged(values, order))).await
    }

    pub async fn standardised(&self, columns: &[Column]) -> Result<Standardised> {
        let learning = if self.study.holds_out { self.cases.folds[0].end } else { self.order.len() };
        let convert =
            |values: &[f64]| Ok(Scale::of(&Moments::of::<false>(&values[..learning]))?.apply(values, |z| z as f32));
        let resident: Resident<Result<_>> = self.resident(columns, 4, convert).await?;
        for (column, values) in columns.iter().zip(&resident.columns) {
            named(column, values.as_ref().map_err(Error::clone))?;
        }
        Ok(Standardised(resident))
    }

    pub async fn levelled(&self, columns: &[Codes]) -> Result<Resident<Levelled>> {
        levelled(&self.study.rows, columns, Some(&self.order)).await
    }
}
