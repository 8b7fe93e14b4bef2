//! DataFusion's memory pool, with a cache that gives way before a reservation fails.

use std::fmt::Debug;
use std::sync::{Arc, Weak};

use bytesize::ByteSize;
use datafusion::execution::memory_pool::{GreedyMemoryPool, MemoryConsumer, MemoryPool, MemoryReservation};
use parking_lot::Mutex;

use crate::{Error, ErrorKind, Result};

/// Holds memory that can be given back at any time.
pub trait Evict: Debug + Send + Sync {
    /// Frees something, or returns false if nothing is left.
    fn evict(&self) -> bool;
}

#[derive(Debug)]
pub struct Memory {
    limit: usize,
    pool: Arc<dyn MemoryPool>,
    caches: Mutex<Vec<Weak<dyn Evict>>>,
}

impl Memory {
    pub fn new(limit: Option<usize>) -> Self {
        let limit = limit.unwrap_or_else(|| machine_bytes() / 2);
        Self { limit, pool: Arc::new(GreedyMemoryPool::new(limit)), caches: Mutex::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn pool(&self) -> &Arc<dyn MemoryPool> {
        &self.pool
    }

    pub fn add_cache(&self, cache: Weak<dyn Evict>) {
        let mut caches = self.caches.lock();
        // A library's caller keeps one pool for any number of calls.
        caches.retain(|earlier| earlier.strong_count() > 0);
        caches.push(cache);
    }

    /// An empty reservation. `purpose` completes "not enough memory for ...".
    pub fn reserve(self: &Arc<Self>, purpose: &str) -> Reservation {
        Reservation { memory: Arc::clone(self), held: MemoryConsumer::new(purpose).register(&self.pool) }
    }

    fn evict(&self) -> bool {
        let caches: Vec<_> = self.caches.lock().iter().filter_map(Weak::upgrade).collect();
        caches.iter().any(|cache| cache.evict())
    }
}

/// Bytes counted against the limit until this is dropped.
#[derive(Debug)]
pub struct Reservation {
    memory: Arc<Memory>,
    held: MemoryReservation,
}

impl Reservation {
    /// Evicts cached columns if it must.
    pub fn resize(&self, bytes: usize) -> Result<()> {
        while self.held.try_resize(bytes).is_err() {
            if !self.memory.evict() {
                let needed = ByteSize((self.memory.pool.reserved() + bytes).saturating_sub(self.held.size()) as u64);
                let (purpose, limit) = (self.held.consumer().name(), ByteSize(self.memory.limit as u64));
                let message =
                    format!("not enough memory for {purpose}: raise --memory-limit from {limit} to {needed} or more");
                return Err(Error::new(ErrorKind::Memory, message));
            }
        }
        Ok(())
    }

    /// Takes more only if it is free.
    pub fn try_grow(&self, bytes: usize) -> bool {
        self.held.try_grow(bytes).is_ok()
    }

    pub fn shrink(&self, bytes: usize) {
        self.held.shrink(bytes);
    }

    pub fn size(&self) -> usize {
        self.held.size()
    }
}

/// The machine's memory, or the container's if that is less.
#[cfg(target_os = "linux")]
fn machine_bytes() -> usize {
    let info = rustix::system::sysinfo();
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let container = limits.iter().filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok());
    container.fold(info.totalram as usize * info.mem_unit as usize, usize::min)
}

#[cfg(not(target_os = "linux"))]
fn machine_bytes() -> usize {
    8 << 30
}
