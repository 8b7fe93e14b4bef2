//! The checks that each `apply` repeats.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Replay;
use crate::graph::{Flat, Node, Rows};
use crate::io::input::Dataset;
use crate::steps::{Check, Rule};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredCheck {
    step: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    column: Option<String>,
    rule: Arc<dyn Rule>,
    fatal: bool,
    /// It reads the target, so rows that come without one are not checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    inputs: Vec<usize>,
    rows: Option<usize>,
}

impl StoredCheck {
    pub fn new(check: &Check, graph: &mut Flat) -> Self {
        let Check { step, column, rule, inputs, rows, fatal } = check.clone();
        let optional = inputs.iter().any(|node| node.taint().own_target);
        let inputs = inputs.iter().map(|node| graph.add(node)).collect();
        Self { step, column, rule, fatal, optional, inputs, rows: rows.0.map(|rows| graph.add(&rows)) }
    }

    /// The nodes that it reads.
    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    /// Those of them that `apply` cannot do without.
    pub fn required(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().copied().chain(self.rows).filter(|_| !self.optional)
    }
}

impl Replay<'_> {
    /// The checks, less those of a target that `dataset` lacks.
    pub fn checks(&self, dataset: &Dataset) -> Vec<Check> {
        let check = |stored: &StoredCheck| Check {
            step: stored.step.clone(),
            column: stored.column.clone(),
            rule: Arc::clone(&stored.rule),
            inputs: stored.inputs.iter().map(|&node| self.nodes[node].clone()).collect(),
            rows: Rows(stored.rows.map(|node| self.nodes[node].clone())),
            fatal: stored.fatal,
        };
        let is_readable = |check: &Check| {
            let mut sources = Node::walk(&check.inputs).into_iter().filter_map(Node::source_name);
            sources.all(|name| dataset.schema().fields().find(name).is_some())
        };
        self.fitted.checks.iter().map(check).filter(is_readable).collect()
    }
}
