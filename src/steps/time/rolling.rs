use std::cell::LazyCell;
use std::sync::Arc;

use arrow::array::Int64Array;
use itertools::iproduct;

use super::reach::{Back, Reach};
use super::sliding::Frames;
use crate::arrays::{floats, map_numbers, number_array, results, results_type};
use crate::graph::{Sorted, Window};
use crate::kernels::simd;
use crate::steps::Duration;
use crate::steps::prelude::*;

const NAME: &str = "{column}_{stat}_{window}";

/// Sums up each row's recent past within its group, such as a customer's orders in the last week. A window never holds
/// the row itself. It sees every input row, on either side of a split, and at apply those of `--history`. Over the
/// target it counts only rows at strictly earlier times.
///
/// ```yaml
/// - rolling: {columns: [weight], by: water, time: caught, window: [3, 7d], stats: [count, mean, std, max]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rolling {
    /// The column that orders the rows. A row with no time gets null.
    time: String,
    /// The columns that group the rows.
    #[serde(default)]
    by: OneOrMany<String>,
    /// One or more lengths. A duration, such as `7d`, covers [t − gap − window, t − gap). A number covers that many
    /// earlier rows, ordered by time and then by input position.
    #[schemars(length(min = 1))]
    window: Vec<Reach>,
    /// For values that are known late: only rows more than this duration earlier count. 0 by default.
    gap: Option<Duration>,
    /// Of the values that are present; mean by default. std is the sample's. An empty window has count and sum 0, and
    /// otherwise null.
    #[schemars(length(min = 1))]
    stats: Option<Vec<Stat>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Stat {
    Count,
    Sum,
    Mean,
    Std,
    Min,
    Max,
}

impl Step for Rolling {
    fn signature(&self) -> Signature {
        let signature = Signature::named().may_add(NAME, Kind::Numeric);
        let signature = signature.keys("time", [&self.time]).keys("by", self.by.iter());
        Signature { looks_back: true, takes_numbers: self.stats() != [Stat::Count], ..signature }
    }
}

impl Rolling {
    fn stats(&self) -> &[Stat] {
        self.stats.as_deref().unwrap_or(&[Stat::Mean])
    }
}

impl TableStep for Rolling {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let time = fit.key(&self.time)?;
        let gap = self.gap.unwrap_or_default().ticks(time.data_type()).map_err(|error| error.in_option("gap"))?;
        let back = |window: &Reach| window.over(&time).map_err(|error| error.in_option("window"));
        let windows = self.window.iter().map(back).collect::<Result<Vec<_>>>()?;
        let made = || iproduct!(&self.window, self.stats());
        for column in columns {
            let values = match column.number() {
                Err(_) if self.stats() == [Stat::Count] => Node::numbers(Mark, [column.node.clone()]),
                values => values?,
            };
            let gap = (gap > 0 || column.node.taint().any()).then_some(gap);
            let window = Slide { windows: windows.clone(), gap, stats: self.stats().to_vec() };
            let types = made().map(|(_, &stat)| if stat == Stat::Count { DataType::Int64 } else { DataType::Float64 });
            let all = fit.window(window, results_type(types), &self.by, &self.time, vec![values])?;
            for (index, (window, stat)) in made().enumerate() {
                let (stat, window) = (crate::steps::word_for(stat), window.to_string());
                let name = fit.name(NAME, &[("column", &column.name), ("stat", &stat), ("window", &window)]);
                fit.add([column], name, ops::field(&all, index), Kind::Numeric);
            }
        }
        Ok(())
    }
}

/// 1 where a column of any type has a value.
#[derive(Serialize, Deserialize)]
struct Mark;

#[typetag::serde(name = "mark")]
impl Op for Mark {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let mut marks = vec![1.0; block.rows];
        if let Some(present) = crate::arrays::present(&block.inputs[0]) {
            crate::arrays::fill_unset(&mut marks, present.inner(), f64::NAN);
        }
        Ok(number_array(marks))
    }
}

#[derive(Serialize, Deserialize)]
struct Slide {
    windows: Vec<Back>,
    /// Only rows more than this many ticks earlier count.
    gap: Option<i64>,
    stats: Vec<Stat>,
}

/// A count, a mean, and the sum of squares around it, joined as Chan, Golub and LeVeque do.
fn join_spreads(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    if a[0] == 0.0 || b[0] == 0.0 {
        return if a[0] == 0.0 { b } else { a };
    }
    let (count, step) = (a[0] + b[0], b[1] - a[1]);
    let share = b[0] / count;
    [count, a[1] + step * share, a[2] + b[2] + step * step * a[0] * share]
}

#[typetag::serde(name = "rolling")]
impl Window for Slide {
    fn run(&self, sorted: &Sorted<'_>) -> Result<ArrayRef> {
        let (values, mut columns) = (floats(&sorted.values[0]), Vec::new());
        // An empty window's extreme is infinite, and so missing.
        let numbers = |values: &[f64]| map_numbers(values, |x| x);
        for &length in &self.windows {
            let frames = Frames::new(sorted, length, self.gap);
            let counts = LazyCell::new(|| Int64Array::from(frames.counts(values)));
            let sums = LazyCell::new(|| frames.totals(values, 0.0, |x| x, |a, b| a + b));
            columns.extend(self.stats.iter().map(|stat| match stat {
                Stat::Count => Arc::new(counts.clone()),
                Stat::Sum => numbers(&sums),
                Stat::Mean => numbers(&simd::zip(&sums, counts.values(), |sum, count| sum / count as f64)),
                Stat::Min => numbers(&frames.totals(values, f64::INFINITY, |x| x, |a, b| if a < b { a } else { b })),
                Stat::Max => numbers(&frames.totals(values, -f64::INFINITY, |x| x, |a, b| if a > b { a } else { b })),
                Stat::Std => {
                    let std = |[count, _, squares]: [f64; 3]| {
                        if count > 1.0 { (squares / (count - 1.0)).sqrt() } else { f64::NAN }
                    };
                    numbers(&simd::map(&frames.totals(values, [0.0; 3], |x| [1.0, x, 0.0], join_spreads), std))
                }
            }));
        }
        results(columns)
    }
}
