//! Describes a data set, with no recipe.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use super::{Runner, Summary, manifest};
use crate::Result;
use crate::io::input::{Dataset, InputSpec};
use crate::io::publish::{Command, Publication};
use crate::plan::Plan;
use crate::recipe::Recipe;

pub fn profile(input: InputSpec, target: Option<&str>, output: &Path, runner: &Runner) -> Result<Summary> {
    let started = Instant::now();
    let publication = Publication::begin(output, Command::Profile, &input.paths)?;
    runner.progress.begin("reading");
    let dataset = Arc::new(Dataset::open(&input, &runner.resources)?);
    let mut recipe = Recipe::parse(&json!({"input": "-", "steps": ["profile"]}).to_string(), "profile".as_ref(), &[])?;
    recipe.target = target.map(|column| crate::recipe::TargetSpec { column: column.to_owned(), ..Default::default() });
    // No file was written for errors to point into.
    (recipe.at, recipe.steps[0].at) = Default::default();

    // No column is needed again once it is described, so the cache need hold only those in progress.
    let engine = runner.engine(&dataset, (runner.resources.threads + 2) * 9 * dataset.rows())?;
    runner.progress.begin("profiling");
    let fitting = engine.drive(Plan::new(&recipe, &dataset)?.fit(&engine.stats()))?;
    publication.write_json("profile.json", &fitting.reports["profile"])?;
    let summary = Summary {
        status: "ok",
        rows: dataset.rows() as u64,
        columns: dataset.schema().fields().len(),
        output: Some(output.display().to_string()),
        digest: format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(json!(fitting.reports["profile"]).to_string().as_bytes())
        ),
        warnings: dataset.warnings(),
        notes: Vec::new(),
    };
    publication.commit(manifest(runner, &dataset, &[], &summary, started))?;
    Ok(summary)
}
