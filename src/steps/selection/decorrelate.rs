use std::collections::HashMap;

use itertools::Itertools;

use super::choice::{rounded, tell_dropped};
use super::discrete::{Cutting, Discrete};
use super::weighting;
use crate::stats::Stats;
use crate::steps::prelude::*;

/// The correlations of every pair are held in memory.
const MOST_CORRELATED: usize = 10_000;
/// About how many cells of a Gram matrix cost as much as scanning one pair by itself.
const PAIR_COST: usize = 30;

/// Walks the columns in order, and drops each that is redundant with one already kept, saying which. Use it before a
/// linear model, or to cut the work of `select`. It needs no target. A constant column repeats nothing, and stays.
///
/// ```yaml
/// - decorrelate: {threshold: 0.95}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Decorrelate {
    /// How redundancy is measured.
    method: Method,
    /// By default 0.95 for `correlation`, and 0.05 for `conditional_entropy`.
    threshold: Option<Share>,
    /// `conditional_entropy` pools the levels that have fewer rows, so that an id explains nothing; 5 by default.
    min_count: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    /// On numbers and flags. A column goes if its |r| with a kept one, over the rows that have both, is above
    /// `threshold`.
    #[default]
    Correlation,
    /// On categories and flags. A column goes if H(column | kept)/H(column) is at most `threshold`.
    ConditionalEntropy,
}

/// For each column that goes: the kept one that it repeats, and the measure between the two.
type Twins = Vec<Option<(usize, f64)>>;

impl Step for Decorrelate {
    fn signature(&self) -> Signature {
        let signature = match self.method {
            Method::Correlation => Signature::on(&[Kind::Numeric, Kind::Flag]).numbers().asks(&["moments", "gram"]),
            Method::ConditionalEntropy => {
                Signature::on(&[Kind::Categorical, Kind::Flag]).asks(&["levels", "contingency tables"])
            }
        };
        signature.may_drop()
    }

    fn check(&self) -> Result<()> {
        if self.method == Method::Correlation && self.min_count.is_some() {
            return Err(Error::recipe("`min_count` is for `method: conditional_entropy`").in_option("min_count"));
        }
        Ok(())
    }
}

impl TableStep for Decorrelate {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.require_features(columns)?;
        let (most, usual, measure) = match self.method {
            Method::Correlation => (MOST_CORRELATED, 0.95, "correlation"),
            Method::ConditionalEntropy => (weighting::MOST_COLUMNS, 0.05, "unexplained"),
        };
        if columns.len() > most {
            return Err(Error::recipe(format!("it has {} columns, and the limit is {most}", columns.len())));
        }
        let threshold = self.threshold.map_or(usual, |share| share.0);
        let twins = match self.method {
            Method::Correlation => correlated(columns, threshold, &fit.stats).await?,
            Method::ConditionalEntropy => self.explained(columns, threshold, &fit.stats).await?,
        };
        let mut reasons = serde_json::Map::new();
        for (column, twin) in columns.iter().zip(twins) {
            let Some((kept, value)) = twin.map(|(kept, value)| (&columns[kept].name, value)) else { continue };
            fit.learned(&column.name, json!({"dropped": true, "repeats": kept, measure: value}));
            reasons.insert(column.name.clone(), format!("repeats `{kept}`; {measure} {}", rounded(value)).into());
            fit.drop(column);
        }
        tell_dropped(&reasons, "fitted/fitted.json", fit);
        Ok(())
    }
}

impl Decorrelate {
    async fn explained(&self, columns: &[Column], threshold: f64, stats: &Stats) -> Result<Twins> {
        let cutting = Cutting { min_count: self.min_count.unwrap_or(Cutting::USUAL.min_count), ..Cutting::USUAL };
        let discrete = async |column: &Column| {
            let is_code = column.kind == Kind::Numeric && column.node.data_type().is_integer();
            let column = Column { kind: if is_code { Kind::Categorical } else { column.kind }, ..column.clone() };
            Discrete::of(cutting.codes(&column, stats).await?, stats).await
        };
        let (columns, mut twins) = (in_order(columns.iter().map(discrete)).await?, Twins::new());
        for own in &columns {
            // H(own | kept) ≥ H(own) − H(kept), so a column with too little entropy need not be compared.
            let may_explain = |&kept: &usize| {
                let least = (1.0 - threshold - 1e-9) * own.entropy;
                twins[kept].is_none() && own.entropy > 0.0 && columns[kept].entropy >= least
            };
            let unexplained = async |kept: usize| {
                let together = stats.joint(&own.codes, &columns[kept].codes).await?.entropy();
                Ok((kept, ((together - columns[kept].entropy) / own.entropy).clamp(0.0, 1.0)))
            };
            let shares = in_order((0..twins.len()).filter(may_explain).map(unexplained)).await?;
            twins.push(shares.into_iter().find(|&(_, share)| share <= threshold));
        }
        Ok(twins)
    }
}

async fn correlated(columns: &[Column], threshold: f64, stats: &Stats) -> Result<Twins> {
    let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
    let (mut close, mut twins) = (close_pairs(&numbers, threshold, stats).await?, Twins::new());
    for later in 0..columns.len() {
        twins.push(close.remove(&later).into_iter().flatten().find(|&(earlier, _)| twins[earlier].is_none()));
    }
    Ok(twins)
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
