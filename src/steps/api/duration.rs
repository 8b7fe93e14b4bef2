//! An option that is a length of time.

use std::borrow::Cow;
use std::fmt;

use arrow::datatypes::{DataType, TimeUnit};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, Result};

const DAY: i64 = 86_400;
const UNITS: [(char, i64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', DAY), ('w', 7 * DAY)];
const NANOSECONDS: i64 = 1_000_000_000;

/// Elapsed time, so a day is always 24 hours. It displays as it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Duration {
    count: u32,
    /// An index into `UNITS`.
    unit: usize,
}

/// How many nanoseconds one tick of a date or timestamp type lasts.
pub fn tick_nanoseconds(time: &DataType) -> Option<i64> {
    match time {
        DataType::Date32 => Some(DAY * NANOSECONDS),
        DataType::Timestamp(TimeUnit::Second, _) => Some(NANOSECONDS),
        DataType::Timestamp(TimeUnit::Millisecond, _) | DataType::Date64 => Some(1_000_000),
        DataType::Timestamp(TimeUnit::Microsecond, _) => Some(1000),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => Some(1),
        _ => None,
    }
}

impl Duration {
    pub fn is_zero(self) -> bool {
        self.count == 0
    }

    pub fn seconds(self) -> i64 {
        i64::from(self.count) * UNITS[self.unit].1
    }

    /// Its length in the ticks of a column of this type, as [`Sorted::times`](crate::graph::Sorted) has them. Zero
    /// suits any type. Subtract it with saturation: it may be as large as `i64::MAX`.
    pub fn ticks(self, time: &DataType) -> Result<i64> {
        if self.is_zero() {
            return Ok(0);
        }
        let Some(tick) = tick_nanoseconds(time).map(i128::from) else {
            let message = format!("the duration `{self}` needs a `time` column of dates or timestamps, not of {time}");
            return Err(Error::recipe(message));
        };
        let length = i128::from(self.seconds()) * i128::from(NANOSECONDS);
        if length % tick != 0 {
            return Err(Error::recipe(format!("the `time` column holds dates, so `{self}` must be whole days")));
        }
        Ok(i64::try_from(length / tick).unwrap_or(i64::MAX))
    }
}

impl TryFrom<Value> for Duration {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let with = |unit: usize| Some(Self { count: text.strip_suffix(UNITS[unit].0)?.trim().parse().ok()?, unit });
        (0..UNITS.len()).find_map(with).or((text == "0").then(Self::default)).ok_or_else(|| {
            format!(
                "`{text}` is not a duration: write a whole number and one of s, m, h, d or w, such as `90s` or `7d`"
            )
        })
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.count, UNITS[self.unit].0)
    }
}

impl JsonSchema for Duration {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    /// The spelling is left to the parser, whose message lists the units.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "integer"], "examples": ["90s", "15m", "6h", "7d", "2w"]})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn durations_become_ticks_or_are_refused_with_the_choices() {
        let ticks = |value: Value, time: &DataType| Duration::try_from(value).unwrap().ticks(time).ok();
        let nanoseconds = DataType::Timestamp(TimeUnit::Nanosecond, None);
        assert_eq!(ticks(json!("15m"), &nanoseconds), Some(900_000_000_000));
        assert_eq!(ticks(json!("99999w"), &nanoseconds), Some(i64::MAX));
        assert_eq!(ticks(json!("2w"), &DataType::Date32), Some(14));
        assert_eq!(ticks(json!("36h"), &DataType::Date32), None);
        assert_eq!(ticks(json!("1d"), &DataType::Int64), None);
        assert_eq!(ticks(json!(0), &DataType::Int64), Some(0));
        for bad in [json!("1mo"), json!("-1d"), json!("1.5h"), json!(7), json!("")] {
            assert!(Duration::try_from(bad).unwrap_err().contains("s, m, h, d or w"));
        }
    }
}
