//! Streams one column across row groups and files.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array, new_empty_array, new_null_array};
use arrow::compute::take;

use super::Dataset;
use super::ahead::ReadAhead;
use super::bind::Source;
use super::stitch::stitch;
use super::table::GroupReader;
use crate::{Error, Result};

/// Streams one column. It holds no open file.
pub struct Cursor {
    dataset: Arc<Dataset>,
    column: usize,
    row: usize,
    /// The segment that holds `row`, and its reader once that has been needed.
    segment: usize,
    reader: Option<GroupReader>,
    ahead: Option<Box<ReadAhead>>,
}

impl Cursor {
    pub(super) fn new(dataset: Arc<Dataset>, column: usize, row: usize) -> Self {
        let segment = dataset.segments.partition_point(|segment| segment.end <= row);
        Self { dataset, column, row, segment, reader: None, ahead: None }
    }

    /// Starts to fetch the rows before `end` from a server. `columns` is how many this thread reads side by side.
    pub fn read_ahead(mut self, end: usize, columns: usize) -> Self {
        if let Some(fetched) = &self.dataset.fetched {
            let ahead = ReadAhead::new(self.column, self.row..end, self.segment, fetched.allowance(columns));
            self.ahead.insert(Box::new(ahead)).advance(&self.dataset, self.row);
        }
        self
    }

    /// Exactly the next `rows` rows, in the column's [`logical_type`](super::logical_type). Strings may come as
    /// `Dictionary(Int32, Utf8)`; blocks from one Parquet dictionary then share one `Arc` of values.
    pub fn read(&mut self, rows: usize) -> Result<ArrayRef> {
        let column = &self.dataset.columns[self.column];
        if let Some(fault) = &column.fault {
            return Err(fault.clone());
        }
        if rows == 0 {
            return Ok(new_empty_array(&column.conversion.to));
        }
        let end = self.row + rows;
        let mut pieces = Vec::new();
        while self.row < end {
            pieces.push(self.piece(end - self.row)?);
        }
        stitch(pieces)
            .map_err(|error| error.context(format!("column `{}`", self.dataset.schema.field(self.column).name())))
    }

    /// Up to `rows` rows from the current segment.
    fn piece(&mut self, rows: usize) -> Result<ArrayRef> {
        let segment = *self.dataset.segments.get(self.segment).ok_or_else(|| Error::data("read past the last row"))?;
        let (column, table) = (&self.dataset.columns[self.column], &self.dataset.tables[segment.table]);
        let rows = rows.min(segment.end - self.row);
        let convert = |array| {
            let place = || format!("{}: column `{}`", table.file.path.display(), column.field.name());
            column.conversion.apply(array).map_err(|error| error.context(place()))
        };
        let piece = match column.sources[segment.table] {
            Source::Field(field) => {
                let reader = match &mut self.reader {
                    Some(reader) => reader,
                    closed => closed.insert(table.reader(segment.group, field, self.row - segment.start)?),
                };
                convert(reader.read(rows)?)?
            }
            Source::Partition(key) => {
                let value = arrow::array::StringArray::from(vec![table.file.partition[key].1.as_deref()]);
                take(&convert(Arc::new(value))?, &UInt32Array::from(vec![0; rows]), None)?
            }
            Source::Absent => new_null_array(&column.conversion.to, rows),
        };
        self.row += piece.len();
        if let Some(ahead) = &mut self.ahead {
            ahead.advance(&self.dataset, self.row);
        }
        if self.row == segment.end {
            self.segment += 1;
            self.reader = None;
        }
        Ok(piece)
    }
}
