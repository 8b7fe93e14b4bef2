//! What the commands do, without the command line.

mod apply;
mod diff;
mod explain;
mod init;
mod lock;
mod profile;
mod run;
mod validate;
mod verify;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use serde_json::{Map, Value, json};

pub use apply::{ApplyOptions, apply, apply_batches, replay_batches};
pub use diff::diff;
pub use explain::explain;
pub use init::{Model, init, write_example};
pub use lock::lock;
pub use profile::{ProfileOptions, examine, profile};
pub use run::{Trained, run, train};
pub use validate::{plan, validate};
pub use verify::verify;

use crate::engine::cluster::Cluster;
use crate::engine::{Engine, Placement, Progress};
use crate::io::input::{Dataset, InputSpec, holds_nothing};
use crate::resources::Resources;
use crate::transform::{Written, digest};
use crate::{Error, ErrorKind, Result};

/// How a command runs. Nothing here can change its result.
#[derive(Clone, Default)]
pub struct Runner {
    pub resources: Resources,
    pub progress: Arc<Progress>,
    pub placement: Placement,
    /// Runs the passes, in place of this machine. It must be open.
    pub cluster: Option<Arc<Cluster>>,
    /// An input with no rows is an error of the kind [`ErrorKind::Empty`].
    pub skip_if_empty: bool,
}

impl Runner {
    pub fn new(resources: Resources) -> Self {
        Self {
            cluster: None,
            resources,
            progress: Arc::default(),
            placement: Placement::default(),
            skip_if_empty: false,
        }
    }

    fn open(&self, input: &InputSpec) -> Result<Arc<Dataset>> {
        self.open_with(&input.paths, || Dataset::open(input, &self.resources)).map(Arc::new)
    }

    fn open_with(&self, paths: &[std::path::PathBuf], open: impl FnOnce() -> Result<Dataset>) -> Result<Dataset> {
        self.progress.begin("reading");
        let opened = open();
        if self.skip_if_empty && opened.as_ref().map_or_else(|_| holds_nothing(paths), |dataset| dataset.rows() == 0) {
            return Err(Error::new(ErrorKind::Empty, "the input has no rows"));
        }
        opened
    }

    fn engine(&self, dataset: &Arc<Dataset>, cache_bytes: usize) -> Result<Rc<Engine>> {
        let engine =
            Engine::new(Arc::clone(dataset), &self.resources, Arc::clone(&self.progress), cache_bytes, self.placement)?;
        self.cluster.iter().try_for_each(|cluster| engine.send_to(cluster))?;
        Ok(engine)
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
    /// One summary for several recipes.
    pub fn joined(summaries: Vec<Self>) -> Self {
        let join = |mut all: Self, next: Self| {
            all.warnings.extend(next.warnings);
            all.notes.extend(next.notes);
            let digest = format!("{:016x}", xxhash_rust::xxh3::xxh3_64((all.digest + &next.digest).as_bytes()));
            Self { rows: all.rows + next.rows, columns: all.columns + next.columns, digest, ..all }
        };
        summaries.into_iter().reduce(join).expect("a command takes at least one recipe")
    }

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
