//! Learned tables: short ones in `fitted.json`, where they can be read, and the rest as Parquet files beside it.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use serde::{Deserialize, Serialize};

use super::format::digest;
use crate::arrays::join;
use crate::graph::Constant;
use crate::io::storage;
use crate::{Error, Result};

const MOST_INLINE: usize = 256;

#[derive(Serialize, Deserialize)]
pub struct StoredTable {
    #[serde(rename = "type")]
    data_type: DataType,
    #[serde(flatten)]
    values: Values,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Values {
    Strings(Vec<Option<String>>),
    Integers(Vec<Option<i64>>),
    Floats(Vec<Option<f64>>),
    File { name: String, digest: String },
}

impl StoredTable {
    pub fn save(table: &ArrayRef, index: usize, folder: &Path) -> Result<Self> {
        let values = match (table.len() <= MOST_INLINE).then(|| table.data_type()) {
            Some(DataType::Utf8) => {
                Values::Strings(table.as_string::<i32>().iter().map(|text| text.map(str::to_owned)).collect())
            }
            Some(DataType::Float64) => Values::Floats(table.as_primitive::<Float64Type>().iter().collect()),
            Some(whole) if whole.is_signed_integer() || *whole == DataType::Boolean => {
                Values::Integers(cast(table, &DataType::Int64)?.as_primitive::<Int64Type>().iter().collect())
            }
            _ => {
                let (name, bytes) = (format!("table-{index:04}.parquet"), to_parquet(table).map_err(Error::data)?);
                storage::write(&folder.join(&name), &bytes)?;
                Values::File { name, digest: digest(&bytes) }
            }
        };
        Ok(Self { data_type: table.data_type().clone(), values })
    }

    pub fn load(&self, folder: &Path) -> Result<Constant> {
        let table: ArrayRef = match &self.values {
            Values::Strings(values) => Arc::new(StringArray::from_iter(values)),
            Values::Integers(values) => Arc::new(Int64Array::from_iter(values)),
            Values::Floats(values) => Arc::new(Float64Array::from_iter(values)),
            Values::File { name, digest: expected } => {
                let path = folder.join(name);
                let damaged =
                    |cause: &dyn std::fmt::Display| Error::data(format!("cannot use {}: {cause}", path.display()));
                let bytes = storage::read(&path)?.ok_or_else(|| damaged(&"there is no such file"))?;
                if digest(&bytes) != *expected {
                    return Err(damaged(&"it is damaged, or from another run than fitted.json"));
                }
                let reader = ParquetRecordBatchReaderBuilder::try_new(bytes)
                    .and_then(|file| file.with_batch_size(1 << 20).build());
                let pieces = reader.map_err(|cause| damaged(&cause))?.map(|batch| Ok(batch?.column(0).clone()));
                join(&pieces.collect::<Result<Vec<_>>>()?, &self.data_type)?
            }
        };
        Ok(Constant::new(cast(&table, &self.data_type)?))
    }
}

fn to_parquet(table: &ArrayRef) -> parquet::errors::Result<Vec<u8>> {
    let batch = RecordBatch::try_from_iter_with_nullable([("value", table.clone(), table.logical_null_count() > 0)])?;
    let plain =
        WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(plain.build()))?;
    writer.write(&batch)?;
    writer.into_inner()
}
