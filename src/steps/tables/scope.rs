//! The columns that an SQL expression reads, by their exact names.

use crate::column::{Shape, Sketch};
use crate::error::nearest;
use crate::sql::Expression;
use crate::steps::prelude::*;

fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let hint = nearest(name, known);
    Error::recipe(format!("there is no column `{name}` (in SQL, case counts, and a string has single quotes){hint}"))
}

/// Before the fit.
pub fn sketches(expression: &Expression, shape: &Shape) -> Result<Vec<Sketch>> {
    let find = |name: &String| {
        let exact = shape.find(name).ok().filter(|sketch| sketch.name == *name);
        exact.ok_or_else(|| unknown(name, shape.columns.iter().filter_map(Sketch::exact_name)))
    };
    expression.columns().iter().map(find).collect()
}

/// Nodes of the sketches' types, if all of those are known.
pub fn stand_ins(sketches: &[Sketch]) -> Option<Vec<Node>> {
    sketches.iter().map(|sketch| Some(Node::source(&sketch.name, sketch.data_type.clone()?))).collect()
}

/// At the fit. Of columns with one name, the last counts.
pub fn columns(expression: &Expression, all: &[Column]) -> Result<Vec<Column>> {
    let find = |name: &String| {
        let exact = all.iter().rfind(|column| column.name == *name).cloned();
        exact.ok_or_else(|| unknown(name, all.iter().map(|column| column.name.as_str())))
    };
    expression.columns().iter().map(find).collect()
}

pub fn nodes(columns: &[Column]) -> Vec<Node> {
    columns.iter().map(|column| column.node.clone()).collect()
}
