//! Reads an input, in any format and any number of files, as one table whose columns can be read apart.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, SchemaRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resources::Resources;
use crate::{Error, Result};

/// Where rows come from, and how to read them.
#[derive(Clone, Debug, Default)]
pub struct InputSpec {
    /// Files, folders or globs, already resolved against the recipe's folder.
    pub paths: Vec<PathBuf>,
    pub options: InputOptions,
}

/// The keys of an `input` mapping beside `path`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InputOptions {}

/// How the training input was read: what `apply` needs in order to read new files alike. Holds no paths, and nothing
/// that depends on how the rows were laid out in files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Reading {}

/// A column that `apply` reads.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub name: String,
    /// Its [`logical_type`] at fit. A value that this type cannot hold without loss is a data error.
    pub data_type: DataType,
    /// It is only computed with, so it may come in any numeric type.
    pub any_number: bool,
    /// If the input lacks it, that is a data error; otherwise it is just absent from the schema.
    pub required: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct InputFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub rows: usize,
}

/// An opened input.
#[derive(Debug)]
pub struct Dataset {
    schema: SchemaRef,
    files: Vec<InputFile>,
}

impl Dataset {
    /// Opens an input to learn from.
    pub fn open(_spec: &InputSpec, _resources: &Resources) -> Result<Self> {
        Err(Error::data("no reader"))
    }

    /// Opens an input to replay a fit on. The schema has just the wanted columns, under their wanted names.
    pub fn open_as(_paths: &[PathBuf], _reading: &Reading, _wanted: &[Wanted], _resources: &Resources) -> Result<Self> {
        Err(Error::data("no reader"))
    }

    /// Rows that are in memory already.
    pub fn from_batches(_schema: SchemaRef, _batches: Vec<arrow::array::RecordBatch>) -> Result<Self> {
        Err(Error::data("no reader"))
    }

    /// The columns with the types that they came with.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.rows).sum()
    }

    /// In the order of their rows.
    pub fn files(&self) -> &[InputFile] {
        &self.files
    }

    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn reading(&self) -> Reading {
        Reading {}
    }

    /// Whether `types` declared the column as `text`.
    pub fn is_text(&self, _column: usize) -> bool {
        false
    }

    /// Reads the schema's `column` onward from `first_row`.
    pub fn cursor(self: &Arc<Self>, _column: usize, _first_row: usize) -> Cursor {
        Cursor {}
    }
}

/// Streams one column.
pub struct Cursor {}

impl Cursor {
    /// Exactly the next `rows` rows, in the column's [`logical_type`]. Strings may come as `Dictionary(Int32, Utf8)`;
    /// blocks from one Parquet dictionary then share one `Arc` of values.
    pub fn read(&mut self, _rows: usize) -> Result<ArrayRef> {
        Err(Error::data("no reader"))
    }
}

/// The type that steps see: a dictionary's values, and `Utf8` or `Binary` for their large and view forms.
pub fn logical_type(declared: &DataType) -> DataType {
    match declared {
        DataType::Dictionary(_, values) => logical_type(values),
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        other => other.clone(),
    }
}
