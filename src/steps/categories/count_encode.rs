use std::cmp::Reverse;
use std::sync::Arc;

use arrow::array::Int64Array;

use crate::arrays::number_array;
use crate::steps::prelude::*;

/// Replaces each level with how common it was in training. It suits trees and columns of many levels, and needs no
/// target. Missing counts as a level. An unseen level gets 0, or the last rank + 1.
///
/// ```yaml
/// - count_encode: {columns: [water], as: share}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CountEncode {
    /// Gives `{column}_count`, `{column}_share` or `{column}_rank`. Rank 1 is the most frequent level, and no two
    /// levels share a rank.
    #[serde(rename = "as")]
    measure: Measure,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Measure {
    #[default]
    Count,
    Share,
    Rank,
}

impl CountEncode {
    fn template(&self) -> &'static str {
        match self.measure {
            Measure::Count => "{column}_count",
            Measure::Share => "{column}_share",
            Measure::Rank => "{column}_rank",
        }
    }
}

impl Step for CountEncode {
    fn signature(&self) -> Signature {
        Signature::on_categories().adds(self.template(), Kind::Numeric).encoder().asks(&["levels"])
    }
}

impl ColumnStep for CountEncode {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let levels = fit.stats.levels(&column.node).await?;
        super::cross::warn_if_mostly_rare(column, &levels, fit);
        let counts: Vec<i64> = levels.counts.iter().chain(&[levels.missing, 0]).map(|&count| count.into()).collect();
        let table: ArrayRef = match self.measure {
            Measure::Count => Arc::new(Int64Array::from(counts)),
            Measure::Share => number_array(counts.iter().map(|&count| count as f64 / levels.rows as f64).collect()),
            Measure::Rank => {
                let mut seen: Vec<usize> = (0..counts.len()).filter(|&code| counts[code] > 0).collect();
                seen.sort_by_key(|&code| Reverse(counts[code]));
                let mut ranks = vec![seen.len() as i64 + 1; counts.len()];
                seen.into_iter().zip(1..).for_each(|(code, rank)| ranks[code] = rank);
                Arc::new(Int64Array::from(ranks))
            }
        };
        fit.learned(&column.name, json!({"distinct": levels.distinct}));
        fit.derive(column, self.template(), levels.codes(&column.node).lookup(table), Kind::Numeric);
        Ok(())
    }
}
