//! Scores subsets by how well a model predicts the rows of each fold from the others.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use itertools::Itertools;

use super::choice::Choice;
use super::discrete::Cutting;
use super::method::Model;
use super::search::{Search, SubsetScore, toggled};
use super::study::{Study, require_narrow};
use crate::kernels::models::{Bayes, Cases, Design, LeastSquares, Logistic, Metric, Solution, Tally};
use crate::kernels::trees::{BinnedColumn, Growth, Labels, grow};
use crate::resources::Resources;
use crate::steps::prelude::*;

/// A Newton step that gains less than this share of the loss is the last. What is left after it is far smaller.
const TOLERANCE: f64 = 1e-4;
const USUAL_DEPTH: usize = 6;

pub struct Wrapper {
    pub model: Model,
    pub metric: Option<Metric>,
    pub cutting: Cutting,
    pub depth: Option<usize>,
    pub min_leaf: Option<usize>,
}

/// A model that is fitted to a subset once for each fold, and from there to the subset's neighbours.
trait Learner: Sync {
    type Start: Send + Sync;

    /// `last` is the fold's start for the subset before.
    fn start(&self, base: &[usize], fold: usize, last: Option<&Self::Start>) -> Self::Start;

    fn judge(&self, start: &Self::Start, base: &[usize], change: Option<usize>, fold: usize) -> Tally;
}

struct CrossValidated<'a, L: Learner> {
    learner: L,
    starts: Vec<L::Start>,
    folds: usize,
    metric: Metric,
    resources: &'a Resources,
}

impl<L: Learner> SubsetScore for CrossValidated<'_, L> {
    fn around<'a>(
        &'a mut self,
        base: &'a [usize],
        changes: &'a [Option<usize>],
    ) -> LocalBoxFuture<'a, Result<Vec<f64>>> {
        let folds = self.folds;
        self.starts = self.resources.map(folds, |fold| self.learner.start(base, fold, self.starts.get(fold)));
        let judge = |job: usize| self.learner.judge(&self.starts[job % folds], base, changes[job / folds], job % folds);
        let score = |tallies: &[Tally]| {
            let mean = Tally::pooled(tallies).ok_or_else(|| {
                Error::data(
                    "no fold has rows of two classes, so AUC is undefined; try fewer `folds`, or `metric: log_loss`",
                )
            })?;
            Ok(match self.metric {
                Metric::Auc | Metric::Accuracy => mean,
                Metric::LogLoss => -mean,
                Metric::Rmse => -mean.sqrt(),
                Metric::R2 => 1.0 - mean,
            })
        };
        let scores = self.resources.map(changes.len() * folds, judge).chunks(folds).map(score).collect();
        std::future::ready(scores).boxed_local()
    }

    fn noise(&self) -> f64 {
        1e-6
    }
}

impl<'a> Learner for &'a LeastSquares {
    type Start = Solution<'a>;

    fn start(&self, base: &[usize], fold: usize, _: Option<&Self::Start>) -> Self::Start {
        (*self).fit(base, Some(fold))
    }

    fn judge(&self, start: &Self::Start, _: &[usize], change: Option<usize>, fold: usize) -> Tally {
        let coefficients = change.map_or_else(|| start.coefficients(), |column| start.toggled(column));
        Tally { sum: self.squared_error(&coefficients, fold), weight: self.rows_in(fold) }
    }
}

struct WarmStarted<'a> {
    model: Logistic<'a>,
    metric: Metric,
    converged: &'a std::sync::atomic::AtomicBool,
}

impl WarmStarted<'_> {
    fn fit(&self, subset: &[usize], fold: usize, near: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let (fitted, converged) = self.model.fit(subset, Some(fold), near, TOLERANCE);
        self.converged.fetch_and(converged, std::sync::atomic::Ordering::Relaxed);
        fitted
    }
}

impl Learner for WarmStarted<'_> {
    type Start = Vec<Vec<f64>>;

    fn start(&self, base: &[usize], fold: usize, last: Option<&Self::Start>) -> Self::Start {
        self.fit(base, fold, last.unwrap_or(&self.model.blank()))
    }

    fn judge(&self, start: &Self::Start, base: &[usize], change: Option<usize>, fold: usize) -> Tally {
        let fitted = self.fit(&toggled(base, change), fold, start);
        self.metric.tally(self.model.0.cases, fold, &self.model.predict(&fitted, fold))
    }
}

struct Counted<'a> {
    model: Bayes<'a>,
    cases: &'a Cases,
    metric: Metric,
}

impl Learner for Counted<'_> {
    type Start = Vec<f64>;

    fn start(&self, base: &[usize], fold: usize, _: Option<&Self::Start>) -> Self::Start {
        self.model.logs(base, fold)
    }

    fn judge(&self, start: &Self::Start, base: &[usize], change: Option<usize>, fold: usize) -> Tally {
        let mut logs = start.clone();
        if let Some(column) = change {
            self.model.weigh(&mut logs, column, fold, if base.contains(&column) { -1.0 } else { 1.0 });
        }
        self.metric.tally(self.cases, fold, &self.model.predict(logs, fold))
    }
}

struct OneTree<'a> {
    columns: &'a [BinnedColumn],
    cases: &'a Cases,
    growth: Growth,
    metric: Metric,
}

impl Learner for OneTree<'_> {
    /// Each row's weight: 0 in the fold.
    type Start = Vec<u16>;

    fn start(&self, _: &[usize], fold: usize, _: Option<&Self::Start>) -> Self::Start {
        (0..self.cases.target.len()).map(|row| u16::from(!self.cases.folds[fold].contains(&row))).collect()
    }

    fn judge(&self, weights: &Self::Start, base: &[usize], change: Option<usize>, fold: usize) -> Tally {
        let columns = toggled(base, change).into_iter().map(|column| &self.columns[column]).collect_vec();
        let grown = grow(&columns, Labels::new(&self.cases.target, self.cases.classes), weights, self.growth, 0);
        // A pure leaf is not certain: it is credited with one more row, shared between the classes.
        let rows = self.growth.min_leaf as f64;
        let hedged =
            |&mean: &f64| self.cases.classes.map_or(mean, |count| (mean * rows + 1.0 / count as f64) / (rows + 1.0));
        let predict = |row| grown.predict(|column| columns[column].bin(row)).iter().map(hedged);
        self.metric.tally(self.cases, fold, &self.cases.folds[fold].clone().flat_map(predict).collect_vec())
    }
}

impl Wrapper {
    pub async fn choose(&self, columns: &[Column], study: &Study<'_>, search: &Search<'_>) -> Result<Choice> {
        let (outcome, has_classes) = (study.outcome, study.outcome.classes.is_some());
        let metric = self.metric.unwrap_or(if has_classes { Metric::LogLoss } else { Metric::Rmse });
        if metric.is_for_classes() != has_classes {
            let suited =
                if has_classes { "has classes; try log_loss, auc or accuracy" } else { "is an amount; try rmse or r2" };
            let name = super::word(metric);
            return Err(Error::recipe(format!("{name} does not suit a target that {suited}")).in_option("metric"));
        }
        if self.model == Model::Linear {
            require_narrow(columns.len())?;
        }
        let mut choice = if self.model == Model::Linear && !has_classes {
            run(&study.least_squares(columns).await?, metric, study, search).await?
        } else {
            let dealt = study.deal().await?;
            let cases = &dealt.cases;
            match self.model {
                Model::NaiveBayes => {
                    let mut codes = in_order(columns.iter().map(|one| self.cutting.codes(one, &outcome.stats))).await?;
                    codes.push(self.cutting.target(outcome).await?.codes);
                    let resident = dealt.levelled(&codes).await?;
                    let model = Bayes::new(cases, &resident.columns[..columns.len()], &resident.columns[columns.len()]);
                    run(Counted { model, cases, metric }, metric, study, search).await?
                }
                Model::Tree => {
                    let binned = dealt.resident(columns, 1, BinnedColumn::new).await?;
                    let growth = Growth {
                        depth: self.depth.unwrap_or(USUAL_DEPTH),
                        min_leaf: self.min_leaf.unwrap_or(cases.target.len().isqrt()),
                        columns_per_split: usize::MAX,
                    };
                    run(OneTree { columns: &binned.columns, cases, growth, metric }, metric, study, search).await?
                }
                _ => {
                    let (resident, converged) = (dealt.standardised(columns).await?, true.into());
                    let model = Logistic(Design::new(cases, resident.columns()));
                    let mut choice =
                        run(WarmStarted { model, metric, converged: &converged }, metric, study, search).await?;
                    if !converged.into_inner() {
                        choice
                            .warnings
                            .push("a logistic regression did not converge; clip extreme values first".into());
                    }
                    choice
                }
            }
        };
        let score = choice.facts["subset_score"].as_f64().unwrap_or_default();
        choice.note("subset_score", if matches!(metric, Metric::LogLoss | Metric::Rmse) { -score } else { score });
        choice.note("metric", metric);
        choice.note("model", self.model);
        Ok(choice)
    }
}

async fn run(learner: impl Learner, metric: Metric, study: &Study<'_>, search: &Search<'_>) -> Result<Choice> {
    let (folds, resources) = (study.folds.size, study.rows.resources());
    let mut score = CrossValidated { learner, starts: Vec::new(), folds, metric, resources };
    search.run(&mut score, if metric == Metric::Rmse { study.target.spread } else { 1.0 }).await
}
