//! Numbers, times and strings in the plain and dictionary encodings: nearly all that is ever read.

use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, DictionaryArray, Int32Array, NullBufferBuilder, make_array, new_null_array};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::DataType;
use bytemuck::{Pod, pod_read_unaligned};
use bytes::{Buf, Bytes};
use parquet::basic::Type;
use parquet::errors::Result;

use super::hybrid::Hybrid;
use super::pages::{DataPage, Next, Pages};
use super::spread::{self, spread};
use super::{Chunk, damaged, strings};

pub struct FlatReader {
    pages: Pages,
    data_type: DataType,
    /// The bytes of a stored number, or 0 for strings.
    width: usize,
    /// A dictionary of numbers, as stored.
    numbers: Bytes,
    /// A dictionary of strings.
    strings: Option<ArrayRef>,
    page: DataPage,
    values: Values,
}

/// What is left of a page's values.
enum Values {
    Keys(Hybrid),
    Numbers(Bytes),
    /// One for each row of the page.
    Strings(ArrayRef),
}

impl FlatReader {
    /// `None` if the column is of another kind.
    pub fn new(chunk: &Chunk, data_type: DataType, skip: usize) -> Result<Option<Self>> {
        use DataType::*;
        if data_type.is_nested() {
            return Ok(None);
        }
        let stored = chunk.footer.chunk(chunk.group, chunk.footer.leaves(chunk.index).start).column_type();
        let width = match (stored, &data_type) {
            (Type::INT32, Int8 | Int16 | Int32 | UInt8 | UInt16 | UInt32 | Date32) | (Type::FLOAT, Float32) => 4,
            (Type::INT64, Int64 | UInt64 | Timestamp(..) | Duration(_)) | (Type::DOUBLE, Float64) => 8,
            (Type::BYTE_ARRAY, Utf8) => 0,
            _ => return Ok(None),
        };
        let page = DataPage { rows: 0, row: 0, present: None, is_coded: false, values: Bytes::new() };
        let (pages, values) = (Pages::new(chunk, skip)?, Values::Numbers(Bytes::new()));
        Ok(cfg!(target_endian = "little").then_some(Self {
            pages,
            data_type,
            width,
            numbers: Bytes::new(),
            strings: None,
            page,
            values,
        }))
    }

    /// At least one row and at most `rows`.
    pub fn read(&mut self, rows: usize) -> Result<ArrayRef> {
        self.reach_rows()?;
        if let Values::Strings(strings) = &self.values {
            let piece = strings.slice(self.page.row, rows.min(self.page.rows - self.page.row));
            self.page.row += piece.len();
            return Ok(piece);
        }
        let (values, rows, nulls) = match self.width {
            0 => return self.read_coded_strings(rows),
            8 => self.read_words::<u64>(rows).map(|(words, nulls)| (Buffer::from_vec(words), rows, nulls))?,
            _ => {
                let (words, nulls) = self.read_words::<u32>(rows)?;
                let values = match self.data_type.primitive_width() {
                    Some(1) => Buffer::from_vec(words.iter().map(|&word| word as u8).collect()),
                    Some(2) => Buffer::from_vec(words.iter().map(|&word| word as u16).collect()),
                    _ => Buffer::from_vec(words),
                };
                (values, rows, nulls)
            }
        };
        Ok(make_array(ArrayData::builder(self.data_type.clone()).len(rows).add_buffer(values).nulls(nulls).build()?))
    }

    fn read_coded_strings(&mut self, rows: usize) -> Result<ArrayRef> {
        let dictionary = self.strings.clone();
        let (keys, nulls) = self.read_words::<u32>(rows)?;
        let Some(dictionary) = dictionary.filter(|dictionary| !dictionary.is_empty()) else {
            return Ok(new_null_array(&DataType::Utf8, keys.len()));
        };
        let keys = Int32Array::new(Buffer::from_vec(keys).into(), nulls);
        // SAFETY: `Hybrid::keys` has checked each key against this dictionary, and those of nulls are 0.
        Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, dictionary) }))
    }

    /// Numbers, or the keys of strings, which stop at a page of plain strings. Nulls get 0.
    fn read_words<W: Pod>(&mut self, rows: usize) -> Result<(Vec<W>, Option<NullBuffer>)> {
        let mut words = Vec::with_capacity(rows);
        let mut nulls = NullBufferBuilder::new(rows);
        let mut dense = Vec::new();
        while words.len() < rows {
            self.reach_rows()?;
            if matches!(self.values, Values::Strings(_)) {
                break;
            }
            let count = (rows - words.len()).min(self.page.rows - self.page.row);
            let present =
                self.page.present.as_ref().map(|present| NullBuffer::new(present.slice(self.page.row, count)));
            match present.filter(|present| present.null_count() > 0) {
                None => {
                    self.append_values(count, &mut words)?;
                    nulls.append_n_non_nulls(count);
                }
                Some(present) => {
                    dense.clear();
                    dense.reserve(count + spread::PADDING);
                    self.append_values(count - present.null_count(), &mut dense)?;
                    spread(&mut dense, present.inner(), &mut words);
                    nulls.append_buffer(&present);
                }
            }
            self.page.row += count;
        }
        Ok((words, nulls.finish()))
    }

    fn append_values<W: Pod>(&mut self, count: usize, words: &mut Vec<W>) -> Result<()> {
        match &mut self.values {
            Values::Keys(keys) if self.width == 0 => {
                let start = words.len();
                words.resize(start + count, W::zeroed());
                keys.keys(
                    bytemuck::cast_slice_mut(&mut words[start..]),
                    self.strings.as_ref().map_or(0, |all| all.len()),
                )?;
            }
            Values::Keys(keys) => {
                let mut buffer = [0; 2048];
                for start in (0..count).step_by(buffer.len()) {
                    let batch = &mut buffer[..(count - start).min(2048)];
                    keys.keys(batch, self.numbers.len() / size_of::<W>())?;
                    let dictionary = self.numbers.as_ptr().cast::<W>();
                    // SAFETY: `Hybrid::keys` has checked each key against the dictionary, and any bits are a `W`.
                    words.extend(batch.iter().map(|&key| unsafe { dictionary.add(key as usize).read_unaligned() }));
                }
            }
            Values::Numbers(bytes) => {
                let taken = take_bytes(bytes, count * size_of::<W>())?;
                words.extend(taken.chunks_exact(size_of::<W>()).map(pod_read_unaligned::<W>));
            }
            Values::Strings(_) => {}
        }
        Ok(())
    }

    /// Turns pages until one has rows left.
    fn reach_rows(&mut self) -> Result<()> {
        while self.page.row == self.page.rows {
            match self.pages.next()? {
                Next::Dictionary { .. } if self.strings.is_some() => return Err(damaged("it has two dictionaries")),
                Next::Dictionary { values, count } if self.width == 0 => {
                    self.strings = Some(Arc::new(strings::decode(&values, count, None)?));
                }
                Next::Dictionary { mut values, count } => self.numbers = take_bytes(&mut values, count * self.width)?,
                Next::Data(mut page) => {
                    let (mut bytes, passed) = (std::mem::take(&mut page.values), page.values_before(page.row));
                    self.values = if page.is_coded {
                        let width = bytes.try_get_u8().unwrap_or(0);
                        let mut keys = Hybrid::new(bytes, width)?;
                        keys.skip(passed)?;
                        Values::Keys(keys)
                    } else if self.width == 0 {
                        Values::Strings(Arc::new(strings::decode(
                            &bytes,
                            page.rows,
                            page.present.take().map(NullBuffer::new),
                        )?))
                    } else {
                        take_bytes(&mut bytes, passed * self.width)?;
                        Values::Numbers(bytes)
                    };
                    self.page = page;
                }
            }
        }
        Ok(())
    }
}

fn take_bytes(bytes: &mut Bytes, length: usize) -> Result<Bytes> {
    if length > bytes.len() {
        return Err(damaged("a page has fewer values than it claims"));
    }
    Ok(bytes.split_to(length))
}
