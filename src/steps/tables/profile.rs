use serde_json::{Map, Value};

use crate::arrays::{spell, to_json};
use crate::stats::{LevelLimits, Stats};
use crate::steps::On;
use crate::steps::prelude::*;

const QUANTILES: [f64; 7] = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];
const HISTOGRAM_BINS: usize = 20;
const TOP_LEVELS: usize = 20;

/// Describes the training rows at this point of the recipe, exactly, in `profile.json`. It changes nothing. Put one
/// first to see the input, and one last to see what the recipe made of it.
///
/// ```yaml
/// - profile: {}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {}

impl Step for Profile {
    fn signature(&self) -> Signature {
        Signature::new(On::Everything).asks(&["moments", "levels", "distinct", "quantiles"])
    }
}

impl TableStep for Profile {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let rows = fit.stats.count().await?;
        let described = in_order(columns.iter().map(|column| describe(column, &fit.stats, rows))).await?;
        let columns: Map<_, _> = columns.iter().map(|column| column.name.clone()).zip(described).collect();
        fit.report("profile", json!({"rows": rows, "columns": columns}));
        Ok(())
    }
}

async fn describe(column: &Column, stats: &Stats, rows: u64) -> Result<Value> {
    let (count, details) = match column.kind {
        Kind::Numeric => numbers(&column.node, stats).await?,
        Kind::Time => times(&column.node, stats).await?,
        _ if column.node.data_type().is_nested() || column.kind == Kind::Other => {
            (stats.count_present(&column.node).await?, json!({}))
        }
        _ => levels(&column.node, stats).await?,
    };
    let mut all =
        json!({"kind": column.kind, "count": count, "missing": rows - count, "coverage": count as f64 / rows as f64});
    if let (Value::Object(all), Value::Object(details)) = (&mut all, details) {
        all.extend(details);
    }
    Ok(all)
}

async fn numbers(node: &Node, stats: &Stats) -> Result<(u64, Value)> {
    let (all, distinct) = futures::try_join!(stats.higher_moments(node), stats.distinct(node))?;
    let Some(quantiles) = stats.quantiles(node, &QUANTILES).await? else { return Ok((0, json!({"distinct": 0}))) };
    let bins = if all.min == all.max { 1 } else { HISTOGRAM_BINS };
    let edge = |i: usize| all.min + (all.max / bins as f64 - all.min / bins as f64) * i as f64;
    let edges: Vec<f64> = (0..bins).map(edge).chain([all.max]).collect();
    let (bars, zero) = (ops::bin_codes(node, edges[1..bins].to_vec()), ops::bin_codes(node, vec![0.0, 0f64.next_up()]));
    let (bars, zero) = futures::try_join!(stats.counts(&bars), stats.counts(&zero))?;

    // The sample forms, as pandas gives them. What is undefined comes out as NaN, and so as null.
    let n = all.count as f64;
    let (variance, m2) = (all.m2 / (n - 1.0), all.m2 / n);
    let shape = |least: u64, value: f64| (all.count >= least).then_some(if m2 == 0.0 { 0.0 } else { value });
    let details = json!({
        "distinct": distinct,
        "mean": all.mean(),
        "std": variance.sqrt(),
        "variance": variance,
        "skewness": shape(3, all.m3 / n / (m2 * m2.sqrt()) * (n * (n - 1.0)).sqrt() / (n - 2.0)),
        "kurtosis": shape(4, ((n + 1.0) * (all.m4 / n / (m2 * m2) - 3.0) + 6.0) * (n - 1.0) / ((n - 2.0) * (n - 3.0))),
        "min": all.min,
        "max": all.max,
        "zeros": zero[1],
        "quantiles": QUANTILES.iter().map(f64::to_string).zip(quantiles.into_iter().map(Value::from)).collect::<Map<_, _>>(),
        "histogram": {"edges": edges, "counts": bars[..bins]},
    });
    Ok((all.count, details))
}

async fn times(node: &Node, stats: &Stats) -> Result<(u64, Value)> {
    let (extent, distinct) = futures::try_join!(stats.extent(node), stats.distinct(node))?;
    let ends = arrow::array::Int64Array::from(vec![extent.min as i64, extent.max as i64]);
    let ends = crate::arrays::Keys::Words(ends).restore(node.data_type())?;
    let [min, max] = [0, 1].map(|end| (extent.count > 0).then(|| spell(&ends, end)));
    Ok((extent.count, json!({"distinct": distinct, "min": min, "max": max})))
}

async fn levels(node: &Node, stats: &Stats) -> Result<(u64, Value)> {
    let levels = stats.levels_within(node, LevelLimits { min_count: 0, max_levels: Some(TOP_LEVELS) }).await?;
    let entry = |level| json!({"value": to_json(levels.values.array(), level), "count": levels.counts[level]});
    let top: Vec<_> = levels.by_frequency().into_iter().map(entry).collect();
    Ok((levels.rows - u64::from(levels.missing), json!({"distinct": levels.distinct, "top": top})))
}
