//! Cuts rows into cells. `simd_csv` is the faster library; `csv_core` also knows lone carriage returns, and quotes that
//! are a part of an unquoted value, as in 5'10".

use csv_core::ReadFieldResult;
use simd_csv::{ZeroCopyReader, ZeroCopyReaderBuilder};

use super::Dialect;
use crate::io::input::limits::MAX_COLUMNS;

/// What a look at a text's quotes has found.
#[derive(Clone, Copy, Default)]
pub struct Quoting {
    /// If not, the text can be cut at every delimiter and line end.
    pub matters: bool,
    pub within_unquoted: bool,
    pub doubled: bool,
}

impl Quoting {
    pub const UNKNOWN: Self = Self { matters: true, within_unquoted: true, doubled: true };
}

/// Cells without their quotes or the spaces outside those.
#[derive(Default)]
pub struct Cells {
    pub data: Vec<u8>,
    pub spans: Vec<(u32, u32)>,
}

pub struct Tokeniser<'a> {
    text: &'a [u8],
    pub position: usize,
    dialect: Dialect,
    has_spaces: bool,
    has_doubled_quotes: bool,
    library: Library<'a>,
}

enum Library<'a> {
    Fast(Box<ZeroCopyReader<&'a [u8]>>),
    Careful(Box<csv_core::Reader>),
}

impl<'a> Tokeniser<'a> {
    pub fn new(text: &'a str, dialect: Dialect, quoting: Quoting) -> Self {
        // Text never holds a zero byte, so as the quote it means none.
        let (quote, bytes) = (dialect.quote.unwrap_or(0), text.as_bytes());
        let has_lone_return = || memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'));
        let library = if quoting.within_unquoted || text.starts_with('\u{feff}') || has_lone_return() {
            let mut reader = csv_core::ReaderBuilder::new().delimiter(dialect.delimiter).quote(quote).build();
            // A blank line first, or the reader would take a cell's U+FEFF for a byte order mark.
            reader.read_field(b"\n", &mut [0]);
            Library::Careful(Box::new(reader))
        } else {
            let mut builder = ZeroCopyReaderBuilder::with_capacity(bytes.len().clamp(64, 64 << 10));
            builder
                .delimiter(dialect.delimiter)
                .quote(if quoting.matters { quote } else { 0 })
                .has_headers(false)
                .flexible(true);
            Library::Fast(Box::new(builder.from_reader(bytes)))
        };
        let has_spaces =
            b" \t".iter().any(|&space| space != dialect.delimiter && memchr::memchr(space, bytes).is_some());
        Self { text: bytes, position: 0, dialect, has_spaces, has_doubled_quotes: quoting.doubled, library }
    }

    /// Moves to the next row's first cell.
    pub fn skip_blank_lines(&mut self) {
        let is_blank = |&&byte: &&u8| byte == b'\n' || byte == b'\r' || self.dialect.is_padding(byte);
        self.position += self.text[self.position..].iter().take_while(is_blank).count();
    }

    /// Appends a row's cells, up to one more than the limit. Returns false if the text ends within it.
    #[inline]
    pub fn read_row(&mut self, cells: &mut Cells) -> bool {
        let (dialect, quote) = (self.dialect, self.dialect.quote.unwrap_or(0));
        let reader = match &mut self.library {
            Library::Fast(reader) => reader,
            Library::Careful(reader) => return read_carefully(reader, self.text, &mut self.position, dialect, cells),
        };
        // To the library, a line of spaces is a row.
        loop {
            let Ok(Some(row)) = reader.read_byte_record() else {
                self.position = self.text.len();
                return false;
            };
            let length =
                row.as_slice().len() - row.as_slice().iter().take_while(|&&byte| dialect.is_padding(byte)).count();
            if length == 0 {
                continue;
            }

            let (first, mut start) = (cells.spans.len(), cells.data.len());
            cells.data.extend_from_slice(row.as_slice());
            cells.data.push(b'\n');
            let (data, has_spaces) = (&cells.data, self.has_spaces);
            cells.spans.extend(row.iter().take(MAX_COLUMNS + 1).map(|cell| {
                let (mut from, mut to) = (start, start + cell.len());
                start = to + 1;
                if has_spaces {
                    from += cell.iter().take_while(|&&byte| dialect.is_padding(byte)).count();
                    to -= data[from..to].iter().rev().take_while(|&&byte| dialect.is_padding(byte)).count();
                }
                let quotes = usize::from(data[from] == quote);
                ((from + quotes) as u32, (to - quotes) as u32)
            }));
            if self.has_doubled_quotes {
                for (start, end) in &mut cells.spans[first..] {
                    let cell = &mut cells.data[*start as usize..*end as usize];
                    if let std::borrow::Cow::Owned(plain) = simd_csv::unescape(cell, quote) {
                        cell[..plain.len()].copy_from_slice(&plain);
                        *end = *start + plain.len() as u32;
                    }
                }
            }
            self.position += length;
            return true;
        }
    }
}

fn read_carefully(
    reader: &mut csv_core::Reader,
    text: &[u8],
    position: &mut usize,
    dialect: Dialect,
    cells: &mut Cells,
) -> bool {
    let is_padding = |byte: &&u8| dialect.is_padding(**byte);
    let mut buffer = [0; 256];
    for _ in 0..=MAX_COLUMNS {
        *position += text[*position..].iter().take_while(is_padding).count();
        let (offset, start) = (*position, cells.data.len());
        let is_last = loop {
            if *position == text.len() {
                return false;
            }
            let (outcome, read, written) = reader.read_field(&text[*position..], &mut buffer);
            *position += read;
            cells.data.extend_from_slice(&buffer[..written]);
            if let ReadFieldResult::Field { record_end } = outcome {
                break record_end;
            }
        };
        let spaces_after = text[offset..(*position - 1).max(offset)].iter().rev().take_while(is_padding).count();
        cells.spans.push((start as u32, cells.data.len().saturating_sub(spaces_after).max(start) as u32));
        if is_last {
            break;
        }
    }
    true
}
