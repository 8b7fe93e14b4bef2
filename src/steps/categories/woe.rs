use super::evidence::Tallies;
use super::folds::{FoldOptions, Folds, require_clean};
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
        let folds = if scorecard && !self.folds.any_given() { Folds::NONE } else { self.folds.assign(fit).await? };
        let codes = levels.codes(&column.node);
        let tallies = Tallies::gather(&codes, &folds, &outcome, false).await?;

        let (a, mut levels_seen) = (self.smoothing, vec![0.0; folds.count()]);
        tallies.map(1, |fold, level, _| levels_seen[fold] += f64::from(level.rows > 0.0));
        let by_cell = tallies.map(1, |fold, level, all| {
            let share = |own: f64, total: f64| (own + a) / (total + a * levels_seen[fold]);
            let odds = share(level.sum, all.sum) / share(level.rows - level.sum, all.rows - all.sum);
            if level.rows == 0.0 { 0.0 } else { libm::log(odds) }
        });

        let whole = |level: usize| by_cell[(level + 1) * folds.count() - 1];
        let shown = (0..levels.distinct)
            .take(SCORECARD_LEVELS as usize)
            .map(|level| (to_json(levels.values.array(), level), level));
        let shown = shown.chain((levels.missing > 0).then_some((serde_json::Value::Null, levels.distinct)));
        let shown: Vec<_> = shown.map(|(value, level)| json!({"value": value, "woe": whole(level)})).collect();
        fit.learned(
            &column.name,
            json!({"distinct": levels.distinct, "folds": (folds.count() - 1).max(1), "levels": shown}),
        );
        let encoded = folds.encoding(&codes, by_cell)?;
        fit.warn_of_faults(&column.name, &encoded, "are of a level with one class, and became null; raise `smoothing`");
        fit.derive(column, NAME, encoded, Kind::Numeric);
        Ok(())
    }
}
