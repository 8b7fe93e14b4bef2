//! Runs recipes through the library, on tables written in the tests.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::{DataType, Float64Type};
use featmill::commands::{self, Runner, Trained};
use featmill::fitted::Fitted;
use featmill::io::input::Dataset;
use featmill::recipe::Recipe;
use featmill::transform::{Destination, Written};
use featmill::{Error, Result};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::properties::WriterProperties;
use tempfile::TempDir;

/// NaN is written as null.
pub fn floats(values: impl IntoIterator<Item = f64>) -> ArrayRef {
    Arc::new(values.into_iter().map(|x| (!x.is_nan()).then_some(x)).collect::<Float64Array>())
}

pub fn ints(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

/// The empty string is written as null.
pub fn texts<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> ArrayRef {
    Arc::new(
        values.into_iter().map(|text| Some(text).filter(|text| !text.as_ref().is_empty())).collect::<StringArray>(),
    )
}

pub fn table<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, values)| (name, values, true))).unwrap()
}

pub fn names(rows: &RecordBatch) -> Vec<String> {
    rows.schema().fields().iter().map(|field| field.name().clone()).collect()
}

pub fn column<'a>(rows: &'a RecordBatch, name: &str) -> &'a ArrayRef {
    rows.column_by_name(name).unwrap_or_else(|| panic!("no `{name}` among {:?}", names(rows)))
}

/// Null is read as NaN.
pub fn numbers(rows: &RecordBatch, name: &str) -> Vec<f64> {
    let values = cast(column(rows, name), &DataType::Float64).unwrap();
    values.as_primitive::<Float64Type>().iter().map(|x| x.unwrap_or(f64::NAN)).collect()
}

/// Null is read as the empty string.
pub fn strings(rows: &RecordBatch, name: &str) -> Vec<String> {
    let values = cast(column(rows, name), &DataType::Utf8).unwrap();
    values.as_string::<i32>().iter().map(|text| text.unwrap_or("").to_owned()).collect()
}

/// To twelve digits, with NaN for null.
#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64]) {
    let close =
        |(got, want): (&f64, &f64)| got.is_nan() && want.is_nan() || (got - want).abs() <= 1e-12 * want.abs().max(1.0);
    assert!(got.len() == want.len() && got.iter().zip(want).all(close), "got {got:?}, wanted {want:?}");
}

/// Over the rows that have a score, with ties counting half.
pub fn auc(scores: &[f64], labels: &[f64]) -> f64 {
    let mut rows: Vec<(f64, f64)> =
        scores.iter().copied().zip(labels.iter().copied()).filter(|row| !row.0.is_nan()).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut wins, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let own: f64 = tied.iter().map(|row| row.1).sum();
        let others = tied.len() as f64 - own;
        (wins, positives, negatives) = (wins + own * (negatives + others / 2.0), positives + own, negatives + others);
    }
    wins / (positives * negatives)
}

pub fn joined(written: &Written) -> RecordBatch {
    concat_batches(&written.schema, &written.batches).unwrap()
}

pub fn write_parquet(path: &Path, rows: &RecordBatch, properties: WriterProperties) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = ArrowWriter::try_new(File::create(path).unwrap(), rows.schema(), Some(properties)).unwrap();
    writer.write(rows).unwrap();
    writer.close().unwrap();
}

/// The files of a folder by name, with their bytes.
pub fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut files: Vec<_> =
        files.map(|path| (path.file_name().unwrap().display().to_string(), std::fs::read(path).unwrap())).collect();
    files.sort();
    files
}

/// A folder's part files, as the parquet crate reads them.
pub fn read_parts(folder: &Path) -> RecordBatch {
    let parts = contents(folder).into_iter().filter(|(name, _)| name.ends_with(".parquet"));
    let readers: Vec<_> =
        parts.map(|(_, bytes)| ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes)).unwrap()).collect();
    let schema = readers[0].schema().clone();
    let batches: Vec<_> = readers.into_iter().flat_map(|reader| reader.build().unwrap()).map(Result::unwrap).collect();
    concat_batches(&schema, &batches).unwrap()
}

/// A scratch folder whose input is `in/`.
pub struct Mill {
    folder: TempDir,
    pub runner: Runner,
}

impl Mill {
    pub fn new(rows: &RecordBatch) -> Self {
        let mill = Self::empty();
        mill.write("in/rows.parquet", rows);
        mill
    }

    pub fn empty() -> Self {
        Self { folder: TempDir::new().unwrap(), runner: Runner::default() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, rows: &RecordBatch) {
        write_parquet(&self.path(relative), rows, WriterProperties::default());
    }

    /// Adds `input` and `output` to a recipe that lacks them.
    pub fn recipe(&self, yaml: &str) -> Result<Recipe> {
        let lacking = [("input:", "input: in\n"), ("output:", "output: run\n")].into_iter();
        let lacking: String =
            lacking.filter(|(key, _)| !yaml.lines().any(|line| line.starts_with(key))).map(|(_, line)| line).collect();
        Recipe::parse(&format!("{yaml}\n{lacking}"), &self.path("recipe.yaml"), &[])
    }

    pub fn train(&self, yaml: &str) -> Result<Trained> {
        let recipe = self.recipe(yaml)?;
        let dataset = Arc::new(Dataset::open(&recipe.input, &self.runner.resources)?);
        commands::train(&recipe, &dataset, Destination::Memory, &self.runner)
    }

    /// The training output.
    #[track_caller]
    pub fn features(&self, yaml: &str) -> RecordBatch {
        joined(&self.train(yaml).unwrap_or_else(|error| panic!("{error}")).written[0])
    }

    #[track_caller]
    pub fn refusal(&self, yaml: &str) -> Error {
        self.train(yaml).err().unwrap_or_else(|| panic!("this was accepted:\n{yaml}"))
    }

    /// A side table is read from `NAME.parquet`.
    pub fn apply(&self, fitted: &Fitted, rows: &RecordBatch) -> Result<RecordBatch> {
        let beside = |name: &String| (name.clone(), self.path(&format!("{name}.parquet")));
        let (tables, mut fitted) = (Vec::from_iter(fitted.lacking_tables().map(beside)), fitted.clone());
        fitted.bind_tables(&tables, &self.runner.resources)?;
        Ok(joined(&commands::apply_batches(&fitted, rows.schema(), vec![rows.clone()], &self.runner)?.0))
    }

    /// The files of `fitted/`.
    pub fn stored(&self, fitted: &Fitted) -> Vec<(String, Vec<u8>)> {
        let folder = TempDir::new().unwrap();
        fitted.save(folder.path(), &self.runner.resources).unwrap();
        contents(folder.path())
    }
}

/// The training output of some steps, and what the fit makes of new rows.
#[track_caller]
pub fn fit_and_apply(yaml: &str, training: &RecordBatch, new: &RecordBatch) -> (RecordBatch, RecordBatch) {
    let mill = Mill::new(training);
    let fit = mill.train(yaml).unwrap_or_else(|error| panic!("{error}"));
    (joined(&fit.written[0]), mill.apply(&fit.fitted, new).unwrap())
}

/// What one step makes of the column `x`, read from the output column `name`.
#[track_caller]
pub fn of_x(step: &str, x: &[f64], name: &str) -> Vec<f64> {
    numbers(&Mill::new(&table([("x", floats(x.iter().copied()))])).features(&format!("steps: [{step}]")), name)
}
