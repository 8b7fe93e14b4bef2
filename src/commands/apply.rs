//! Replays a fitted recipe on new rows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use serde_json::{Map, Value, json};

use super::{Runner, Summary, manifest};
use crate::Result;
use crate::fitted::trained_on::TrainedOn;
use crate::fitted::{Fitted, Gauges, Replay, Shares};
use crate::io::input::{Dataset, Wanted};
use crate::io::publish::{Command, Publication};
use crate::steps::Check;
use crate::transform::{Destination, Written, transform};

/// What `apply` takes beside its input.
#[derive(Default)]
pub struct ApplyOptions {
    /// Takes files that the recipe trained on, even if it has folded encodings.
    pub allow_training_rows: bool,
    /// The side tables, by name. A name may come with several paths.
    pub tables: Vec<(String, PathBuf)>,
    /// Earlier rows, which feed windows and are not written.
    pub history: Vec<PathBuf>,
}

fn replay(
    replay: &Replay<'_>,
    dataset: &Arc<Dataset>,
    to: Destination<'_>,
    runner: &Runner,
) -> Result<(Vec<Written>, Vec<String>, Vec<Shares>)> {
    let (engine, (sink, watches)) = (runner.engine(dataset, usize::MAX)?, replay.roots(dataset));
    runner.progress.begin("writing");
    engine.begin_last_passes();
    let failed = engine.drive(Check::judge_all(&replay.checks(dataset), &engine.stats()))?;
    // Only a manifest shows the shares.
    let gauges = Gauges::new(sink.nodes().filter(|_| matches!(to, Destination::Files { .. })), None);
    let (written, faults) = engine.drive(transform(&engine.stats(), &[sink], &watches, &gauges.conditions, to))?;
    let shares = gauges.shares(&written[0].counts, written[0].rows);
    Ok((written, [dataset.warnings(), failed, faults].concat(), shares))
}

/// `run` is a run folder, or a copy of its `fitted/`.
pub fn apply(run: &Path, input: &[PathBuf], output: &Path, options: &ApplyOptions, runner: &Runner) -> Result<Summary> {
    let (started, mut fitted) = (Instant::now(), Fitted::load_with(run, &runner.resources)?);
    let tables: Vec<_> = options.tables.iter().map(|(_, path)| path.clone()).collect();
    let read = [input, &options.history, &tables, &[run.to_owned()]].concat();
    let publication = Publication::begin(output, Command::Apply, &read)?;
    let of_tables = fitted.bind_tables(&options.tables, &runner.resources)?;
    fitted.require_tables()?;
    let graph = fitted.replay()?;
    let dataset = runner.open_with(input, || graph.open(input, &options.history, &runner.resources))?;
    let guarded = fitted.folded && !options.allow_training_rows;
    let unguarded = if guarded { TrainedOn::refuse(run, dataset.files(), &runner.resources)? } else { None };
    let dataset = Arc::new(dataset);
    let to = Destination::Files { root: publication.dir(), codec: None, rows_per_file: None };
    let (written, mut warnings, shares) = replay(&graph, &dataset, to, runner)?;
    warnings.extend(of_tables.into_iter().chain(unguarded));
    let summary = Summary::of(&written, Some(output), warnings);
    let mut manifest = manifest(runner, &dataset, &written, &summary, started);
    manifest.insert("recipe".to_owned(), fitted.name.as_str().into());
    manifest.insert("shares".to_owned(), beside_fit(&shares, &fitted.inputs).into());
    publication.commit(manifest)?;
    Ok(summary)
}

/// Each input column's shares, with those of the training rows.
fn beside_fit(shares: &[Shares], at_fit: &[Shares]) -> Map<String, Value> {
    let at_fit: HashMap<_, _> = at_fit.iter().map(|shares| (&shares.column, (shares.missing, shares.unseen))).collect();
    let entry = |Shares { column, missing, unseen }: &Shares| {
        let then = at_fit.get(column).copied().unwrap_or_default();
        (
            column.clone(),
            json!({"missing": missing, "missing_at_fit": then.0, "unseen": unseen, "unseen_at_fit": then.1}),
        )
    };
    shares.iter().map(entry).collect()
}

/// Replays a fit on rows in memory. Returns the output, and any warnings.
pub fn apply_batches(
    fitted: &Fitted,
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    runner: &Runner,
) -> Result<(Written, Vec<String>)> {
    fitted.require_tables()?;
    let graph = fitted.replay()?;
    replay_batches(&graph, &graph.wanted(), schema, batches, runner)
}

/// Likewise, for a caller that keeps the graph and its wanted columns between calls.
pub fn replay_batches(
    graph: &Replay<'_>,
    wanted: &[Wanted],
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    runner: &Runner,
) -> Result<(Written, Vec<String>)> {
    let dataset = Arc::new(Dataset::from_batches_as(schema, batches, &graph.fitted.reading, wanted)?);
    let (mut written, warnings, _) = replay(graph, &dataset, Destination::Memory, runner)?;
    Ok((written.remove(0), warnings))
}
