//! Fits a recipe, transforms its input, and publishes a run folder.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Runner, Summary, manifest};
use crate::error::counted;
use crate::fitted::trained_on::{self, TrainedOn};
use crate::fitted::{Fitted, Gauges};
use crate::graph::{Node, Rows, ops};
use crate::io::input::Dataset;
use crate::io::publish::{Command, Publication};
use crate::plan::{Fitting, Plan};
use crate::recipe::Recipe;
use crate::report::{self, Survey};
use crate::steps::Watch;
use crate::transform::{Destination, Sink, Watched, Written, transform};
use crate::{Error, Result};

/// A fit, with the output that it gave the training input.
pub struct Trained {
    pub fitted: Fitted,
    pub fitting: Fitting,
    /// `features` first.
    pub written: Vec<Written>,
    pub warnings: Vec<String>,
    pub fit_time: Duration,
    /// For the page, where the output goes to files.
    pub survey: Option<Survey>,
}

/// Fits and transforms, and publishes nothing.
pub fn train(recipe: &Recipe, dataset: &Arc<Dataset>, to: Destination<'_>, runner: &Runner) -> Result<Trained> {
    train_with(recipe, dataset, to, runner, |_, _| None)
}

/// `extra` may add a last sink to the recipe's own.
pub(super) fn train_with(
    recipe: &Recipe,
    dataset: &Arc<Dataset>,
    to: Destination<'_>,
    runner: &Runner,
    extra: impl FnOnce(&Fitting, &[Sink]) -> Option<Sink>,
) -> Result<Trained> {
    let (started, plan) = (Instant::now(), Plan::new(recipe, dataset, &runner.resources)?);
    let engine = runner.engine(dataset, usize::MAX)?;
    let stats = engine.stats();
    runner.progress.begin("fitting");
    let outline = matches!(to, Destination::Files { .. }).then(|| crate::plan::describe(&plan));
    let fitting = engine.drive(plan.fit(&stats))?;
    let survey = outline.map(|outline| engine.drive(Survey::of(outline, &fitting, &stats))).transpose()?;
    let fit_time = started.elapsed();

    runner.progress.begin("writing");
    let (mut fitted, mut sinks) = (Fitted::new(recipe, dataset.reading(), &fitting), sinks(&fitting));
    sinks.extend(extra(&fitting, &sinks));
    let gauges = Gauges::new(&fitted.replay()?.nodes, Some(&engine.remembered().over(sinks[0].rows.clone())));
    engine.begin_last_passes();
    engine.keep_only(sinks.iter().flat_map(Sink::nodes).chain(&gauges.conditions));
    let needed: HashSet<_> = Node::walk(sinks.iter().flat_map(Sink::nodes)).into_iter().map(Node::id).collect();
    let watches: Vec<_> =
        fitting.watches.iter().filter(|watch| needed.contains(&watch.node.id())).map(watched).collect();
    let (written, faults) = engine.drive(transform(&stats, &sinks, &watches, &gauges.conditions, to))?;
    fitted.inputs = gauges.shares(&written[0].counts, written[0].rows);
    let warnings = [dataset.warnings(), fitting.warnings.clone(), faults].concat();
    Ok(Trained { fitted, fitting, written, warnings, fit_time, survey })
}

fn sinks(fitting: &Fitting) -> Vec<Sink> {
    let (columns, rows) = (&fitting.table.columns, &fitting.table.rows);
    let mut sinks = vec![Sink::new("features", columns, rows.training())];
    sinks.extend(rows.holdout().map(|rows| Sink::new("holdout", columns, rows)));
    for (folder, (conditions, own)) in &fitting.exports {
        sinks.push(Sink::new(folder, own.as_ref().unwrap_or(columns), Rows(Some(ops::any_of(conditions.clone())))));
    }
    sinks
}

/// Over the rows that were live at its step, on either side of the split.
fn watched(watch: &Watch) -> Watched {
    let Watch { step, column, node, rows, problem, fatal } = watch.clone();
    Watched { step, column, problem, fatal, node, rows: rows.live() }
}

pub fn run(recipe: &Recipe, runner: &Runner) -> Result<Summary> {
    let started = Instant::now();
    let output = recipe
        .output
        .as_ref()
        .ok_or_else(|| recipe.at.locate(Error::recipe("give `output` in the recipe, or `--output`")))?;
    let inputs: Vec<_> = recipe.tables.values().chain([&recipe.input]).flat_map(|input| input.paths.clone()).collect();
    let publication = Publication::begin(&output.path, Command::Run, &inputs)?;
    let dataset = runner.open(&recipe.input)?;
    let to =
        Destination::Files { root: publication.dir(), codec: output.compression, rows_per_file: output.rows_per_file };
    let Trained { fitted, fitting, written, warnings, fit_time, survey } = train(recipe, &dataset, to, runner)?;

    fitted.save(&publication.dir().join("fitted"), &runner.resources)?;
    let training_files = TrainedOn::new(dataset.files(), fitted.folded, &runner.resources)?;
    publication.write_json(format!("fitted/{}", trained_on::FILE), &training_files)?;
    publication.write_json("features.json", &fitted.replay()?.features())?;
    for (stem, entries) in &fitting.reports {
        publication.write_json(format!("{stem}.json"), entries)?;
    }
    if let Some(survey) = &survey {
        publication.write(report::FILE, report::run_page(survey, &fitting, &written, &warnings)?)?;
    }
    let notes = notes(&dataset, &fitting, &written);
    let summary = Summary { notes, ..Summary::of(&written, Some(&output.path), warnings) };
    let mut manifest = manifest(runner, &dataset, &written, &summary, started);
    manifest["seconds"]["fit"] = fit_time.as_secs_f64().into();
    manifest.insert("recipe".to_owned(), recipe.name.as_str().into());
    publication.commit(manifest)?;
    Ok(summary)
}

/// A line for the input, for each step, and for each folder.
fn notes(dataset: &Dataset, fitting: &Fitting, written: &[Written]) -> Vec<String> {
    let width = fitting.steps.iter().map(|step| step.id.len()).fold("features".len(), usize::max);
    let mut columns = dataset.schema().fields().len();
    let size = |name: &str, rows: u64, columns: usize| {
        format!("{name:width$}  {}, {}", counted(rows, "row"), counted(columns, "column"))
    };
    let mut notes = vec![size("input", dataset.rows() as u64, columns)];
    for (step, told) in fitting.steps.iter().zip(&fitting.notes) {
        let change = if step.columns == columns { String::new() } else { format!("{columns} -> ") };
        notes.push(format!("{:width$}  {change}{}", step.id, counted(step.columns, "column")));
        notes.extend(told.iter().map(|line| format!("{:width$}    {line}", "")));
        columns = step.columns;
    }
    notes.extend(written.iter().map(|sink| size(sink.folder, sink.rows, sink.digests.len())));
    notes
}
