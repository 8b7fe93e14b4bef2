//! Rows of cells from `csv_core`, without blank rows or the spaces around values.

use csv_core::{ReadFieldResult, ReadRecordResult, Reader, ReaderBuilder};

use super::Dialect;
use crate::io::input::limits::MAX_COLUMNS;

/// A tokeniser, and the rows that it last read.
pub struct Rows<'a> {
    text: &'a [u8],
    position: usize,
    dialect: Dialect,
    is_padded: bool,
    reader: Reader,
    /// The cells' bytes are the first `used`.
    data: Vec<u8>,
    used: usize,
    ends: Vec<usize>,
    spans: Vec<(u32, u32)>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// Where it starts in the text.
    pub offset: usize,
    pub width: usize,
    first_span: usize,
}

impl<'a> Rows<'a> {
    /// `is_padded` says that a quote may have a space beside it, which takes a slower look at each cell.
    pub fn new(text: &'a str, dialect: Dialect, is_padded: bool) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(dialect.delimiter).quoting(dialect.quote.is_some()).quote(dialect.quote.unwrap_or(b'"'));
        let mut reader = builder.build();
        // A blank line first, or the reader would take a cell's U+FEFF for a byte order mark.
        reader.read_field(b"\n", &mut [0]);
        let (data, ends, spans, rows) = (vec![0; 4096], vec![0; 64], Vec::new(), Vec::new());
        Self { text: text.as_bytes(), position: 0, dialect, is_padded, reader, data, used: 0, ends, spans, rows }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_through(&self) -> bool {
        self.position == self.text.len()
    }

    /// Replaces the rows with those that start before `end`, or with the next `most`. A row without a line end is
    /// dropped, and one with more cells than the limit is the last.
    pub fn read(&mut self, end: usize, most: usize) {
        self.rows.clear();
        self.spans.clear();
        self.used = 0;
        while self.rows.len() < most {
            self.skip(|dialect, byte| byte == b'\n' || byte == b'\r' || dialect.is_padding(byte));
            if self.position >= end.min(self.text.len()) {
                return;
            }
            let (offset, first_span) = (self.position, self.spans.len());
            let is_whole = if self.is_padded { self.read_cells() } else { self.read_row() };
            let row = Row { offset, width: self.spans.len() - first_span, first_span };
            if row.width > MAX_COLUMNS {
                self.position = self.text.len();
                return self.rows.push(row);
            }
            // `""` is how a table of one column spells a missing value.
            let has_value =
                self.spans[first_span..].iter().any(|(start, end)| start < end) || self.dialect.is_one_column();
            if is_whole && has_value { self.rows.push(row) } else { self.spans.truncate(first_span) }
        }
    }

    fn skip(&mut self, unwanted: impl Fn(Dialect, u8) -> bool) {
        self.position += self.text[self.position..].iter().take_while(|&&byte| unwanted(self.dialect, byte)).count();
    }

    fn read_row(&mut self) -> bool {
        let (base, mut cells) = (self.used, 0);
        loop {
            let (outcome, read, written, ended) = self.reader.read_record(
                &self.text[self.position..],
                &mut self.data[self.used..],
                &mut self.ends[cells..],
            );
            (self.position, self.used, cells) = (self.position + read, self.used + written, cells + ended);
            match outcome {
                ReadRecordResult::OutputFull => self.data.resize(2 * self.data.len(), 0),
                ReadRecordResult::OutputEndsFull if cells <= MAX_COLUMNS => self.ends.resize(2 * cells, 0),
                ReadRecordResult::Record | ReadRecordResult::OutputEndsFull => break,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => return false,
            }
        }
        let mut start = base;
        let (data, dialect) = (&self.data, self.dialect);
        self.spans.extend(
            self.ends[..cells]
                .iter()
                .map(|end| trimmed(data, std::mem::replace(&mut start, base + end), base + end, dialect)),
        );
        true
    }

    /// Spaces outside quotes go, and those inside stay.
    fn read_cells(&mut self) -> bool {
        for _ in 0..=MAX_COLUMNS {
            self.skip(Dialect::is_padding);
            let (offset, start) = (self.position, self.used);
            let is_last = loop {
                if self.is_through() {
                    return false;
                }
                let (outcome, read, written) =
                    self.reader.read_field(&self.text[self.position..], &mut self.data[self.used..]);
                (self.position, self.used) = (self.position + read, self.used + written);
                match outcome {
                    ReadFieldResult::Field { record_end } => break record_end,
                    _ => self.data.resize(2 * self.data.len(), 0),
                }
            };
            let written = &self.text[offset..self.position.saturating_sub(1).max(offset)];
            let after = written.iter().rev().take_while(|&&byte| self.dialect.is_padding(byte)).count();
            self.spans.push((start as u32, (self.used - after.min(self.used - start)) as u32));
            if is_last {
                break;
            }
        }
        true
    }

    /// Empty beyond the row's width.
    #[inline]
    pub fn cell(&self, row: &Row, column: usize) -> &[u8] {
        if column >= row.width {
            return &[];
        }
        let (start, end) = self.spans[row.first_span + column];
        &self.data[start as usize..end as usize]
    }

    pub fn cells(&self, row: &Row) -> impl Iterator<Item = &str> {
        (0..row.width).map(|column| as_text(self.cell(row, column)))
    }

    /// The row's first line, as it is written.
    pub fn line(&self, row: &Row) -> &str {
        let rest = &self.text[row.offset..];
        as_text(&rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())])
    }

    /// Whether the line above is empty, or has only delimiters.
    pub fn follows_blank(&self, row: &Row) -> bool {
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let Some(end) = self.text[..row.offset].iter().rposition(is_line_end) else { return false };
        let above = &self.text[..end];
        let above = if self.text[end] == b'\n' { above.strip_suffix(b"\r").unwrap_or(above) } else { above };
        let is_filler = |&byte: &u8| {
            byte == self.dialect.delimiter || Some(byte) == self.dialect.quote || self.dialect.is_padding(byte)
        };
        above.iter().rev().take_while(|byte| !is_line_end(byte)).all(is_filler)
    }
}

/// Text that is cut at ASCII characters is still text.
pub fn as_text(cell: &[u8]) -> &str {
    str::from_utf8(cell).unwrap_or_default()
}

#[inline]
fn trimmed(data: &[u8], mut start: usize, mut end: usize, dialect: Dialect) -> (u32, u32) {
    while start < end && dialect.is_padding(data[start]) {
        start += 1;
    }
    while start < end && dialect.is_padding(data[end - 1]) {
        end -= 1;
    }
    (start as u32, end as u32)
}
