//! Between Arrow's types and numbers, in which NaN means missing.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, make_array};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::*;

use super::{Memo, as_dictionary, fill_unset, mask};
use crate::Result;
use crate::kernels::simd;

/// Whether a column of this type can be computed with.
pub fn is_number(data_type: &DataType) -> bool {
    data_type.is_numeric() || matches!(data_type, DataType::Boolean | DataType::Null)
}

/// The values of an array of numbers.
pub fn floats(array: &ArrayRef) -> &[f64] {
    array.as_primitive::<Float64Type>().values()
}

/// Wraps values that are finite or NaN.
pub fn number_array(values: Vec<f64>) -> ArrayRef {
    Arc::new(Float64Array::from(values))
}

/// `f` of each number, with infinite results made missing.
#[inline]
pub fn map_numbers(values: &[f64], f: impl Fn(f64) -> f64) -> ArrayRef {
    number_array(simd::map(
        values,
        #[inline(always)]
        move |x| finite(f(x)),
    ))
}

#[inline(always)]
fn finite(x: f64) -> f64 {
    if x.abs() < f64::INFINITY { x } else { f64::NAN }
}

fn all_finite(values: &[f64]) -> bool {
    simd::reduce(values, 0, |most, x| x.abs().to_bits().max(most)) < f64::INFINITY.to_bits()
}

/// Whether all are finite, and none is -0.
fn are_numbers(values: &[f64]) -> bool {
    let is_odd = |x: f64| !x.is_finite() | (x.to_bits() == (-0.0_f64).to_bits());
    simd::reduce(values, 0, |any, x| any | u64::from(is_odd(x))) == 0
}

/// Any numeric, Boolean or time array as numbers. Times count in their own unit.
pub fn to_numbers(array: &ArrayRef, memo: &mut Memo) -> Result<ArrayRef> {
    let mut values = match array.data_type() {
        DataType::Float64 if array.nulls().is_none() && are_numbers(floats(array)) => return Ok(Arc::clone(array)),
        // Adding zero turns -0 into 0.
        DataType::Float64 => simd::map(floats(array), |x| finite(x + 0.0)),
        DataType::Float32 => simd::map(array.as_primitive::<Float32Type>().values(), |x| finite(f64::from(x) + 0.0)),
        DataType::Int64 => simd::map(array.as_primitive::<Int64Type>().values(), |x| x as f64),
        DataType::Int32 => simd::map(array.as_primitive::<Int32Type>().values(), f64::from),
        DataType::Int8 => simd::map(array.as_primitive::<Int8Type>().values(), f64::from),
        _ if let Some(encoded) = as_dictionary(array) => {
            let entries = memo.get(&[encoded.values()], || to_numbers(encoded.values(), &mut Memo::default()))?;
            simd::gather(floats(&entries), encoded.keys().values())
        }
        time if time.is_temporal() => return to_numbers(&cast(array, &DataType::Int64)?, memo),
        _ => return to_numbers(&cast(array, &DataType::Float64)?, memo),
    };
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        fill_unset(&mut values, nulls.inner(), f64::NAN);
    }
    Ok(number_array(values))
}

/// Which rows are neither null, NaN nor infinite; `None` if all are.
pub fn present(array: &ArrayRef) -> Option<NullBuffer> {
    let finite = match array.data_type() {
        DataType::Float64 if all_finite(floats(array)) => None,
        DataType::Float64 => Some(mask(floats(array), f64::is_finite)),
        DataType::Float32 => Some(mask(array.as_primitive::<Float32Type>().values(), f32::is_finite)),
        DataType::Float16 => Some(mask(array.as_primitive::<Float16Type>().values(), |x| x.is_finite())),
        _ => None,
    };
    NullBuffer::union(array.logical_nulls().as_ref(), finite.map(NullBuffer::new).as_ref())
        .filter(|nulls| nulls.null_count() > 0)
}

/// The array with null in place of NaN and infinity. A dictionary's entries must be free of those already.
pub fn nulled(array: &ArrayRef) -> ArrayRef {
    match array.data_type().is_floating().then(|| present(array)).flatten() {
        Some(nulls) if nulls.null_count() > array.null_count() => {
            let data = array.to_data().into_builder().nulls(Some(nulls)).build();
            make_array(data.expect("a float array takes any nulls of its length"))
        }
        _ => Arc::clone(array),
    }
}
