//! A digest of a column's logical values that adds up over any pieces of it.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::*;
use arrow::row::{RowConverter, SortField};
use xxhash_rust::xxh3::xxh3_64;

use super::{Keys, Memo, as_dictionary, fill_unset};
use crate::Result;
use crate::kernels::random::word;
use crate::kernels::simd::{self, vectorized};

/// Stands for null. As a float it is a NaN that nothing computes.
const NULL: i64 = 0x7ff7_6e75_6c6c_0001;

/// The wrapping sum of a hash of each value and its row. It detects change, not forgery.
pub fn digest(array: &ArrayRef, first_row: u64, memo: &mut Memo) -> Result<u64> {
    let words = &words(array, memo)?[..];
    Ok(vectorized! {
        let mut sum = 0u64;
        for (row, &value) in words.iter().enumerate() {
            // Float bits differ mostly at the top, so bring those down before adding the row.
            sum = sum.wrapping_add(word(value as u64 ^ value as u64 >> 29, first_row + row as u64));
        }
        sum
    })
}

/// One word per row, equal for equal values.
pub fn words(array: &ArrayRef, memo: &mut Memo) -> Result<ScalarBuffer<i64>> {
    let values: ScalarBuffer<i64> = match array.data_type() {
        _ if let Some(encoded) = as_dictionary(array) => {
            let entries = memo.get(&[encoded.values()], || words(encoded.values(), &mut Memo::default()))?;
            simd::gather(&entries, encoded.keys().values()).into()
        }
        DataType::Null => return Ok(vec![NULL; array.len()].into()),
        DataType::Float64 => array.as_primitive::<Float64Type>().values().inner().clone().into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().values().clone(),
        DataType::Float32 => simd::map(array.as_primitive::<Float32Type>().values(), |x| i64::from(x.to_bits())).into(),
        DataType::List(_) => {
            let (lists, offsets) = (array.as_list::<i32>(), array.as_list::<i32>().value_offsets());
            let first = offsets[0] as usize;
            let items = words(&lists.values().slice(first, offsets[lists.len()] as usize - first), memo)?;
            let hash = |ends: &[i32]| {
                xxh3_64(bytemuck::cast_slice(&items[ends[0] as usize - first..ends[1] as usize - first]))
            };
            offsets.windows(2).map(|ends| hash(ends) as i64).collect()
        }
        DataType::Struct(_) => {
            let mut combined = vec![0; array.len()];
            for field in array.as_struct().columns() {
                combined = simd::zip(&combined, &words(field, memo)?, |all, next| word(next as u64, all as u64) as i64);
            }
            combined.into()
        }
        simple
            if simple.is_integer()
                || matches!(
                    simple,
                    DataType::Utf8 | DataType::Boolean | DataType::Date32 | DataType::Timestamp(..)
                ) =>
        {
            match Keys::of(array)? {
                Keys::Words(words) => words.values().clone(),
                text => text.fingerprints().into(),
            }
        }
        other if RowConverter::supports_fields(&[SortField::new(other.clone())]) => {
            let rows =
                RowConverter::new(vec![SortField::new(other.clone())])?.convert_columns(std::slice::from_ref(array))?;
            rows.iter().map(|row| xxh3_64(row.as_ref()) as i64).collect()
        }
        _ => (0..array.len()).map(|row| xxh3_64(super::spell(array, row).as_bytes()) as i64).collect(),
    };
    let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) else { return Ok(values) };
    let mut values = values.to_vec();
    fill_unset(&mut values, nulls.inner(), NULL);
    Ok(values.into())
}
