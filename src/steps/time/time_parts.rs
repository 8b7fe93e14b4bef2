use std::f64::consts::TAU;
use std::sync::Arc;

use arrow::array::timezone::Tz;
use arrow::array::{Array, AsArray, Int32Array, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::Int64Type;
use chrono::{DateTime, Datelike, Offset, TimeZone};

use super::{tick_of, ticks};
use crate::arrays::{dictionary, fill_unset, mask, number_array};
use crate::error::nearest;
use crate::kernels::simd;
use crate::steps::prelude::*;
use crate::steps::word_for;

const NAME: &str = "{column}_{part}";
const DAY: i64 = 86_400;
/// About 250,000 years, within which the calendar is defined.
const MOST_SECONDS: u64 = 8_000_000_000_000;

/// Splits dates and timestamps into calendar parts, as categories, so that a model can learn daily and seasonal habits.
///
/// ```yaml
/// - time_parts: {parts: [month, weekday, hour, is_weekend], zone: Asia/Shanghai, cyclic: true}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeParts {
    /// By default year, month, day, weekday and hour. Monday is weekday 1, week is ISO's, and is_weekend is a flag.
    #[schemars(length(min = 1))]
    parts: Option<Vec<Part>>,
    /// The clock to read, such as `Europe/Oslo` or `+05:45`; by default the column's own. Timestamps that have no zone
    /// are then taken as UTC. Dates stay as they are.
    zone: Option<String>,
    /// Also adds the sine and cosine of month, weekday, hour and minute, in which 23:00 lies next to 00:00.
    #[serde(default)]
    cyclic: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Part {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    DayOfYear,
    Weekday,
    IsWeekend,
    Hour,
    Minute,
}

impl Part {
    fn period(self) -> Option<u8> {
        match self {
            Self::Month => Some(12),
            Self::Weekday => Some(7),
            Self::Hour => Some(24),
            Self::Minute => Some(60),
            _ => None,
        }
    }

    fn kind(self) -> Kind {
        if self == Self::IsWeekend { Kind::Flag } else { Kind::Categorical }
    }
}

fn parse_zone(zone: &str) -> Result<Tz> {
    zone.parse().map_err(|_| {
        let hint = nearest(zone, chrono_tz::TZ_VARIANTS.iter().map(|known| known.name()));
        Error::recipe(format!(
            "`{zone}` is neither an IANA zone, such as `Europe/Oslo` or `UTC`, nor an offset, such as `+05:45`{hint}"
        ))
    })
}

impl TimeParts {
    fn parts(&self) -> &[Part] {
        self.parts.as_deref().unwrap_or(&[Part::Year, Part::Month, Part::Day, Part::Weekday, Part::Hour])
    }
}

impl Step for TimeParts {
    fn signature(&self) -> Signature {
        let kinds = self.parts().iter().map(|part| part.kind()).chain(self.cyclic.then_some(Kind::Numeric));
        itertools::Itertools::dedup(kinds).fold(Signature::on(&[Kind::Time]), |all, kind| all.may_add(NAME, kind))
    }

    fn check(&self) -> Result<()> {
        if self.cyclic && self.parts().iter().all(|part| part.period().is_none()) {
            return Err(Error::recipe("`cyclic` needs month, weekday, hour or minute in `parts`").in_option("cyclic"));
        }
        self.zone.as_deref().map(parse_zone).transpose().map(drop).map_err(|error| error.in_option("zone"))
    }
}

impl ColumnStep for TimeParts {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let zone = match column.node.data_type() {
            DataType::Timestamp(_, own) => self.zone.clone().or(own.as_deref().map(str::to_owned)),
            _ => None,
        };
        let clock = WallClock { tick_nanoseconds: tick_of(column)?, zone: zone.filter(|zone| zone != "UTC") };
        let seconds = Node::map(clock, DataType::Int64, [column.node.clone()]);
        fit.warn_of_faults(&column.name, &seconds, "lie outside the calendar, and give null");
        let add = |part: String, node, kind| {
            fit.add([column], fit.name(NAME, &[("column", &column.name), ("part", &part)]), node, kind);
        };
        for &part in self.parts() {
            let data_type = if part.kind() == Kind::Flag { DataType::Int8 } else { DataType::Int32 };
            let node = Node::map(Calendar { part }, data_type, [seconds.clone()]);
            add(word_for(&part), node.clone(), part.kind());
            for (period, wave) in itertools::iproduct!(part.period().filter(|_| self.cyclic), [Wave::Sin, Wave::Cos]) {
                let cycle = Node::map(Cycle { period, wave }, DataType::Float64, [node.clone()]);
                add(format!("{}_{}", word_for(&part), word_for(&wave)), cycle, Kind::Numeric);
            }
        }
        Ok(())
    }
}

/// `f` of the day of each of some seconds since 1970, worked out once a day where that is less often.
fn by_day<T: Copy + Default>(seconds: &[i64], f: impl Fn(i64) -> T) -> Vec<T> {
    let days = simd::map(seconds, |second| second.div_euclid(DAY) as i32);
    let (first, last) = simd::reduce(&days, (i32::MAX, i32::MIN), |(low, high), day| (low.min(day), high.max(day)));
    if last.abs_diff(first) as usize >= days.len() {
        return days.into_iter().map(|day| f(day.into())).collect();
    }
    let table: Vec<T> = (first..=last).map(|day| f(day.into())).collect();
    simd::gather(&table, &simd::map(&days, move |day| day - first))
}

/// The seconds since 1970 that a clock in a zone shows.
#[derive(Serialize, Deserialize)]
struct WallClock {
    tick_nanoseconds: i64,
    zone: Option<String>,
}

#[typetag::serde(name = "wall_clock")]
impl Op for WallClock {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let times = ticks(&block.inputs[0])?;
        // The divisors are written out, since division by a constant is several times as fast.
        let mut seconds = match self.tick_nanoseconds {
            1 => simd::map(times.values(), |tick| tick.div_euclid(1_000_000_000)),
            1000 => simd::map(times.values(), |tick| tick.div_euclid(1_000_000)),
            1_000_000 => simd::map(times.values(), |tick| tick.div_euclid(1000)),
            long => simd::map(times.values(), move |tick| tick.saturating_mul(long / 1_000_000_000)),
        };
        let in_calendar = NullBuffer::new(mask(&seconds, |second| second.unsigned_abs() <= MOST_SECONDS));
        let nulls = NullBuffer::union(times.nulls(), Some(&in_calendar)).filter(|nulls| nulls.null_count() > 0);
        if let Some(nulls) = &nulls {
            // Any present time, so that the range of days stays narrow.
            let stand_in = nulls.valid_indices().next().map_or(0, |row| seconds[row]);
            fill_unset(&mut seconds, nulls.inner(), stand_in);
        }
        if let Some(zone) = self.zone.as_deref().map(parse_zone).transpose()? {
            let offset = |second| zone.offset_from_utc_datetime(&moment(second)).fix().local_minus_utc();
            let steady = |day| Some(offset(day * DAY)).filter(|&first| first == offset(day * DAY + DAY - 1));
            let offsets = by_day(&seconds, steady);
            for (second, steady) in seconds.iter_mut().zip(offsets) {
                *second += i64::from(steady.unwrap_or_else(|| offset(*second)));
            }
        }
        Ok(Arc::new(Int64Array::new(seconds.into(), nulls)))
    }
}

fn moment(second: i64) -> chrono::NaiveDateTime {
    DateTime::from_timestamp(second, 0).unwrap_or_default().naive_utc()
}

#[derive(Serialize, Deserialize)]
struct Calendar {
    part: Part,
}

#[typetag::serde(name = "time_part")]
impl Op for Calendar {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let seconds = block.inputs[0].as_primitive::<Int64Type>();
        let of_date =
            |part: fn(chrono::NaiveDate) -> i32| by_day(seconds.values(), |day| part(moment(day * DAY).date()));
        let parts = match self.part {
            Part::Year => of_date(|date| date.year()),
            Part::Quarter => of_date(|date| date.quarter() as i32),
            Part::Month => of_date(|date| date.month() as i32),
            Part::Week => of_date(|date| date.iso_week().week() as i32),
            Part::Day => of_date(|date| date.day() as i32),
            Part::DayOfYear => of_date(|date| date.ordinal() as i32),
            Part::Weekday => of_date(|date| date.weekday().number_from_monday() as i32),
            Part::IsWeekend => of_date(|date| i32::from(date.weekday().number_from_monday() > 5)),
            Part::Hour => simd::map(seconds.values(), |second| second.rem_euclid(DAY) as i32 / 3600),
            Part::Minute => simd::map(seconds.values(), |second| second.rem_euclid(3600) as i32 / 60),
        };
        Ok(cast(&Int32Array::new(parts.into(), seconds.nulls().cloned()), block.data_type)?)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wave {
    Sin,
    Cos,
}

/// Of 2π·value/period.
#[derive(Serialize, Deserialize)]
struct Cycle {
    period: u8,
    wave: Wave,
}

#[typetag::serde(name = "cycle")]
impl Op for Cycle {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let wave = if matches!(self.wave, Wave::Sin) { libm::sin } else { libm::cos };
        let point = |value: u8| wave(TAU * f64::from(value % self.period) / f64::from(self.period));
        let table = block.memo.get(&[], || Ok(number_array((0..=self.period).map(point).collect())))?;
        dictionary(block.inputs[0].as_primitive().clone(), ArrayRef::clone(&table))
    }
}
