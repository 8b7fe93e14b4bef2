//! Finds the columns that a step names in SQL, or as the keys of a mapping.

use crate::column::{Presence, Shape, Sketch};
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

/// Where the keys of `columns` are in the shape. Each is certain from here on, since the fit would fail without it.
pub fn positions<'a>(names: impl Iterator<Item = &'a String>, shape: &mut Shape) -> Result<Vec<usize>> {
    let (mut positions, mut errors) = (Vec::new(), Vec::new());
    for name in names {
        let found = shape.find(name).and_then(|sketch| {
            let known = shape.columns.iter().rposition(|other| other.exact_name() == Some(&sketch.name));
            let position = known.unwrap_or_else(|| {
                shape.columns.push(sketch);
                shape.columns.len() - 1
            });
            if positions.contains(&position) {
                return Err(Error::recipe(format!("`{name}` is named twice")));
            }
            shape.columns[position].presence = Presence::Certain;
            positions.push(position);
            Ok(())
        });
        errors.extend(found.err().map(|error| error.in_option(name).in_option("columns")));
    }
    Error::all(errors).map(|()| positions)
}
