//! Writes inputs to a scratch folder and reads them back.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{cast, concat};
use featmill::io::input::{Dataset, InputSpec, logical_type};
use featmill::resources::Resources;
use featmill::{ErrorKind, Result};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn parquet(&self, name: &str, columns: &[(&str, ArrayRef)]) -> PathBuf {
        self.write(name, parquet_bytes(columns, WriterProperties::default()))
    }

    /// `options` is the YAML of an `input` mapping.
    pub fn open(&self, name: &str, options: &str) -> Result<Arc<Dataset>> {
        let spec = InputSpec { paths: vec![self.path(name)], options: serde_yaml::from_str(options).unwrap() };
        Dataset::open(&spec, &Resources::default()).map(Arc::new)
    }
}

pub fn parquet_bytes(columns: &[(&str, ArrayRef)], properties: WriterProperties) -> Vec<u8> {
    let columns = columns.iter().map(|(name, values)| (name, values.clone(), values.logical_null_count() > 0));
    let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// A column from `first_row` on, read `step` rows at a time, without dictionaries.
pub fn read_from(dataset: &Arc<Dataset>, name: &str, first_row: usize, step: usize) -> Result<ArrayRef> {
    let mut cursor = dataset.cursor(dataset.schema().index_of(name)?, first_row);
    let mut blocks = vec![cursor.read(0)?];
    for start in (first_row..dataset.rows()).step_by(step) {
        let rows = step.min(dataset.rows() - start);
        let block = cursor.read(rows)?;
        block.to_data().validate_full()?;
        assert_eq!(block.len(), rows);
        blocks.push(cast(&block, &logical_type(block.data_type()))?);
    }
    Ok(concat(&blocks.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

pub fn read(dataset: &Arc<Dataset>, name: &str) -> Result<ArrayRef> {
    read_from(dataset, name, 0, 1000)
}

/// A column as `Type: value|value|~`, where `~` is null.
pub fn shown(dataset: &Arc<Dataset>, name: &str) -> String {
    let column = read(dataset, name).unwrap();
    let options = arrow::util::display::FormatOptions::new().with_null("~");
    let values = arrow::util::display::ArrayFormatter::try_new(&column, &options).unwrap();
    format!("{}: {}", column.data_type(), itertools::join((0..column.len()).map(|row| values.value(row)), "|"))
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("accepted; expected an error with {words:?}") };
    assert_eq!(error.kind, kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error} lacks one of {words:?}");
}
