//! Numbered columns that one operation computes together.

use std::ops::Range;

use crate::arrays::{number_array, results, results_type};
use crate::graph::Constant;
use crate::kernels::linalg::Matrix;
use crate::steps::prelude::*;

/// Rows at a time, so that they and their results stay in cache.
const CHUNK_ROWS: usize = 128;

/// The type of a node that gives `count` numbers a row.
pub fn several(count: usize) -> DataType {
    results_type(std::iter::repeat_n(DataType::Float64, count))
}

pub fn table(values: Vec<f64>) -> Constant {
    Constant::new(number_array(values))
}

/// Adds each result of `all` under `template`, with `{i}` from 1.
pub fn add_numbered(fit: &Fit<'_>, sources: &[Column], template: &str, all: &Node) -> Vec<String> {
    let DataType::Struct(fields) = all.data_type() else { unreachable!("`several` is a struct") };
    let add = |index: usize| {
        let name = fit.name(template, &[("i", &(index + 1).to_string()), ("column", &sources[0].name)]);
        fit.add(sources, name.clone(), ops::field(all, index), Kind::Numeric);
        name
    };
    (0..fields.len()).map(add).collect()
}

/// Likewise, for results that are null together where a row cannot be placed.
pub fn add_coordinates(fit: &Fit<'_>, sources: &[Column], template: &str, all: &Node) -> Vec<String> {
    let names = add_numbered(fit, sources, template, all);
    fit.warn_of_faults(&names[0], &ops::field(all, 0), "are null, since an input is missing or too large");
    names
}

/// A block of [`several`] numbers. `compute` gives a row of its matrix for each, and a column for each row asked for.
pub fn by_chunks(block: &Eval<'_>, mut compute: impl FnMut(Range<usize>) -> Matrix) -> Result<ArrayRef> {
    let DataType::Struct(fields) = block.data_type else { unreachable!("`several` is a struct") };
    let mut columns: Vec<Vec<f64>> = fields.iter().map(|_| Vec::with_capacity(block.rows)).collect();
    for start in (0..block.rows).step_by(CHUNK_ROWS) {
        let chunk = compute(start..block.rows.min(start + CHUNK_ROWS));
        for (column, values) in columns.iter_mut().zip(chunk.rows()) {
            column.extend(values.iter().map(|&x| if x.abs() < f64::INFINITY { x } else { f64::NAN }));
        }
    }
    results(columns.into_iter().map(number_array).collect())
}

/// Likewise, where `compute` is given a row and `count` zeros to overwrite. A missing row's results are missing.
#[inline]
pub fn by_rows<R>(
    count: usize,
    rows: impl Iterator<Item = Option<R>>,
    mut compute: impl FnMut(R, &mut [f64]),
) -> Result<ArrayRef> {
    let mut columns: Vec<Vec<f64>> = (0..count).map(|_| Vec::with_capacity(rows.size_hint().0)).collect();
    let mut own = vec![0.0; count];
    for row in rows {
        own.fill(if row.is_some() { 0.0 } else { f64::NAN });
        row.into_iter().for_each(|row| compute(row, &mut own));
        columns.iter_mut().zip(&own).for_each(|(column, &value)| column.push(value));
    }
    results(columns.into_iter().map(number_array).collect())
}

/// Some rows of every input, which are numbers.
pub fn input_rows<'a>(block: &Eval<'a>, rows: Range<usize>) -> Vec<&'a [f64]> {
    (0..block.inputs.len()).map(|input| &block.floats(input)[rows.clone()]).collect()
}

/// To four significant digits, for people.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
