//! Collects one column of one chunk: as numbers while its cells are plain numbers, and otherwise as text.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, Int16Array, Int32Array, Int64Array, NullArray, StringArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

use lexical_core::ParseFloatOptions;

use super::Plan;
use super::levels::Levels;
use super::rows::{Cell, Row, Rows, as_text};
use super::short_number::Short;
use crate::Result;
use crate::io::input::DecimalMark;
use crate::io::input::spelling::{Evidence, Family, is_missing_word, is_typed};

pub struct Builder<'a> {
    plan: &'a Plan,
    values: Values,
    present: Vec<bool>,
    evidence: Evidence,
    /// Some cell was a word such as `NA`, which the numbers do not record.
    has_missing_word: bool,
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f64>, DecimalMark),
    Text { ends: Vec<i32>, bytes: Vec<u8> },
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, as_text: bool, rows: usize) -> Self {
        let values = if as_text {
            let mut ends = Vec::with_capacity(rows + 1);
            ends.push(0);
            Values::Text { ends, bytes: Vec::with_capacity(8 * rows + 16) }
        } else {
            Values::Integers(Vec::with_capacity(rows))
        };
        Self { plan, values, present: Vec::with_capacity(rows), evidence: Evidence::default(), has_missing_word: false }
    }

    /// Returns false at a cell that is no plain number; the chunk must then be collected again, as text.
    pub fn extend(&mut self, rows: &Rows, line_at: &impl Fn(usize) -> usize) -> bool {
        let plan = self.plan;
        let cell = |row: &Row| {
            let cell = rows.padded_cell(row, plan.position);
            let is_listed = plan.missing.spellings.iter().any(|spelling| spelling.as_bytes() == cell.bytes());
            if is_listed { Cell { length: 0, ..cell } } else { cell }
        };
        let mut rest = &rows.rows[..];
        loop {
            rest = &rest[self.take_usual(rest, cell)..];
            let Some(row) = rest.split_off_first() else { return true };
            if !self.push_unusual(cell(row).bytes(), || line_at(row.offset)) {
                return false;
            }
        }
    }

    /// Takes cells until one is unusual, and returns how many it took.
    #[inline]
    fn take_usual<'c>(&mut self, rows: &[Row], cell: impl Fn(&Row) -> Cell<'c>) -> usize {
        let start = self.present.len();
        match &mut self.values {
            Values::Text { ends, bytes } => {
                for cell in rows.iter().map(cell) {
                    let end = bytes.len() + cell.length;
                    // A copy of a fixed size needs no call.
                    match cell.padded.first_chunk::<16>().filter(|_| cell.length <= 16) {
                        Some(sixteen) => bytes.extend_from_slice(sixteen),
                        None => bytes.extend_from_slice(cell.bytes()),
                    }
                    bytes.truncate(end);
                    ends.push(end as i32);
                    self.present.push(cell.length > 0);
                }
                return rows.len();
            }
            Values::Integers(values) => take_while_read(rows.iter().map(cell), values, &mut self.present, |cell| {
                short(cell, DecimalMark::Point)
                    .filter(|(short, _)| !short.has_point)
                    .map(|(short, negative)| short.integer(negative))
            }),
            Values::Floats(values, mark) if !self.evidence.numbers.allows(mark.other()) => {
                take_while_read(rows.iter().map(cell), values, &mut self.present, |cell| match cell.length {
                    ..=16 => short(cell, *mark).map(|(short, negative)| short.float(negative)),
                    _ => plain_float(cell.bytes(), *mark),
                });
            }
            _ => {}
        }
        self.present.len() - start
    }

    fn push_unusual(&mut self, cell: &[u8], line: impl Fn() -> usize) -> bool {
        let is_present = !cell.is_empty() && !is_missing_word(cell);
        self.has_missing_word |= !is_present && !cell.is_empty();
        let number = if is_present { cell } else { b"0" };
        if let Values::Integers(values) = &mut self.values {
            let mark = if number.contains(&b',') { DecimalMark::Comma } else { DecimalMark::Point };
            match lexical_core::parse(number) {
                Ok(value) if starts_plainly(number, mark) => values.push(value),
                _ => {
                    self.values =
                        Values::Floats(std::mem::take(values).into_iter().map(|value| value as f64).collect(), mark)
                }
            }
        }
        if let Values::Floats(values, mark) = &mut self.values {
            let Some(value) = plain_float(number, *mark) else { return false };
            values.push(value);
            // Until a number such as 0.5 rules it out, 1.234 may be a thousand and more. `finish` does the counting.
            if is_present && self.evidence.numbers.allows(mark.other()) {
                self.evidence.see(as_text(cell), 0, line, &self.plan.rules);
            }
        }
        self.present.push(is_present);
        true
    }

    /// The decimal mark with which its floats were read, if it has any.
    pub fn mark(&self) -> Option<DecimalMark> {
        if let Values::Floats(_, mark) = self.values { Some(mark) } else { None }
    }

    /// Integers, Float64 or strings; Null if every cell is empty. `line_of` takes a row.
    pub fn finish(mut self, line_of: impl Fn(usize) -> usize) -> Result<(ArrayRef, Evidence)> {
        let rows = self.present.len();
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, |row| self.present[row]));
        let count = rows - nulls.null_count();
        let is_empty = count == 0 && !self.has_missing_word;
        let nulls = Some(nulls).filter(|nulls| nulls.null_count() > 0);
        let mut array: ArrayRef = match self.values {
            _ if is_empty => Arc::new(NullArray::new(rows)),
            Values::Integers(values) => {
                self.evidence.see_plain_numbers(count, &values);
                narrowed(values, nulls)
            }
            Values::Floats(values, _) => {
                self.evidence.see_plain_numbers(count, &values);
                Arc::new(Float64Array::new(values.into(), nulls))
            }
            Values::Text { ends, bytes } => {
                let strings = StringArray::try_new(OffsetBuffer::new(ends.into()), bytes.into(), nulls)?;
                let levels = Levels::of(&strings);
                let mut see = |row: usize, count: usize| {
                    self.evidence.see(strings.value(row), count, || line_of(row), &self.plan.rules);
                    !self.evidence.is_surely_text()
                };
                match &levels {
                    _ if self.plan.rules.family == Some(Family::Text) => true,
                    Some(levels) => {
                        levels.first_rows.iter().zip(&levels.counts).all(|(&row, &count)| see(row as usize, count))
                    }
                    None => (0..rows).all(|row| see(row, 1)),
                };
                match levels {
                    Some(levels) => levels.encode(&strings)?,
                    None => Arc::new(strings),
                }
            }
        };
        array.shrink_to_fit();
        Ok((array, self.evidence))
    }
}

#[inline(always)]
fn take_while_read<'c, T: Default>(
    cells: impl Iterator<Item = Cell<'c>>,
    values: &mut Vec<T>,
    present: &mut Vec<bool>,
    read: impl Fn(&Cell) -> Option<T>,
) {
    for cell in cells {
        let Some(value) = (if cell.length == 0 { Some(T::default()) } else { read(&cell) }) else { return };
        values.push(value);
        present.push(cell.length > 0);
    }
}

/// A short number without leading zeros, and whether it is negative.
#[inline(always)]
fn short(cell: &Cell, mark: DecimalMark) -> Option<(Short, bool)> {
    let negative = cell.padded[0] == b'-';
    let (digits, length) =
        (cell.padded[usize::from(negative)..].first_chunk()?, cell.length.wrapping_sub(negative.into()));
    let is_plain = digits[0].is_ascii_digit() & ((digits[0] != b'0') | (length == 1) | (digits[1] == mark.byte()));
    Short::read(digits, length, mark.byte()).filter(|_| is_plain).map(|short| (short, negative))
}

fn starts_plainly(cell: &[u8], mark: DecimalMark) -> bool {
    match cell.strip_prefix(b"-").unwrap_or(cell) {
        [b'0', next, ..] => *next == mark.byte(),
        digits => digits.first().is_some_and(u8::is_ascii_digit),
    }
}

/// Takes only cells that [`Evidence`] would call bare numbers. Long integers and extreme exponents are left to it.
fn plain_float(cell: &[u8], mark: DecimalMark) -> Option<f64> {
    const COMMA: ParseFloatOptions = ParseFloatOptions::builder().decimal_point(b',').build_strict();
    let parsed = match mark {
        DecimalMark::Point => lexical_core::parse::<f64>(cell),
        DecimalMark::Comma => lexical_core::parse_with_options::<f64, { lexical_core::format::STANDARD }>(cell, &COMMA),
    };
    let value = parsed.ok().filter(|value| starts_plainly(cell, mark) && value.is_finite())?;
    if value.abs() >= 1e18 && cell[1..].iter().all(u8::is_ascii_digit)
        || value == 0.0 && cell.len() > 6 && !is_typed(as_text(cell))
    {
        return None;
    }
    Some(if cell == b"-0" { 0.0 } else { value })
}

/// Small integers are staged small, and widened when they are read.
fn narrowed(values: Vec<i64>, nulls: Option<NullBuffer>) -> ArrayRef {
    match values.iter().fold(0, |bits, value| bits | value ^ value >> 63) {
        ..0x8000 => Arc::new(Int16Array::new(values.iter().map(|&value| value as i16).collect(), nulls)),
        0x8000..0x8000_0000 => Arc::new(Int32Array::new(values.iter().map(|&value| value as i32).collect(), nulls)),
        _ => Arc::new(Int64Array::new(values.into(), nulls)),
    }
}
