use super::evidence::{Evidence, Tallies};
use super::folds::{FoldOptions, require_clean};
use super::spelling::spell_levels;
use crate::steps::prelude::*;

const NAME: &str = "{column}_target";
const NAME_PER_CLASS: &str = "{column}_target_{class}";

/// Replaces each level with its smoothed target mean, (sum + m·prior)/(n + m). It is the strongest encoding for
/// columns of many levels. Training rows are encoded from the other folds alone, so none sees its own target. Missing
/// counts as a level, and an unseen level gets the prior. A multiclass target gives `{column}_target_{class}`.
///
/// ```yaml
/// - target_encode: {columns: [water], smoothing: 20}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TargetEncode {
    /// m: how many rows the prior is worth. `auto` is empirical Bayes, as in scikit-learn's `TargetEncoder`.
    smoothing: Smoothing,
    /// `mean` is the target's mean; `uniform`, Laplace's, gives each class the same share.
    prior: Prior,
    #[serde(flatten)]
    folds: FoldOptions,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Smoothing {
    Auto(Auto),
    Rows(#[schemars(range(min = 0))] f64),
}

impl Default for Smoothing {
    fn default() -> Self {
        Self::Auto(Auto::Auto)
    }
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Auto {
    Auto,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Prior {
    #[default]
    Mean,
    Uniform,
}

impl Step for TargetEncode {
    fn signature(&self) -> Signature {
        let signature = Signature::on_categories().may_add(NAME, Kind::Numeric).may_add(NAME_PER_CLASS, Kind::Numeric);
        self.folds.declare(signature.encoder())
    }

    fn check(&self) -> Result<()> {
        self.folds.check()
    }
}

impl ColumnStep for TargetEncode {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        require_clean(column)?;
        let outcome = fit.target()?.outcome(&fit.stats).await?;
        let name = fit.name(NAME, &[("column", &column.name)]);
        let outputs: Vec<(usize, String)> = match &outcome.classes {
            None if self.prior == Prior::Uniform => {
                return Err(Error::recipe("`prior: uniform` needs a target with classes").in_option("prior"));
            }
            Some(classes) if !classes.binary => {
                spell_levels(&classes.names).iter().map(|class| format!("{name}_{class}")).enumerate().collect()
            }
            Some(classes) => classes.require_positive().map(|()| vec![(1, name)])?,
            None => vec![(0, name)],
        };
        let uniform =
            outcome.classes.as_ref().filter(|_| self.prior == Prior::Uniform).map(|all| 1.0 / all.codes.size as f64);

        let (levels, folds) = (fit.stats.levels(&column.node).await?, self.folds.assign(fit).await?);
        let codes = levels.codes(&column.node);
        let tallies = Tallies::gather(&codes, &folds, &outcome, matches!(self.smoothing, Smoothing::Auto(_))).await?;
        for (class, name) in outputs {
            let by_cell = tallies.map(class, |_, level, all| self.encode(level, all, uniform));
            fit.learned(
                &name,
                json!({"distinct": levels.distinct, "folds": (folds.count() - 1).max(1), "prior": by_cell.last()}),
            );
            fit.add([column], name, folds.encoding(&codes, by_cell)?, Kind::Numeric);
        }
        Ok(())
    }
}

impl TargetEncode {
    #[inline]
    fn encode(&self, level: Evidence, all: Evidence, uniform: Option<f64>) -> f64 {
        let prior = uniform.unwrap_or(all.sum / all.rows);
        let weight = match self.smoothing {
            Smoothing::Rows(weight) => weight,
            // The variance within the level, over that of all rows.
            Smoothing::Auto(_) => (level.scatter / level.rows) / (all.scatter / all.rows),
        };
        if level.rows == 0.0 || weight.is_nan() { prior } else { (level.sum + weight * prior) / (level.rows + weight) }
    }
}
