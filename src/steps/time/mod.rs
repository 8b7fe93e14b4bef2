//! Time and place.

pub mod distance;
pub mod geohash;
pub mod lag;
mod reach;
pub mod rolling;
mod sliding;
pub mod time_diff;
pub mod time_parts;

use arrow::array::{AsArray, Int64Array};

use crate::arrays::plain;
use crate::steps::prelude::*;
use crate::steps::tick_nanoseconds;

/// The length of a column's ticks in nanoseconds, or a recipe error if it holds no times.
fn tick_of(column: &Column) -> Result<i64> {
    let (name, data_type) = (&column.name, column.node.data_type());
    tick_nanoseconds(data_type).ok_or_else(|| {
        Error::recipe(format!(
            "`{name}` holds {data_type}, not dates or timestamps; declare it under the input's `types`"
        ))
    })
}

/// Dates or timestamps as ticks since 1970.
fn ticks(times: &ArrayRef) -> Result<Int64Array> {
    Ok(arrow::compute::cast(&plain(times)?, &DataType::Int64)?.as_primitive().clone())
}

/// False for a missing coordinate too.
#[inline(always)]
fn on_earth(lat: f64, lon: f64) -> bool {
    (lat.abs() <= 90.0) & (lon.abs() <= 180.0)
}

const OFF_EARTH: &str = "are in rows whose coordinates are out of range, and give null";
