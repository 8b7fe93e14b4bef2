use super::encoding::{Encoder, Formula};
use super::folds::{FoldOptions, Scheme, require_clean};
use crate::arrays::to_json;
use crate::steps::prelude::*;

const NAME: &str = "{column}_woe";
/// A column of at most this many levels, with at least this many rows each on average, is a scorecard's bins.
const SCORECARD_LEVELS: u64 = 20;
const SCORECARD_ROWS: u64 = 30;

/// Replaces each level with its weight of evidence for a binary target, as credit scorecards do:
/// ln((pos + a)/(P + a·L)) − ln((neg + a)/(N + a·L)), for L levels. Missing counts as a level, and an unseen level gets
/// 0. Training rows are encoded from the other folds, but a column of at most 20 levels that average 30 rows or more is
/// not folded unless a fold option is given, so that a scorecard's bin has one value.
///
/// ```yaml
/// - woe: {columns: [season]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Woe {
    /// a: the rows of each class that every level is credited with.
    #[schemars(range(min = 0))]
    smoothing: f64,
    #[serde(flatten)]
    folds: FoldOptions,
}

impl Default for Woe {
    fn default() -> Self {
        Self { smoothing: 0.5, folds: FoldOptions::default() }
    }
}

impl Step for Woe {
    fn signature(&self) -> Signature {
        self.folds.declare(Signature::on_categories().adds(NAME, Kind::Numeric).encoder())
    }

    fn check(&self) -> Result<()> {
        self.folds.check()
    }
}

impl ColumnStep for Woe {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        require_clean(column)?;
        let outcome = fit.target()?.outcome(&fit.stats).await?;
        let classes = outcome.classes.as_ref().filter(|classes| classes.binary);
        classes
            .ok_or_else(|| Error::recipe("it needs a binary target; `target_encode` takes any"))?
            .require_positive()?;

        let levels = outcome.stats.levels(&column.node).await?;
        let seen = levels.distinct as u64 + u64::from(levels.missing > 0);
        let scorecard = seen <= SCORECARD_LEVELS && levels.rows >= SCORECARD_ROWS * seen;
        super::cross::warn_if_mostly_rare(column, &levels, fit);
        let scheme = if scorecard && !self.folds.any_given() { Scheme::All } else { self.folds.scheme(fit).await? };
        let (codes, formula) = (levels.codes(&column.node), Formula::Woe { smoothing: self.smoothing });
        let encoder = Encoder { column: &column.node, levels: codes, outcome: &outcome, classes: vec![1], formula };
        let encoding = encoder.encode(&scheme, fit).await?.remove(0);

        let shown = (0..levels.distinct)
            .take(SCORECARD_LEVELS as usize)
            .map(|level| (to_json(levels.values.array(), level), level));
        let shown = shown.chain((levels.missing > 0).then_some((serde_json::Value::Null, levels.distinct)));
        let shown: Vec<_> = shown.map(|(value, level)| json!({"value": value, "woe": encoding.whole[level]})).collect();
        fit.learned(&column.name, json!({"distinct": levels.distinct, "folds": scheme.describe(), "levels": shown}));
        let problem = match scheme {
            Scheme::Earlier { .. } => {
                "have no earlier row, or are of a level with one class and no `smoothing`, and became null"
            }
            _ => "are of a level with one class, and became null; raise `smoothing`",
        };
        fit.warn_of_faults(&column.name, &encoding.node, problem);
        fit.derive(column, NAME, encoding.node, Kind::Numeric);
        Ok(())
    }
}
