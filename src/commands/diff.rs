//! What moved between two fits.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::arrays::to_json;
use crate::fitted::changes::{changes, membership, some};
use crate::fitted::state::StateDigests;
use crate::fitted::{Fitted, level_codes};
use crate::graph::Node;
use crate::plan::StepRecord;
use crate::{Error, Result};

const FIGURES: [&str; 6] = ["coverage", "distinct", "mean", "std", "min", "max"];

/// Each of `before` and `after` is a run folder, or a copy of its `fitted/`.
pub fn diff(before: &Path, after: &Path) -> Result<String> {
    let (was, is) = (&Fitted::load(before)?, &Fitted::load(after)?);
    let (old_nodes, new_nodes) = (was.replay()?.nodes, is.replay()?.nodes);
    let compare = |part: fn(&Fitted) -> Value| changes("", &part(was), &part(is));
    let settings = |fit: &Fitted| {
        let steps: Value = fit.steps.iter().map(|step| step.id.as_str()).collect();
        json!({"seed": fit.seed, "target": fit.target, "input": fit.reading, "steps": steps})
    };
    let mut sections = vec![("recipe".to_owned(), compare(settings))];
    for new in &is.steps {
        let old = was.steps.iter().find(|old| old.id == new.id);
        sections.extend(old.map(|old| (format!("step {}", new.id), step_changes(old, new))));
    }
    sections.push(("levels".to_owned(), level_changes(&old_nodes, &new_nodes)));
    let shares = |fit: &Fitted| -> Value {
        fit.inputs.iter().map(|input| (input.column.clone(), json!({"missing": input.missing}))).collect()
    };
    sections.push(("inputs".to_owned(), compare(shares)));
    if let (Some(old), Some(new)) = (distributions(before)?, distributions(after)?) {
        for (step, columns) in &new {
            sections.extend(old.get(step).map(|old| (format!("distributions at {step}"), changes("", old, columns))));
        }
    }
    let mut output = compare(|fit| json!({"columns": fit.outputs.iter().map(|it| it.field.name()).collect_vec()}));
    output.extend(recomputed((was, &old_nodes), (is, &new_nodes))?);
    sections.push(("output".to_owned(), output));

    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let text = sections.map(|(title, lines)| format!("{title}\n  {}", lines.join("\n  "))).join("\n");
    Ok(if text.is_empty() { "nothing moved".to_owned() } else { text })
}

fn step_changes(old: &StepRecord, new: &StepRecord) -> Vec<String> {
    let options = |step: &StepRecord| if step.options.is_null() { json!({}) } else { step.options.clone() };
    [changes("option", &options(old), &options(new)), changes("", &json!(old.learned), &json!(new.learned))].concat()
}

/// From the look-up tables themselves, which hold every level.
fn level_changes(old: &[Node], new: &[Node]) -> Vec<String> {
    let levels = |codes: &Node| {
        let table = codes.tables()[0].array();
        (0..table.len()).map(|level| to_json(table, level)).collect_vec()
    };
    let (old, new) = (level_codes(old), level_codes(new));
    let change = |name: &&str| Some(format!("{name}: {}", membership(&levels(old.get(name)?), &levels(new[name]))?));
    new.keys().sorted().filter_map(change).collect()
}

/// A line that names the columns which both fits have, but compute differently.
fn recomputed(was: (&Fitted, &[Node]), is: (&Fitted, &[Node])) -> Result<Option<String>> {
    let mut digests = StateDigests::default();
    let mut states = |(fit, nodes): (&Fitted, &[Node])| {
        let state = |it: &crate::fitted::Output| Ok((it.field.name().clone(), digests.node(&nodes[it.node])?));
        fit.outputs.iter().map(state).collect::<Result<Vec<_>>>()
    };
    let old: HashMap<_, _> = states(was)?.into_iter().collect();
    let moved = states(is)?.into_iter().filter(|(name, state)| old.get(name).is_some_and(|old| old != state));
    let names = some(moved.map(|(name, _)| name));
    Ok((!names.is_empty()).then(|| format!("computed differently: {names}")))
}

/// The main figures of each column at each `profile` step, if the run has any.
fn distributions(run: &Path) -> Result<Option<Map<String, Value>>> {
    let path = run.join("profile.json");
    let Some(text) = crate::io::storage::read(&path)? else { return Ok(None) };
    let damaged = |cause| Error::data(format!("{} is damaged: {cause}", path.display()));
    let profiles: Vec<Value> = serde_json::from_slice(&text).map_err(damaged)?;
    let column = |(name, all): (&String, &Value)| {
        let figures = FIGURES.iter().map(|&key| (key, all[key].clone()));
        let more = [("median", all["quantiles"]["0.5"].clone()), ("commonest", all["top"][0]["value"].clone())];
        (name.clone(), figures.chain(more).collect::<Value>())
    };
    let step = |profile: &Value| {
        let columns = profile["columns"].as_object().into_iter().flatten().map(column);
        let whole = [("(rows)".to_owned(), profile["rows"].clone())].into_iter().chain(columns);
        (profile["step"].as_str().unwrap_or_default().to_owned(), whole.collect())
    };
    Ok(Some(profiles.iter().map(step).collect()))
}
