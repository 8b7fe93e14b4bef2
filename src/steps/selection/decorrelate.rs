use std::collections::HashMap;

use itertools::Itertools;

use crate::stats::Stats;
use crate::steps::prelude::*;

/// The correlations of every pair are held in memory.
const MOST_COLUMNS: usize = 10_000;
/// About how many cells of a Gram matrix cost as much as scanning one pair by itself.
const PAIR_COST: usize = 30;

/// Walks the columns in order, and drops each that is redundant with one already kept. Use it before a linear model,
/// or to cut the work of `select`. It needs no target.
///
/// ```yaml
/// - decorrelate: {threshold: 0.95}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Decorrelate {
    /// `correlation` takes numbers and flags, over the rows where both are present.
    method: Method,
    /// A column goes if its |r| with a kept one is above this; 0.95 by default.
    threshold: Option<Share>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    #[default]
    Correlation,
}

impl Step for Decorrelate {
    fn signature(&self) -> Signature {
        match self.method {
            Method::Correlation => {
                Signature::on(&[Kind::Numeric, Kind::Flag]).numbers().may_drop().asks(&["moments", "gram"])
            }
        }
    }
}

impl TableStep for Decorrelate {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.require_features(columns)?;
        if columns.len() > MOST_COLUMNS {
            return Err(Error::recipe(format!("it has {} columns, and the limit is {MOST_COLUMNS}", columns.len())));
        }
        let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
        let mut close = close_pairs(&numbers, self.threshold.map_or(0.95, |share| share.0), &fit.stats).await?;
        let mut dropped = vec![false; columns.len()];
        for (later, column) in columns.iter().enumerate() {
            let mut twins = close.remove(&later).into_iter().flatten();
            if let Some((earlier, r)) = twins.find(|&(earlier, _)| !dropped[earlier]) {
                dropped[later] = true;
                fit.learned(&column.name, json!({"dropped": true, "repeats": columns[earlier].name, "correlation": r}));
                fit.drop(column);
            }
        }
        Ok(())
    }
}

/// For each column, the earlier ones whose |r| with it is above `threshold`, in order.
///
/// Most pairs are ruled out on a share of the rows, and exactly: the residual of regressing y on x can only grow with
/// more rows, and y's spread over shared rows is at most its whole spread, so r² ≤ 1 − residual so far / whole spread.
async fn close_pairs(numbers: &[Node], threshold: f64, stats: &Stats) -> Result<HashMap<usize, Vec<(usize, f64)>>> {
    let pairs = || (0..numbers.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    let above = |((earlier, later), r): ((usize, usize), f64)| (r.abs() > threshold).then_some((later, (earlier, r)));
    let (blocks, unexplained) = (stats.blocks().len(), 1.0 - threshold * threshold);
    let first_blocks = (1.5 * unexplained * blocks as f64) as usize + 1;
    if 2 * first_blocks <= blocks {
        let whole = in_order(numbers.iter().map(|column| stats.moments(column))).await?;
        let early = stats.gram_in_blocks(numbers, 0..first_blocks).await?;
        let open = |&(i, j): &(usize, usize)| {
            let pair = early.pair(i, j);
            let left = 1.0 - pair.correlation() * pair.correlation();
            // The margin covers rounding.
            let ruled_out = |own: f64, column: usize| {
                whole[column].m2 == 0.0 || own * left > (unexplained + 1e-6) * whole[column].m2
            };
            !ruled_out(pair.squares[0], i) && !ruled_out(pair.squares[1], j)
        };
        let open: Vec<_> = pairs().filter(open).collect();
        if open.len() * PAIR_COST < numbers.len() * numbers.len() / 2 {
            let exact = in_order(open.iter().map(|&(i, j)| stats.comoments(&numbers[i], &numbers[j]))).await?;
            return Ok(open
                .into_iter()
                .zip(exact.iter().map(|pair| pair.correlation()))
                .filter_map(above)
                .into_group_map());
        }
    }
    let gram = stats.gram(numbers).await?;
    Ok(pairs().map(|(i, j)| ((i, j), gram.pair(i, j).correlation())).filter_map(above).into_group_map())
}
