//! What a run learned: all that `apply` needs, and nothing of the machine or the moment.

pub mod changes;
mod checks;
mod features;
mod format;
mod history;
pub mod lock;
mod shares;
mod side;
pub mod state;
mod tables;
pub mod trained_on;

use std::collections::HashSet;

use arrow::datatypes::FieldRef;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::shares::{Gauges, Shares, level_codes};
use crate::Result;
use crate::column::{Kind, Role};
use crate::graph::{Constant, Flat, FlatNode, Node, Rows};
use crate::io::input::{Dataset, Reading, Wanted};
use crate::plan::{Fitting, StepRecord};
use crate::recipe::{Recipe, TargetSpec};
use crate::transform::{Sink, Watched};

/// A fitted recipe. Nodes are named by their position in `nodes`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    pub name: String,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetSpec>,
    pub reading: Reading,
    /// Of the training rows, for each input column that `apply` reads.
    #[serde(default)]
    pub inputs: Vec<Shares>,
    pub steps: Vec<StepRecord>,
    pub outputs: Vec<Output>,
    /// Some output was folded in training, so training rows must not be applied to.
    pub folded: bool,
    /// Boolean: the rows that `apply` keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rows: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    watches: Vec<StoredWatch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checks: Vec<checks::StoredCheck>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    side_tables: IndexMap<String, side::StoredSide>,
    nodes: Vec<FlatNode>,
    #[serde(skip)]
    tables: Vec<Constant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    #[serde(with = "format::field")]
    pub field: FieldRef,
    pub kind: Kind,
    pub role: Role,
    /// The ids of the steps on the way to it.
    pub steps: Vec<String>,
    /// The columns on the way to it, the input's too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
    pub node: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredWatch {
    step: String,
    column: String,
    problem: String,
    fatal: bool,
    node: usize,
    rows: Option<usize>,
}

/// The graph of a [`Fitted`], ready to run.
pub struct Replay<'a> {
    pub fitted: &'a Fitted,
    pub nodes: Vec<Node>,
}

impl Fitted {
    pub fn new(recipe: &Recipe, reading: Reading, fitting: &Fitting) -> Self {
        let mut graph = Flat::for_replay();
        let (columns, parents) = (&fitting.table.columns, features::parents(fitting));
        let output = |column: &crate::column::Column| Output {
            field: column.field(),
            kind: column.kind,
            role: column.role,
            steps: column.lineage.clone(),
            via: features::ancestors(column, &parents),
            node: graph.add(&column.node),
        };
        let outputs = columns.iter().map(output).collect();
        let rows = fitting.table.rows.kept_elsewhere.0.as_ref().map(|rows| graph.add(rows));
        let checks = fitting.checks_at_apply.iter().map(|check| checks::StoredCheck::new(check, &mut graph)).collect();
        let watch = |watch: &crate::steps::Watch| {
            Some(StoredWatch {
                node: graph.position(&watch.node)?,
                rows: watch.rows.kept_elsewhere.0.as_ref().map(|rows| graph.add(rows)),
                step: watch.step.clone(),
                column: watch.column.clone(),
                problem: watch.problem.clone(),
                fatal: watch.fatal,
            })
        };
        Self {
            name: recipe.name.clone(),
            seed: recipe.seed,
            target: recipe.target.clone(),
            inputs: Vec::new(),
            steps: fitting.steps.clone(),
            folded: columns.iter().any(|column| column.node.taint().folded),
            watches: fitting.watches.iter().filter_map(watch).collect(),
            side_tables: side::set_aside(&mut graph.tables, &fitting.side_readings),
            checks,
            nodes: graph.nodes,
            tables: graph.tables,
            reading,
            outputs,
            rows,
        }
    }

    pub fn replay(&self) -> Result<Replay<'_>> {
        Ok(Replay { fitted: self, nodes: Flat::new(self.nodes.clone(), self.tables.clone()).build()? })
    }

    /// From the nodes of an earlier [`Self::replay`].
    pub fn replay_again(&self, nodes: Vec<Node>) -> Replay<'_> {
        Replay { fitted: self, nodes }
    }
}

impl Replay<'_> {
    /// The input columns that it reads. The target is optional unless a feature or a filter rests on it.
    pub fn wanted(&self) -> Vec<Wanted> {
        let Fitted { outputs, rows, checks, .. } = self.fitted;
        let essential =
            outputs.iter().filter(|output| output.role != Role::Target).map(|output| output.node).chain(*rows);
        let essential = essential.chain(checks.iter().flat_map(checks::StoredCheck::required));
        let checked = checks.iter().flat_map(|check| check.inputs()).map(|&node| &self.nodes[node]);
        let required: HashSet<_> =
            Node::walk(essential.map(|node| &self.nodes[node])).into_iter().map(Node::id).collect();
        let taken_as_is = self.nodes.iter().flat_map(|node| {
            let as_is = |(input, _): &(usize, &Node)| !node.op().is_some_and(|op| op.takes_any_number(*input));
            node.inputs().iter().enumerate().filter(as_is).map(|(_, input)| input)
        });
        let typed: HashSet<_> = taken_as_is
            .chain(checked)
            .chain(outputs.iter().map(|output| &self.nodes[output.node]))
            .map(Node::id)
            .collect();
        let wanted = |node: &Node| {
            Some(Wanted {
                name: node.source_name()?.to_owned(),
                data_type: node.data_type().clone(),
                any_number: !typed.contains(&node.id()) && crate::arrays::is_number(node.data_type()),
                required: required.contains(&node.id()),
            })
        };
        self.nodes.iter().filter_map(wanted).collect()
    }

    /// The output and the watches, less those of a target that `dataset` lacks.
    pub fn roots(&self, dataset: &Dataset) -> (Sink, Vec<Watched>) {
        let mut present: HashSet<&str> = dataset.schema().fields().iter().map(|field| field.name().as_str()).collect();
        dataset.history().only.iter().for_each(|name| _ = present.remove(name.as_str()));
        let readable = |node: usize| {
            Node::walk([&self.nodes[node]]).into_iter().filter_map(Node::source_name).all(|name| present.contains(name))
        };
        let rows =
            |node: Option<usize>| Rows(node.map(|node| self.nodes[node].clone())).intersect(&history::applied(dataset));
        let outputs = self.fitted.outputs.iter().filter(|output| output.role != Role::Target || readable(output.node));
        let columns = outputs.map(|output| (output.field.clone(), self.nodes[output.node].clone())).collect();
        let watched = |watch: &StoredWatch| Watched {
            step: watch.step.clone(),
            column: watch.column.clone(),
            problem: watch.problem.clone(),
            fatal: watch.fatal,
            node: self.nodes[watch.node].clone(),
            rows: rows(watch.rows),
        };
        let watches = self.fitted.watches.iter().filter(|watch| readable(watch.node)).map(watched).collect();
        (Sink { folder: "", columns, rows: rows(self.fitted.rows) }, watches)
    }
}
