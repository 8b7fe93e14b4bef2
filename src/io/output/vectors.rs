//! Lays out the two column chunks of sparse vectors straight from their offsets, one page per block: indices as
//! bit-packed differences, and values as they are.

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::datatypes::DataType;
use bitpacking::{BitPacker, BitPacker1x};
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::writer::ColumnCloseResult;
use parquet::schema::types::ColumnDescPtr;

use super::pages::{assemble, page_of, run_header, varint};
use crate::Result;
use crate::arrays::{codes, vector_type};
use crate::kernels::simd::vectorized;

/// Definition levels: the struct, its list, the list's group and the item may each be absent.
const MISSING: u8 = 0;
const EMPTY: u8 = 2;
const ITEM: u8 = 4;
const MINIBLOCK: usize = BitPacker1x::BLOCK_LEN;
const DELTA_BLOCK: usize = 4 * MINIBLOCK;
/// A page's size has to fit in 31 bits.
const MOST_ITEMS: usize = 1 << 28;

/// Whether these are vectors with no null inside a row that is present.
pub fn suits(blocks: &[ArrayRef], data_type: &DataType) -> bool {
    let is_whole = |block: &ArrayRef| {
        let is_whole = |list: &ListArray| {
            list.nulls() == block.nulls() && list.values().null_count() == 0 && list.values().len() < MOST_ITEMS
        };
        let has_no_hidden_items =
            |list: &ListArray| (0..list.len()).all(|row| list.is_valid(row) || list.value_length(row) == 0);
        let lists = block.as_struct_opt().map(|vectors| vectors.columns().iter().map(AsArray::as_list));
        lists.is_some_and(|mut lists| lists.all(|list| is_whole(list) && has_no_hidden_items(list)))
    };
    *data_type == vector_type() && blocks.iter().all(is_whole)
}

/// The chunk of the indices, for `part` 0, or of the values.
pub fn encode(blocks: &[ArrayRef], part: usize, column: &ColumnDescPtr) -> Result<(Bytes, ColumnCloseResult)> {
    let lists = || blocks.iter().map(|block| block.as_struct().column(part).as_list::<i32>());
    let items = |list: &ListArray| {
        let offsets = list.value_offsets();
        list.values().slice(offsets[0] as usize, (offsets[list.len()] - offsets[0]) as usize)
    };
    let room = |list: &ListArray| 33 * items(list).len() / 8 + 4 * list.len() + 1024;
    let encoding = if part == 0 { Encoding::DELTA_BINARY_PACKED } else { Encoding::PLAIN };
    let page = |list: &ListArray| {
        let mut bytes = Vec::with_capacity(room(list));
        let count = levels(list, &mut bytes);
        match part {
            0 => pack_differences(codes(&items(list)), &mut bytes),
            _ => bytes.extend_from_slice(&items(list).to_data().buffers()[0][..4 * items(list).len()]),
        }
        Ok(page_of(bytes, count, encoding))
    };
    let (chunk, mut closed) = assemble(lists().map(page), lists().map(room).sum(), column)?;
    closed.rows_written = blocks.iter().map(|block| block.len() as u64).sum();
    Ok((chunk, closed))
}

/// Writes the repetition and the definition levels, and returns how many there are: a row with no item has one.
fn levels(list: &ListArray, out: &mut Vec<u8>) -> usize {
    let level = |row| {
        if list.is_null(row) {
            MISSING
        } else if list.value_length(row) == 0 {
            EMPTY
        } else {
            ITEM
        }
    };
    let rows: Vec<(u8, usize)> =
        (0..list.len()).map(|row| (level(row), list.value_length(row).max(1) as usize)).collect();
    let count: usize = rows.iter().map(|row| row.1).sum();
    let mut sized = |write: &dyn Fn(&mut Vec<u8>)| {
        let start = out.len();
        out.extend([0; 4]);
        write(out);
        let size = (out.len() - start - 4) as u32;
        out[start..start + 4].copy_from_slice(&size.to_le_bytes());
    };
    sized(&|out| {
        run_header(count.div_ceil(8), true, out);
        let mut bit = 8 * out.len();
        out.resize(out.len() + count.div_ceil(8), 0xff);
        for (_, length) in &rows {
            out[bit / 8] &= !(1 << (bit % 8));
            bit += length;
        }
    });
    sized(&|out| {
        for run in rows.chunk_by(|a, b| a.0 == b.0) {
            run_header(run.iter().map(|row| row.1).sum(), false, out);
            out.push(run[0].0);
        }
    });
    count
}

/// Parquet's DELTA_BINARY_PACKED.
fn pack_differences(values: &[i32], out: &mut Vec<u8>) {
    let zigzag = |value: i32| (value << 1 ^ value >> 31) as u32 as usize;
    let first = values.first().copied().unwrap_or(0);
    [DELTA_BLOCK, DELTA_BLOCK / MINIBLOCK, values.len(), zigzag(first)]
        .into_iter()
        .for_each(|field| varint(field, out));
    vectorized! {
        for (before, after) in values.chunks(DELTA_BLOCK).zip(values.get(1..).unwrap_or_default().chunks(DELTA_BLOCK)) {
            let mut steps = [0; DELTA_BLOCK];
            steps.iter_mut().zip(before.iter().zip(after)).for_each(|(step, (a, b))| *step = b.wrapping_sub(*a));
            let least = steps[..after.len()].iter().fold(i32::MAX, |least, &step| least.min(step));
            steps[..after.len()].iter_mut().for_each(|step| *step = step.wrapping_sub(least));
            let (miniblocks, _) = bytemuck::cast_slice::<i32, u32>(&steps).as_chunks::<MINIBLOCK>();
            let width = |at: usize| (u32::BITS - miniblocks[at].iter().fold(0, |all, step| all | step).leading_zeros()) as u8;
            let widths = [width(0), width(1), width(2), width(3)];
            varint(zigzag(least), out);
            out.extend(widths);
            let (mut packed, mut size) = ([0; 4 * DELTA_BLOCK], 0);
            for (miniblock, width) in miniblocks.iter().zip(widths) {
                size += BitPacker1x::new().compress(miniblock, &mut packed[size..], width);
            }
            out.extend_from_slice(&packed[..size]);
        }
    }
}
