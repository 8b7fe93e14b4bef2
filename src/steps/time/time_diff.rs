use arrow::array::Float64Array;
use arrow::compute::binary;

use super::{tick_of, ticks};
use crate::steps::On;
use crate::steps::prelude::*;

const NAME: &str = "{to}_minus_{from}";

/// The time that passed between two columns of dates or timestamps, such as from order to delivery. A date counts as
/// its midnight, and a time with no zone as UTC.
///
/// ```yaml
/// - time_diff: {from: caught, to: landed, unit: hours}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeDiff {
    /// The earlier column.
    from: String,
    /// The later column. Where it is the earlier one, the result is negative.
    to: String,
    /// Days by default. The result keeps its fraction.
    #[serde(default)]
    unit: Unit,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Unit {
    Seconds = 1,
    Minutes = 60,
    Hours = 3600,
    #[default]
    Days = 86_400,
}

impl Step for TimeDiff {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing).adds(NAME, Kind::Numeric).reads("from", [&self.from]).reads("to", [&self.to])
    }
}

impl TableStep for TimeDiff {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let (from, to) = (fit.table.find(&self.from)?, fit.table.find(&self.to)?);
        let tick = |column, option| tick_of(column).map_err(|error| error.in_option(option));
        let elapsed = Elapsed { tick_nanoseconds: [tick(from, "from")?, tick(to, "to")?], unit: self.unit };
        let node = Node::map(elapsed, DataType::Float64, [from.node.clone(), to.node.clone()]);
        fit.add([from, to], fit.name(NAME, &[("from", &from.name), ("to", &to.name)]), node, Kind::Numeric);
        fit.drop_unless_kept([from, to]);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Elapsed {
    tick_nanoseconds: [i64; 2],
    unit: Unit,
}

#[typetag::serde(name = "elapsed")]
impl Op for Elapsed {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        // Subtracted as integers of the finer tick, so that nothing is rounded before the end.
        let finer = self.tick_nanoseconds[0].min(self.tick_nanoseconds[1]);
        let [from_scale, to_scale] = self.tick_nanoseconds.map(|tick| i128::from(tick / finer));
        let unit = self.unit as i64 * 1_000_000_000;
        let (times, over) = ((finer / unit).max(1) as f64, (unit / finer).max(1) as f64);
        let elapsed = |from: i64, to: i64| {
            let ticks = i128::from(to) * to_scale - i128::from(from) * from_scale;
            i64::try_from(ticks).map_or_else(|_| ticks as f64, |ticks| ticks as f64) * times / over
        };
        let elapsed: Float64Array = binary(&ticks(&block.inputs[0])?, &ticks(&block.inputs[1])?, elapsed)?;
        Ok(std::sync::Arc::new(elapsed))
    }
}
