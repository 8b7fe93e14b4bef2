//! Records what a recipe reads, learns and writes.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::run::{Trained, train_with};
use super::{Runner, Summary};
use crate::Result;
use crate::arrays::is_number;
use crate::fitted::lock::{Learned, Lock, LockedColumn, LockedFolder, LockedStep};
use crate::fitted::state::{StateDigests, digest_of};
use crate::graph::{Node, Rows};
use crate::io::input::{Dataset, logical_type};
use crate::plan::Fitting;
use crate::recipe::Recipe;
use crate::stats::{Stats, in_order};
use crate::steps::Edit;
use crate::transform::{Destination, Sink, Written};

/// Longer facts, such as a vocabulary, would bury the rest of a lock file.
const MOST_FACT_BYTES: usize = 240;

/// A lock without its columns' figures, which cost another scan.
pub(super) struct Computed {
    pub lock: Lock,
    pub summary: Summary,
    pub dataset: Arc<Dataset>,
    /// One for each of the lock's inputs, and for each of its outputs.
    pub inputs: Vec<(Node, Rows)>,
    pub outputs: Vec<(Node, Rows)>,
}

/// The lock of a recipe, not yet written, and the summary that `run` would give.
pub fn lock(recipe: &Recipe, runner: &Runner) -> Result<(Lock, Summary)> {
    let Computed { mut lock, summary, dataset, inputs, outputs } = compute(recipe, None, runner)?;
    let figures = figures(&dataset, inputs.iter().chain(&outputs), runner)?;
    lock.inputs.iter_mut().chain(&mut lock.outputs).zip(figures).for_each(|(column, own)| column.figures = own);
    Ok((lock, summary))
}

/// Digests the input columns that `earlier` lists or, with none, those that the recipe reads.
pub(super) fn compute(recipe: &Recipe, earlier: Option<&Lock>, runner: &Runner) -> Result<Computed> {
    let (dataset, mut inputs) = (runner.open(&recipe.input)?, Vec::new());
    let input_sink = |fitting: &Fitting, sinks: &[Sink]| {
        let listed = |lock: &Lock| lock.inputs.iter().map(|input| input.column.clone()).collect();
        let sink = sink_of(&dataset, &earlier.map_or_else(|| columns_read(fitting, sinks), listed));
        inputs.extend(sink.columns.iter().map(|(_, node)| (node.clone(), Rows::ALL)));
        (!inputs.is_empty()).then_some(sink)
    };
    let Trained { fitting, mut written, warnings, .. } =
        train_with(recipe, &dataset, Destination::Nowhere, runner, input_sink)?;
    let read = written.pop_if(|_| !inputs.is_empty());

    let (mut digests, mut steps, mut learned) = (StateDigests::default(), Vec::new(), Vec::new());
    for (step, effect) in fitting.steps.iter().zip(&fitting.effects) {
        steps.push(LockedStep { step: step.id.clone(), digest: hex(digests.step(effect)?) });
        let short = step.learned.iter().filter(|(_, facts)| facts.to_string().len() <= MOST_FACT_BYTES);
        learned.extend(short.sorted_by_key(|(column, _)| *column).map(|(column, facts)| Learned {
            step: step.id.clone(),
            column: column.clone(),
            facts: facts.clone(),
        }));
    }
    let folder = |sink: &Written| LockedFolder {
        folder: sink.folder.to_owned(),
        rows: sink.rows,
        digest: hex(digest_of(&sink.digests)),
    };
    let lock = Lock {
        input_rows: dataset.rows() as u64,
        inputs: read.as_ref().map(locked_columns).unwrap_or_default(),
        folders: written.iter().map(folder).collect(),
        outputs: locked_columns(&written[0]),
        steps,
        learned,
    };
    let training = fitting.table.rows.training();
    let outputs = fitting.table.columns.iter().map(|column| (column.node.clone(), training.clone())).collect();
    Ok(Computed { lock, summary: Summary::of(&written, None, warnings), dataset, inputs, outputs })
}

/// The names of all that reaches the output, or that a step learned from.
fn columns_read(fitting: &Fitting, sinks: &[Sink]) -> HashSet<String> {
    let made = fitting.effects.iter().flat_map(|effect| &effect.edits).filter_map(Edit::column);
    let nodes = Node::walk(sinks.iter().flat_map(Sink::nodes).chain(made.map(|column| &column.node)));
    let studied = fitting.effects.iter().flat_map(|effect| &effect.studied).cloned();
    nodes.into_iter().filter_map(Node::source_name).map(str::to_owned).chain(studied).collect()
}

fn sink_of(dataset: &Dataset, names: &HashSet<String>) -> Sink {
    let fields = dataset.schema().fields().iter().filter(|field| names.contains(field.name()));
    let columns = fields.sorted_by_key(|field| field.name()).map(|field| {
        let source = Node::source(field.name(), logical_type(field.data_type()));
        // The cache holds floats as numbers, in which every kind of missing value is one.
        let node = if *source.data_type() == DataType::Float64 { source.number() } else { source };
        (Arc::new(Field::new(field.name(), node.data_type().clone(), true)), node)
    });
    Sink { folder: "input", columns: columns.collect(), rows: Rows::ALL }
}

fn hex(digest: u64) -> String {
    format!("{digest:016x}")
}

fn locked_columns(sink: &Written) -> Vec<LockedColumn> {
    let columns = sink.schema.fields().iter().zip(&sink.digests).map(|(field, &digest)| LockedColumn {
        column: field.name().clone(),
        data_type: logical_type(field.data_type()),
        digest: hex(digest),
        figures: Map::new(),
    });
    columns.collect()
}

/// See [`LockedColumn::figures`].
pub(super) fn figures<'a>(
    dataset: &Arc<Dataset>,
    columns: impl IntoIterator<Item = &'a (Node, Rows)>,
    runner: &Runner,
) -> Result<Vec<Map<String, Value>>> {
    async fn of(node: &Node, stats: Stats) -> Result<Map<String, Value>> {
        let (rows, present) = futures::try_join!(stats.count(), stats.count_present(node))?;
        let mut figures = vec![("missing", json!(rows - present))];
        if present > 0 && is_number(node.data_type()) {
            let all = stats.moments(node).await?;
            figures.extend([("mean", json!(all.mean())), ("min", json!(all.min)), ("max", json!(all.max))]);
        }
        Ok(figures.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
    runner.progress.begin("measuring");
    let engine = runner.engine(dataset, usize::MAX)?;
    engine.drive(in_order(columns.into_iter().map(|(node, rows)| of(node, engine.stats().over(rows.clone())))))
}
