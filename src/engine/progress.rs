//! How far the engine has got, for a progress bar or a signal handler on another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Counts blocks. Fitting plans more as it learns, so the total grows.
#[derive(Debug, Default)]
pub struct Progress {
    planned: AtomicU64,
    done: AtomicU64,
    passes: AtomicU64,
    stopped: AtomicBool,
    stage: parking_lot::Mutex<String>,
}

impl Progress {
    /// The blocks scanned, and those planned so far.
    pub fn blocks(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.planned.load(Relaxed))
    }

    pub fn passes(&self) -> u64 {
        self.passes.load(Relaxed)
    }

    pub fn stage(&self) -> String {
        self.stage.lock().clone()
    }

    /// Starts the count again under a new label.
    pub fn begin(&self, stage: impl Into<String>) {
        *self.stage.lock() = stage.into();
        self.done.store(0, Relaxed);
        self.planned.store(0, Relaxed);
    }

    pub(super) fn plan_pass(&self, blocks: usize) {
        self.passes.fetch_add(1, Relaxed);
        self.planned.fetch_add(blocks as u64, Relaxed);
    }

    pub(super) fn finish_block(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    /// Makes running units give up at their next block.
    pub(super) fn stop(&self, stopped: bool) {
        self.stopped.store(stopped, Relaxed);
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }
}
