//! Columns kept between passes: in memory while there is room, and then on disk. An evicted one is decoded or
//! computed again, to the same bits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::ArrayRef;
use parking_lot::Mutex;

use super::packed::Packing;
use crate::Result;
use crate::arrays::same_array;
use crate::graph::ops::AsNumber;
use crate::graph::{Node, NodeId};
use crate::io::input::Dataset;
use crate::resources::{BLOCK_ROWS, Evict, Reservation, Resources, Store, Stored};

/// The disk holds at most this many times the memory limit: past that, reading it back is unlikely to beat decoding.
const DISK_SHARE: usize = 4;

/// Input numbers that cannot be narrowed are decoded again about as fast as fresh memory is taken for them. So beyond
/// this much, only the columns in progress are kept.
const FEW_WIDE_BYTES: usize = 32 << 20;

pub struct Cache {
    columns: Mutex<Columns>,
    usage: Arc<Usage>,
    store: Arc<Store>,
    /// In memory and on disk together.
    budget: AtomicUsize,
    memory_budget: usize,
    /// For input numbers at their full width.
    wide_budget: usize,
    blocks: usize,
    /// How many of the last columns to be used are likely to be used again soon.
    working_set: u64,
}

struct Usage {
    memory: Reservation,
    total: AtomicUsize,
    wide: AtomicUsize,
}

#[derive(Default)]
struct Columns {
    /// Each with the time of its last use.
    by_node: HashMap<NodeId, (Arc<CachedColumn>, u64)>,
    clock: u64,
}

pub struct CachedColumn {
    contents: Mutex<Contents>,
    usage: Arc<Usage>,
    /// Codes and masks save the most work per byte, so they go last.
    compact: bool,
    /// It holds numbers or times of the input.
    decoded: bool,
}

#[derive(Default)]
struct Contents {
    blocks: Vec<Option<(Packing, Place)>>,
    /// The dictionaries that were stored last, which are counted already.
    counted: Vec<ArrayRef>,
    in_memory: usize,
    total: usize,
    wide: usize,
}

#[derive(Clone)]
enum Place {
    Memory(ArrayRef),
    Disk(Arc<Stored>),
}

pub fn is_decoded_number(node: &Node) -> bool {
    node.op_as::<AsNumber>().is_some() && node.inputs()[0].source_name().is_some()
}

impl Cache {
    pub fn new(resources: &Resources, most_bytes: usize, dataset: &Dataset) -> Arc<Self> {
        let (limit, blocks) = (resources.memory.limit(), dataset.rows().div_ceil(BLOCK_ROWS));
        let in_progress = (resources.threads + 2) * 9 * dataset.rows();
        let (total, wide) = Default::default();
        let on_disk = (resources.store.room_on_disk() / 4).min(limit.saturating_mul(DISK_SHARE));
        let cache = Arc::new(Self {
            columns: Mutex::default(),
            usage: Arc::new(Usage { memory: resources.memory.reserve("cached columns"), total, wide }),
            store: Arc::clone(&resources.store),
            budget: AtomicUsize::new(most_bytes.min(limit / 2 + on_disk)),
            memory_budget: limit / 2,
            // Fetching again from a server costs far more.
            wide_budget: if dataset.is_remote() { usize::MAX } else { in_progress.max(FEW_WIDE_BYTES) },
            blocks,
            working_set: 16 * resources.threads as u64,
        });
        resources.memory.add_cache(Arc::downgrade(&cache) as _);
        cache
    }

    /// While the caller holds it, it gives way to reservations alone, never to other columns.
    pub fn column(&self, node: &Node) -> Arc<CachedColumn> {
        let new = || CachedColumn {
            contents: Mutex::new(Contents { blocks: vec![None; self.blocks], ..Contents::default() }),
            usage: Arc::clone(&self.usage),
            compact: node.data_type().is_integer() && node.source_name().is_none()
                || *node.data_type() == arrow::datatypes::DataType::Boolean,
            decoded: is_decoded_number(node) || node.source_name().is_some() && node.data_type().is_primitive(),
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
                |(column, _): &(Arc<CachedColumn>, u64)| column.contents.lock().blocks.iter().all(Option::is_some);
            if needed.insert(node.id()) && !by_node.get(&node.id()).is_some_and(is_whole) {
                waiting.extend(node.inputs());
            }
        }
        by_node.retain(|id, _| needed.contains(id));
    }

    /// Keeps a block, and says whether there was room.
    pub fn put(&self, column: &CachedColumn, block: usize, array: &ArrayRef) -> bool {
        let (packing, narrow) = Packing::of(array);
        let new_entries = match &packing {
            Packing::Keys(Some(entries)) if column.meets(entries, self.working_set as usize) => Some(entries),
            _ => None,
        };
        let entry_bytes = new_entries.map_or(0, |entries| entries.get_buffer_memory_size());
        let bytes = entry_bytes + narrow.get_buffer_memory_size();
        let wide = if column.decoded && matches!(packing, Packing::Whole) { bytes } else { 0 };
        loop {
            let too_wide = wide > 0 && self.usage.wide.load(Relaxed) + wide > self.wide_budget;
            if !too_wide && self.usage.total.load(Relaxed) + bytes <= self.budget.load(Relaxed) {
                break;
            }
            let helps = |column: &CachedColumn| !too_wide || column.contents.lock().wide > 0;
            let Some(id) = self.victim(|column| Arc::strong_count(column) == 1 && helps(column)) else { return false };
            let evicted = self.columns.lock().by_node.remove(&id);
            drop(evicted);
        }
        let memory = &self.usage.memory;
        let take = |bytes, budget| bytes == 0 || memory.size() + bytes <= budget && memory.try_grow(bytes);
        // Dictionaries cannot go to disk, so the last of the memory is left to them.
        let (place, in_memory) = if take(bytes, self.memory_budget / 8 * 7) {
            (Place::Memory(narrow), bytes)
        } else if let Some(place) = self.spill(narrow).filter(|_| take(entry_bytes, self.memory_budget)) {
            (place, entry_bytes)
        } else {
            return false;
        };
        self.usage.total.fetch_add(bytes, Relaxed);
        self.usage.wide.fetch_add(wide, Relaxed);
        let mut contents = column.contents.lock();
        contents.blocks[block] = Some((packing, place));
        contents.in_memory += in_memory;
        contents.total += bytes;
        contents.wide += wide;
        true
    }

    /// A disk that fails is done without.
    fn spill(&self, narrow: ArrayRef) -> Option<Place> {
        let stored =
            self.store.spill(narrow).inspect_err(|_| _ = self.budget.fetch_min(self.memory_budget / 8 * 7, Relaxed));
        stored.ok().map(|stored| Place::Disk(Arc::new(stored)))
    }

    /// Outside the working set the newest column goes first: steps sweep the table in one order, so evicting the
    /// oldest would always take the one that is needed next.
    fn victim(&self, eligible: impl Fn(&Arc<CachedColumn>) -> bool) -> Option<NodeId> {
        let Columns { by_node, clock } = &*self.columns.lock();
        let victim = by_node.iter().filter(|(_, (column, _))| eligible(column)).min_by_key(|(_, (column, used))| {
            let recent = *clock - used < self.working_set;
            (Arc::strong_count(column) > 1, recent, column.compact, if recent { *used } else { *clock - used })
        });
        victim.map(|(&id, _)| id)
    }
}

impl CachedColumn {
    pub fn get(&self, block: usize) -> Option<Result<ArrayRef>> {
        let (packing, place) = self.contents.lock().blocks[block].clone()?;
        Some(match place {
            Place::Memory(narrow) => packing.unpack(narrow),
            Place::Disk(stored) => stored.get().and_then(|narrow| packing.unpack(narrow)),
        })
    }

    /// Whether a dictionary is new. It remembers the last `most`.
    fn meets(&self, entries: &ArrayRef, most: usize) -> bool {
        let counted = &mut self.contents.lock().counted;
        let is_new = !counted.iter().any(|known| same_array(known, entries));
        if is_new {
            counted.insert(0, Arc::clone(entries));
            counted.truncate(most);
        }
        is_new
    }
}

impl Drop for CachedColumn {
    fn drop(&mut self) {
        let Contents { in_memory, total, wide, .. } = self.contents.get_mut();
        self.usage.memory.shrink(*in_memory);
        self.usage.total.fetch_sub(*total, Relaxed);
        self.usage.wide.fetch_sub(*wide, Relaxed);
    }
}

impl Evict for Cache {
    /// Moves a column to disk, less the blocks that rest on a dictionary.
    fn evict(&self) -> bool {
        let Some(id) = self.victim(|column| column.contents.lock().in_memory > 0) else { return false };
        let Some((column, _)) = self.columns.lock().by_node.get(&id).cloned() else { return true };
        let mut contents = column.contents.lock();
        for block in &mut contents.blocks {
            *block = match block.take() {
                Some((Packing::Keys(Some(_)), _)) => None,
                Some((packing, Place::Memory(narrow))) => self.spill(narrow).map(|place| (packing, place)),
                other => other,
            };
        }
        contents.counted.clear();
        self.usage.memory.shrink(std::mem::take(&mut contents.in_memory));
        true
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Cache({} bytes)", self.usage.total.load(Relaxed))
    }
}
