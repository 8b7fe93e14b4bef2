//! Hands `select`'s candidates to its method.

use super::choice::{Choice, Cut, Mark};
use super::contingency::{self, Evidence};
use super::costs::Costs;
use super::discrete::Cutting;
use super::embedded::{Shrinkage, Woods};
use super::folds::for_validation;
use super::method::{Method, Model};
pub use super::options::Select;
use super::search::Strategy;
use super::study::{Study, usual_sample};
use super::wrapper::Wrapper;
use super::{cfs, consistency, filters, groups, mrmr, vector, weighting};
use crate::stats::Stats;
use crate::steps::Outcome;
use crate::steps::prelude::*;

/// The rows that the slower models learn from, unless `sample` says otherwise.
const SMALL_SAMPLE: u64 = 20_000;
/// The most subsets that a search scores, unless `budget` says otherwise.
const WRAPPER_BUDGET: u64 = 100_000;
const FILTER_BUDGET: u64 = 1_000_000;

impl TableStep for Select {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.require_features(columns)?;
        let columns = &self.candidates(columns, fit).await?;
        let costs = &match &self.costs {
            Some(prices) => Costs::new(prices, self.max_cost, columns, &fit.shared.inputs)?,
            None => Costs::free(columns.len()),
        };
        let cut = &Cut { k: self.k, threshold: self.threshold, p_value: self.p_value.map(|share| share.0), costs };
        let stats = &fit.stats;
        if self.method != Method::Coverage && columns.iter().any(|column| column.kind == Kind::Vector) {
            return self.among_terms(columns, cut, fit).await;
        }
        let mut choice = match self.method {
            Method::Coverage => {
                let rows = stats.count().await? as f64;
                let coverage =
                    async |one: &Column| Ok(Mark::scored(stats.count_present(&one.node).await? as f64 / rows));
                cut.by_score(in_order(columns.iter().map(coverage)).await?)
            }
            Method::Variance => {
                let variance = async |one: &Column| Ok(Mark::scored(stats.moments(&one.number()?).await?.variance()));
                cut.by_score(in_order(columns.iter().map(variance)).await?)
            }
            _ => self.supervised(columns, cut, &fit.target()?.outcome(stats).await?, fit).await?,
        };
        if self.costs.is_some() {
            choice.note("cost", costs.total(&choice.selected));
        }
        choice.publish(self.method, columns, fit);
        Ok(())
    }
}

impl Select {
    /// The step's columns, less those that it has to leave alone.
    async fn candidates(&self, columns: &[Column], fit: &Fit<'_>) -> Result<Vec<Column>> {
        let mut candidates = columns.to_vec();
        if let Some(name) = &self.fold_column {
            let name = &fit.table.find(name)?.name;
            candidates.retain(|column| column.name != *name);
            if candidates.is_empty() {
                return Err(Error::recipe("it has no candidate but its `fold_column`").in_option("columns"));
            }
        }
        if self.method == Method::Anova && !fit.setting.named {
            let outcome = fit.target()?.outcome(&fit.stats).await?;
            // If none suits, scoring says why.
            if candidates.iter().any(|column| filters::suits_anova(column, &outcome)) {
                candidates.retain(|column| filters::suits_anova(column, &outcome));
            }
        }
        Ok(candidates)
    }

    async fn among_terms(&self, columns: &[Column], cut: &Cut<'_>, fit: &Fit<'_>) -> Result<()> {
        let ([column], Method::Chi2 | Method::MutualInfo, None) = (columns, self.method, &self.costs) else {
            let rule = "a vector needs a step of its own, by chi2 or mutual_info, with no `costs`";
            return Err(Error::recipe(rule).in_option("columns"));
        };
        let outcome = fit.target()?.outcome(&fit.stats).await?;
        vector::shrink(column, (self.method, cut), &self.cutting().target(&outcome).await?, &outcome.stats, fit).await
    }

    fn cutting(&self) -> Cutting {
        Cutting {
            bins: self.bins.unwrap_or(Cutting::USUAL.bins),
            min_count: self.min_count.unwrap_or(Cutting::USUAL.min_count),
        }
    }

    async fn supervised(&self, columns: &[Column], cut: &Cut<'_>, outcome: &Outcome, fit: &Fit<'_>) -> Result<Choice> {
        let (each, cutting) = (columns.iter(), self.cutting());
        let weigh =
            |sum| in_order(columns.iter().map(move |column| contingency::evidence(sum, column, cutting, outcome)));
        let marks = match self.method {
            Method::Pearson => in_order(each.map(|column| filters::pearson(column, outcome))).await?,
            Method::Spearman => filters::spearman(columns, outcome).await?,
            Method::Fisher => in_order(each.map(|column| filters::fisher(column, outcome))).await?,
            Method::Anova => in_order(each.map(|column| filters::anova(column, outcome))).await?,
            Method::NaiveBayes => weigh(Evidence::Largest).await?,
            Method::Iv => weigh(Evidence::InformationValue).await?,
            Method::Chi2 => {
                let (stats, target) = (&outcome.stats, cutting.target(outcome).await?);
                let test = async |column| {
                    Ok(contingency::chi2(&*stats.joint(&cutting.codes(column, stats).await?, &target.codes).await?))
                };
                return Ok(cut.by_p_value(in_order(each.map(test)).await?));
            }
            Method::Consistency => {
                let search =
                    self.search.plan((Strategy::Forward, FILTER_BUDGET), self.k, cut.costs, fit.salt("search"))?;
                let rows = self.sampled(usual_sample(columns.len()), outcome, fit).await?;
                return consistency::choose(columns, cutting, outcome, &rows, &search).await;
            }
            method if method.is_discrete() => return self.by_information(columns, cut, outcome, fit).await,
            _ => return self.by_model(columns, cut, outcome, fit).await,
        };
        Ok(cut.by_score(marks))
    }

    async fn by_information(
        &self,
        columns: &[Column],
        cut: &Cut<'_>,
        outcome: &Outcome,
        fit: &Fit<'_>,
    ) -> Result<Choice> {
        let (count, most) = (columns.len(), weighting::MOST_COLUMNS);
        if matches!(self.method, Method::Qpfs | Method::SpecCmi) && count > most {
            return Err(Error::recipe(format!(
                "it compares every two of its {count} columns, and the limit is {most} columns; try mrmr"
            ))
            .in_option("method"));
        }
        let search = self.search.plan((Strategy::BestFirst, FILTER_BUDGET), self.k, cut.costs, fit.salt("search"))?;
        let (stats, cutting) = (&outcome.stats, self.cutting());
        let target = &cutting.target(outcome).await?;
        let columns = &in_order(columns.iter().map(|column| cutting.relevance(column, target, stats))).await?;
        match self.method {
            Method::Mrmr => mrmr::pick(columns, cut, stats).await,
            Method::Qpfs => weighting::qpfs(columns, self.alpha, cut, stats).await,
            Method::SpecCmi => Ok(cut.by_score(weighting::spec_cmi(columns, target, stats).await?)),
            Method::Cfs => cfs::choose(columns, target, &search, stats).await,
            _ => Ok(cut.by_score(columns.iter().map(|(_, relevance)| Mark::scored(*relevance)).collect())),
        }
    }

    async fn sampled(&self, usual: u64, outcome: &Outcome, fit: &Fit<'_>) -> Result<Stats> {
        outcome.stats.sample(self.sample.unwrap_or(usual), fit.salt("sample")).await
    }

    async fn by_model(&self, columns: &[Column], cut: &Cut<'_>, outcome: &Outcome, fit: &Fit<'_>) -> Result<Choice> {
        let search = self.search.plan((Strategy::Forward, WRAPPER_BUDGET), self.k, cut.costs, fit.salt("search"))?;
        let model = self.model.unwrap_or_default();
        let usual = match model {
            Model::Linear if self.method != Method::Forest && outcome.classes.is_none() => u64::MAX,
            Model::Linear | Model::NaiveBayes => usual_sample(columns.len()),
            _ => usual_sample(columns.len()).min(SMALL_SAMPLE),
        };
        let rows = self.sampled(usual, outcome, fit).await?;
        let study = async || {
            let validates = self.alpha.is_none();
            let folds = if validates {
                Some(for_validation(self.folds, self.fold_column.as_deref(), fit).await?)
            } else {
                None
            };
            Study::new(outcome, rows.clone(), folds).await
        };
        let mut choice = match self.method {
            Method::Forest => {
                let woods = Woods {
                    importance: self.importance.unwrap_or_default(),
                    trees: self.trees.unwrap_or(100),
                    depth: self.depth.unwrap_or(10),
                    min_leaf: self.min_leaf.unwrap_or(5),
                    salt: fit.salt("forest"),
                };
                let mut choice = cut.by_score(woods.marks(columns, outcome, &rows).await?);
                choice.note("importance", woods.importance);
                choice
            }
            Method::Wrapper => {
                let Self { metric, depth, min_leaf, .. } = *self;
                let search = search.filling(self.k.is_some() && self.max_cost.is_none());
                let wrapper = Wrapper { model, metric, cutting: self.cutting(), depth, min_leaf };
                wrapper.choose(columns, &study().await?, &search).await?
            }
            _ => {
                let fields = groups::grouped(columns, self.groups.as_ref(), self.weights.as_ref())?;
                let shrinkage = Shrinkage {
                    groups: if self.method == Method::Lasso {
                        groups::singletons(columns.len())
                    } else {
                        fields.clone()
                    },
                    alpha: self.alpha,
                    factors: self.factors.unwrap_or(4),
                    units: self.units.unwrap_or(8),
                    salt: fit.salt("start"),
                    model,
                    fields,
                };
                shrinkage.choose(columns, &study().await?, cut).await?
            }
        };
        choice.note("rows", rows.count().await?);
        Ok(choice)
    }
}
