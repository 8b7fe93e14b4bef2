//! Proves that a recipe still reads, learns and writes what its lock file records.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::lock::{Computed, compute, figures};
use super::{Runner, Summary};
use crate::fitted::changes::{changes, membership, some};
use crate::fitted::lock::{Lock, LockedColumn};
use crate::graph::{Node, Rows};
use crate::recipe::Recipe;
use crate::{Error, ErrorKind, Result};

const MOST_DETAILS: usize = 10;

/// What differs, and lines that say how.
type Difference = (String, Vec<String>);

/// Publishes nothing. A difference is an error that names the first input column, step or output column to show it.
pub fn verify(recipe: &Recipe, lock_path: &Path, runner: &Runner) -> Result<Summary> {
    let locked = Lock::load(lock_path)?;
    let now = compute(recipe, Some(&locked), runner)?;
    let Some((what, details)) = first_difference(&locked, &now, runner)? else {
        return Ok(Summary { notes: vec![format!("{} holds", lock_path.display())], ..now.summary });
    };
    let moved = moved(&locked.outputs, &now.lock.outputs).map(|(_, was)| format!("`{}`", was.column));
    let moved = Some(some(moved)).filter(|names| !names.is_empty());
    let lines = details.into_iter().take(MOST_DETAILS).chain(moved.map(|names| format!("output that moved: {names}")));
    let lines = lines.map(|line| format!("\n  {line}")).join("");
    let message = format!("{}: {what}{lines}\nIf this is intended, run `featmill lock`.", lock_path.display());
    Err(Error::new(ErrorKind::Differs, message))
}

fn first_difference(locked: &Lock, now: &Computed, runner: &Runner) -> Result<Option<Difference>> {
    let first_column = |role: &str, was: &[LockedColumn], is: &[LockedColumn], nodes: &[(Node, Rows)]| {
        let Some((position, was)) = moved(was, is).next() else { return Ok(None) };
        let measured = figures(&now.dataset, [&nodes[position]], runner)?.remove(0);
        let mut details = changes("type", &json!(was.data_type), &json!(is[position].data_type));
        details.extend(changes("", &was.figures.clone().into(), &measured.into()));
        Ok(Some((format!("the {role} column `{}` differs", was.column), details)))
    };
    let names = |columns: &[LockedColumn]| columns.iter().map(|it| it.column.as_str()).collect::<Value>();
    let ids = |lock: &Lock| lock.steps.iter().map(|it| it.step.as_str()).collect::<Value>();
    let rows = |lock: &Lock| lock.folders.iter().map(|it| (it.folder.clone(), json!(it.rows))).collect::<Value>();
    let listed = |what: &str, details: Vec<String>| Ok((!details.is_empty()).then(|| (what.to_owned(), details)));
    let lock = &now.lock;
    let checks: [&dyn Fn() -> Result<Option<Difference>>; 9] = [
        &|| listed("the input differs", changes("rows", &locked.input_rows.into(), &lock.input_rows.into())),
        &|| {
            let [was, is] = [locked, lock].map(|it| it.inputs.iter().map(|input| json!(input.column)).collect_vec());
            listed("the input's columns differ", Vec::from_iter(membership(&was, &is)))
        },
        &|| first_column("input", &locked.inputs, &lock.inputs, &now.inputs),
        &|| Ok(first_step(locked, lock)),
        &|| listed("the steps differ", changes("steps", &ids(locked), &ids(lock))),
        &|| listed("the output's rows differ", changes("rows in", &rows(locked), &rows(lock))),
        &|| listed("the output's columns differ", changes("columns", &names(&locked.outputs), &names(&lock.outputs))),
        &|| first_column("output", &locked.outputs, &lock.outputs, &now.outputs),
        &|| {
            let folder = locked.folders.iter().zip(&lock.folders).find(|(was, is)| was.digest != is.digest);
            Ok(folder.map(|(was, _)| (format!("the rows in {}/ differ", was.folder), Vec::new())))
        },
    ];
    checks.into_iter().find_map(|check| check().transpose()).transpose()
}

/// The locked columns whose type or values are not the same now, each with its present position.
fn moved<'a>(was: &'a [LockedColumn], is: &'a [LockedColumn]) -> impl Iterator<Item = (usize, &'a LockedColumn)> {
    let was: HashMap<_, _> = was.iter().map(|column| (&column.column, column)).collect();
    is.iter().enumerate().filter_map(move |(position, is)| {
        let was = *was.get(&is.column)?;
        (was.digest != is.digest || was.data_type != is.data_type).then_some((position, was))
    })
}

/// Among the steps that both recipes start with.
fn first_step(locked: &Lock, now: &Lock) -> Option<Difference> {
    let mut shared = locked.steps.iter().zip(&now.steps).take_while(|(was, is)| was.step == is.step);
    let id = &shared.find(|(was, is)| was.digest != is.digest)?.0.step;
    let [was, is] = [locked, now].map(|lock| {
        let own = lock.learned.iter().filter(|learned| learned.step == *id);
        own.map(|learned| (format!("`{}`", learned.column), learned.facts.clone())).collect::<Map<_, _>>()
    });
    Some((format!("the step `{id}` differs"), changes("", &was.into(), &is.into())))
}
