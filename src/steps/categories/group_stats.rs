use std::sync::Arc;

use arrow::array::Int64Array;

use crate::arrays::number_array;
use crate::graph::ops::Operation;
use crate::kernels::exact::Wide;
use crate::stats::Extent;
use crate::steps::prelude::*;
use crate::steps::{Edit, some_and_distinct};

const NAME: &str = "{column}_{stat}_by_{by}";

/// Adds what is usual for a row's group, or how the row differs from that, as `{column}_{stat}_by_{by}`: the mean price
/// in its shop, say. The statistics are exact, and learned from the training rows. Missing in `by` is a group like any
/// other, and an unseen group gives null. A column that comes from the target, such as an encoding or a lag of it, would
/// leak: it is refused if named, and otherwise left alone with a warning.
///
/// ```yaml
/// - group_stats: {columns: [weight], by: [water], stats: [mean, std, median, ratio]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupStats {
    /// The columns whose values form the groups. Several are joined with `_` in the name.
    by: OneOrMany<String>,
    /// Over a group's present values; the mean by default. std is the sample's; diff is x − mean, and ratio x / mean.
    stats: Option<OneOrMany<Stat>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Stat {
    Count,
    Sum,
    Mean,
    Std,
    Min,
    Max,
    Median,
    Diff,
    Ratio,
}

impl GroupStats {
    fn stats(&self) -> &[Stat] {
        self.stats.as_deref().unwrap_or(&[Stat::Mean])
    }
}

impl Step for GroupStats {
    fn signature(&self) -> Signature {
        let signature = Signature::on_numbers().may_add(NAME, Kind::Numeric).keys("by", self.by.iter());
        let signature = signature.asks(&["levels", "sums by group"]);
        signature.asks(if self.stats().contains(&Stat::Median) { &["medians by group"] } else { &[] })
    }

    fn check(&self) -> Result<()> {
        some_and_distinct("by", &self.by).and(some_and_distinct("stats", self.stats()))
    }

    fn columns_made(&self, taken: usize) -> f64 {
        (taken * self.stats().len()) as f64
    }
}

impl ColumnStep for GroupStats {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        use Stat::*;
        if column.node.taint().any() {
            let why = "comes from the target, so its group's statistics would show rows their own targets";
            if fit.setting.named {
                return Err(Error::recipe(format!("it {why}; use `target_encode` or `rolling`")).in_option("columns"));
            }
            fit.warn(format!("`{}` {why}; it was left alone", column.name));
            fit.edit(Edit::Spare(column.name.clone()));
            return Ok(());
        }
        let (numbers, key, stats) = (column.number()?, fit.group_key(&self.by)?, &fit.stats);
        let levels = stats.levels(&key).await?;
        let groups = levels.codes(&key);
        let wants = |any: &[Stat]| self.stats().iter().any(|stat| any.contains(stat));
        let (extents, sums, squares, medians) = futures::try_join!(
            stats.group_extents(&numbers, &groups),
            only_if(wants(&[Sum, Mean, Std, Diff, Ratio]), stats.sums(&numbers, &groups)),
            only_if(wants(&[Std]), stats.square_sums(&numbers, &groups)),
            only_if(wants(&[Median]), stats.group_medians(&numbers, &groups)),
        )?;
        fit.learned(&column.name, json!({"groups": levels.distinct}));

        let seen = |group: usize| group < levels.distinct || group == levels.distinct && levels.missing > 0;
        let table = |value: &dyn Fn(usize) -> f64| {
            groups.lookup(number_array(
                (0..groups.size).map(|group| if seen(group) { value(group) } else { f64::NAN }).collect(),
            ))
        };
        let mean = || table(&|group| extents[group].mean(sums[group].high));
        for stat in self.stats() {
            let node = match stat {
                Count => {
                    let counts = (0..groups.size).map(|group| seen(group).then_some(extents[group].count as i64));
                    groups.lookup(Arc::new(counts.collect::<Int64Array>()))
                }
                Sum => table(&|group| sums[group].high),
                Mean => mean(),
                Std => table(&|group| deviation(extents[group], sums[group], squares[group])),
                Min => table(&|group| extents[group].min),
                Max => table(&|group| extents[group].max),
                Median => table(&|group| medians[group]),
                Diff => Operation::Subtract.of(&numbers, &mean()),
                Ratio => Operation::Divide.of(&numbers, &mean()),
            };
            let word = format!("{stat:?}").to_lowercase();
            let name = fit.name(NAME, &[("column", &column.name), ("stat", &word), ("by", &self.by.join("_"))]);
            if *stat != Count {
                fit.warn_of_faults(
                    &column.name,
                    &node,
                    format!("are of a group that gives no `{name}`, which is null"),
                );
            }
            fit.add([column], name, node, Kind::Numeric);
        }
        Ok(())
    }
}

async fn only_if<T: Default>(wanted: bool, request: impl Future<Output = Result<T>>) -> Result<T> {
    if wanted { request.await } else { Ok(T::default()) }
}

/// The sample's standard deviation.
fn deviation(Extent { count, min, max }: Extent, sum: Wide, squares: Wide) -> f64 {
    let rows = count as f64;
    match count {
        0 | 1 => f64::NAN,
        _ if min == max => 0.0,
        _ => ((squares.times(rows.into()) - sum.times(sum)).high.max(0.0) / (rows * (rows - 1.0))).sqrt(),
    }
}
