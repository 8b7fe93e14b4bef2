//! How far back a window looks.

use std::fmt;

use serde_json::Value;

use crate::steps::Duration;
use crate::steps::prelude::*;

/// A number of rows, or a duration such as `7d`.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(inline, with = "Duration", description = "")]
pub enum Reach {
    Rows(u32),
    Time(Duration),
}

/// A [`Reach`] in the terms of one time column.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Back {
    Rows(u32),
    Ticks(i64),
}

impl Reach {
    pub fn over(self, time: &Node) -> Result<Back> {
        match self {
            Self::Rows(rows) => Ok(Back::Rows(rows)),
            Self::Time(duration) => duration.ticks(time.data_type()).map(Back::Ticks),
        }
    }
}

impl TryFrom<Value> for Reach {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let refusal = format!("{value} does not look back: give 1 to {} rows, or a duration above zero", u32::MAX);
        let reach = match value {
            Value::Number(rows) => {
                rows.as_u64().and_then(|rows| rows.try_into().ok()).filter(|&rows| rows > 0).map(Self::Rows)
            }
            text => Some(Duration::try_from(text)?).filter(|duration| !duration.is_zero()).map(Self::Time),
        };
        reach.ok_or(refusal)
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(rows) => rows.fmt(f),
            Self::Time(duration) => duration.fmt(f),
        }
    }
}
