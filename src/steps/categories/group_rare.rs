use std::sync::Arc;

use arrow::array::StringArray;

use crate::arrays::{join, to_text};
use crate::stats::LevelLimits;
use crate::steps::prelude::*;

const RARE_LEVEL: &str = "__rare__";

/// Rewrites rare and unseen levels to `__rare__`, so that later steps learn nothing from a handful of rows. The result
/// is strings, even if the levels were integers. Missing stays null.
///
/// ```yaml
/// - group_rare: {columns: [port], min_count: 3}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GroupRare {
    /// Levels with fewer training rows are rare.
    min_count: Option<u32>,
    /// Levels with a smaller share of the training rows are rare.
    min_share: Option<Share>,
    /// Levels beyond this many of the most frequent are rare.
    #[schemars(range(min = 1))]
    max_levels: Option<usize>,
}

impl Step for GroupRare {
    fn signature(&self) -> Signature {
        Signature::on_categories().rewrites(Kind::Categorical).asks(&["levels"])
    }
}

impl ColumnStep for GroupRare {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let by_share = self.min_share.unwrap_or(Share(0.0)).least_of(fit.stats.count().await?) as u32;
        let limits = LevelLimits { min_count: by_share.max(self.min_count.unwrap_or(0)), max_levels: self.max_levels };
        let levels = fit.stats.levels_within(&column.node, limits).await?;
        let kept = levels.counts.len();
        fit.learned(&column.name, json!({"kept": kept, "rare": levels.distinct - kept}));
        let others = Arc::new(StringArray::from(vec![None, Some(RARE_LEVEL)]));
        let names = join(&[to_text(levels.values.array())?, others], &DataType::Utf8)?;
        fit.rewrite(column, levels.codes(&column.node).lookup(names), Kind::Categorical);
        Ok(())
    }
}
