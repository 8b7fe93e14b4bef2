//! Computes the graph. The engine names no step: it sees nodes, and requests for statistics of them.

mod cache;
pub mod cluster;
mod evaluator;
mod exec;
mod materialise;
mod order;
mod packed;
mod pass;
mod progress;
mod remembered;
mod scheduler;
mod shares;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

pub use exec::describe as describe_pass;
pub use pass::Pass;
pub use progress::Progress;
pub use scheduler::{Engine, Placement};

use crate::graph::NodeId;
use crate::io::input::Dataset;
use crate::resources::Resources;

/// What all units of work in this process share.
struct Workspace {
    dataset: Arc<Dataset>,
    /// The position of each input column, by name.
    columns: HashMap<String, usize>,
    resources: Resources,
    cache: Arc<cache::Cache>,
    windows: RwLock<HashMap<NodeId, Arc<materialise::Materialised>>>,
    progress: Arc<Progress>,
}

impl Workspace {
    fn new(dataset: Arc<Dataset>, resources: &Resources, progress: Arc<Progress>, cache_bytes: usize) -> Self {
        Self {
            columns: dataset.schema().fields().iter().map(|field| field.name().clone()).zip(0..).collect(),
            cache: cache::Cache::new(resources, cache_bytes, &dataset),
            resources: resources.clone(),
            windows: Default::default(),
            dataset,
            progress,
        }
    }
}
