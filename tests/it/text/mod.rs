//! The text steps.

mod meaning;
mod surface;
mod tokens;
mod vectors;

use arrow::array::{AsArray, RecordBatch, StringArray};
use featmill::arrays::vector_rows;

use crate::mill::{Mill, column, table};

/// A column `t`, in which the empty string stays itself.
fn rows(texts: &[Option<&str>]) -> RecordBatch {
    table([("t", std::sync::Arc::new(StringArray::from(texts.to_vec())) as _)])
}

fn present(texts: &[&str]) -> RecordBatch {
    rows(&texts.iter().copied().map(Some).collect::<Vec<_>>())
}

fn recipe(steps: &str) -> String {
    format!("input: {{path: in, types: {{t: text}}}}\nsteps: [{steps}]")
}

#[track_caller]
fn features(texts: &[&str], steps: &str) -> RecordBatch {
    Mill::new(&present(texts)).features(&recipe(steps))
}

#[track_caller]
fn refusal(steps: &str) -> String {
    Mill::new(&present(&["a b"])).refusal(&recipe(steps)).to_string()
}

fn token_lists(rows: &RecordBatch, name: &str) -> Vec<Option<Vec<String>>> {
    let strings = |list: arrow::array::ArrayRef| list.as_string::<i32>().iter().flatten().map(str::to_owned).collect();
    column(rows, name).as_list::<i32>().iter().map(|list| list.map(strings)).collect()
}

fn entries(rows: &RecordBatch, name: &str) -> Vec<Option<Vec<(i32, f32)>>> {
    let pairs = |(indices, values): (&[i32], &[f32])| indices.iter().copied().zip(values.iter().copied()).collect();
    (0..rows.num_rows()).map(vector_rows(column(rows, name))).map(|row| row.map(pairs)).collect()
}
