//! A batch of rows, without the blank ones.

use super::Dialect;
use super::tokeniser::{Cells, Quoting, Tokeniser};
use crate::io::input::limits::MAX_COLUMNS;

/// A tokeniser, and the rows that it last read.
pub struct Rows<'a> {
    text: &'a [u8],
    dialect: Dialect,
    tokeniser: Tokeniser<'a>,
    cells: Cells,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// Where it starts in the text.
    pub offset: usize,
    pub width: usize,
    first_span: usize,
}

/// A cell and at least [`Cell::PADDING`] bytes after it, so that it can be read in whole words.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub padded: &'a [u8],
    pub length: usize,
}

impl<'a> Cell<'a> {
    const PADDING: usize = 32;

    pub fn bytes(&self) -> &'a [u8] {
        &self.padded[..self.length]
    }
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, dialect: Dialect, quoting: Quoting) -> Self {
        let tokeniser = Tokeniser::new(text, dialect, quoting);
        Self { text: text.as_bytes(), dialect, tokeniser, cells: Cells::default(), rows: Vec::new() }
    }

    pub fn position(&self) -> usize {
        self.tokeniser.position
    }

    pub fn is_through(&self) -> bool {
        self.position() == self.text.len()
    }

    /// Replaces the rows with those that start before `end`, or with the next `most`. A row without a line end is
    /// dropped, and one with more cells than the limit is the last.
    pub fn read(&mut self, end: usize, most: usize) {
        self.rows.clear();
        self.cells.spans.clear();
        self.cells.data.clear();
        while self.rows.len() < most {
            self.tokeniser.skip_blank_lines();
            let (offset, first_span) = (self.position(), self.cells.spans.len());
            if offset >= end.min(self.text.len()) {
                break;
            }
            let is_whole = self.tokeniser.read_row(&mut self.cells);
            let spans = &self.cells.spans[first_span..];
            if spans.len() > MAX_COLUMNS {
                self.tokeniser.position = self.text.len();
            }
            // `""` is how a table of one column spells a missing value.
            if is_whole
                && (spans.iter().any(|(start, end)| start < end)
                    || self.dialect.is_one_column()
                    || spans.len() > MAX_COLUMNS)
            {
                self.rows.push(Row { offset, width: spans.len(), first_span });
            } else {
                self.cells.spans.truncate(first_span);
            }
        }
        self.cells.data.extend([0; Cell::PADDING]);
    }

    /// Empty beyond the row's width.
    #[inline]
    pub fn padded_cell(&self, row: &Row, column: usize) -> Cell<'_> {
        let (start, end) = if column < row.width { self.cells.spans[row.first_span + column] } else { (0, 0) };
        Cell { padded: &self.cells.data[start as usize..], length: (end - start) as usize }
    }

    pub fn cell(&self, row: &Row, column: usize) -> &[u8] {
        self.padded_cell(row, column).bytes()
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
