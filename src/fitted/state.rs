//! Digests of what was learned. Lock files hold them, so every later release must compute the same ones: they rest on
//! nodes as `fitted.json` stores them, and on the logical values of tables.

use std::collections::HashMap;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;
use crate::arrays::{Memo, digest};
use crate::graph::{Constant, Node, NodeId};
use crate::plan::Effect;
use crate::steps::Edit;

pub fn digest_of(value: &impl Serialize) -> u64 {
    xxh3_64(&serde_json::to_vec(value).expect("a fit serialises as JSON"))
}

#[derive(Default)]
pub struct StateDigests {
    nodes: HashMap<NodeId, u64>,
    tables: HashMap<u128, u64>,
}

impl StateDigests {
    /// Covers all that the node rests on.
    pub fn node(&mut self, node: &Node) -> Result<u64> {
        let node = node.replayed();
        if let Some(&known) = self.nodes.get(&node.id()) {
            return Ok(known);
        }
        let inputs = node.inputs().iter().map(|input| self.node(input)).collect::<Result<Vec<_>>>()?;
        let tables = node.tables().iter().map(|table| self.table(table)).collect::<Result<Vec<_>>>()?;
        let own = digest_of(&(node.definition(), node.data_type(), inputs, tables));
        self.nodes.insert(node.id(), own);
        Ok(own)
    }

    fn table(&mut self, table: &Constant) -> Result<u64> {
        if let Some(&known) = self.tables.get(&table.id()) {
            return Ok(known);
        }
        let own = digest_of(&(table.array().len(), digest(table.array(), 0, &mut Memo::default())?));
        self.tables.insert(table.id(), own);
        Ok(own)
    }

    /// Covers the columns that a step made and dropped, and the rows that it kept.
    pub fn step(&mut self, effect: &Effect) -> Result<u64> {
        let mut parts = Vec::new();
        for edit in &effect.edits {
            match edit {
                Edit::Add(made) | Edit::Replace(_, made) => parts.push(("make", &*made.name, self.node(&made.node)?)),
                Edit::Drop(name) => parts.push(("drop", name, 0)),
                Edit::Spare(_) => {}
            }
        }
        for keep in &effect.keeps {
            parts.push(("keep", "", self.node(keep)?));
        }
        Ok(digest_of(&parts))
    }
}
