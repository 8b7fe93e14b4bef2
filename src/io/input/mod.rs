//! Reads an input, in any format and any number of files, as one table whose columns can be read apart.

mod ahead;
mod bind;
mod convert;
mod csv;
mod cursor;
mod description;
mod files;
mod format;
mod history;
pub mod limits;
mod missing;
mod names;
mod objects;
mod options;
mod parquet;
mod partitions;
mod reading;
mod spelling;
mod stitch;
mod table;
mod widen;

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

pub use self::cursor::Cursor;
pub use self::description::Description;
use self::description::Opening;
pub use self::files::holds_nothing;
pub use self::options::*;
pub use self::reading::Reading;
use self::{bind::Column, table::Table};
use crate::Result;
use crate::io::{publish, storage};
use crate::resources::Resources;

/// Where rows come from, and how to read them.
#[derive(Clone, Debug, Default)]
pub struct InputSpec {
    /// Files, folders or globs, already resolved against the recipe's folder.
    pub paths: Vec<PathBuf>,
    pub options: InputOptions,
}

/// A column that `apply` reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    columns: Vec<Column>,
    files: Vec<InputFile>,
    /// One for each file.
    tables: Vec<Table>,
    /// The row groups that have rows, in order.
    segments: Vec<Segment>,
    warnings: Vec<String>,
    reading: Reading,
    history: history::History,
    /// If any file is on a server.
    fetched: Option<Arc<parquet::Fetched>>,
    /// If opening its files like this gives it again.
    opening: Option<Opening>,
}

/// A row group, and its place in the whole input.
#[derive(Clone, Copy, Debug)]
struct Segment {
    table: usize,
    group: usize,
    start: usize,
    end: usize,
}

impl Dataset {
    /// Opens an input to learn from.
    pub fn open(spec: &InputSpec, resources: &Resources) -> Result<Self> {
        let found = partitions::pick(files::list(&spec.paths)?, &spec.options.partitions)?;
        Self::load(found, Reading::of(spec.options.clone()), None, resources)
    }

    /// Opens an input to replay a fit on. The schema has just the wanted columns, under their wanted names.
    pub fn open_as(paths: &[PathBuf], reading: &Reading, wanted: &[Wanted], resources: &Resources) -> Result<Self> {
        Self::load(files::list(paths)?, reading.clone(), Some(wanted), resources)
    }

    /// Rows that are in memory already.
    pub fn from_batches(schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        Self::from_batches_with(schema, batches, InputOptions::default())
    }

    /// Likewise, under a recipe's `types` and `missing`.
    pub fn from_batches_with(schema: SchemaRef, batches: Vec<RecordBatch>, options: InputOptions) -> Result<Self> {
        let tables = vec![Table::from_batches(&schema, &batches)?];
        let mut reading = Reading::of(options);
        let columns = bind::infer(&tables, &mut reading)?;
        Ok(Self::new(tables, columns, reading))
    }

    /// Likewise, to replay a fit on.
    pub fn from_batches_as(
        schema: SchemaRef,
        batches: Vec<RecordBatch>,
        reading: &Reading,
        wanted: &[Wanted],
    ) -> Result<Self> {
        let tables = vec![Table::from_batches(&schema, &batches)?];
        let columns = bind::wanted(&tables, reading, wanted)?;
        Ok(Self::new(tables, columns, reading.clone()))
    }

    fn load(
        found: Vec<files::Found>,
        mut reading: Reading,
        wanted: Option<&[Wanted]>,
        resources: &Resources,
    ) -> Result<Self> {
        if let Some(output) = found.iter().find_map(|file| file.torn_output.as_ref()) {
            return Err(publish::torn(output));
        }
        let paths = found.iter().map(|file| &*file.path);
        let fetched = paths.clone().any(storage::is_remote).then(|| Arc::new(parquet::Fetched::new(resources)));
        let opening = Some(Opening { reading: reading.clone(), wanted: wanted.map(<[_]>::to_vec) });
        let settings = csv::Settings::new(&reading, wanted)?;
        let may_keep = found.iter().map(|file| file.bytes.min(parquet::SMALL_FILE)).sum::<u64>()
            <= (resources.memory.limit() as u64 / 16).min(256 << 20);
        // New files need not have the training files' format.
        let stated = reading.options.format.filter(|_| wanted.is_none());
        let parquets = storage::side_by_side(resources, paths).map(found.len(), |index| {
            let open = || parquet::open(&found[index], may_keep, fetched.as_ref());
            format::is_parquet(&found[index], stated)?.then(open).transpose()
        });
        let parquets = parquets.into_iter().collect::<Result<Vec<_>>>()?;
        let others: Vec<_> =
            found.iter().zip(&parquets).filter(|(_, table)| table.is_none()).map(|(file, _)| file).collect();
        let (others, habits) = csv::open(&others, &settings, resources)?;
        let mut others = others.into_iter();
        let tables: Vec<_> = parquets.into_iter().filter_map(|table| table.or_else(|| others.next())).collect();
        let columns = match wanted {
            Some(wanted) => bind::wanted(&tables, &reading, wanted)?,
            None => {
                reading.habits = habits;
                bind::infer(&tables, &mut reading)?
            }
        };
        Ok(Self { fetched, opening, ..Self::new(tables, columns, reading) })
    }

    fn new(mut tables: Vec<Table>, columns: Vec<Column>, reading: Reading) -> Self {
        let mut segments = Vec::new();
        let mut start = 0;
        for (index, table) in tables.iter().enumerate() {
            for (group, &rows) in table.group_rows.iter().enumerate().filter(|(_, rows)| **rows > 0) {
                segments.push(Segment { table: index, group, start, end: start + rows });
                start += rows;
            }
        }
        let file =
            |table: &Table| InputFile { path: table.file.path.clone(), bytes: table.file.bytes, rows: table.rows() };
        let files = tables.iter().map(file).collect();
        let warnings = limits::few_warnings(tables.iter_mut().flat_map(|table| table.warnings.drain(..)).collect());
        let schema = Arc::new(Schema::new(columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>()));
        let (history, fetched, opening) = Default::default();
        Self { schema, columns, files, tables, segments, warnings, reading, history, fetched, opening }
    }

    /// The columns with the types that they came with.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn rows(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.end)
    }

    /// In the order of their rows.
    pub fn files(&self) -> &[InputFile] {
        &self.files
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    pub fn reading(&self) -> Reading {
        self.reading.clone()
    }

    /// The columns that cannot be read, each with the reason.
    pub fn faults(&self) -> impl Iterator<Item = (&str, &crate::Error)> {
        self.columns.iter().filter_map(|column| Some((column.field.name().as_str(), column.fault.as_ref()?)))
    }

    /// Whether `types` declared the column as `text`.
    pub fn is_text(&self, column: usize) -> bool {
        self.columns[column].is_text
    }

    /// Whether reading waits for a server, so that [`Cursor::read_ahead`] pays.
    pub fn is_remote(&self) -> bool {
        self.fetched.is_some()
    }

    /// Reads the schema's `column` onward from `first_row`.
    pub fn cursor(self: &Arc<Self>, column: usize, first_row: usize) -> Cursor {
        Cursor::new(Arc::clone(self), column, first_row)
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
