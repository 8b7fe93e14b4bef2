//! Any field in any encoding, through the `parquet` crate's Arrow reader.

use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{Field, Fields};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelector};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::{Chunk, damaged};
use crate::io::input::logical_type;
use crate::io::input::table::take_front;
use crate::resources::BLOCK_ROWS;

pub struct GeneralReader {
    batches: ParquetRecordBatchReader,
    rest: ArrayRef,
}

impl GeneralReader {
    pub fn new(chunk: &Chunk, skip: usize) -> Result<Self> {
        // A schema of this field alone keeps the cost apart from the file's width.
        let root = &chunk.metadata().file_metadata().schema().get_fields()[chunk.index];
        let alone = Type::group_type_builder("schema").with_fields(vec![Arc::clone(root)]).build()?;
        let data_type = logical_type(chunk.field.data_type());
        let hint =
            Fields::from(vec![Field::clone(&chunk.field).with_name(root.name()).with_data_type(data_type.clone())]);
        let levels =
            parquet_to_arrow_field_levels(&SchemaDescriptor::new(Arc::new(alone)), ProjectionMask::all(), Some(&hint))?;
        let rows = chunk.num_rows() - skip;
        let selection = (skip > 0).then(|| vec![RowSelector::skip(skip), RowSelector::select(rows)].into());
        let batches =
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, chunk, rows.min(BLOCK_ROWS), selection)?;
        Ok(Self { batches, rest: new_empty_array(&data_type) })
    }

    pub fn read(&mut self, rows: usize) -> Result<ArrayRef> {
        while self.rest.is_empty() {
            let batch = self.batches.next().ok_or_else(|| damaged("it has fewer rows than its row group"))??;
            self.rest = Arc::clone(batch.column(0));
        }
        Ok(take_front(&mut self.rest, rows))
    }
}

impl RowGroups for Chunk {
    fn num_rows(&self) -> usize {
        self.footer.group_rows(self.group)
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        let chunk = self.footer.chunk(self.group, self.footer.leaves(self.index).start + leaf);
        Ok(Box::new(OneChunk(Some(Box::new(self.footer.pages(self.group, chunk)?)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata().row_group(self.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.footer.0.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}
