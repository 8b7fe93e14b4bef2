use std::path::Path;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;

use super::{Limits, with_runner};
use crate::Result;
use crate::commands::replay_batches;
use crate::graph::Node;
use crate::io::input::Wanted;
use crate::resources::{BLOCK_ROWS, Resources};

/// What a recipe learned. Make it once and share it: any number of threads can apply it at the same time.
#[derive(Clone)]
pub struct Fitted {
    inner: crate::fitted::Fitted,
    resources: Resources,
    /// Its graph and the columns that it reads, worked out once for all calls.
    nodes: Vec<Node>,
    wanted: Vec<Wanted>,
}

/// What an apply gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applied {
    /// In the fitted schema, less the target if the input had none.
    pub rows: RecordBatch,
    pub warnings: Vec<String>,
}

impl Fitted {
    pub(super) fn new(inner: crate::fitted::Fitted, resources: Resources) -> Result<Self> {
        let graph = inner.replay()?;
        let (wanted, nodes) = (graph.wanted(), graph.nodes);
        Ok(Self { inner, resources, nodes, wanted })
    }

    /// Opens a run folder, a copy of its `fitted/`, or a folder that [`Self::save`] wrote.
    pub fn load(run: impl AsRef<Path>) -> Result<Self> {
        let resources = Resources::default();
        Self::new(crate::fitted::Fitted::load_with(run.as_ref(), &resources)?, resources)
    }

    /// Writes a folder that [`Self::load`] and `featmill apply` take.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.inner.without_side_tables().save(folder.as_ref(), &self.resources)
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { resources: limits.into(), ..self }
    }

    /// Reads a side table that the recipe joins. A fit keeps none, so that none is stale unnoticed.
    pub fn with_table(mut self, name: &str, path: impl AsRef<Path>) -> Result<Self> {
        self.inner.bind_tables(&[(name.to_owned(), path.as_ref().to_owned())], &self.resources)?;
        Self::new(self.inner, self.resources)
    }

    /// Transforms new rows, to the same bits as `featmill apply`. Columns are bound by name, and extra ones ignored.
    pub fn apply(&self, rows: &RecordBatch) -> Result<Applied> {
        self.inner.require_tables()?;
        // One block gives other threads nothing to do, and starting them would take longer than the work.
        let threads = if rows.num_rows() <= BLOCK_ROWS { 1 } else { self.resources.threads };
        with_runner(Resources { threads, ..self.resources.clone() }, |runner| {
            let graph = self.inner.replay_again(self.nodes.clone());
            let (mut written, warnings) =
                replay_batches(&graph, &self.wanted, rows.schema(), vec![rows.clone()], runner)?;
            let only = written.batches.len() == 1;
            let rows = written.batches.pop_if(|_| only);
            Ok(Applied { rows: rows.map_or_else(|| concat_batches(&written.schema, &written.batches), Ok)?, warnings })
        })
    }
}

impl std::fmt::Debug for Fitted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fitted").field("name", &self.inner.name).finish_non_exhaustive()
    }
}
