//! Collects one column of one chunk: as numbers while its cells are plain numbers, and otherwise as text.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, DictionaryArray, Float64Array, Int32Array, Int64Array, NullArray, NullBufferBuilder, StringArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::take;
use hashbrown::HashTable;

use super::Plan;
use super::rows::{Rows, as_text};
use crate::Result;
use crate::io::input::DecimalMark;
use crate::io::input::spelling::{Evidence, Family, is_missing_word};

pub struct Builder<'a> {
    plan: &'a Plan,
    values: Values,
    nulls: NullBufferBuilder,
    evidence: Evidence,
    /// Some cell was not empty, so the numbers do not tell what was written.
    has_text: bool,
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Text { ends: Vec<i32>, bytes: Vec<u8> },
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, as_text: bool, rows: usize) -> Self {
        let values = if as_text {
            let mut ends = Vec::with_capacity(rows + 1);
            ends.push(0);
            Values::Text { ends, bytes: Vec::with_capacity(8 * rows) }
        } else {
            Values::Integers(Vec::with_capacity(rows))
        };
        Self { plan, values, nulls: NullBufferBuilder::new(rows), evidence: Evidence::default(), has_text: false }
    }

    /// Returns false at a cell that is no plain number; the chunk must then be collected again, as text.
    pub fn extend(&mut self, rows: &Rows, column: usize, line_at: &impl Fn(usize) -> usize) -> bool {
        let plan = self.plan;
        for row in &rows.rows {
            let cell = rows.cell(row, column);
            let is_present =
                !cell.is_empty() && !plan.missing.spellings.iter().any(|spelling| spelling.as_bytes() == cell);
            if let Values::Text { ends, bytes } = &mut self.values {
                bytes.extend_from_slice(if is_present { cell } else { &[] });
                ends.push(bytes.len() as i32);
                self.nulls.append(is_present);
            } else if is_present && self.push_number(cell, || line_at(row.offset)) {
                self.nulls.append_non_null();
            } else if !is_present || is_missing_word(cell) {
                self.has_text |= is_present;
                match &mut self.values {
                    Values::Integers(values) => values.push(0),
                    Values::Floats(values) => values.push(0.0),
                    Values::Text { .. } => {}
                }
                self.nulls.append_null();
            } else {
                return false;
            }
        }
        true
    }

    /// Takes only cells that `Evidence` would call bare numbers, and shows it just those that can tell it something new.
    #[inline]
    fn push_number(&mut self, cell: &[u8], line: impl Fn() -> usize) -> bool {
        let digits = cell.strip_prefix(b"-").unwrap_or(cell);
        if !matches!(digits, [b'1'..=b'9', ..] | [b'0'] | [b'0', b'.', ..]) {
            return false;
        }
        let numbers = &self.evidence.numbers;
        let mut is_news = !numbers.has_unit() || digits.len() < cell.len() && !numbers.negative;
        if let Values::Integers(values) = &mut self.values {
            match lexical_core::parse(cell) {
                Ok(value) => values.push(value),
                Err(_) => {
                    self.values = Values::Floats(std::mem::take(values).into_iter().map(|value| value as f64).collect())
                }
            }
        }
        if let Values::Floats(values) = &mut self.values {
            let is_long_integer = digits.len() > 18 && digits.iter().all(u8::is_ascii_digit);
            match lexical_core::parse::<f64>(cell) {
                Ok(_) if cell == b"-0" => values.push(0.0),
                Ok(value)
                    if value.is_finite()
                        && !is_long_integer
                        && (value != 0.0 || cell.len() < 6 || !cell.iter().any(u8::is_ascii_alphabetic)) =>
                {
                    values.push(value)
                }
                Ok(value) if value == 0.0 && crate::io::input::spelling::is_typed(as_text(cell)) => values.push(value),
                _ => return false,
            }
            is_news |= numbers.allows(DecimalMark::Comma);
        }
        if is_news {
            self.evidence.see(as_text(cell), 1, line, &self.plan.rules);
        } else {
            self.evidence.values += 1;
            self.evidence.numbers.count += 1;
        }
        true
    }

    /// Int64, Float64 or strings; Null if every cell is empty. `line_of` takes a row.
    pub fn finish(mut self, line_of: impl Fn(usize) -> usize) -> Result<(ArrayRef, Evidence)> {
        let (rows, nulls) = (self.nulls.len(), self.nulls.finish());
        let mut array: ArrayRef = match self.values {
            _ if !self.has_text && nulls.as_ref().map_or(0, |nulls| nulls.null_count()) == rows => {
                Arc::new(NullArray::new(rows))
            }
            Values::Integers(values) => Arc::new(Int64Array::new(values.into(), nulls)),
            Values::Floats(values) => Arc::new(Float64Array::new(values.into(), nulls)),
            Values::Text { ends, bytes } => {
                let strings = StringArray::try_new(OffsetBuffer::new(ends.into()), bytes.into(), nulls)?;
                let levels = Levels::of(&strings);
                let mut see = |row: usize, count: usize| {
                    self.evidence.see(strings.value(row), count, || line_of(row), &self.plan.rules);
                    self.evidence.has_few_words()
                };
                match &levels {
                    _ if self.plan.rules.family == Some(Family::Text) => true,
                    Some(levels) => {
                        levels.first_rows.iter().zip(&levels.counts).all(|(&row, &count)| see(row as usize, count))
                    }
                    None => (0..rows).all(|row| see(row, 1)),
                };
                match levels {
                    Some(Levels { keys, first_rows, .. }) => {
                        let values = take(&strings, &Int32Array::from(first_rows), None)?;
                        Arc::new(DictionaryArray::try_new(
                            Int32Array::new(keys.into(), strings.nulls().cloned()),
                            values,
                        )?)
                    }
                    None => Arc::new(strings),
                }
            }
        };
        array.shrink_to_fit();
        Ok((array, self.evidence))
    }
}

/// The distinct strings of a column, in the order that they first occur.
struct Levels {
    keys: Vec<i32>,
    first_rows: Vec<i32>,
    counts: Vec<usize>,
}

impl Levels {
    /// `None` if there are too many for a dictionary to pay.
    fn of(strings: &StringArray) -> Option<Self> {
        let most = 16 + strings.len() / 8;
        let hasher = foldhash::fast::FixedState::default();
        let hash = |row: usize| hasher.hash_one(strings.value(row).as_bytes());
        let mut table: HashTable<(&str, i32)> = HashTable::with_capacity(most + 1);
        let mut levels = Self { keys: vec![0; strings.len()], first_rows: Vec::new(), counts: Vec::new() };
        for (row, string) in strings.iter().enumerate() {
            let Some(string) = string else { continue };
            let key = match table.find(hash(row), |(level, _)| *level == string) {
                Some((_, key)) => *key,
                None if table.len() == most => return None,
                None => {
                    let key = table.len() as i32;
                    table.insert_unique(hash(row), (string, key), |(level, _)| hasher.hash_one(level.as_bytes()));
                    levels.first_rows.push(row as i32);
                    levels.counts.push(0);
                    key
                }
            };
            levels.keys[row] = key;
            levels.counts[key as usize] += 1;
        }
        Some(levels)
    }
}
