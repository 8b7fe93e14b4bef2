//! Computes nodes a block at a time, each at most once, and only where the cache does not have them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::Workspace;
use super::cache::{CachedColumn, is_decoded_number};
use super::materialise::Materialised;
use crate::arrays::Memo;
use crate::graph::{Definition, Eval, Node, NodeId};
use crate::io::input::Cursor;
use crate::resources::BLOCK_ROWS;
use crate::{Error, Result};

pub struct Evaluator<'a> {
    workspace: &'a Workspace,
    slots: Vec<Slot>,
    by_node: HashMap<NodeId, usize>,
    /// Whether what is computed may be needed by a later pass.
    fills_cache: bool,
    block: usize,
}

struct Slot {
    node: Node,
    inputs: Vec<usize>,
    /// How many times a block asks for it at most. After the last, its memory is free for the next node.
    uses: usize,
    uses_left: usize,
    value: Option<ArrayRef>,
    cached: Option<Arc<CachedColumn>>,
    /// False once the cache has refused a block, and for an input that is only read as numbers.
    store: bool,
    memo: Memo,
    /// With the block that it reads next.
    cursor: Option<(Cursor, usize)>,
    window: Option<Arc<Materialised>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(workspace: &'a Workspace, fills_cache: bool) -> Self {
        Self { workspace, slots: Vec::new(), by_node: HashMap::new(), fills_cache, block: 0 }
    }

    /// Announces one call of [`Self::get`] per block, and returns the slot to ask for.
    pub fn want(&mut self, node: &Node) -> usize {
        self.want_for(node, true)
    }

    fn want_for(&mut self, node: &Node, store: bool) -> usize {
        let index = self.by_node.get(&node.id()).copied().unwrap_or_else(|| self.add(node));
        self.slots[index].uses += 1;
        self.slots[index].store |= store && self.fills_cache;
        index
    }

    fn add(&mut self, node: &Node) -> usize {
        let window = node.has_window().then(|| self.workspace.windows.read().get(&node.id()).cloned()).flatten();
        let inputs = if window.is_some() { &[] } else { node.inputs() };
        let stores_inputs = !is_decoded_number(node) && !node.stands_in_for_input();
        let inputs = inputs.iter().map(|input| self.want_for(input, stores_inputs)).collect();
        let worth_caching =
            node.source_name().is_some() || is_decoded_number(node) || node.op().is_some_and(|op| op.worth_caching());
        self.slots.push(Slot {
            node: node.clone(),
            inputs,
            uses: 0,
            uses_left: 0,
            value: None,
            cached: worth_caching.then(|| self.workspace.cache.column(node)),
            store: false,
            memo: Memo::default(),
            cursor: None,
            window,
        });
        self.by_node.insert(node.id(), self.slots.len() - 1);
        self.slots.len() - 1
    }

    /// Starts to fetch from a server the input columns that `blocks` need and the cache lacks.
    pub fn read_ahead(&mut self, blocks: &Range<usize>) {
        let Workspace { dataset, columns, .. } = self.workspace;
        if !dataset.is_remote() || blocks.is_empty() {
            return;
        }
        let (mut uses, mut needed): (Vec<_>, _) = (self.slots.iter().map(|slot| slot.uses).collect(), Vec::new());
        // A slot comes after its inputs.
        for (index, slot) in self.slots.iter().enumerate().rev() {
            if uses[index] == 0 || slot.cached.as_ref().is_some_and(|column| column.get(blocks.start).is_some()) {
                slot.inputs.iter().for_each(|&input| uses[input] -= 1);
            } else if let Some(&column) = slot.node.source_name().and_then(|name| columns.get(name)) {
                needed.push((index, column));
            }
        }
        for &(index, column) in needed.iter().rev() {
            let cursor = dataset.cursor(column, blocks.start * BLOCK_ROWS);
            self.slots[index].cursor = Some((cursor.read_ahead(blocks.end * BLOCK_ROWS, needed.len()), blocks.start));
        }
    }

    /// Moves to a block, and returns its number of rows.
    pub fn seek(&mut self, block: usize) -> usize {
        self.block = block;
        for slot in &mut self.slots {
            (slot.uses_left, slot.value) = (slot.uses, None);
        }
        self.rows()
    }

    fn rows(&self) -> usize {
        (self.workspace.dataset.rows() - self.block * BLOCK_ROWS).min(BLOCK_ROWS)
    }

    pub fn get(&mut self, index: usize) -> Result<ArrayRef> {
        let value = match self.slots[index].value.take() {
            Some(value) => value,
            None => self.fetch(index)?,
        };
        let slot = &mut self.slots[index];
        slot.uses_left = slot.uses_left.saturating_sub(1);
        slot.value = (slot.uses_left > 0).then(|| Arc::clone(&value));
        Ok(value)
    }

    fn fetch(&mut self, index: usize) -> Result<ArrayRef> {
        if let Some(value) = self.slots[index].cached.as_ref().and_then(|column| column.get(self.block)) {
            return value;
        }
        let value = self.compute(index)?;
        let slot = &mut self.slots[index];
        if let Some(column) = slot.cached.as_ref().filter(|_| slot.store) {
            slot.store = self.workspace.cache.put(column, self.block, &value);
        }
        Ok(value)
    }

    fn compute(&mut self, index: usize) -> Result<ArrayRef> {
        let (block, rows, first_row) = (self.block, self.rows(), self.block * BLOCK_ROWS);
        let inputs = (0..self.slots[index].inputs.len()).map(|input| self.get(self.slots[index].inputs[input]));
        let inputs = &inputs.collect::<Result<Vec<_>>>()?;
        let Slot { node, memo, cursor, window, .. } = &mut self.slots[index];
        match node.definition() {
            Definition::Map(op) => {
                op.eval(&mut Eval { inputs, tables: node.tables(), data_type: node.data_type(), rows, first_row, memo })
            }
            Definition::Window(_) => window.as_ref().expect("windows are materialised first").block(block, rows),
            Definition::Source(name) => {
                let column = self.workspace.columns.get(name);
                let column = *column.ok_or_else(|| Error::data(format!("the input has no column `{name}`")))?;
                let open = cursor.take().filter(|(_, next)| *next == block);
                let mut open = open.map_or_else(|| self.workspace.dataset.cursor(column, first_row), |open| open.0);
                let value = open.read(rows)?;
                *cursor = Some((open, block + 1));
                Ok(value)
            }
        }
    }
}
