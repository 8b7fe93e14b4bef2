//! A run's part of the page. It rests on what the fit knows already, and on a few requests of bounded cost.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Section, page, profile};
use crate::Result;
use crate::column::{Column, Kind};
use crate::plan::{Description, Fitting};
use crate::stats::{LevelLimits, Stats, in_order};
use crate::steps::profile::{Aim, Groups, Profile, Study};
use crate::transform::Written;

/// Bins' target rates are counted in this many blocks at the start of the input, for this many columns.
const LEADING_BLOCKS: usize = 2;
const MOST_BINNED: usize = 40;
const MOST_BINS: usize = 50;
/// An output of up to this many cells is compared with its holdout without being asked.
const MOST_CELLS_COMPARED: usize = 1_000_000;
/// The page shows what a step learned of this many columns; `fitted.json` has all.
const MOST_LEARNED: usize = 1000;

/// What the page needs from the engine.
pub struct Survey {
    description: Description,
    input_rows: usize,
    /// Training rows: before the first step, and after each.
    rows: Vec<u64>,
    /// For each step.
    bins: Vec<Vec<Value>>,
    output: Option<Profile>,
}

impl Survey {
    pub async fn of(description: Description, fitting: &Fitting, stats: &Stats) -> Result<Self> {
        let mut before = fitting.table.rows.clone();
        before.kept_in_training = Default::default();
        let count = async |rows: &crate::column::RowSets| stats.over(rows.training()).count().await;
        let rows = in_order([&before].into_iter().chain(&fitting.rows_after).map(count));
        let bins = in_order((0..fitting.steps.len()).map(|step| bins(fitting, step, stats)));
        let (rows, bins, output) = futures::try_join!(rows, bins, output(fitting, stats))?;
        Ok(Self { description, input_rows: stats.input_rows(), rows, bins, output })
    }
}

/// The target in each bin that a `bin` step made.
async fn bins(fitting: &Fitting, step: usize, stats: &Stats) -> Result<Vec<Value>> {
    if fitting.steps[step].step != "bin" {
        return Ok(Vec::new());
    }
    let blocks = 0..stats.blocks().end.min(LEADING_BLOCKS);
    let whole = blocks == stats.blocks();
    let stats = stats.over(fitting.rows_after[step].training()).in_blocks(blocks);
    let aim = Aim::of(fitting.target.as_ref(), &stats).await?;
    let classes = aim.as_ref().and_then(|aim| Some(&aim.outcome.classes.as_ref()?.names));
    let target = aim.as_ref().and(fitting.target.as_ref());
    let target = target.map(|target| json!({"column": target.column.name, "classes": classes}));
    let count = async |column: &Column| {
        let levels = stats.levels_within(&column.node, LevelLimits { min_count: 0, max_levels: Some(MOST_BINS) });
        let mut groups = Groups::of_levels(&*levels.await?, MOST_BINS)?;
        groups.count(&column.node, &stats, aim.as_ref()).await?;
        Ok(json!({"source": column.made_from.first(), "groups": groups, "target": target, "whole": whole}))
    };
    let made = fitting.added[step].iter().filter(|column| column.kind == Kind::Categorical);
    in_order(made.take(MOST_BINNED).map(count)).await
}

/// Training against holdout, where no `profile` step does that and it costs little.
async fn output(fitting: &Fitting, stats: &Stats) -> Result<Option<Profile>> {
    let table = &fitting.table;
    let cheap = fitting.profiles.is_empty() && stats.input_rows() * table.columns.len() <= MOST_CELLS_COMPARED;
    let Some(holdout) = table.rows.holdout().filter(|_| cheap) else { return Ok(None) };
    let training = stats.over(table.rows.training());
    if training.count().await? == 0 {
        return Ok(None);
    }
    let study = Study { target: fitting.target.as_ref(), salt: 0, draws: true, compares: true };
    study.with_holdout(&table.columns, &training, Some(&stats.over(holdout))).await.map(Some)
}

pub fn run_page(survey: &Survey, fitting: &Fitting, written: &[Written], warnings: &[String]) -> Result<String> {
    let Survey { description, rows, .. } = survey;
    let entries = |id: &str| {
        let all = fitting.reports.iter().filter(|(stem, _)| **stem != "profile");
        let all = all.flat_map(|(stem, entries)| entries.iter().map(move |entry| (*stem, entry)));
        all.filter(|(_, entry)| entry["step"] == id).collect_vec()
    };
    let columns = [description.input.len()].into_iter().chain(fitting.steps.iter().map(|step| step.columns));
    let columns = columns.collect_vec();
    let (mut texts, mut charts) = (Vec::new(), Vec::new());
    for (index, (step, outline)) in fitting.steps.iter().zip(&description.steps).enumerate() {
        let (entries, added) = (entries(&step.id), &fitting.added[index]);
        texts.push(json!({
            "id": step.id,
            "step": step.step,
            "options": step.options.as_object().filter(|all| !all.is_empty()).map(|_| flow(&step.options)),
            "rows": rows[index..=index + 1],
            "columns": columns[index..=index + 1],
            "added": added.iter().take(12).map(|column| &column.name).collect_vec(),
            "added_count": added.len(),
            "profile": fitting.profiles.iter().position(|(id, _)| *id == step.id),
            "learned": !(step.learned.is_empty() && entries.is_empty()),
        }));
        charts.push(json!({
            "id": step.id,
            "after": outline.after,
            "learned": step.learned.iter().take(MOST_LEARNED).collect_vec(),
            "learned_count": step.learned.len(),
            "entries": entries,
            "bins": survey.bins[index],
        }));
    }
    let last_steps = fitting.table.columns.iter().map(|column| column.touched_by.last()).unique().collect_vec();
    let folder = |one: &Written| json!({"name": one.folder, "rows": one.rows, "columns": one.digests.len()});
    let text = json!({
        "input": {"rows": survey.input_rows, "columns": description.input.len()},
        "folders": written.iter().map(folder).collect_vec(),
        "split": fitting.table.rows.held_out.is_some(),
        "steps": texts,
    });
    let run = Section { text, charts: json!({"steps": charts, "last_steps": last_steps}) };
    let profiles = fitting.profiles.iter().map(|(id, one)| profile::section(id, one));
    let profiles = profiles.chain(survey.output.iter().map(|one| profile::section("output", one)));
    page(&description.name, warnings, run, profiles.collect())
}

/// Options on one line, much as a recipe has them.
fn flow(options: &Value) -> String {
    match options {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).join(", ")),
        Value::Object(all) => {
            format!("{{{}}}", all.iter().map(|(key, one)| format!("{key}: {}", flow(one))).join(", "))
        }
        other => other.to_string(),
    }
}
