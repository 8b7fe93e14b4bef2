//! The pages of a column without nesting, each split into its null flags and its values.

use arrow::buffer::BooleanBuffer;
use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::serialized_reader::SerializedPageReader;

use super::bytes::Window;
use super::hybrid::Hybrid;
use super::{Chunk, damaged};

pub struct Pages {
    reader: SerializedPageReader<Window>,
    nullable: bool,
    /// Rows to pass over before the first that is read.
    skip: usize,
    /// Rows of the group that no page so far has held.
    unseen: usize,
}

pub enum Next {
    Dictionary { values: Bytes, count: usize },
    Data(DataPage),
}

pub struct DataPage {
    pub rows: usize,
    /// The next row to read.
    pub row: usize,
    /// `None` if every row has a value.
    pub present: Option<BooleanBuffer>,
    pub is_coded: bool,
    pub values: Bytes,
}

impl DataPage {
    /// How many of the first `rows` rows have a value.
    pub fn values_before(&self, rows: usize) -> usize {
        self.present.as_ref().map_or(rows, |present| present.slice(0, rows).count_set_bits())
    }
}

impl Pages {
    pub fn new(chunk: &Chunk, skip: usize) -> Result<Self> {
        let metadata = chunk.footer.chunk(chunk.group, chunk.footer.leaves(chunk.index).start);
        let nullable = metadata.column_descr().max_def_level() > 0;
        Ok(Self {
            reader: chunk.footer.pages(chunk.group, metadata)?,
            nullable,
            skip,
            unseen: chunk.footer.group_rows(chunk.group),
        })
    }

    /// Fails with `NYI` at an encoding that is not decoded here.
    pub fn next(&mut self) -> Result<Next> {
        while self.skip > 0
            && let Some(rows) = self.reader.peek_next_page()?.and_then(|page| page.num_levels.filter(|_| !page.is_dict))
            && rows <= self.skip
        {
            self.reader.skip_next_page()?;
            self.skip -= rows;
            self.unseen -= rows;
        }
        let other_encoding = || ParquetError::NYI(String::new());
        let short = || damaged("a page is shorter than it claims");
        let split = |bytes: &mut Bytes, length: u32| {
            (length as usize <= bytes.len()).then(|| bytes.split_to(length as usize)).ok_or_else(short)
        };
        let (rows, encoding, flags, values) = match self
            .reader
            .get_next_page()?
            .ok_or_else(|| damaged("it has fewer rows than its row group"))?
        {
            Page::DictionaryPage {
                buf, num_values, encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY, ..
            } => {
                return Ok(Next::Dictionary { values: buf, count: num_values as usize });
            }
            Page::DataPage { buf, num_values, encoding, .. } if !self.nullable => {
                (num_values, encoding, Bytes::new(), buf)
            }
            Page::DataPage { mut buf, num_values, encoding, def_level_encoding: Encoding::RLE, .. } => {
                let length = buf.try_get_u32_le().map_err(|_| short())?;
                (num_values, encoding, split(&mut buf, length)?, buf)
            }
            Page::DataPageV2 { mut buf, num_values, encoding, def_levels_byte_len, rep_levels_byte_len, .. } => {
                split(&mut buf, rep_levels_byte_len)?;
                (num_values, encoding, split(&mut buf, def_levels_byte_len)?, buf)
            }
            _ => return Err(other_encoding()),
        };
        let is_coded = match encoding {
            Encoding::PLAIN => false,
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => true,
            _ => return Err(other_encoding()),
        };
        let rows = rows as usize;
        self.unseen = self.unseen.checked_sub(rows).ok_or_else(|| damaged("it has more rows than its row group"))?;
        let present = if self.nullable && rows > 0 { Hybrid::new(flags, 1)?.flags(rows)? } else { None };
        Ok(Next::Data(DataPage { rows, row: std::mem::take(&mut self.skip), present, is_coded, values }))
    }
}
