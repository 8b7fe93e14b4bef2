//! Dates and times in their common spellings, or in a given format.

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{Datelike, Month, NaiveDate, NaiveTime, Weekday};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];
}

pub struct Moment {
    /// The day under each [`DateOrder`]. One that can be read in just one way, as 2026-01-31 can, suits every order.
    pub days: [Option<NaiveDate>; 3],
    pub clock: Option<NaiveTime>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
    pub has_short_year: bool,
}

impl Moment {
    /// The day, if all the orders that give one give the same.
    pub fn only_day(&self) -> Option<NaiveDate> {
        itertools::Itertools::all_equal_value(&mut self.days.iter().flatten()).ok().copied()
    }
}

pub fn read(cell: &str) -> Option<Moment> {
    if !(6..=64).contains(&cell.len()) {
        return None;
    }
    let mut rest = Rest(cell);
    let (days, has_short_year) = rest.date().filter(|(days, _)| days.iter().any(Option::is_some))?;
    let mut moment = Moment { days, clock: None, offset: None, has_short_year };
    if !rest.0.is_empty() {
        [", ", " ", "T"].into_iter().find(|gap| rest.eat(gap))?;
        moment.clock = Some(rest.clock()?);
    }
    if !rest.0.is_empty() {
        moment.offset = Some(rest.offset()?);
    }
    rest.0.is_empty().then_some(moment)
}

/// What is left of a cell.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a str);

/// A number, and how many digits spell it.
type Digits = (u32, usize);

impl<'a> Rest<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    fn run(&mut self, of: impl Fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take_while(of).count());
        run
    }

    fn digits(&mut self, most: usize) -> Option<Digits> {
        let digits = self.run(u8::is_ascii_digit);
        (1..=most)
            .contains(&digits.len())
            .then(|| (digits.bytes().fold(0, |all, digit| all * 10 + u32::from(digit - b'0')), digits.len()))
    }

    fn two_digits(&mut self) -> Option<u32> {
        self.digits(2).filter(|(_, count)| *count == 2).map(|(value, _)| value)
    }

    fn gap(&mut self) {
        self.run(|byte| b" ,./-".contains(byte));
    }

    fn date(&mut self) -> Option<([Option<NaiveDate>; 3], bool)> {
        let start = *self;
        self.date_in_digits().or_else(|| {
            *self = start;
            self.date_with_month_name().map(|(day, has_short_year)| ([Some(day); 3], has_short_year))
        })
    }

    fn date_in_digits(&mut self) -> Option<([Option<NaiveDate>; 3], bool)> {
        let a = self.digits(4)?;
        let separator = ["-", "/", ".", "年"].into_iter().find(|separator| self.eat(separator))?;
        let b = self.digits(2)?;
        self.eat(if separator == "年" { "月" } else { separator }).then_some(())?;
        let c = self.digits(4)?;
        if separator == "年" && !self.eat("日") {
            return None;
        }
        let day_or_month_first = |year_first| [day(c, b.0, a.0), day(c, a.0, b.0), year_first];
        match (a.1, c.1, separator) {
            (4, ..=2, _) => Some(([day(a, b.0, c.0); 3], false)),
            (..=2, 4, _) => Some((day_or_month_first(None), false)),
            (..=2, 2, "/") => Some((day_or_month_first(None), true)),
            // With fewer digits, these are versions and scores.
            (2, 2, ".") if b.1 == 2 => Some((day_or_month_first(None), true)),
            (2, 2, "-") if b.1 == 2 => Some((day_or_month_first(day(a, b.0, c.0)), true)),
            _ => None,
        }
    }

    /// `31 Jan 2026`, `31-JAN-26`, `Saturday, January 31st, 2026` and `2026-Jan-31`.
    fn date_with_month_name(&mut self) -> Option<(NaiveDate, bool)> {
        let mut after_weekday = *self;
        if after_weekday.run(u8::is_ascii_alphabetic).parse::<Weekday>().is_ok() {
            *self = after_weekday;
            self.gap();
        }
        let before = if self.0.starts_with(|c: char| c.is_ascii_digit()) { Some(self.ordinal()?) } else { None };
        let name = self.run(u8::is_ascii_alphabetic);
        let month = if name.eq_ignore_ascii_case("sept") { 9 } else { name.parse::<Month>().ok()?.number_from_month() };
        self.gap();
        let (first, last) = (before.or_else(|| self.ordinal())?, self.digits(4)?);
        let (year, day_of_month) = if first.1 == 4 { (first, last) } else { (last, first) };
        Some((day(year, month, day_of_month.0)?, year.1 == 2))
    }

    fn ordinal(&mut self) -> Option<Digits> {
        let digits = self.digits(4)?;
        ["st", "nd", "rd", "th"].into_iter().find(|ending| self.eat(ending));
        self.gap();
        Some(digits)
    }

    fn clock(&mut self) -> Option<NaiveTime> {
        let (mut hour, _) = self.digits(2)?;
        self.eat(":").then_some(())?;
        let (minute, mut second, mut nanos) = (self.two_digits()?, 0, 0);
        if self.eat(":") {
            second = self.two_digits()?;
            if self.eat(".") || self.eat(",") {
                nanos = self.digits(9).map(|(value, count)| value * 10u32.pow(9 - count as u32))?;
            }
        }
        let mut after = Rest(self.0.trim_start());
        let half = after.run(u8::is_ascii_alphabetic);
        if let Some(half) = ["am", "pm"].iter().position(|name| name.eq_ignore_ascii_case(half)) {
            hour = (hour <= 12).then_some(hour % 12 + 12 * half as u32)?;
            *self = after;
        }
        NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
    }

    fn offset(&mut self) -> Option<i32> {
        self.eat(" ");
        if ["Z", "UTC", "GMT"].into_iter().any(|name| self.eat(name)) && self.0.is_empty() {
            return Some(0);
        }
        let sign = if self.eat("+") { 1 } else { self.eat("-").then_some(-1)? };
        let (hours, minutes) = match self.digits(4)? {
            (both, 4) => (both / 100, both % 100),
            (hours, _) => (hours, if self.eat(":") { self.two_digits()? } else { 0 }),
        };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
    }
}

/// Two-digit years are 1969 to 2068, as in POSIX.
fn day(year: Digits, month: u32, day: u32) -> Option<NaiveDate> {
    let year = match year {
        (year, 4) => year,
        (year, 2) => year + if year < 69 { 2000 } else { 1900 },
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year as i32, month, day)
}

/// The `date_format` option.
#[derive(Clone, Debug)]
pub struct DateFormat {
    pub text: String,
    items: Vec<Item<'static>>,
}

impl DateFormat {
    pub fn new(text: &str) -> Result<Self> {
        let wrong = || {
            let message =
                format!("`date_format` is `{text}`; it takes strftime's notation for a date, such as `%d/%m/%Y`");
            Error::recipe(message).in_option("date_format")
        };
        // In Python's `%S.%f` the digits are a fraction, which chrono spells `%S%.f`.
        let items = StrftimeItems::new(&text.replace(".%f", "%.f")).parse_to_owned().map_err(|_| wrong())?;
        let format = Self { text: text.to_owned(), items };
        if text.contains('%') { Ok(format) } else { Err(wrong()) }
    }

    /// Whether its dates could be taken for numbers, as those of `%Y%m%d` could.
    pub fn looks_numeric(&self) -> bool {
        self.items.iter().all(|item| match item {
            Item::OwnedLiteral(text) => text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'),
            _ => true,
        })
    }

    pub fn read(&self, cell: &str) -> Option<Moment> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, cell, self.items.iter()).ok()?;
        let (day, clock, offset) = if parsed.timestamp().is_some() {
            let instant = parsed.to_naive_datetime_with_offset(0).ok()?;
            (instant.date(), Some(instant.time()), Some(0))
        } else {
            // A format may stop at the month or at the hour. Setting a field that was read changes nothing.
            let day =
                parsed.to_naive_date().or_else(|_| parsed.set_day(1).and_then(|()| parsed.to_naive_date())).ok()?;
            let has_clock = parsed.hour_mod_12().is_some();
            if has_clock && parsed.minute().is_none() {
                parsed.set_minute(0).ok()?;
            }
            (day, has_clock.then(|| parsed.to_naive_time()).transpose().ok()?, parsed.offset())
        };
        // `%Y` would take 26 for the year 26.
        let is_cut_short = day.year() < 100 && !cell.contains(&format!("{:04}", day.year()));
        (!is_cut_short).then_some(Moment { days: [Some(day); 3], clock, offset, has_short_year: false })
    }
}
