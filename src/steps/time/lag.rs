use arrow::array::UInt32Array;
use arrow::compute::take;

use super::reach::{Back, Reach};
use crate::arrays::{mask, results, results_type};
use crate::graph::{Sorted, Window};
use crate::steps::prelude::*;

const NAME: &str = "{column}_lag_{period}";
const NONE: u32 = u32::MAX;

/// Gives each row the value of an earlier row of its group, such as a customer's last order or the same hour a week
/// ago. It sees every input row, on either side of a split, and at apply those of `--history`. Over the target it
/// counts only rows at strictly earlier times.
///
/// ```yaml
/// - lag: {columns: [weight], by: water, time: caught, periods: [1, 2, 7d]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lag {
    /// The column that orders the rows. A row with no time gets null.
    time: String,
    /// The columns that group the rows.
    #[serde(default)]
    by: OneOrMany<String>,
    /// How far back to look; 1 by default. A number counts rows, ordered by time and then by input position. A
    /// duration, such as `1h` or `7d`, takes the last row exactly that much earlier.
    #[schemars(length(min = 1))]
    periods: Option<Vec<Reach>>,
}

impl Step for Lag {
    fn signature(&self) -> Signature {
        let signature = Signature::named().may_add(NAME, None).keys("time", [&self.time]).keys("by", self.by.iter());
        Signature { looks_back: true, ..signature }
    }
}

impl TableStep for Lag {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let (periods, time) = (self.periods.as_deref().unwrap_or(&[Reach::Rows(1)]), fit.key(&self.time)?);
        let back = |period: &Reach| period.over(&time).map_err(|error| error.in_option("periods"));
        let backs = periods.iter().map(back).collect::<Result<Vec<_>>>()?;
        for column in columns {
            let data_type = results_type(periods.iter().map(|_| column.node.data_type().clone()));
            let window = Earlier { periods: backs.clone(), earlier_times: column.node.taint().any() };
            let lags = fit.window(window, data_type, &self.by, &self.time, vec![column.node.clone()])?;
            for (index, period) in periods.iter().enumerate() {
                let name = fit.name(NAME, &[("column", &column.name), ("period", &period.to_string())]);
                let lag = fit.made([column], name, ops::field(&lags, index), column.kind);
                // A vector's size is part of its declaration.
                let declared = column.declared.clone().filter(|_| column.kind == Kind::Vector);
                fit.edit(crate::steps::Edit::Add(Column { declared, ..lag }));
            }
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Earlier {
    periods: Vec<Back>,
    /// Rows are counted from the first of the same instant.
    earlier_times: bool,
}

#[typetag::serde(name = "lag")]
impl Window for Earlier {
    fn run(&self, sorted: &Sorted<'_>) -> Result<ArrayRef> {
        let times = sorted.times;
        let lag = |&period: &Back| {
            // First the row to count back from, then the one that is found.
            let (mut rows, count) = match period {
                Back::Rows(count) if self.earlier_times => (sorted.first_within(0), count),
                Back::Rows(count) => ((0..times.len() as u32).collect(), count),
                Back::Ticks(ticks) => (sorted.first_within(ticks - 1), 1),
            };
            for group in sorted.groups() {
                let first = group.start as u32;
                rows[group].iter_mut().for_each(|row| *row = if *row - first >= count { *row - count } else { NONE });
            }
            if let Back::Ticks(ticks) = period {
                for (row, time) in rows.iter_mut().zip(times) {
                    if times.get(*row as usize).copied() != time.checked_sub(ticks) {
                        *row = NONE;
                    }
                }
            }
            let found = mask(&rows, |row| row != NONE);
            Ok(take(&sorted.values[0], &UInt32Array::new(rows.into(), Some(found.into())), None)?)
        };
        results(self.periods.iter().map(lag).collect::<Result<_>>()?)
    }
}
