//! Lays out a flat, nullable column chunk page by page, one page per block.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::*;
use bitpacking::{BitPacker, BitPacker1x};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::coded::Coded;
use crate::arrays::{RowFilter, codes, floats, plain};
use crate::{Error, Result};

/// Compression has to shrink a sample of this many bytes to this share to be worth its time.
const SAMPLE_BYTES: usize = 1 << 14;
const WORTHWHILE: f64 = 0.75;

/// The chunk, or `None` if it is better left to the parquet crate.
pub fn encode(
    blocks: &[ArrayRef],
    data_type: &DataType,
    column: &ColumnDescPtr,
) -> Result<Option<(Bytes, ColumnCloseResult)>> {
    use DataType::*;
    let mut coded = match data_type {
        Utf8 => Coded::of_strings(blocks)?,
        Int8 | Int16 | Int32 | Int64 | Float64 => Coded::of_lookup(blocks)?,
        _ => return Ok(None),
    };
    let mut pages = Vec::new();
    if coded.is_none() && *data_type != Utf8 {
        let blocks = blocks.iter().map(plain).collect::<Result<Vec<_>>>()?;
        coded = match data_type {
            Int8 => Coded::of_range::<Int8Type>(&blocks),
            Int16 => Coded::of_range::<Int16Type>(&blocks),
            Int32 => Coded::of_range::<Int32Type>(&blocks),
            Int64 => Coded::of_range::<Int64Type>(&blocks),
            _ => Coded::of_floats(&blocks),
        };
        if coded.is_none() && *data_type == Float64 {
            let page = |block| {
                data_page(block, Encoding::PLAIN, |present, out| out.extend(bytemuck::cast_slice(floats(present))))
            };
            return assemble(blocks.iter().map(page), blocks.iter().map(|block| 8 * block.len() + 4096).sum(), column)
                .map(Some);
        }
    }
    let Some(Coded { entries, keys }) = coded.filter(|coded| !coded.entries.is_empty()) else { return Ok(None) };
    let width = (usize::BITS - (entries.len() - 1).leading_zeros()).max(1) as u8;
    pages.push(dictionary_page(&entries, column.physical_type())?);
    for keys in keys {
        pages.push(data_page(&(std::sync::Arc::new(keys) as _), Encoding::RLE_DICTIONARY, |keys, out| {
            pack_keys(codes(keys), width, out)
        })?);
    }
    let bytes = pages.iter().map(|page| page.buffer().len() + 64).sum();
    assemble(pages.into_iter().map(Ok), bytes, column).map(Some)
}

fn dictionary_page(entries: &ArrayRef, physical: Type) -> Result<Page> {
    let mut bytes: Vec<u8> = Vec::new();
    match physical {
        Type::DOUBLE => bytes.extend(bytemuck::cast_slice(floats(entries))),
        Type::INT32 => bytes.extend(bytemuck::cast_slice(codes(&cast(entries, &DataType::Int32)?))),
        Type::INT64 => bytes.extend(entries.as_primitive::<Int64Type>().values().inner().as_slice()),
        _ => {
            for text in entries.as_string::<i32>().iter().flatten() {
                bytes.extend((text.len() as u32).to_le_bytes());
                bytes.extend(text.as_bytes());
            }
        }
    }
    Ok(Page::DictionaryPage {
        buf: bytes.into(),
        num_values: entries.len() as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    })
}

/// Definition levels, and then what `values` makes of the present rows.
fn data_page(block: &ArrayRef, encoding: Encoding, values: impl FnOnce(&ArrayRef, &mut Vec<u8>)) -> Result<Page> {
    let mut bytes = vec![0; 4];
    let present = match block.nulls().filter(|nulls| nulls.null_count() > 0).map(NullBuffer::inner) {
        None => {
            run_header(block.len(), false, &mut bytes);
            bytes.push(1);
            block.clone()
        }
        // Arrow's validity bitmap is a bit-packed run of width 1 already.
        Some(valid) => {
            run_header(block.len().div_ceil(8), true, &mut bytes);
            bytes.extend(&valid.sliced()[..block.len().div_ceil(8)]);
            RowFilter::new(valid.clone()).apply(block)?
        }
    };
    let levels = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&levels.to_le_bytes());
    values(&present, &mut bytes);
    Ok(page_of(bytes, block.len(), encoding))
}

/// `bytes` has `count` levels of each sort, and then the values.
pub(super) fn page_of(bytes: Vec<u8>, count: usize, encoding: Encoding) -> Page {
    let (def_level_encoding, rep_level_encoding) = (Encoding::RLE, Encoding::RLE);
    let (buf, num_values) = (bytes.into(), count as u32);
    Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics: None }
}

/// Starts a run of Parquet's hybrid encoding: `length` groups of 8 packed values, or that many repeats of one.
pub(super) fn run_header(length: usize, packed: bool, out: &mut Vec<u8>) {
    varint(length << 1 | usize::from(packed), out);
}

pub(super) fn varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn pack_keys(keys: &[i32], width: u8, out: &mut Vec<u8>) {
    const GROUP: usize = BitPacker1x::BLOCK_LEN;
    out.push(width);
    let Some(first) = keys.first() else { return };
    if keys.iter().all(|key| key == first) {
        run_header(keys.len(), false, out);
        return out.extend(&first.to_le_bytes()[..usize::from(width).div_ceil(8)]);
    }
    run_header(keys.len().div_ceil(8), true, out);
    let (start, group_bytes) = (out.len(), GROUP / 8 * usize::from(width));
    out.resize(start + keys.len().div_ceil(GROUP) * group_bytes, 0);
    let (groups, rest) = bytemuck::cast_slice::<i32, u32>(keys).as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    // The scalar packer's layout, least significant bit first, is Parquet's.
    for (group, packed) in groups.iter().chain([&last]).zip(out[start..].chunks_exact_mut(group_bytes)) {
        BitPacker1x::new().compress(group, packed, width);
    }
    out.truncate(start + keys.len().div_ceil(8) * usize::from(width));
}

fn snappy(bytes: &[u8]) -> Result<Vec<u8>> {
    snap::raw::Encoder::new().compress_vec(bytes).map_err(Error::data)
}

/// `bytes` is about the size of the pages.
pub(super) fn assemble(
    pages: impl Iterator<Item = Result<Page>>,
    bytes: usize,
    column: &ColumnDescPtr,
) -> Result<(Bytes, ColumnCloseResult)> {
    let mut sink = TrackedWrite::new(Vec::with_capacity(bytes));
    let mut writer = SerializedPageWriter::new(&mut sink);
    let (mut compress, mut first_data_page, mut rows, mut uncompressed) = (None, None, 0, 0);
    let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
    for page in pages {
        let mut page = page?;
        let (size, is_data) = (page.buffer().len(), page.is_data_page());
        if compress.is_none() {
            // A dictionary that is a small part of the chunk cannot make it pay.
            let sample = &page.buffer()[size.saturating_sub(SAMPLE_BYTES)..];
            compress = Some(
                (is_data || 2 * size > bytes) && (snappy(sample)?.len() as f64) < WORTHWHILE * sample.len() as f64,
            );
            let used = if is_data { page.encoding() } else { Encoding::RLE_DICTIONARY };
            encodings.extend((used != Encoding::PLAIN).then_some(used));
        }
        if let (Some(true), Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) = (compress, &mut page) {
            *buf = snappy(buf)?.into();
        }
        let written = writer.write_page(CompressedPage::new(page, size)).map_err(Error::data)?;
        uncompressed += written.uncompressed_size as i64;
        if is_data {
            first_data_page.get_or_insert(written.offset as i64);
            rows += u64::from(written.num_values);
        }
    }
    let chunk = Bytes::from(sink.into_inner().map_err(Error::data)?);
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression(if compress == Some(true) { Compression::SNAPPY } else { Compression::UNCOMPRESSED })
        .set_encodings(encodings)
        .set_num_values(rows as i64)
        .set_total_compressed_size(chunk.len() as i64)
        .set_total_uncompressed_size(uncompressed)
        .set_dictionary_page_offset((first_data_page != Some(0)).then_some(0))
        .set_data_page_offset(first_data_page.unwrap_or(0))
        .build()
        .map_err(Error::data)?;
    let (bytes_written, rows_written) = (chunk.len() as u64, rows);
    Ok((
        chunk,
        ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        },
    ))
}
