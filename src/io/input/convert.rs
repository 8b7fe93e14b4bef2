//! Brings a file's values to their column's type, or says which value does not fit.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray, make_comparator, new_null_array};
use arrow::compute::kernels::cmp::distinct;
use arrow::compute::{SortOptions, cast};
use arrow::datatypes::{DataType, Float64Type, Int16Type, Int32Type, Int64Type};
use arrow::util::display::array_value_to_string;

use super::limits::excerpt;
use super::logical_type;
use super::missing::Sentinels;
use super::spelling::Spelling;
use super::widen::widen;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Conversion {
    pub to: DataType,
    /// The column is only computed with, or declared as floats, so the nearest Float64 will do.
    pub may_round: bool,
    pub missing: Sentinels,
    /// For strings that are to be something else.
    pub spelling: Spelling,
}

impl Conversion {
    pub fn apply(&self, array: ArrayRef) -> Result<ArrayRef> {
        let array = self.missing.remove_from(array)?;
        let from = logical_type(array.data_type());
        if from == self.to {
            return Ok(array);
        }
        if array.logical_null_count() == array.len() {
            return Ok(new_null_array(&self.to, array.len()));
        }
        let array = cast(&array, &from)?;
        match from {
            DataType::Utf8 => self.spelling.parse(&array, &self.to),
            _ if self.may_round && from.is_numeric() => Ok(cast(&array, &self.to)?),
            // Without the check for overflow, which cannot happen, the cast is vectorised.
            DataType::Int16 if self.to == DataType::Int64 => {
                Ok(Arc::new(array.as_primitive::<Int16Type>().unary::<_, Int64Type>(i64::from)))
            }
            DataType::Int32 if self.to == DataType::Int64 => {
                Ok(Arc::new(array.as_primitive::<Int32Type>().unary::<_, Int64Type>(i64::from)))
            }
            _ => without_loss(&array, &self.to),
        }
    }
}

/// Casts, and casts back to see that every value survived.
pub fn without_loss(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let from = array.data_type();
    let refuse = |row: usize| {
        let value = array_value_to_string(array, row).unwrap_or_default();
        Error::data(format!("the {from} value {} cannot be read as {to} without loss", excerpt(&value)))
    };
    let refuse_all = || refuse((0..array.len()).find(|&row| array.is_valid(row)).unwrap_or(0));
    if !are_kin(from, to) {
        return Err(refuse_all());
    }
    if from.is_floating() && !to.is_floating() {
        // NaN and infinity are missing values, which other types spell as null. Adding zero turns -0 into 0.
        let floats = cast(array, &DataType::Float64)?;
        let finite =
            floats.as_primitive::<Float64Type>().unary_opt::<_, Float64Type>(|x| x.is_finite().then_some(x + 0.0));
        if *to == DataType::Utf8 {
            let whole = |row: usize| finite.value(row).fract() == 0.0;
            let spell =
                |row| if whole(row) { Ok(finite.value(row).to_string()) } else { array_value_to_string(array, row) };
            let spelled = (0..array.len()).map(|row| finite.is_valid(row).then(|| spell(row)).transpose());
            return Ok(Arc::new(spelled.collect::<Result<StringArray, _>>()?));
        }
        return round_trip(&(Arc::new(finite) as ArrayRef), to).map_err(|row| row.map_or_else(refuse_all, refuse));
    }
    round_trip(array, to).map_err(|row| row.map_or_else(refuse_all, refuse))
}

/// Fails with the first row that does not survive, if the fault is a row's.
fn round_trip(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, Option<usize>> {
    let converted = cast(array, to).map_err(|_| None)?;
    let back = cast(&converted, array.data_type()).map_err(|_| None)?;
    let lost = if to.is_nested() {
        let compare = make_comparator(array, &back, SortOptions::default()).map_err(|_| None)?;
        (0..array.len()).find(|&row| compare(row, row).is_ne())
    } else {
        let is_nan = |row: &usize| array_value_to_string(array, *row).is_ok_and(|text| text == "NaN");
        distinct(array, &back).map_err(|_| None)?.values().set_indices().find(|row| !is_nan(row))
    };
    lost.map_or(Ok(converted), |row| Err(Some(row)))
}

/// Whether a cast keeps what values mean: Arrow would also turn a number into a date, or a value into a list.
fn are_kin(from: &DataType, to: &DataType) -> bool {
    let is_number = |data_type: &DataType| data_type.is_numeric() || *data_type == DataType::Boolean;
    let is_day_or_instant =
        |data_type: &DataType| matches!(data_type, DataType::Date32 | DataType::Date64 | DataType::Timestamp(..));
    match (from, to) {
        (DataType::Utf8, other) | (other, DataType::Utf8) => !other.is_nested() && !other.is_null(),
        (DataType::Timestamp(..), DataType::Timestamp(..)) => widen(from, to).is_some(),
        _ => {
            is_number(from) && is_number(to)
                || is_day_or_instant(from) && is_day_or_instant(to)
                || !to.is_null() && widen(from, to).is_some()
        }
    }
}
