//! What the cells of a column have shown about its type. Evidence from parts of a file adds up.

use arrow::datatypes::DataType;
use chrono::Timelike;

use super::number::{Unit, Written};
use super::{DateFormat, DateOrder, flag, is_missing_word, time};
use crate::io::input::DecimalMark;

/// More distinct words than this are no stray remarks in a column of numbers.
const FEW_WORDS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Number,
    Time,
    Flag,
    Text,
}

impl Family {
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Flag,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Self::Time,
            _ if data_type.is_numeric() => Self::Number,
            _ => Self::Text,
        }
    }
}

/// What is known of a column before its cells are seen.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub family: Option<Family>,
    pub date_format: Option<DateFormat>,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub line: usize,
    pub cell: String,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Cells that are not missing.
    pub values: usize,
    pub numbers: Numbers,
    pub times: Times,
    pub flags: usize,
    /// Cells that follow `date_format`.
    pub formatted: usize,
    /// The first few distinct cells that are no number, date or boolean.
    pub words: Vec<Example>,
    /// The first cell with two readings.
    pub doubtful: Option<Example>,
}

#[derive(Clone, Debug, Default)]
pub struct Numbers {
    pub count: usize,
    /// By [`DecimalMark`]: whether some number cannot be read with it, and whether some is then no integer.
    ruled_out: [bool; 2],
    pub fractional: [bool; 2],
    pub has_comma: bool,
    pub negative: bool,
    pub above_int64: bool,
    finite: bool,
    codes: bool,
    units: Vec<Unit>,
}

#[derive(Clone, Debug, Default)]
pub struct Times {
    pub count: usize,
    /// By [`DateOrder`].
    ruled_out: [bool; 3],
    pub clock: bool,
    pub nanos: bool,
    pub short_year: bool,
    pub with_offset: bool,
}

impl Evidence {
    /// Notes a cell that occurs `count` times. `line` gives its first.
    pub fn see(&mut self, cell: &str, count: usize, line: impl Fn() -> usize, rules: &Rules) {
        let cell = cell.trim();
        if cell.is_empty() || is_missing_word(cell.as_bytes()) {
            return;
        }
        self.values += count;
        let may_be = |family| rules.family.is_none_or(|known| known == family);
        let known = rules.family.is_some();
        let example = || Example { line: line(), cell: cell.chars().take(100).collect() };
        let formatted =
            rules.date_format.as_ref().filter(|_| may_be(Family::Time)).and_then(|format| format.read(cell));
        if let Some(moment) = &formatted {
            self.formatted += count;
            self.times.see_clock(moment);
        }
        let is_doubtful = if may_be(Family::Number)
            && let Some(doubtful) = self.numbers.see(cell, count, known)
        {
            doubtful
        } else if formatted.is_some() {
            self.times.count += count;
            false
        } else if may_be(Family::Time)
            && let Some(moment) = time::read(cell)
        {
            self.times.count += count;
            self.times.see_clock(&moment);
            or(&mut self.times.ruled_out, moment.days.map(|day| day.is_none()));
            moment.only_day().is_none()
        } else if may_be(Family::Flag) && flag(cell, known).is_some() {
            self.flags += count;
            false
        } else {
            if self.is_new_word(cell) {
                self.words.push(example());
            }
            false
        };
        if is_doubtful && self.doubtful.is_none() {
            self.doubtful = Some(example());
        }
    }

    /// Notes `count` finite numbers that were written with no unit, among zeros that stand for missing ones.
    pub fn see_plain_numbers<T: Copy + Default + PartialOrd>(&mut self, count: usize, values: &[T]) {
        self.values += count;
        self.numbers.count += count;
        self.numbers.finite |= count > 0;
        self.numbers.negative |= values.iter().fold(false, |any, value| any | (*value < T::default()));
        if values.iter().any(|value| *value != T::default()) {
            self.numbers.see_unit(Unit::Bare);
        }
    }

    /// No further cell could change the column's type or its warnings.
    pub fn is_surely_text(&self) -> bool {
        !self.has_few_words() || self.numbers.codes && self.formatted < self.values
    }

    fn is_new_word(&self, cell: &str) -> bool {
        self.has_few_words() && self.words.iter().all(|word| word.cell != cell)
    }

    pub fn has_few_words(&self) -> bool {
        self.words.len() <= FEW_WORDS
    }

    /// Adds the evidence of later rows.
    pub fn merge(&mut self, later: &Self) {
        self.values += later.values;
        self.flags += later.flags;
        self.formatted += later.formatted;
        self.numbers.merge(&later.numbers);
        self.times.merge(&later.times);
        for word in &later.words {
            if self.is_new_word(&word.cell) {
                self.words.push(word.clone());
            }
        }
        self.doubtful = self.doubtful.take().or_else(|| later.doubtful.clone());
    }
}

impl Numbers {
    /// Whether the cell has two readings, or `None` if it is no number.
    fn see(&mut self, cell: &str, count: usize, known: bool) -> Option<bool> {
        let written = Written::new(cell)?;
        let readings = [DecimalMark::Point, DecimalMark::Comma].map(|mark| written.read(mark));
        let number = readings.iter().flatten().next()?;
        self.count += count;
        or(&mut self.ruled_out, readings.each_ref().map(Option::is_none));
        or(
            &mut self.fractional,
            readings.each_ref().map(|number| number.as_ref().is_some_and(|number| !number.is_whole)),
        );
        self.has_comma |= written.has_comma();
        self.negative |= written.negative && !written.is_zero();
        self.finite |= known || !written.is_infinite();
        if number.is_whole && number.text.parse::<i64>().is_err() {
            let fits_unsigned = number.text.parse::<u64>().is_ok();
            self.above_int64 |= fits_unsigned;
            self.codes |= !known && !fits_unsigned;
        }
        self.codes |= !known && number.is_code;
        if !written.is_zero() {
            self.see_unit(written.unit);
        }
        Some(matches!(&readings, [Some(point), Some(comma)] if point.text != comma.text))
    }

    fn see_unit(&mut self, unit: Unit) {
        if !self.units.contains(&unit) {
            self.units.push(unit);
        }
    }

    fn merge(&mut self, later: &Self) {
        self.count += later.count;
        or(&mut self.ruled_out, later.ruled_out);
        or(&mut self.fractional, later.fractional);
        self.has_comma |= later.has_comma;
        self.negative |= later.negative;
        self.above_int64 |= later.above_int64;
        self.finite |= later.finite;
        self.codes |= later.codes;
        later.units.iter().for_each(|unit| self.see_unit(*unit));
    }

    /// The marks with which every number can be read.
    pub fn marks(&self) -> Vec<DecimalMark> {
        [DecimalMark::Point, DecimalMark::Comma].into_iter().filter(|mark| !self.ruled_out[*mark as usize]).collect()
    }

    pub fn allows(&self, mark: DecimalMark) -> bool {
        !self.ruled_out[mark as usize]
    }

    /// Whether they count or measure, and no 64-bit type would spoil them.
    pub fn are_quantities(&self) -> bool {
        self.finite && !self.codes && !(self.above_int64 && self.negative && self.fractional == [false; 2])
    }

    /// Dollars beside euros, or 5% beside 5, are not on one scale.
    pub fn share_a_unit(&self) -> bool {
        let currencies = self.units.iter().filter(|unit| matches!(unit, Unit::Currency(_))).count();
        self.units.len() <= 1 || currencies == 1 && !self.units.contains(&Unit::Percent)
    }
}

impl Times {
    fn see_clock(&mut self, moment: &time::Moment) {
        self.clock |= moment.clock.is_some();
        self.nanos |= moment.clock.is_some_and(|clock| clock.nanosecond() % 1000 != 0);
        self.short_year |= moment.has_short_year;
        self.with_offset |= moment.offset.is_some();
    }

    fn merge(&mut self, later: &Self) {
        self.count += later.count;
        or(&mut self.ruled_out, later.ruled_out);
        self.clock |= later.clock;
        self.nanos |= later.nanos;
        self.short_year |= later.short_year;
        self.with_offset |= later.with_offset;
    }

    /// The orders in which every date can be read.
    pub fn orders(&self) -> Vec<DateOrder> {
        DateOrder::ALL.into_iter().filter(|order| !self.ruled_out[*order as usize]).collect()
    }
}

fn or<const N: usize>(flags: &mut [bool; N], more: [bool; N]) {
    flags.iter_mut().zip(more).for_each(|(flag, more)| *flag |= more);
}
