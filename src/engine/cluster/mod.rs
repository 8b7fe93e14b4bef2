//! Runs passes on other machines.
//!
//! The driver fits as usual. Whenever all fits are waiting, it writes their requests as one job into a folder that
//! every machine sees, and has executors run the job's units. Each unit leaves its partial results in that folder.
//! Only `ballista` needs the `cluster` feature: it takes a job's name and its units' numbers to the executors.

#[cfg(feature = "cluster")]
pub mod ballista;
mod driver;
mod folder;
mod job;
mod shipped;
mod units;
mod worker;

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(super) use self::driver::Driver;
use self::folder::OwnFolder;
pub use self::worker::Worker;
use crate::Result;

/// Whatever brings units to [`Worker`]s.
pub trait Executors: Send + Sync {
    /// Fails if nothing answers.
    fn reach(&self) -> Result<()>;

    /// Has [`Worker::run`] called with `ticket` and each unit, at least once. An error means that no retry can help.
    fn run(&self, ticket: &str, units: &[usize]) -> Result<Outcome>;
}

pub enum Outcome {
    Done,
    /// Some units may not have run, for this reason.
    Broken(String),
}

/// One command's use of a cluster.
pub struct Cluster {
    executors: Box<dyn Executors>,
    folder: OwnFolder,
    numbers: AtomicU32,
}

impl Cluster {
    /// Touches nothing yet. Every executor must see `shared` under the same name.
    pub fn new(executors: impl Executors + 'static, shared: &Path) -> Self {
        Self { executors: Box::new(executors), folder: OwnFolder::within(shared), numbers: AtomicU32::new(0) }
    }

    /// Comes before any other work, so that a wrong address or folder shows at once.
    pub fn open(&self) -> Result<()> {
        self.executors.reach()?;
        self.folder.create()
    }

    /// Removes the command's files from shared storage, after which its units refuse to start.
    pub fn close(&self) {
        self.folder.remove();
    }

    /// For a file's name.
    fn next_number(&self) -> u32 {
        self.numbers.fetch_add(1, Relaxed)
    }
}
