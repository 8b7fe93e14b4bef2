use super::encoding::{Encoder, Formula};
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
/// - target_encode: {columns: [port], group: season, folds: 3, inner_folds: 2}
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
        let weight = if let Smoothing::Rows(weight) = self.smoothing { Some(weight) } else { None };
        let formula = Formula::Mean { weight, prior: uniform };

        let (levels, scheme) = futures::try_join!(fit.stats.levels(&column.node), self.folds.scheme(fit))?;
        super::cross::warn_if_mostly_rare(column, &levels, fit);
        let (classes, names): (_, Vec<String>) = outputs.into_iter().unzip();
        let encoder =
            Encoder { column: &column.node, levels: levels.codes(&column.node), outcome: &outcome, classes, formula };
        for (name, encoding) in names.into_iter().zip(encoder.encode(&scheme, fit).await?) {
            fit.learned(
                &name,
                json!({"distinct": levels.distinct, "folds": scheme.describe(), "prior": encoding.whole.last()}),
            );
            fit.warn_of_faults(
                &column.name,
                &encoding.node,
                format!("have no other row to learn `{name}` from, so it is null"),
            );
            fit.add([column], name, encoding.node, Kind::Numeric);
        }
        Ok(())
    }
}
