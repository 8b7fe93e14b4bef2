//! What a command may use: threads, memory and spill space. None of them can change a result.

mod memory;
mod spill;
mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use memory::{Evict, Memory, Reservation};
pub use store::{Store, Stored, array_from_bytes, array_to_bytes};

/// Rows are cut into blocks of this many by their position in the whole input. Float sums are formed per block, so
/// changing it changes results in their last bits.
pub const BLOCK_ROWS: usize = 16_384;

#[derive(Clone, Debug)]
pub struct Resources {
    pub threads: usize,
    pub memory: Arc<Memory>,
    pub store: Arc<Store>,
}

impl Resources {
    /// `None` means every core, a safe share of the machine's memory, and the system's temporary folder.
    pub fn new(threads: Option<usize>, memory_limit: Option<usize>, spill_dir: Option<PathBuf>) -> Self {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let memory = Arc::new(Memory::new(memory_limit));
        let store = Arc::new(Store::new(Arc::clone(&memory), spill_dir.unwrap_or_else(std::env::temp_dir)));
        Self { threads: threads.max(1), memory, store }
    }

    /// `work(0)` to `work(count - 1)`, spread over the threads and returned in that order.
    pub fn map<T: Send>(&self, count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let helpers = self.threads.min(count).saturating_sub(1);
        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
        let drain = || std::iter::from_fn(claim).map(|index| (index, work(index))).collect::<Vec<_>>();
        let mut done = std::thread::scope(|scope| {
            let handles: Vec<_> = (0..helpers).map(|_| scope.spawn(drain)).collect();
            let mut done = drain();
            for handle in handles {
                done.extend(handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

impl Default for Resources {
    fn default() -> Self {
        Self::new(None, None, None)
    }
}
