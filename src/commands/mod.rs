//! What the commands do, without the command line.

mod apply;
mod profile;
mod run;
mod validate;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use serde_json::{Map, Value, json};

pub use apply::{apply, apply_batches};
pub use profile::{ProfileOptions, examine, profile};
pub use run::{Trained, run, train};
pub use validate::{plan, validate};

use crate::Result;
use crate::engine::{Engine, Placement, Progress};
use crate::io::input::Dataset;
use crate::resources::Resources;
use crate::transform::{Written, digest};

/// How a command runs. Nothing here can change its result.
#[derive(Clone, Default)]
pub struct Runner {
    pub resources: Resources,
    pub progress: Arc<Progress>,
    pub placement: Placement,
}

impl Runner {
    fn engine(&self, dataset: &Arc<Dataset>, cache_bytes: usize) -> Result<Rc<Engine>> {
        Engine::new(Arc::clone(dataset), &self.resources, Arc::clone(&self.progress), cache_bytes, self.placement)
    }
}

/// The line of JSON that a command ends with.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub status: &'static str,
    /// Of the main output.
    pub rows: u64,
    pub columns: usize,
    pub output: Option<String>,
    /// Covers the output's values.
    pub digest: String,
    pub warnings: Vec<String>,
    /// What happened, for people.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Summary {
    fn of(written: &[Written], output: Option<&std::path::Path>, warnings: Vec<String>) -> Self {
        Self {
            status: "ok",
            rows: written[0].rows,
            columns: written[0].digests.len(),
            output: output.map(|path| path.display().to_string()),
            digest: digest(written),
            warnings,
            notes: Vec::new(),
        }
    }
}

/// What every manifest holds.
fn manifest(
    runner: &Runner,
    dataset: &Dataset,
    written: &[Written],
    summary: &Summary,
    started: Instant,
) -> Map<String, Value> {
    let folders: Map<_, _> = written
        .iter()
        .map(|sink| (if sink.folder.is_empty() { "." } else { sink.folder }.to_owned(), sink.rows.into()))
        .collect();
    let entries = [
        ("featmill", env!("CARGO_PKG_VERSION").into()),
        ("inputs", json!(dataset.files())),
        ("input_rows", dataset.rows().into()),
        ("rows", folders.into()),
        ("columns", summary.columns.into()),
        ("digest", summary.digest.as_str().into()),
        ("warnings", json!(summary.warnings)),
        ("threads", runner.resources.threads.into()),
        ("passes", runner.progress.passes().into()),
        ("seconds", json!({"total": started.elapsed().as_secs_f64()})),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
