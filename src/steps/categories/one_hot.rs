use std::sync::Arc;

use arrow::array::Int32Array;

use super::sparse;
use super::spelling::spell_levels;
use crate::arrays::spell;
use crate::column::MOST_COLUMNS;
use crate::stats::LevelLimits;
use crate::steps::Edit;
use crate::steps::prelude::*;

const NAME: &str = "{column}_{level}";
/// A column with more levels than this, and more than half as many as rows, looks like an id.
const ID_LIKE_LEVELS: usize = 100;

/// Turns each level into a flag, in value order. Use it for linear models, on columns of few levels. Missing, if seen
/// at fit, gives `{column}_missing`. Levels beyond the limits share `{column}_rare`, which an unseen level sets too.
/// Levels are respelled so that XGBoost, LightGBM and Spark accept the names. Unless named, a column that looks like
/// an id is left alone, with a warning.
///
/// ```yaml
/// - one_hot: {columns: [season, water], min_count: 5}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OneHot {
    /// Levels with fewer training rows are rare.
    min_count: u32,
    /// Levels beyond this many of the most frequent are rare.
    #[schemars(range(min = 1, max = MOST_COLUMNS))]
    max_levels: usize,
    /// Leaves out the first flag, which the others imply.
    drop_first: bool,
    /// Exactly two present levels give one flag, for the later of them.
    drop_binary: bool,
    /// Gives one `{column}_vector` instead, with an index for each flag.
    sparse: bool,
}

impl Default for OneHot {
    fn default() -> Self {
        Self { min_count: 1, max_levels: 100, drop_first: false, drop_binary: true, sparse: false }
    }
}

impl Step for OneHot {
    fn signature(&self) -> Signature {
        let (name, kind) = if self.sparse { (sparse::NAME, Kind::Vector) } else { (NAME, Kind::Flag) };
        Signature::on_categories().may_add(name, kind).encoder().may_drop().asks(&["levels"])
    }
}

impl ColumnStep for OneHot {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let limits = LevelLimits { min_count: self.min_count, max_levels: Some(self.max_levels) };
        let levels = fit.stats.levels_within(&column.node, limits).await?;
        if !fit.setting.named && levels.distinct > ID_LIKE_LEVELS && 2 * levels.distinct as u64 > levels.rows {
            let (name, distinct) = (&column.name, levels.distinct);
            fit.warn(format!(
                "`{name}` has {distinct} levels and looks like an id, so it was left alone; drop it, or add it to `ids`"
            ));
            fit.edit(Edit::Spare(name.clone()));
            return Ok(());
        }
        super::cross::warn_if_mostly_rare(column, &levels, fit);
        let kept = levels.counts.len();
        let mut flags: Vec<(usize, String)> =
            (0..kept).map(|level| (level, spell(levels.values.array(), level))).collect();
        flags.extend((levels.missing > 0).then(|| (kept, "missing".to_owned())));
        let has_rare = kept < levels.distinct;
        flags.extend(has_rare.then(|| (kept + 1, "rare".to_owned())));
        let (flag_codes, names): (Vec<_>, Vec<_>) = flags.into_iter().unzip();
        fit.learned(
            &column.name,
            json!({"levels": names[..kept], "counts": levels.counts, "rare": levels.distinct - kept}),
        );

        let skipped = self.drop_first || self.drop_binary && levels.distinct == 2 && kept == 2;
        let codes = levels.codes(&column.node);
        // Where training had no missing value, missing is one more unseen level.
        let covered = |code: usize| if code == kept + 1 && levels.missing == 0 { kept } else { code }..code + 1;
        let flags = flag_codes.into_iter().map(covered).zip(spell_levels(&names)).skip(skipped.into());
        if self.sparse {
            let (size, mut indices) = (flags.len(), vec![-1; codes.size]);
            flags.zip(0..).for_each(|((covered, _), index)| indices[covered].fill(index));
            sparse::add_counts(column, vec![codes.lookup(Arc::new(Int32Array::from(indices)))], size, fit);
            return Ok(());
        }
        for (covered, level) in flags {
            let name = fit.name(NAME, &[("column", &column.name), ("level", &level)]);
            fit.add([column], name, ops::flag(&codes.within(covered)), Kind::Flag);
        }
        Ok(())
    }
}
