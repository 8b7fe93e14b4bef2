//! Replays a fitted recipe on new rows.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::{Runner, Summary, manifest};
use crate::Result;
use crate::fitted::{Fitted, Replay};
use crate::io::input::Dataset;
use crate::io::publish::{Command, Publication};
use crate::transform::{Destination, Written, transform};

fn replay(
    replay: &Replay<'_>,
    dataset: &Arc<Dataset>,
    to: Destination<'_>,
    runner: &Runner,
) -> Result<(Vec<Written>, Vec<String>)> {
    let (engine, (sink, watches)) = (runner.engine(dataset, usize::MAX)?, replay.roots(dataset));
    runner.progress.begin("writing");
    engine.begin_last_passes();
    let (written, faults) = engine.drive(transform(&engine.stats(), &[sink], &watches, to))?;
    Ok((written, [dataset.warnings(), faults].concat()))
}

/// `run` is a run folder, or a copy of its `fitted/`.
pub fn apply(run: &Path, input: &[PathBuf], output: &Path, runner: &Runner) -> Result<Summary> {
    let (started, fitted) = (Instant::now(), Fitted::load(run)?);
    let publication = Publication::begin(output, Command::Apply, &[input, &[run.to_owned()]].concat())?;
    let graph = fitted.replay()?;
    runner.progress.begin("reading");
    let dataset = Arc::new(Dataset::open_as(input, &fitted.reading, &graph.wanted(), &runner.resources)?);
    let to = Destination::Files { root: publication.dir(), codec: None, rows_per_file: None };
    let (written, warnings) = replay(&graph, &dataset, to, runner)?;
    let summary = Summary::of(&written, Some(output), warnings);
    let mut manifest = manifest(runner, &dataset, &written, &summary, started);
    manifest.insert("recipe".to_owned(), fitted.name.as_str().into());
    publication.commit(manifest)?;
    Ok(summary)
}

/// Replays a fit on rows in memory. Returns the output, and any warnings.
pub fn apply_batches(
    fitted: &Fitted,
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    runner: &Runner,
) -> Result<(Written, Vec<String>)> {
    let graph = fitted.replay()?;
    let dataset = Arc::new(Dataset::from_batches_as(schema, batches, &fitted.reading, &graph.wanted())?);
    let (mut written, warnings) = replay(&graph, &dataset, Destination::Memory, runner)?;
    Ok((written.remove(0), warnings))
}
