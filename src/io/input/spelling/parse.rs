//! Turns strings into a column of a given type.

use std::sync::Arc;

use arrow::array::timezone::Tz;
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray, StringArray};
use arrow::compute::kernels::cast_utils::parse_decimal;
use arrow::compute::{cast, take};
use arrow::datatypes::*;
use chrono::{NaiveDate, NaiveTime, TimeDelta, TimeZone};

use super::number::{Number, Written};
use super::time::{self, Moment};
use super::{DateFormat, DateOrder, flag, is_missing_word};
use crate::io::input::DecimalMark;
use crate::io::input::convert::without_loss;
use crate::io::input::limits::excerpt;
use crate::{Error, Result};

/// Settles the cells that have two readings. Without it, such a cell is refused.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    pub mark: Option<DecimalMark>,
    pub order: Option<DateOrder>,
    pub date_format: Option<DateFormat>,
    pub zone: Option<Tz>,
}

/// Why a cell cannot be read. It follows the quoted cell in a message.
type Read<T> = std::result::Result<T, &'static str>;

impl Spelling {
    /// `text` is Utf8, or a dictionary of it whose values are all used.
    pub fn parse(&self, text: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
        if let Some(coded) = text.as_any_dictionary_opt() {
            return Ok(take(&self.parse(coded.values(), to)?, coded.keys(), None)?);
        }
        let cells = text.as_string::<i32>();
        let parsed: ArrayRef = match to {
            DataType::Boolean => {
                Arc::new(each::<_, BooleanArray>(cells, |cell| flag(cell, true).ok_or("is not true or false"))?)
            }
            DataType::Float32 => primitive::<Float32Type>(cells, to, |cell| {
                let number = self.number(cell)?;
                number
                    .text
                    .parse()
                    .ok()
                    .filter(|x: &f32| x.is_finite() == number.float().is_finite())
                    .ok_or("is too large")
            })?,
            DataType::UInt64 => primitive::<UInt64Type>(cells, to, |cell| self.integer(cell))?,
            DataType::Decimal128(precision, scale) => primitive::<Decimal128Type>(cells, to, |cell| {
                let number = self.number(cell)?;
                let value =
                    parse_decimal::<Decimal128Type>(&number.text, *precision, *scale).map_err(|_| "is too large")?;
                let kept = format!("{value}e{}", -i16::from(*scale)).parse() == Ok(number.float());
                kept.then_some(value).ok_or("has more decimals than the column had at fit")
            })?,
            _ if to.is_integer() => primitive::<Int64Type>(cells, &DataType::Int64, |cell| self.integer(cell))?,
            _ if to.is_numeric() => {
                primitive::<Float64Type>(cells, &DataType::Float64, |cell| Ok(self.number(cell)?.float()))?
            }
            DataType::Date32 | DataType::Date64 => primitive::<Date32Type>(cells, &DataType::Date32, |cell| {
                let (day, moment) = self.moment(cell)?;
                let is_midnight = moment.clock.is_none_or(|clock| clock == NaiveTime::MIN);
                is_midnight
                    .then(|| Date32Type::from_naive_date(day))
                    .ok_or("has a time of day, which a date cannot hold")
            })?,
            DataType::Timestamp(unit, zone) => cast(
                &primitive::<Int64Type>(cells, &DataType::Int64, |cell| self.instant(cell, *unit, zone.is_some()))?,
                &DataType::Timestamp(*unit, None),
            )
            .and_then(|naive| naive.to_data().into_builder().data_type(to.clone()).build())
            .map(arrow::array::make_array)?,
            _ => Arc::clone(text),
        };
        if parsed.data_type() == to { Ok(parsed) } else { without_loss(&parsed, to) }
    }

    fn number(&self, cell: &str) -> Read<Number> {
        const NO_NUMBER: &str = "is not a number; if it means that the value is missing, list it under `missing`";
        let written = Written::new(cell).ok_or(NO_NUMBER)?;
        if let Some(number) = self.mark.and_then(|mark| written.read(mark)) {
            return Ok(number);
        }
        match (
            written.read(DecimalMark::Point),
            written.has_comma().then(|| written.read(DecimalMark::Comma)).flatten(),
        ) {
            (Some(_), Some(_)) => Err("has two readings; set `decimal` to \".\" or \",\""),
            (point, comma) => point.or(comma).or_else(|| written.read(DecimalMark::Comma)).ok_or(NO_NUMBER),
        }
    }

    fn integer<T: TryFrom<i128>>(&self, cell: &str) -> Read<T> {
        let whole = self.number(cell)?.integer().ok_or("is not a whole number")?;
        whole.try_into().map_err(|_| "is outside the range of the column's integers")
    }

    fn moment(&self, cell: &str) -> Read<(NaiveDate, Moment)> {
        let moment = self.date_format.as_ref().and_then(|format| format.read(cell)).or_else(|| time::read(cell));
        let moment = moment.ok_or("is not a date; `date_format` can say how dates are spelled")?;
        let day = self.order.and_then(|order| moment.days[order as usize]).or_else(|| moment.only_day());
        Ok((day.ok_or("has two readings; set `date_format`")?, moment))
    }

    fn instant(&self, cell: &str, unit: TimeUnit, is_zoned: bool) -> Read<i64> {
        let (day, moment) = self.moment(cell)?;
        let written = day.and_time(moment.clock.unwrap_or(NaiveTime::MIN));
        let utc = match (moment.offset, &self.zone) {
            (None, _) if !is_zoned => written,
            (Some(_), _) if !is_zoned => return Err("states a time zone, and the column has none"),
            (Some(offset), _) => written.checked_sub_signed(TimeDelta::seconds(offset.into())).ok_or("is out of range")?,
            (None, None) => return Err("states no time zone, though the column has one; set `zone`"),
            (None, Some(zone)) => zone.from_local_datetime(&written).single().map(|local| local.naive_utc()).ok_or(
                "falls in a change of the clocks in `zone`, so it names no one instant; write it with its offset, or leave `zone` out",
            )?,
        }
        .and_utc();
        let per_tick = match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1000,
            TimeUnit::Nanosecond => 1,
        };
        let nanos = i64::from(utc.timestamp_subsec_nanos());
        if nanos % per_tick != 0 {
            return Err("is finer than the column's unit of time");
        }
        let ticks =
            utc.timestamp().checked_mul(1_000_000_000 / per_tick).and_then(|ticks| ticks.checked_add(nanos / per_tick));
        ticks.ok_or("is outside the years that the column's unit of time can hold")
    }
}

fn each<T, A: FromIterator<Option<T>>>(cells: &StringArray, read: impl Fn(&str) -> Read<T>) -> Result<A> {
    let one = |cell: Option<&str>| {
        let cell = cell.map(str::trim).filter(|cell| !cell.is_empty() && !is_missing_word(cell.as_bytes()));
        cell.map(|cell| read(cell).map_err(|why| Error::data(format!("{} {why}", excerpt(cell))))).transpose()
    };
    cells.iter().map(one).collect()
}

fn primitive<T: ArrowPrimitiveType>(
    cells: &StringArray,
    to: &DataType,
    read: impl Fn(&str) -> Read<T::Native>,
) -> Result<ArrayRef> {
    let values: Vec<_> = each(cells, read)?;
    Ok(Arc::new(values.into_iter().collect::<PrimitiveArray<T>>().with_data_type(to.clone())))
}
