//! The library's face: thin wrappers over what the commands use, so that the rest of the crate is free to change.

mod fitted;
mod recipe;

use std::path::PathBuf;

pub use self::fitted::{Applied, Fitted};
pub use self::recipe::{Fit, Recipe};
use crate::commands::Runner;
use crate::resources::Resources;
use crate::{Error, ErrorKind, Result};

/// What a fit or an apply may use. None of it can change a result.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// One per core if left out.
    pub threads: Option<usize>,
    /// In bytes, for all calls together. Half of the machine's or the container's memory if left out.
    pub memory: Option<usize>,
    /// Where columns go that do not fit in memory. The system's temporary folder if left out.
    pub spill_dir: Option<PathBuf>,
}

impl From<Limits> for Resources {
    fn from(Limits { threads, memory, spill_dir }: Limits) -> Self {
        Self::new(threads, memory, spill_dir)
    }
}

/// Gives `work` a runner of its own, since a failure stops all that shares one.
fn with_runner<T: Send>(resources: Resources, work: impl FnOnce(&Runner) -> Result<T> + Send) -> Result<T> {
    let work = || work(&Runner::new(resources));
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    // The engine has a runtime of its own, which Tokio will not start on a thread of the caller's.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
