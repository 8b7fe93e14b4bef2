//! Parquet out. Codes and look-up tables become dictionary pages as they are; the parquet crate encodes the rest.

mod coded;
mod pages;
mod vectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::arrow::{ArrowWriter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::logical_type;
use super::storage::{Writer, blame};
use crate::arrays::plain;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    None,
    Snappy,
    Zstd,
    Gzip,
    Lz4,
    Brotli,
}

/// One part file.
pub struct PartWriter {
    path: PathBuf,
    /// With logical types.
    schema: SchemaRef,
    file: SerializedFileWriter<Writer>,
    library: ArrowRowGroupWriterFactory,
    codec: Option<Codec>,
}

fn properties(schema: &Schema, codec: Option<Codec>) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(8192)
        .set_compression(match codec {
            Some(Codec::None) => Compression::UNCOMPRESSED,
            Some(Codec::Snappy) | None => Compression::SNAPPY,
            Some(Codec::Zstd) => Compression::ZSTD(Default::default()),
            Some(Codec::Gzip) => Compression::GZIP(Default::default()),
            Some(Codec::Lz4) => Compression::LZ4_RAW,
            Some(Codec::Brotli) => Compression::BROTLI(Default::default()),
        });
    // Integers that reach the library have many values, as ids and times do, so a dictionary would only cost time.
    let many_valued =
        |field: &&Arc<Field>| matches!(field.data_type(), DataType::Int32 | DataType::Int64 | DataType::Timestamp(..));
    for field in schema.fields().iter().filter(many_valued).filter(|_| codec.is_none()) {
        let path = ColumnPath::new(vec![field.name().clone()]);
        properties = properties
            .set_column_dictionary_enabled(path.clone(), false)
            .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
    }
    // The library's writer for these goes unused, and is cheaper to set up with no dictionary.
    let floats = schema.fields().iter().filter(|field| *field.data_type() == DataType::Float64);
    for field in floats.filter(|_| codec.is_none()) {
        properties = properties.set_column_dictionary_enabled(ColumnPath::new(vec![field.name().clone()]), false);
    }
    properties.build()
}

impl PartWriter {
    /// Readers get the types of `declared`. With no `codec`, each column is compressed only where that pays.
    pub fn create(path: &Path, declared: &Schema, codec: Option<Codec>) -> Result<Self> {
        let logical = |field: &Arc<Field>| Field::clone(field).with_data_type(logical_type(field.data_type()));
        let schema = Arc::new(Schema::new(declared.fields().iter().map(logical).collect::<Vec<_>>()));
        let mut properties = properties(&schema, codec);
        add_encoded_arrow_schema_to_metadata(declared, &mut properties);
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let opened = ArrowWriter::try_new_with_options(Writer::create(path)?, Arc::clone(&schema), options)
            .and_then(ArrowWriter::into_serialized_writer);
        let (file, library) = opened.map_err(|cause| failure(path, cause))?;
        Ok(Self { path: path.to_owned(), schema, file, library, codec })
    }

    /// Writes one row group from each column's blocks.
    pub fn write(&mut self, columns: Vec<Vec<ArrayRef>>) -> Result<()> {
        let failed = |cause| failure(&self.path, cause);
        let leaves = self.file.schema_descr().columns().to_vec();
        let writers = self.library.create_column_writers(self.file.flushed_row_groups().len()).map_err(failed)?;
        let mut writers = writers.into_iter().zip(leaves).peekable();
        let mut group = self.file.next_row_group().map_err(failed)?;
        for (field, blocks) in self.schema.fields().iter().zip(columns) {
            let mut own: Vec<_> =
                std::iter::from_fn(|| writers.next_if(|(_, leaf)| leaf.path().parts()[0] == *field.name())).collect();
            if self.codec.is_none()
                && let Some((bytes, chunk)) = pages::encode(&blocks, field.data_type(), &own[0].1)?
            {
                group.append_column(&bytes, chunk).map_err(failed)?;
                continue;
            }
            if self.codec.is_none() && vectors::suits(&blocks, field.data_type()) {
                for (part, (_, leaf)) in own.iter().enumerate() {
                    let (bytes, chunk) = vectors::encode(&blocks, part, leaf)?;
                    group.append_column(&bytes, chunk).map_err(failed)?;
                }
                continue;
            }
            for block in &blocks {
                for (leaf, (writer, _)) in compute_leaves(field, &plain(block)?).map_err(failed)?.iter().zip(&mut own) {
                    writer.write(leaf).map_err(failed)?;
                }
            }
            for (writer, _) in own {
                writer.close().and_then(|chunk| chunk.append_to_row_group(&mut group)).map_err(failed)?;
            }
        }
        group.close().map(drop).map_err(failed)
    }

    pub fn close(self) -> Result<()> {
        let finished = self.file.into_inner().and_then(|file| Ok(file.finish()?));
        finished.map_err(|cause| failure(&self.path, cause))
    }
}

fn failure(path: &Path, cause: ParquetError) -> Error {
    match cause {
        ParquetError::External(cause) => match cause.downcast() {
            Ok(cause) => blame(*cause, |cause| Error::io("write", path, cause)),
            Err(cause) => Error::io("write", path, cause),
        },
        other => Error::data(format!("cannot write {} as Parquet: {other}", path.display())),
    }
}
