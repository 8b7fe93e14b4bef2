//! `features.json`: what each output column is, and where it comes from.

use std::collections::HashMap;

use arrow::array::AsArray;
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{Output, Replay};
use crate::column::{Column, Role};
use crate::graph::Node;
use crate::plan::Fitting;
use crate::recipe::TargetTransform;
use crate::steps::Edit;

/// For each name that a step made, the names that it was made from.
pub fn parents(fitting: &Fitting) -> HashMap<&str, IndexSet<&str>> {
    let mut parents = HashMap::<_, IndexSet<_>>::new();
    for edit in fitting.effects.iter().flat_map(|effect| &effect.edits) {
        let Some(column) = edit.column() else { continue };
        let replaced = if let Edit::Replace(old, _) = edit { Some(old) } else { None };
        parents.entry(&*column.name).or_default().extend(column.made_from.iter().chain(replaced).map(String::as_str));
    }
    parents
}

/// The earliest first.
pub fn ancestors(column: &Column, parents: &HashMap<&str, IndexSet<&str>>) -> Vec<String> {
    let (mut found, mut next) = (IndexSet::from([column.name.as_str()]), 0);
    while let Some(&name) = found.get_index(next) {
        found.extend(parents.get(name).into_iter().flatten());
        next += 1;
    }
    found.into_iter().skip(1).rev().map(str::to_owned).collect()
}

impl Replay<'_> {
    /// The input columns that an output rests on.
    pub fn inputs_of(&self, output: &Output) -> Vec<&str> {
        Node::walk([&self.nodes[output.node]]).into_iter().filter_map(Node::source_name).collect()
    }

    pub fn features(&self) -> Vec<Value> {
        let transform = self.fitted.target.as_ref().and_then(|target| target.transform);
        let describe = |output: &Output| {
            let mut entry = json!({
                "name": output.field.name(),
                "type": output.type_name(),
                "kind": output.kind,
                "role": output.role,
                "steps": output.steps,
                "inputs": self.inputs_of(output),
            });
            if let Some(transform) = transform.filter(|_| output.role == Role::Target) {
                entry["transform"] = json!(transform);
                entry["inverse"] = if transform == TargetTransform::Log1p { "expm1" } else { "exp" }.into();
            }
            if let Some(terms) = self.nodes[output.node].terms() {
                entry["terms"] = terms.as_string::<i32>().iter().collect();
            }
            entry
        };
        self.fitted.outputs.iter().map(describe).collect()
    }
}

impl Output {
    /// Arrow's name for its type.
    pub fn type_name(&self) -> String {
        self.field.data_type().to_string()
    }
}
