//! The graph as a list, for storing and sending.

use std::collections::HashMap;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::{Constant, Definition, Node, NodeId};
use crate::{Error, Result};

/// A node whose inputs and tables are positions in a [`Flat`].
#[derive(Clone, Serialize, Deserialize)]
pub struct FlatNode {
    #[serde(flatten)]
    pub definition: Definition,
    #[serde(rename = "type")]
    pub data_type: DataType,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<usize>,
}

/// Nodes numbered in the order in which they were added, so the order in which fits finished leaves no trace.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flat {
    pub nodes: Vec<FlatNode>,
    pub tables: Vec<Constant>,
    #[serde(skip)]
    replay: bool,
    #[serde(skip)]
    node_positions: HashMap<NodeId, usize>,
    #[serde(skip)]
    table_positions: HashMap<u128, usize>,
}

impl Flat {
    pub fn new(nodes: Vec<FlatNode>, tables: Vec<Constant>) -> Self {
        Self { nodes, tables, ..Self::default() }
    }

    /// Takes each node in the form that `apply` computes.
    pub fn for_replay() -> Self {
        Self { replay: true, ..Self::default() }
    }

    /// Adds a node and all that it rests on, and returns its position.
    pub fn add(&mut self, node: &Node) -> usize {
        if let Some(position) = self.position(node) {
            return position;
        }
        let node = if self.replay { node.replayed() } else { node };
        let inputs = node.inputs().iter().map(|input| self.add(input)).collect();
        let mut add_table = |table: &Constant| {
            *self.table_positions.entry(table.id()).or_insert_with(|| {
                self.tables.push(table.clone());
                self.tables.len() - 1
            })
        };
        let tables = node.tables().iter().map(&mut add_table).collect();
        let (definition, data_type) = (node.definition().clone(), node.data_type().clone());
        self.nodes.push(FlatNode { definition, data_type, inputs, tables });
        self.node_positions.insert(node.id(), self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    /// Adds `stand_in` to take the place of `node` in all that is added later.
    pub fn substitute(&mut self, node: NodeId, stand_in: &Node) {
        let position = self.add(stand_in);
        self.node_positions.insert(node, position);
    }

    pub fn position(&self, node: &Node) -> Option<usize> {
        self.node_positions.get(&if self.replay { node.replayed() } else { node }.id()).copied()
    }

    /// The nodes again, by position.
    pub fn build(&self) -> Result<Vec<Node>> {
        fn pick<T: Clone>(all: &[T], positions: &[usize]) -> Result<Vec<T>> {
            let picked = positions.iter().map(|&position| all.get(position).cloned()).collect::<Option<_>>();
            picked.ok_or_else(|| Error::data("the stored graph refers to a part that it lacks"))
        }
        let mut nodes = Vec::with_capacity(self.nodes.len());
        for flat in &self.nodes {
            let (inputs, tables) = (pick(&nodes, &flat.inputs)?, pick(&self.tables, &flat.tables)?);
            nodes.push(Node::new(flat.definition.clone(), flat.data_type.clone(), inputs, tables));
        }
        Ok(nodes)
    }
}
