use std::sync::Arc;

use arrow::array::{StructArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{Field, Fields};

use crate::graph::{Sorted, Window};
use crate::steps::prelude::*;

const NAME: &str = "{column}_lag_{period}";

/// Gives each row the value of an earlier row of its group, ordered by time and then by input position. It sees every
/// input row, on either side of a split. Over the target it counts only rows at strictly earlier times.
///
/// ```yaml
/// - lag: {columns: [weight], by: water, time: crab_id, periods: [1, 2]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lag {
    /// The column that orders the rows. A row with no time gets null.
    time: String,
    /// The columns that group the rows.
    #[serde(default)]
    by: OneOrMany<String>,
    /// How many rows back to look; 1 by default.
    #[schemars(inner(range(min = 1)), length(min = 1))]
    periods: Option<Vec<u32>>,
}

impl Step for Lag {
    fn signature(&self) -> Signature {
        let signature = Signature::named().may_add(NAME, None).keys("time", [&self.time]).keys("by", self.by.iter());
        Signature { looks_back: true, ..signature }
    }
}

impl TableStep for Lag {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let periods = self.periods.clone().unwrap_or(vec![1]);
        for column in columns {
            let earlier_times = column.node.taint().any();
            let data_type = DataType::Struct(fields(periods.len(), column.node.data_type()));
            let window = RowsBack { periods: periods.clone(), earlier_times };
            let lags = fit.window(window, data_type, &self.by, &self.time, vec![column.node.clone()])?;
            for (index, period) in periods.iter().enumerate() {
                let name = fit.name(NAME, &[("column", &column.name), ("period", &period.to_string())]);
                fit.add([column], name, ops::field(&lags, index), column.kind);
            }
        }
        Ok(())
    }
}

fn fields(count: usize, data_type: &DataType) -> Fields {
    (0..count).map(|index| Field::new(index.to_string(), data_type.clone(), true)).collect()
}

#[derive(Serialize, Deserialize)]
struct RowsBack {
    periods: Vec<u32>,
    /// Counts from the first row of the same instant.
    earlier_times: bool,
}

#[typetag::serde(name = "rows_back")]
impl Window for RowsBack {
    fn run(&self, Sorted { bounds, times, values, .. }: &Sorted<'_>) -> Result<ArrayRef> {
        // For each row, its group's first row and the one to count back from.
        let mut origins = Vec::with_capacity(times.len());
        for group in bounds.windows(2) {
            let mut origin = group[0];
            for row in group[0]..group[1] {
                origin = if self.earlier_times && times[row] == times[origin] { origin } else { row };
                origins.push((group[0] as u32, origin as u32));
            }
        }
        let lag = |&period: &u32| {
            let back = |&(first, origin): &(u32, u32)| origin.checked_sub(period).filter(|&row| row >= first);
            take(&values[0], &origins.iter().map(back).collect::<UInt32Array>(), None)
        };
        let lags = self.periods.iter().map(lag).collect::<Result<_, _>>()?;
        Ok(Arc::new(StructArray::try_new(fields(self.periods.len(), values[0].data_type()), lags, None)?))
    }
}
