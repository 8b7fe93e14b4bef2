use itertools::Itertools;
use serde_json::{Map, Value};

use super::choice::rounded;
use super::discrete::Cutting;
use super::folds::for_validation;
use super::study::{Study, class_count, require_narrow, usual_sample};
use crate::arrays::spell;
use crate::graph::Rows;
use crate::graph::ops::Codes;
use crate::kernels::models::{Bayes, Cases, Design, Levelled, Logistic, Metric, Tally};
use crate::stats::{LevelLimits, Stats};
use crate::steps::prelude::*;
use crate::steps::{Outcome, Task};

/// The linear model has a flag for this many of a category's most frequent levels.
const MOST_LEVELS: usize = 30;
const RESIDUAL_QUANTILES: usize = 99;
const TOLERANCE: f64 = 1e-6;

/// Changes nothing. It fits two baselines to the features at this point, naive Bayes and logistic or linear regression,
/// and writes their scores and weights to `evaluation.json`. They are scored on the holdout if there is one, and
/// otherwise by cross-validation, which is optimistic after a step that learned from the target. A missing number counts
/// as the mean, and a category as flags of its 30 most frequent levels. Weights are per standard deviation.
///
/// ```yaml
/// - evaluate: {columns: [weight, claw_force, season], sample: 2000}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evaluate {
    /// For cross-validation, where there is no holdout; 5 by default.
    #[schemars(range(min = 2, max = 1000))]
    folds: Option<usize>,
    /// The most training rows, and the most held-out ones, drawn by the seed: 200,000 by default, or fewer beyond 250
    /// columns.
    #[schemars(range(min = 2))]
    sample: Option<u64>,
}

impl Step for Evaluate {
    fn signature(&self) -> Signature {
        Signature::on(&[Kind::Numeric, Kind::Flag, Kind::Categorical]).supervised(true).asks(&[
            "quantiles",
            "levels",
            "sample",
        ])
    }
}

/// What a model says: predictions for each fold that is tested, and for each output a weight for each term.
struct Baseline {
    predictions: Vec<Vec<f64>>,
    weights: Vec<Vec<f64>>,
}

impl TableStep for Evaluate {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.require_features(columns)?;
        let outcome = &fit.target()?.outcome(&fit.stats).await?;
        class_count(outcome)?;
        let terms = in_order(columns.iter().map(|column| terms(column, &outcome.stats))).await?;
        let owners = terms.iter().enumerate().flat_map(|(column, own)| vec![column; own.len()]).collect_vec();
        let terms = terms.concat();
        require_narrow(terms.len())?;
        let study = self.study(terms.len(), outcome, fit).await?;
        let (dealt, resources) = (study.deal().await?, study.rows.resources());
        let (cases, resident) = (&dealt.cases, dealt.standardised(&terms).await?);
        // The folds to test, and the one that the weights are learned without.
        let (tested, left_out) = if study.holds_out { (1..2, Some(1)) } else { (0..study.folds.size, None) };
        let each_fold =
            |predict: &(dyn Fn(usize) -> Vec<f64> + Sync)| resources.map(tested.len(), |at| predict(tested.start + at));

        let (all, design) = ((0..terms.len()).collect_vec(), Design::new(cases, resident.columns()));
        let linear = if outcome.classes.is_some() {
            let model = Logistic(design);
            let (weights, converged) = model.fit(&all, left_out, &model.blank(), TOLERANCE);
            if !converged {
                fit.warn("the logistic regression did not converge; clip extreme values first");
            }
            let refit = |fold| {
                if study.holds_out { weights.clone() } else { model.fit(&all, Some(fold), &weights, TOLERANCE).0 }
            };
            Baseline { predictions: each_fold(&|fold| model.predict(&refit(fold), fold)), weights }
        } else {
            let model = study.least_squares(&terms).await?;
            let predict = |fold| design.predict(&model.fit(&all, Some(fold)).coefficients(), fold, |sum| sum);
            Baseline { predictions: each_fold(&predict), weights: vec![model.fit(&all, left_out).coefficients()] }
        };

        let mut codes = in_order(columns.iter().map(|column| Cutting::USUAL.codes(column, &outcome.stats))).await?;
        codes.push(Cutting::USUAL.target(outcome).await?.codes);
        let levelled = dealt.levelled(&codes).await?;
        let model = Bayes::new(cases, &levelled.columns[..columns.len()], &levelled.columns[columns.len()]);
        let (all, learning) =
            ((0..columns.len()).collect_vec(), cases.learning(left_out).iter().map(|rows| rows.len()).sum());
        let weights = |output| {
            let weight = |(values, &owner): (&[f32], &usize)| {
                slope(&values[..learning], &levelled.columns[owner], &model.effects(owner, output, left_out))
            };
            resident.columns().zip(&owners).map(weight).collect()
        };
        let predictions = each_fold(&|fold| model.predict(model.logs(&all, fold), fold));
        let bayes = Baseline { predictions, weights: (0..cases.outputs()).map(weights).collect() };

        let describe =
            |name, model: Baseline| model.describe(name, &terms, cases, tested.start, study.target.spread, fit);
        let models = json!({"linear": describe("linear", linear), "naive_bayes": describe("naive Bayes", bayes)});
        let scored_on = if study.holds_out { "holdout".to_owned() } else { format!("{} folds", study.folds.size) };
        let mut entry = json!({"models": models, "scored_on": scored_on, "rows": learning});
        if study.holds_out {
            entry["held_out_rows"] = cases.folds[1].len().into();
        }
        if let Some(classes) = outcome.classes.as_ref().filter(|_| outcome.task() == Task::Binary) {
            entry["positive"] = classes.names[1].as_str().into();
        }
        let supervised = fit.setting.after_supervised.as_ref().filter(|_| !study.holds_out);
        entry["optimistic"] = supervised.is_some().into();
        if let Some(step) = supervised {
            fit.warn(format_args!(
                "its scores are optimistic, since `{step}` learned from the targets of the rows that it tests; \
                 a `split` gives honest ones"
            ));
        }
        fit.report("evaluation", entry);
        Ok(())
    }
}

impl Evaluate {
    /// The training rows and the holdout as two folds or, without a holdout, the training rows in several.
    async fn study<'a>(&self, terms: usize, outcome: &'a Outcome, fit: &Fit<'_>) -> Result<Study<'a>> {
        let (size, salt) = (self.sample.unwrap_or(usual_sample(terms)), fit.salt("sample"));
        let (training, target) = (outcome.stats.sample(size, salt).await?, &fit.target()?.column.node);
        if let Some(holdout) = fit.table.rows.holdout() {
            let judged = match &outcome.classes {
                Some(classes) => outcome.stats.levels(target).await?.codes(target).within(0..classes.names.len()),
                None => target.present(),
            };
            let held = fit.stats.over(holdout).only(&judged).sample(size, salt).await?;
            if held.count().await? > 0 {
                let sides = [&training, &held].map(|side| side.rows().0.clone()).into_iter().flatten().collect();
                let one = Study::new(outcome, training.clone(), None).await?;
                let folds: Codes = one.folds.or_extra_outside(training.rows());
                return Ok(Study {
                    rows: training.over(Rows(Some(ops::any_of(sides)))),
                    folds,
                    holds_out: true,
                    ..one
                });
            }
            fit.warn("no held-out row has a target that training knows, so it cross-validates");
        }
        Study::new(outcome, training, Some(for_validation(self.folds, None, fit).await?)).await
    }
}

/// The numbers that stand for a column in the linear model.
async fn terms(column: &Column, stats: &Stats) -> Result<Vec<Column>> {
    if matches!(column.kind, Kind::Numeric | Kind::Flag) {
        return Ok(vec![column.clone()]);
    }
    let limits = LevelLimits { min_count: Cutting::USUAL.min_count, max_levels: Some(MOST_LEVELS) };
    let levels = stats.levels_within(&column.node, limits).await?;
    let names = (0..levels.counts.len()).map(|level| spell(levels.values.array(), level));
    let names = names.chain((levels.missing >= limits.min_count).then(|| ops::MISSING_LEVEL.to_owned()));
    let codes = levels.codes(&column.node);
    let flag = |(level, name)| {
        Column::new(format!("{}={name}", column.name), ops::flag(&codes.within(level..level + 1)), Kind::Flag)
    };
    Ok(names.enumerate().map(flag).collect())
}

/// How the effect of a row's level rises with its standardised value. It compares with a linear model's coefficient.
fn slope(values: &[f32], levels: &Levelled, effects: &[f64]) -> f64 {
    let add = |(products, squares): (f64, f64), (&z, &level): (&f32, &u32)| {
        (products + f64::from(z) * effects[level as usize], squares + f64::from(z * z))
    };
    let (products, squares) = values.iter().zip(&levels.codes).fold((0.0, 0.0), add);
    if squares > 0.0 { products / squares } else { 0.0 }
}

impl Baseline {
    /// `first` is the first fold that was tested, and `unit` the spread of an amount.
    fn describe(&self, name: &str, terms: &[Column], cases: &Cases, first: usize, unit: f64, fit: &Fit<'_>) -> Value {
        let folds = || (first..).zip(&self.predictions);
        let mean =
            |metric: Metric| Tally::pooled(&folds().map(|(fold, said)| metric.tally(cases, fold, said)).collect_vec());
        let actual = &cases.target[cases.folds[first].start..];
        let scores = if cases.classes.is_some() {
            [("auc", "AUC", mean(Metric::Auc)), ("log_loss", "log loss", mean(Metric::LogLoss))]
        } else {
            let (error, spread) =
                (mean(Metric::Rmse), crate::kernels::moments::Moments::of::<false>(actual).variance());
            let r2 = error.filter(|_| spread > 0.0).map(|error| 1.0 - error / spread);
            [("rmse", "RMSE", error.map(|error| unit * error.sqrt())), ("r2", "R²", r2)]
        };
        let told = scores.iter().filter_map(|(_, title, score)| Some(format!("{title} {}", rounded((*score)?))));
        fit.tell(format_args!("{name}: {}", told.collect_vec().join(", ")));

        let weight = |term: usize| match &self.weights[..] {
            [only] => unit * only[term],
            classes => classes.iter().map(|class| class[term] * class[term]).sum::<f64>().sqrt(),
        };
        let weights: Map<_, _> =
            terms.iter().enumerate().map(|(at, term)| (term.name.clone(), weight(at).into())).collect();
        let mut entry: Map<_, _> = scores.into_iter().map(|(key, _, score)| (key.to_owned(), json!(score))).collect();
        entry.insert("weights".to_owned(), weights.into());
        if cases.classes.is_none() {
            let residuals = actual.iter().zip(self.predictions.iter().flatten()).map(|(y, said)| unit * (y - said));
            let residuals = residuals.sorted_by(f64::total_cmp).collect_vec();
            let at = |share: usize| residuals[share * residuals.len() / (RESIDUAL_QUANTILES + 1)];
            entry.insert("residual_quantiles".to_owned(), (1..=RESIDUAL_QUANTILES).map(at).collect());
        }
        entry.into()
    }
}
