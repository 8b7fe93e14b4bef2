//! Arrow arrays as the graph passes them around.
//!
//! Any column may come as `Dictionary(Int32, T)` in place of its type `T`, so that work is done once per entry.
//! *Numbers* are Float64 arrays with no null buffer and no infinity, in which NaN means missing: arithmetic on them
//! needs no masks. *Codes* are Int32 arrays with no nulls.

mod dictionary;
mod digest;
mod filter;
mod interner;
mod key_table;
mod keys;
mod level_index;
mod numbers;
mod portable;
mod results;
mod vector;
mod words;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int8Array, Int32Array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::{CastOptions, cast, cast_with_options, concat};
use arrow::datatypes::{DataType, Int32Type};

pub use dictionary::{Memo, as_dictionary, dictionary, encode_small, key_nulls, plain, same_array};
pub use digest::{digest, words};
pub use filter::RowFilter;
pub use interner::Interner;
pub use keys::Keys;
pub use level_index::LevelIndex;
pub use numbers::{floats, is_number, map_numbers, nulled, number_array, present, to_numbers};
pub use portable::Portable;
pub use results::{results, results_type};
pub use vector::{VectorBuilder, revalued, vector_field, vector_rows, vector_size, vector_type};
pub use words::{TextBuilder, WordRows, WordsBuilder, list_array, text_rows, tokens_type, words_type};

use crate::Result;
use crate::kernels::simd;

/// The values of an array of codes.
pub fn codes(array: &ArrayRef) -> &[i32] {
    array.as_primitive::<Int32Type>().values()
}

pub fn code_array(codes: Vec<i32>) -> ArrayRef {
    Arc::new(Int32Array::from(codes))
}

/// Which values pass `test`.
#[inline]
pub fn mask<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    BooleanBuffer::new(Buffer::from_vec(simd::bits(values, test)), 0, values.len())
}

pub fn mask_array(mask: BooleanBuffer) -> ArrayRef {
    Arc::new(BooleanArray::new(mask, None))
}

/// The rows of a Boolean array that are true, not false or null.
pub fn true_rows(array: &ArrayRef) -> BooleanBuffer {
    let values = array.as_boolean().values();
    array.nulls().map_or_else(|| values.clone(), |nulls| values & nulls.inner())
}

/// A mask as the Int8 zeros and ones of a flag.
pub fn flag_array(mask: &BooleanBuffer, nulls: Option<NullBuffer>) -> ArrayRef {
    let mut flags = simd::spread_bits(&mask.sliced()[..mask.len().div_ceil(8)]);
    flags.truncate(mask.len());
    Arc::new(Int8Array::new(flags.into(), nulls))
}

/// Overwrites the values where `mask` is clear.
#[inline]
pub fn fill_unset<T: Copy>(values: &mut [T], mask: &BooleanBuffer, fill: T) {
    simd::fill_unset(values, mask.bit_chunks().iter_padded(), fill);
}

/// Plain values as strings; missing ones are null.
pub fn to_text(array: &ArrayRef) -> Result<ArrayRef> {
    // Bytes that are not UTF-8 must not pass for missing.
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    Ok(cast_with_options(&nulled(array), &DataType::Utf8, &strict)?)
}

/// One value as messages and names spell it.
pub fn spell(array: &ArrayRef, row: usize) -> String {
    arrow::util::display::array_value_to_string(array, row).unwrap_or_default()
}

/// One value as reports give it: a number or Boolean as such, anything else as its text.
pub fn to_json(array: &ArrayRef, row: usize) -> serde_json::Value {
    if array.is_null(row) {
        return serde_json::Value::Null;
    }
    let text = spell(array, row);
    let literal = is_number(array.data_type()).then(|| serde_json::from_str(&text).ok()).flatten();
    literal.unwrap_or(text.into())
}

/// A recipe's scalar as an array of one value, if `data_type` holds it without loss.
pub fn from_json(value: &serde_json::Value, data_type: &DataType) -> Option<ArrayRef> {
    let text = match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Number(n) if n.is_f64() && *data_type != DataType::Utf8 => n.as_f64()?.to_string(),
        serde_json::Value::Number(_) | serde_json::Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    let array = nulled(&cast(&arrow::array::StringArray::from(vec![text]), data_type).ok()?);
    array.is_valid(0).then_some(array)
}

/// Pieces of a column as one plain array.
pub fn join(pieces: &[ArrayRef], data_type: &DataType) -> Result<ArrayRef> {
    let pieces = pieces.iter().map(plain).collect::<Result<Vec<_>>>()?;
    if pieces.is_empty() {
        return Ok(arrow::array::new_empty_array(data_type));
    }
    Ok(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}
