//! A file's fields, with the types that their writer meant.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::Type;
use parquet::errors::Result;
use parquet::file::metadata::FileMetaData;

use super::{Footer, int96};

pub fn read(footer: &Footer) -> Result<Fields> {
    let about = footer.0.metadata.file_metadata();
    let fields = parquet_to_arrow_schema(about.schema_descr(), about.key_value_metadata())?.fields;
    let written = std::cell::LazyCell::new(|| written_schema(about));
    let meant = |(index, field): (usize, &FieldRef)| {
        let data_type = match field.data_type() {
            // The `parquet` crate forgets the zone of times that the writer stored in another unit.
            DataType::Timestamp(unit, Some(_))
                if let Some(DataType::Timestamp(_, zone @ Some(_))) =
                    written.as_ref().and_then(|schema| schema.fields().get(index)).map(|field| field.data_type()) =>
            {
                DataType::Timestamp(*unit, zone.clone())
            }
            // Stored as days, they would be written back as bare milliseconds.
            DataType::Date64
                if about.schema_descr().column(footer.leaves(index).start).physical_type() == Type::INT32 =>
            {
                DataType::Date32
            }
            _ => return Arc::clone(field),
        };
        Arc::new(Field::clone(field).with_data_type(data_type))
    };
    int96::choose_units(footer, fields.iter().enumerate().map(meant).collect())
}

fn written_schema(about: &FileMetaData) -> Option<Schema> {
    let entry = about.key_value_metadata()?.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    arrow::ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?).ok()
}
