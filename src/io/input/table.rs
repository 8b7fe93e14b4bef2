//! One file's rows, whatever its format.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Fields, Schema};
use itertools::Itertools;

use super::files::Found;
use super::{logical_type, parquet};
use crate::resources::Stored;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Table {
    pub file: Found,
    pub fields: Fields,
    /// A header that was not read in full, for suggestions.
    pub unread: Vec<String>,
    pub group_rows: Vec<usize>,
    pub body: Body,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub enum Body {
    Parquet(parquet::Footer),
    /// By group, then field.
    Arrays(Vec<Vec<ArrayRef>>),
    /// By field, then group.
    Staged(Vec<Vec<Stored>>),
}

/// Reads one field of one row group.
pub enum GroupReader {
    Parquet(Box<parquet::ChunkReader>),
    /// The rows that are left.
    Array(ArrayRef),
}

impl Table {
    pub fn from_batches(schema: &Schema, batches: &[RecordBatch]) -> Result<Self> {
        if let Some(name) = schema.fields().iter().map(|field| field.name()).duplicates().next() {
            return Err(Error::data(format!("the batch has two columns named `{name}`")));
        }
        fn columns(schema: &Schema) -> impl Iterator<Item = (&String, DataType)> {
            schema.fields().iter().map(|field| (field.name(), logical_type(field.data_type())))
        }
        if let Some(index) = batches.iter().position(|batch| columns(batch.schema_ref()).ne(columns(schema))) {
            return Err(Error::data(format!("batch {} has other columns or types than the first", index + 1)));
        }
        let mut file = Found::default();
        file.path = "the batch".into();
        let plain = |array: &ArrayRef| cast(array, &logical_type(array.data_type()));
        let groups = batches.iter().map(|batch| batch.columns().iter().map(plain).collect());
        Ok(Self {
            file,
            fields: schema.fields().clone(),
            unread: Vec::new(),
            group_rows: batches.iter().map(RecordBatch::num_rows).collect(),
            body: Body::Arrays(groups.collect::<Result<_, _>>()?),
            warnings: Vec::new(),
        })
    }

    pub fn rows(&self) -> usize {
        self.group_rows.iter().sum()
    }

    /// Starts after the group's first `skip` rows.
    pub fn reader(&self, group: usize, field: usize, skip: usize) -> Result<GroupReader> {
        let array = match &self.body {
            Body::Parquet(footer) => {
                let reader = parquet::ChunkReader::new(footer, group, field, &self.fields[field], skip);
                return Ok(GroupReader::Parquet(Box::new(reader)));
            }
            Body::Staged(fields) => fields[field][group].get()?,
            Body::Arrays(groups) => Arc::clone(&groups[group][field]),
        };
        Ok(GroupReader::Array(array.slice(skip, array.len() - skip)))
    }
}

impl GroupReader {
    /// At least one row and at most `rows`, which the group must still have.
    pub fn read(&mut self, rows: usize) -> Result<ArrayRef> {
        match self {
            Self::Parquet(reader) => reader.read(rows),
            Self::Array(rest) => Ok(take_front(rest, rows)),
        }
    }
}

/// Cuts up to `rows` rows off the front of `rest`.
pub fn take_front(rest: &mut ArrayRef, rows: usize) -> ArrayRef {
    let front = rest.slice(0, rows.min(rest.len()));
    *rest = rest.slice(front.len(), rest.len() - front.len());
    front
}
