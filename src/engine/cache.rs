//! Columns kept between passes. An evicted one is decoded or computed again, to the same bits.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use parking_lot::Mutex;

use super::packed::Packed;
use crate::Result;
use crate::arrays::{as_dictionary, same_array};
use crate::graph::{Node, NodeId};
use crate::resources::{Evict, Reservation, Resources};

pub struct Cache {
    columns: Mutex<Columns>,
    held: Arc<Reservation>,
    budget: usize,
    blocks: usize,
    /// How many of the last columns to be used are likely to be used again soon.
    working_set: u64,
}

#[derive(Default)]
struct Columns {
    /// Each with the time of its last use.
    by_node: HashMap<NodeId, (Arc<CachedColumn>, u64)>,
    clock: u64,
}

pub struct CachedColumn {
    blocks: Vec<OnceLock<Packed>>,
    /// The dictionaries that were stored last, which are counted already.
    counted: Mutex<Vec<ArrayRef>>,
    bytes: AtomicUsize,
    held: Arc<Reservation>,
    /// Codes and masks save the most work per byte, so they go last.
    compact: bool,
}

impl Cache {
    pub fn new(resources: &Resources, budget: usize, blocks: usize) -> Arc<Self> {
        let held = Arc::new(resources.memory.reserve("cached columns"));
        let working_set = 16 * resources.threads as u64;
        let cache = Arc::new(Self { columns: Mutex::default(), held, budget, blocks, working_set });
        resources.memory.add_cache(Arc::downgrade(&cache) as _);
        cache
    }

    /// It is not evicted while the caller holds it.
    pub fn column(&self, node: &Node) -> Arc<CachedColumn> {
        let new = || CachedColumn {
            blocks: (0..self.blocks).map(|_| OnceLock::new()).collect(),
            counted: Mutex::default(),
            bytes: AtomicUsize::new(0),
            held: Arc::clone(&self.held),
            compact: node.data_type().is_integer() && node.source_name().is_none()
                || *node.data_type() == arrow::datatypes::DataType::Boolean,
        };
        let Columns { by_node, clock } = &mut *self.columns.lock();
        *clock += 1;
        let (column, used) = by_node.entry(node.id()).or_insert_with(|| (Arc::new(new()), 0));
        *used = *clock;
        Arc::clone(column)
    }

    /// Frees all but the columns that computing `roots` would read.
    pub fn keep_only<'a>(&self, roots: impl IntoIterator<Item = &'a Node>) {
        let by_node = &mut self.columns.lock().by_node;
        let (mut waiting, mut needed): (Vec<_>, _) = (roots.into_iter().collect(), HashSet::new());
        while let Some(node) = waiting.pop() {
            let is_whole =
                |(column, _): &(Arc<CachedColumn>, u64)| column.blocks.iter().all(|block| block.get().is_some());
            if needed.insert(node.id()) && !by_node.get(&node.id()).is_some_and(is_whole) {
                waiting.extend(node.inputs());
            }
        }
        by_node.retain(|id, _| needed.contains(id));
    }

    /// Keeps a block, and says whether there was room.
    pub fn put(&self, column: &CachedColumn, block: usize, array: &ArrayRef) -> bool {
        let (packed, mut bytes) = Packed::new(array);
        if let Some(entries) = as_dictionary(array).map(|encoded| encoded.values()) {
            let mut counted = column.counted.lock();
            if !counted.iter().any(|known| same_array(known, entries)) {
                bytes += entries.get_buffer_memory_size();
                counted.insert(0, Arc::clone(entries));
                counted.truncate(self.working_set as usize);
            }
        }
        while self.held.size() + bytes > self.budget || !self.held.try_grow(bytes) {
            if !self.evict() {
                return false;
            }
        }
        column.bytes.fetch_add(bytes, Relaxed);
        _ = column.blocks[block].set(packed);
        true
    }
}

impl CachedColumn {
    pub fn get(&self, block: usize) -> Option<Result<ArrayRef>> {
        self.blocks[block].get().map(Packed::unpack)
    }
}

impl Drop for CachedColumn {
    fn drop(&mut self) {
        self.held.shrink(*self.bytes.get_mut());
    }
}

impl Evict for Cache {
    /// Outside the working set the newest column goes first: steps sweep the table in one order, so evicting the
    /// oldest would always take the one that is needed next.
    fn evict(&self) -> bool {
        let Columns { by_node, clock } = &mut *self.columns.lock();
        let idle = by_node.iter().filter(|(_, (column, _))| Arc::strong_count(column) == 1);
        let victim = idle.min_by_key(|(_, (column, used))| {
            let recent = *clock - used < self.working_set;
            (recent, column.compact, if recent { *used } else { *clock - used })
        });
        victim.map(|(&id, _)| id).is_some_and(|id| by_node.remove(&id).is_some())
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Cache({} bytes)", self.held.size())
    }
}
