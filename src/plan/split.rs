//! Which rows are held out.

use arrow::array::{ArrayRef, Scalar};
use arrow::compute::kernels::cmp;
use arrow::datatypes::{DataType, TimeUnit};
use serde::{Deserialize, Serialize};

use crate::arrays::{from_json, is_number, mask_array, nulled, plain, true_rows};
use crate::column::{Shape, Table};
use crate::graph::ops::{self, Codes};
use crate::graph::{Constant, Eval, Node, Op};
use crate::kernels::random::salted;
use crate::recipe::{Recipe, SplitSpec};
use crate::stats::{Stats, in_order};
use crate::steps::{SplitKeys, Target, TargetWindow};
use crate::{Error, Result};

/// An amount is stratified by this many quantile bins.
const STRATA: usize = 10;

fn keys(spec: &SplitSpec) -> [(&'static str, Option<&String>); 2] {
    [("group", spec.group.as_ref()), ("time", spec.time.as_ref())]
}

fn blame(recipe: &Recipe, error: Error) -> Error {
    recipe.at.locate(error.in_option("split").context("split"))
}

/// Its column is the latest of that name before the first step that learns, or the input's if a step dropped it.
pub fn check(recipe: &Recipe, shape: &Shape, source: &Shape) -> Result<()> {
    let named = recipe.split.iter().flat_map(keys).filter_map(|(option, name)| Some((option, name?)));
    let unknown = named.filter(|(_, name)| source.find(name).is_err());
    Error::all(unknown.filter_map(|(option, name)| Some(blame(recipe, shape.find(name).err()?.in_option(option)))))
}

/// Marks the held-out rows in `table`.
pub async fn bind(
    recipe: &Recipe,
    table: &mut Table,
    source: &Table,
    target: Option<&Target>,
    stats: &Stats,
) -> Result<SplitKeys> {
    let Some(spec) = &recipe.split else { return Ok(SplitKeys::default()) };
    let bound = async {
        let [group, time] = keys(spec).map(|(option, name)| {
            let node = name.map(|name| match table.find(name).or_else(|error| source.find(name).or(Err(error)))? {
                column if column.node.taint().any() => Err(Error::recipe(format!("`{name}` comes from the target"))),
                column => Ok(column.node.clone()),
            });
            node.transpose().map_err(|error| error.in_option(option))
        });
        let keys = SplitKeys { group: group?, time: time? };
        let stats = stats.over(table.rows.kept_elsewhere.clone());
        table.rows.held_out = Some(held_out(spec, &keys, salted(recipe.seed, "split"), target, &stats).await?);
        for (side, rows) in [("training", Some(table.rows.training())), ("held-out", table.rows.holdout())] {
            if stats.over(rows.unwrap_or_default()).count().await? == 0 {
                return Err(Error::data(format!("it leaves no {side} rows, of {}", stats.count().await?)));
            }
        }
        Ok(keys)
    };
    bound.await.map_err(|error| blame(recipe, error))
}

async fn held_out(
    spec: &SplitSpec,
    keys: &SplitKeys,
    salt: u64,
    target: Option<&Target>,
    stats: &Stats,
) -> Result<Node> {
    let share = spec.holdout.unwrap_or(0.0);
    if let Some(time) = &keys.time {
        if !time.data_type().is_temporal() && !is_number(time.data_type()) {
            return Err(Error::recipe("`time` must be a date, a timestamp or a number; set it under `input.types`")
                .in_option("time"));
        }
        return match &spec.after {
            Some(after) => later_than(time, after),
            None => top_share(&time.number(), share, stats).await,
        };
    }
    let draws = keys.group.as_ref().map_or_else(|| ops::draw(salt), |group| ops::draw_by(group, salt));
    let Some(target) = target.filter(|_| spec.stratify) else { return top_share(&draws, share, stats).await };
    let strata = strata(target, stats).await?;
    let of_stratum = async |stratum: usize| {
        let inside = strata.within(stratum..stratum + 1);
        Ok(ops::all_of(vec![top_share(&draws, share, &stats.only(&inside)).await?, inside]))
    };
    Ok(ops::any_of(in_order((0..strata.size).map(of_stratum)).await?))
}

/// The target's classes, or its deciles if it is an amount. Missing is a stratum too.
async fn strata(target: &Target, stats: &Stats) -> Result<Codes> {
    let node = &target.column.node;
    let classes = target.task.is_some_and(|task| task != crate::steps::Task::Regression);
    if !classes && is_number(node.data_type()) && stats.distinct(node).await? > 2 * STRATA {
        return Ok(ops::bin_codes(node, stats.quantile_cuts(node, STRATA).await?));
    }
    Ok(stats.levels(node).await?.codes(node))
}

/// The rows with the largest `share` of the numbers. Equal numbers stay together, on the side that misses it by less.
async fn top_share(numbers: &Node, share: f64, stats: &Stats) -> Result<Node> {
    let rows = stats.extent(numbers).await?.count;
    let held = (share * rows as f64).round() as u64;
    if held == 0 {
        return Ok(ops::outside(numbers, None, None));
    }
    let least = stats.ranked(numbers, &[rows - held]).await?[0];
    let [with, without] = [least.next_down(), least].map(|bound| ops::outside(numbers, None, Some(bound)));
    let (more, fewer) = (stats.only(&with).count().await?, stats.only(&without).count().await?);
    Ok(if fewer > 0 && (more == rows || held - fewer < more - held) { without } else { with })
}

fn later_than(time: &Node, after: &serde_json::Value) -> Result<Node> {
    let compared_as = match time.data_type() {
        DataType::Int64 if after.is_i64() => DataType::Int64,
        DataType::Timestamp(TimeUnit::Nanosecond, _) => time.data_type().clone(),
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        DataType::Date32 | DataType::Date64 => DataType::Timestamp(TimeUnit::Microsecond, None),
        _ => DataType::Float64,
    };
    let example =
        if compared_as.is_temporal() { "a date such as 2026-01-31 or 2026-01-31 12:00:00" } else { "a number" };
    let unreadable = || Error::recipe(format!("`after` is {after}, but `time` needs {example}")).in_option("after");
    let after = from_json(after, &compared_as).ok_or_else(unreadable)?;
    Ok(Node::map_with(LaterThan, DataType::Boolean, [time.clone()], [Constant::new(after)]))
}

#[derive(Serialize, Deserialize)]
struct LaterThan;

#[typetag::serde(name = "later_than")]
impl Op for LaterThan {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let after = block.tables[0].array();
        let times = nulled(&arrow::compute::cast(&plain(&block.inputs[0])?, after.data_type())?);
        Ok(mask_array(true_rows(&(std::sync::Arc::new(cmp::gt(&times, &Scalar::new(after))?) as ArrayRef))))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// Under any other split, a training row's window would hold held-out targets.
pub fn check_window(window: &TargetWindow, keys: &SplitKeys) -> Result<()> {
    let by_time = keys.time.as_ref().is_some_and(|time| time.id() == window.time);
    if by_time || keys.group.as_ref().is_some_and(|group| window.by.contains(&group.id())) {
        return Ok(());
    }
    Err(Error::recipe(
        "training rows would see held-out targets; a window over the target needs a `split` by its `time`, or by a `group` among its `by`",
    ))
}
