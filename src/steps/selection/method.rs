//! The methods of `select`, and the options that each takes.

use crate::steps::prelude::*;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Method {
    /// The share present. It takes any kind, and needs no target.
    Coverage,
    /// Of the population. It needs no target.
    Variance,
    /// |r| with the target.
    Pearson,
    /// |r| between the ranks.
    Spearman,
    /// The spread between the classes over that within them.
    Fisher,
    /// F: of a number across the classes or, with a regression target, of the target across a category's or flag's
    /// levels.
    Anova,
    /// Discrete. Pearson's statistic, ranked by its p-value.
    Chi2,
    /// Discrete. I(X; Y), in nats.
    MutualInfo,
    /// Discrete. The largest |weight of evidence| among the levels.
    NaiveBayes,
    /// Discrete. The information value.
    Iv,
    /// Discrete. Greedy, by I(f; Y) − mean I(f; selected).
    Mrmr,
    /// Discrete. Weights that trade relevance against redundancy, for all columns at once.
    Qpfs,
    /// Discrete. The leading eigenvector of the conditional mutual informations. It sees pairs that act together.
    SpecCmi,
    /// Discrete. The subset that says most of the target and least of itself.
    Cfs,
    /// Discrete. A small subset that tells the classes apart as well as all columns do.
    Consistency,
    /// The subset with the best cross-validated `model`.
    Wrapper,
    /// |coefficient| on standardised columns. It keeps those that are not 0.
    Lasso,
    /// Likewise, keeping or dropping whole `groups`.
    GroupLasso,
    /// A random forest's `importance`.
    Forest,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Model {
    /// Least squares or logistic regression, by the task.
    #[default]
    Linear,
    /// For `wrapper`: over the columns as the discrete methods see them.
    NaiveBayes,
    /// For `wrapper`: one decision tree, which sees interactions.
    Tree,
    /// For the lassos: a factorisation machine.
    Fm,
    /// For the lassos: a field-aware one, whose fields are the `groups`.
    Ffm,
    /// For the lassos: a network with one hidden layer.
    Mlp,
}

impl Method {
    pub fn is_discrete(self) -> bool {
        use Method::*;
        matches!(self, Chi2 | MutualInfo | NaiveBayes | Iv | Mrmr | Qpfs | SpecCmi | Cfs | Consistency)
    }

    pub fn searches(self) -> bool {
        matches!(self, Self::Cfs | Self::Consistency | Self::Wrapper)
    }

    pub fn shrinks(self) -> bool {
        matches!(self, Self::Lasso | Self::GroupLasso)
    }

    /// Whether an option has a meaning for it. If not, the error says for what it has one.
    pub fn takes(self, option: &str, model: Model) -> Result<(), &'static str> {
        use Method::*;
        let (taken, owners) = match option {
            "threshold" => (!self.searches(), "methods that score columns one by one; try `k`"),
            "p_value" => (matches!(self, Pearson | Spearman | Anova | Chi2), "pearson, spearman, anova and chi2"),
            "bins" | "min_count" => (self.is_discrete() || model == Model::NaiveBayes, "discrete methods"),
            "search" | "width" | "add" | "remove" | "restarts" | "budget" => {
                (self.searches(), "cfs, consistency and wrapper")
            }
            "model" | "folds" | "fold_column" => (self == Wrapper || self.shrinks(), "wrapper, lasso and group_lasso"),
            "metric" => (self == Wrapper, "wrapper"),
            "sample" => (
                matches!(self, Consistency | Wrapper | Forest) || self.shrinks(),
                "consistency and methods that fit a model",
            ),
            "alpha" => (self == Qpfs || self.shrinks(), "qpfs, lasso and group_lasso"),
            "groups" => (self == GroupLasso || model == Model::Ffm, "group_lasso and `model: ffm`"),
            "weights" => (self == GroupLasso, "group_lasso"),
            "factors" => (matches!(model, Model::Fm | Model::Ffm), "`model: fm` and `ffm`"),
            "units" => (model == Model::Mlp, "`model: mlp`"),
            "importance" | "trees" => (self == Forest, "forest"),
            "depth" | "min_leaf" => (self == Forest || model == Model::Tree, "forest and `model: tree`"),
            _ => (true, ""),
        };
        taken.then_some(()).ok_or(owners)
    }
}
