//! The options of `select`, and what can be told of them without data.

use indexmap::IndexMap;

use super::groups::PerGroup;
use super::method::{Method, Model};
use super::search::SearchOptions;
use super::word;
use crate::kernels::models::Metric;
use crate::kernels::trees::Importance;
use crate::steps::On;
use crate::steps::prelude::*;

/// Scores its candidates, drops the losers, and leaves other columns alone. `selection.json` has the scores, and why
/// each column went. Continuous methods take numbers and flags; discrete ones take categories too. It learns from all
/// training rows, so only a holdout scores the result honestly. [Selecting features](selection.md) compares the methods.
///
/// ```yaml
/// - select: {method: mrmr, k: 4}
/// ```
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// How columns are judged.
    pub(super) method: Method,
    /// Keeps the best this many. The lassos, `cfs` and `consistency` may keep fewer, as may any method under `max_cost`.
    #[schemars(range(min = 1))]
    pub(super) k: Option<usize>,
    /// Keeps those that score at least this.
    pub(super) threshold: Option<f64>,
    /// For `pearson`, `spearman`, `anova` and `chi2`: keeps those whose p-value is at most this.
    pub(super) p_value: Option<Share>,
    /// The price of columns of the input. Each is paid once, however many features come from it. Others are free.
    pub(super) costs: Option<IndexMap<String, f64>>,
    /// The most that the selection may cost.
    #[schemars(range(min = 0))]
    pub(super) max_cost: Option<f64>,
    /// Discrete methods cut numbers, and a regression target, at this many quantiles; 10 by default.
    #[schemars(range(min = 2, max = 1000))]
    pub(super) bins: Option<usize>,
    /// Discrete methods pool a category's levels that have fewer rows; 5 by default.
    pub(super) min_count: Option<u32>,
    #[serde(flatten)]
    pub(super) search: SearchOptions,
    /// What `wrapper` and the lassos fit; `linear` by default.
    pub(super) model: Option<Model>,
    /// What `wrapper` judges by; by default `log_loss` for classes, and `rmse` for amounts.
    pub(super) metric: Option<Metric>,
    /// For cross-validation; 5 by default. Rows of one of the `split`'s groups share a fold.
    #[schemars(range(min = 2, max = 1000))]
    pub(super) folds: Option<usize>,
    /// Each value of this column is a fold. It is no candidate.
    pub(super) fold_column: Option<String>,
    /// The most rows to learn from, drawn by the seed. By default least squares takes all; `tree`, `fm`, `ffm` and
    /// `mlp` take 20,000; and the others take 200,000, or fewer beyond 250 columns.
    #[schemars(range(min = 2))]
    pub(super) sample: Option<u64>,
    /// For the lassos, the penalty, as in scikit-learn's `Lasso`; chosen by cross-validation by default. For `qpfs`,
    /// from 0 to 1, how much relevance counts against redundancy.
    #[schemars(range(min = 0))]
    pub(super) alpha: Option<f64>,
    /// Lists of candidates that stay or go together. By default, what one step made from one source is a group, named
    /// after the source.
    pub(super) groups: Option<PerGroup<Vec<String>>>,
    /// Each group's share of the penalty; the square root of its size by default.
    pub(super) weights: Option<PerGroup<f64>>,
    /// The length of a column's factors in `fm` and `ffm`; 4 by default.
    #[schemars(range(min = 1, max = 32))]
    pub(super) factors: Option<usize>,
    /// The size of `mlp`'s hidden layer; 8 by default.
    #[schemars(range(min = 1, max = 256))]
    pub(super) units: Option<usize>,
    /// What `forest` measures; `permutation` by default.
    pub(super) importance: Option<Importance>,
    /// The size of the forest; 100 by default.
    #[schemars(range(min = 1, max = 100_000))]
    pub(super) trees: Option<usize>,
    /// The most splits from a root to a leaf: by default 10 in a forest, and 6 in `wrapper`'s tree.
    #[schemars(range(min = 1, max = 64))]
    pub(super) depth: Option<usize>,
    /// The fewest rows in a leaf: by default 5 in a forest, and the square root of the rows in `wrapper`'s tree.
    #[schemars(range(min = 1))]
    pub(super) min_leaf: Option<usize>,
}

impl Step for Select {
    fn signature(&self) -> Signature {
        let (continuous, any) = (&[Kind::Numeric, Kind::Flag], &[Kind::Numeric, Kind::Flag, Kind::Categorical]);
        let signature = match self.method {
            Method::Coverage => Signature::new(On::Features).asks(&["moments"]),
            Method::Variance | Method::Pearson | Method::Fisher => {
                Signature::on(continuous).numbers().asks(&["moments"])
            }
            Method::Anova => Signature::on(any).asks(&["moments"]),
            Method::Spearman => Signature::on(continuous).numbers().asks(&["ranks"]),
            method if method.is_discrete() => Signature::on(any).asks(&["quantiles", "levels", "contingency tables"]),
            _ if self.model == Some(Model::NaiveBayes) => Signature::on(continuous).asks(&["quantiles", "sample"]),
            _ => Signature::on(continuous).numbers().asks(&["sample"]),
        };
        let supervised = !matches!(self.method, Method::Coverage | Method::Variance);
        let instead = match signature.on {
            On::Kinds(kinds) if kinds == continuous => Some("mutual_info, which takes categories too"),
            On::Kinds(_) => Some("coverage, which takes any kind"),
            _ => None,
        };
        Signature { instead, ..signature }.supervised(supervised).keys("fold_column", &self.fold_column).may_drop()
    }

    fn check(&self) -> Result<()> {
        let (method, model, given) = (self.method, self.model.unwrap_or_default(), json!(self));
        let refuse = |option: &str, why: &str| Err(Error::recipe(why).in_option(option));
        let given = given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        Error::all(given.filter_map(|(option, _)| {
            let owners = method.takes(option, model).err()?;
            Some(
                Error::recipe(format!("{} takes no `{option}`, which is for {owners}", word(method))).in_option(option),
            )
        }))?;
        let has_cut = self.k.is_some() || self.threshold.or(self.max_cost).is_some() || self.p_value.is_some();
        if !(has_cut || method.searches() || method.shrinks()) {
            let test = if method.takes("p_value", model).is_ok() { ", `p_value`" } else { "" };
            return Err(Error::recipe(format!("say how many columns to keep, with `k`{test} or `threshold`")));
        }
        match model {
            Model::NaiveBayes | Model::Tree if method.shrinks() => {
                return refuse("model", "a lasso's `model` is linear, fm, ffm or mlp; `wrapper` takes this one");
            }
            Model::Fm | Model::Ffm | Model::Mlp if !method.shrinks() => {
                return refuse("model", "a wrapper's `model` is linear, naive_bayes or tree; `lasso` takes this one");
            }
            _ => {}
        }
        if self.costs.is_some() != self.max_cost.is_some() {
            return Err(Error::recipe("`costs` and `max_cost` go together"));
        }
        if self.costs.iter().flatten().any(|(_, price)| *price < 0.0) {
            return refuse("costs", "a cost cannot be negative");
        }
        if self.weights.iter().flat_map(PerGroup::entries).any(|(_, weight)| *weight <= 0.0) {
            return refuse("weights", "a weight must be more than 0");
        }
        if method == Method::Qpfs && self.alpha.is_some_and(|alpha| alpha > 1.0) {
            return refuse("alpha", "the `alpha` of qpfs is at most 1");
        }
        if self.folds.is_some() && self.fold_column.is_some() {
            return refuse("folds", "give `folds` or `fold_column`, not both");
        }
        self.search.check(method == Method::Consistency)
    }
}
