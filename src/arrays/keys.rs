//! Values as levels: something to compare, hash and sort, whatever their type.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Float64Array, Int64Array, StringArray, UInt64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Memo, floats, present, to_numbers, to_text};
use crate::kernels::simd;
use crate::{Error, Result};

/// A plain array's values, with missing ones null.
pub enum Keys {
    /// Integers that sort as the values do.
    Words(Int64Array),
    Text(StringArray),
}

/// Its own inverse.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Keys {
    pub fn of(array: &ArrayRef) -> Result<Self> {
        let words = match array.data_type() {
            DataType::Utf8 => return Ok(Self::Text(array.as_string().clone())),
            DataType::Int64 => return Ok(Self::Words(array.as_primitive().clone())),
            DataType::Int32 => simd::map(array.as_primitive::<Int32Type>().values(), i64::from),
            DataType::Int8 => simd::map(array.as_primitive::<Int8Type>().values(), i64::from),
            DataType::UInt64 => simd::map(array.as_primitive::<UInt64Type>().values(), |x| x as i64 ^ i64::MIN),
            DataType::Decimal128(..=18, _) => simd::map(array.as_primitive::<Decimal128Type>().values(), |x| x as i64),
            float if float.is_floating() => {
                let numbers = to_numbers(array, &mut Memo::default())?;
                simd::map(floats(&numbers), |x| flip_negative(x.to_bits() as i64))
            }
            other if Self::is_word(other) => return Self::of(&cast(array, &DataType::Int64)?),
            other if other.is_nested() => return Err(Error::recipe(format!("a column of {other} has no levels"))),
            _ => return Self::of(&to_text(array)?),
        };
        Ok(Self::Words(Int64Array::new(words.into(), present(array))))
    }

    fn is_word(data_type: &DataType) -> bool {
        use DataType::*;
        data_type.is_integer() || matches!(data_type, Boolean | Date32 | Date64 | Timestamp(..) | Duration(_))
    }

    /// The values again, in the type that they came from.
    pub fn restore(self, data_type: &DataType) -> Result<ArrayRef> {
        let array: ArrayRef = match (self, data_type) {
            (Self::Text(text), _) if text.is_empty() => return Ok(arrow::array::new_empty_array(data_type)),
            (Self::Text(text), _) => Arc::new(text),
            (Self::Words(words), DataType::UInt64) => Arc::new(words.unary(|x| (x ^ i64::MIN) as u64) as UInt64Array),
            (Self::Words(words), DataType::Decimal128(..)) => {
                Arc::new((words.unary(i128::from) as Decimal128Array).with_data_type(data_type.clone()))
            }
            (Self::Words(words), float) if float.is_floating() => {
                Arc::new(words.unary(|x| f64::from_bits(flip_negative(x) as u64)) as Float64Array)
            }
            (Self::Words(words), _) => Arc::new(words),
        };
        Ok(cast(&array, data_type)?)
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Words(words) => words.len(),
            Self::Text(text) => text.len(),
        }
    }

    pub fn nulls(&self) -> Option<&NullBuffer> {
        match self {
            Self::Words(words) => words.nulls(),
            Self::Text(text) => text.nulls(),
        }
        .filter(|nulls| nulls.null_count() > 0)
    }

    /// A word per row that is equal for equal values, on any machine. Missing values get `i64::MIN`.
    pub fn fingerprints(&self) -> Vec<i64> {
        let mut words = match self {
            Self::Words(words) => words.values().to_vec(),
            Self::Text(text) => (0..text.len()).map(|row| xxh3_64(text.value(row).as_bytes()) as i64).collect(),
        };
        if let Some(nulls) = self.nulls() {
            super::fill_unset(&mut words, nulls.inner(), i64::MIN);
        }
        words
    }
}
