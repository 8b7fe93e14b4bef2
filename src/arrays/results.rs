//! Several results of one node, as the fields of a struct. [`ops::field`](crate::graph::ops::field) takes them apart.

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::datatypes::{DataType, Field, Fields};

use crate::Result;

fn fields(types: impl IntoIterator<Item = DataType>) -> Fields {
    types.into_iter().enumerate().map(|(index, data_type)| Field::new(index.to_string(), data_type, true)).collect()
}

pub fn results_type(types: impl IntoIterator<Item = DataType>) -> DataType {
    DataType::Struct(fields(types))
}

pub fn results(columns: Vec<ArrayRef>) -> Result<ArrayRef> {
    let fields = fields(columns.iter().map(|column| column.data_type().clone()));
    Ok(Arc::new(StructArray::try_new(fields, columns, None)?))
}
