//! The values that the `missing` option turns into nulls.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Scalar, StringArray};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{cast, nullif};
use arrow::datatypes::DataType;

use super::convert::without_loss;
use super::{InputOptions, logical_type};
use crate::Result;

#[derive(Clone, Debug, Default)]
pub struct Sentinels {
    pub spellings: Vec<String>,
}

impl Sentinels {
    pub fn of(column: &str, options: &InputOptions) -> Self {
        let listed =
            options.missing.as_ref().and_then(|missing| missing.of(column)).map_or(&[][..], |list| list.as_slice());
        let spellings: Vec<_> = listed.iter().map(|value| value.to_string().trim().to_owned()).collect();
        Self { spellings }
    }

    pub fn remove_from(&self, mut array: ArrayRef) -> Result<ArrayRef> {
        let data_type = logical_type(array.data_type());
        for spelling in &self.spellings {
            if let Some(sentinel) = as_value(spelling, &data_type) {
                let found: BooleanArray = eq(&array, &Scalar::new(sentinel))?;
                array = nullif(&array, &found)?;
            }
        }
        Ok(array)
    }
}

/// `None` if no value of the type is spelled so.
fn as_value(spelling: &str, data_type: &DataType) -> Option<ArrayRef> {
    let text: ArrayRef = Arc::new(StringArray::from(vec![spelling]));
    let present = |array: ArrayRef| (array.logical_null_count() == 0).then_some(array);
    let parsed = |data_type| cast(&text, data_type).ok().and_then(present);
    match data_type {
        DataType::Utf8 => Some(text),
        DataType::Boolean => parsed(data_type).filter(|flag| flag.as_boolean().value(0).to_string() == spelling),
        _ if data_type.is_floating() || data_type.is_temporal() => parsed(data_type),
        _ if data_type.is_numeric() => {
            let number = parsed(&DataType::Int64)
                .or_else(|| parsed(&DataType::UInt64))
                .or_else(|| parsed(&DataType::Float64))?;
            without_loss(&number, data_type).ok().and_then(present)
        }
        _ => None,
    }
}
