//! Drafts a recipe from a profile's findings.

mod draft;
mod example;
mod steps;

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use self::draft::Draft;
pub use self::example::write_example;
use super::{Runner, Summary, examine};
use crate::arrays::is_number;
use crate::column::Role;
use crate::error::counted;
use crate::fitted::state::digest_of;
use crate::io::input::InputSpec;
use crate::steps::profile::{Finding, FindingKind, Profile};
use crate::steps::{MOST_AMBIGUOUS_VALUES, Task, usual_positive};
use crate::{Error, Result};

/// With fewer rows, a holdout would be too small to score on.
const FEWEST_ROWS_TO_SPLIT: u64 = 100;

/// The kind of model that the features are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Model {
    /// Scaled numbers and flags.
    Linear,
    /// Numbers as they are, and codes.
    Tree,
    /// Flags alone.
    Bayes,
}

struct Advice<'a> {
    profile: &'a Profile,
    model: Model,
}

/// The recipe's text. Its paths are as given, so it belongs in the working directory.
pub fn init(input: &InputSpec, target: Option<&str>, model: Model, runner: &Runner) -> Result<(String, Summary)> {
    let dataset = runner.open(input)?;
    if dataset.rows() == 0 {
        return Err(Error::data("there are no rows to draft a recipe from"));
    }
    let profile = examine(&dataset, target, runner)?;
    let (advice, mut draft) = (Advice { profile: &profile, model }, Draft::default());
    let (rows, columns) = (profile.rows, profile.columns.len());
    let purpose = ["a linear model", "trees", "naive Bayes"][model as usize];
    let size = format!("{} of {}", counted(rows, "row"), counted(columns, "column"));
    draft.comment("", &format!("Features for {purpose}, drafted from {size}."));
    draft.comment("", "Paths are relative to this file. Check it with `featmill validate`, then `featmill run` it.");
    draft.key("version", &json!(1), "");
    advice.input(input, &mut draft);
    advice.target(&mut draft);
    let ids = advice.found(FindingKind::IdLike);
    if !ids.is_empty() {
        draft.key("ids", &json!(ids), "Nearly every row has a value of its own, which a model could only memorise.");
    }
    advice.steps(&mut draft);
    let name = input.paths[0].file_stem().and_then(|stem| stem.to_str()).filter(|stem| !stem.contains(['*', '?', '[']));
    draft.key("output", &json!(Path::new("out").join(name.unwrap_or("features"))), "");
    let digest = format!("{:016x}", digest_of(&draft.text));
    let warnings = dataset.warnings();
    Ok((draft.text, Summary { status: "ok", rows, columns, output: None, digest, warnings, notes: Vec::new() }))
}

impl<'a> Advice<'a> {
    /// Those of a kind that are about features.
    fn findings(&self, kind: FindingKind) -> impl Iterator<Item = &'a Finding> {
        let Profile { findings, columns, .. } = self.profile;
        let features = |finding: &&Finding| finding.columns.iter().all(|name| columns[name].role == Role::Feature);
        findings.iter().filter(move |finding| finding.kind == kind).filter(features)
    }

    /// The features that have a finding of a kind.
    fn found(&self, kind: FindingKind) -> Vec<&'a str> {
        self.findings(kind).flat_map(|finding| &finding.columns).map(String::as_str).collect()
    }

    fn input(&self, input: &InputSpec, draft: &mut Draft) {
        let (mut options, mut why) = (json!(input.options), Vec::new());
        for finding in self.findings(FindingKind::FreeText) {
            options["types"][&finding.columns[0]] = json!("text");
            why.push(finding.sentence.as_str());
        }
        for finding in self.findings(FindingKind::Sentinel) {
            // One list for all columns leaves no place for a column's own.
            let by_column = options.get("missing").is_none_or(|lists| lists.is_object());
            if by_column && options["missing"][&finding.columns[0]].is_null() {
                let value = &finding.evidence["value"];
                let whole = value.as_f64().filter(|x| x.fract() == 0.0 && x.abs() < 1e15).map(|x| json!(x as i64));
                options["missing"][&finding.columns[0]] = json!([whole.as_ref().unwrap_or(value)]);
            }
            why.push(&finding.sentence);
        }
        let paths = input.paths.iter().map(|path| json!(path.to_string_lossy())).collect_vec();
        let path = paths.iter().exactly_one().map_or_else(|_| json!(paths), Value::clone);
        let options = options.as_object_mut().map(std::mem::take).filter(|options| !options.is_empty());
        let long = options.map(|options| [("path".to_owned(), path.clone())].into_iter().chain(options).collect());
        why.iter().for_each(|sentence| draft.comment("", sentence));
        draft.key("input", &long.unwrap_or(path), "");
    }

    /// `None` if no step could learn from the target.
    fn task(&self) -> Option<Task> {
        let task = self.profile.target.as_ref()?.task;
        Some(if self.is_ambiguous() && self.model == Model::Bayes { Task::Multiclass } else { task })
    }

    fn is_ambiguous(&self) -> bool {
        let column = self.profile.columns.values().find(|column| column.role == Role::Target);
        column.is_some_and(|it| it.data_type.is_integer() && matches!(it.distinct, Some(3..=MOST_AMBIGUOUS_VALUES)))
    }

    fn target(&self, draft: &mut Draft) {
        let Some((name, column)) = self.profile.columns.iter().find(|(_, column)| column.role == Role::Target) else {
            return;
        };
        let own = self.profile.findings.iter().filter(|finding| finding.columns == [name.as_str()]);
        own.for_each(|finding| draft.comment("", &finding.sentence));
        let Some((target, task)) = self.profile.target.as_ref().zip(self.task()) else {
            return draft.key("target", &json!(name), "");
        };
        let (mut spec, mut why) = (json!({"column": name, "task": task}), "");
        if self.is_ambiguous() {
            why = "Its whole values could be classes (multiclass) or amounts (regression): check `task`.";
        } else if task == Task::Binary && usual_positive(&target.classes).is_none() {
            let rarer = &target.classes[usize::from(target.counts[1] <= target.counts[0])];
            let number = is_number(&column.data_type).then(|| serde_json::from_str(rarer).ok()).flatten();
            spec["positive"] = number.unwrap_or_else(|| json!(rarer));
            why = "The rarer class is taken to count as 1: check `positive`.";
        }
        draft.key("target", &spec, why);
        if column.count >= FEWEST_ROWS_TO_SPLIT {
            let mut split = json!({"holdout": 0.2});
            if task != Task::Regression {
                split["stratify"] = json!(true);
            }
            let why = "Rows that no step learns from, to score a model honestly. If the model will predict the future, \
                       add `time: COLUMN` in place of any `stratify`.";
            draft.key("split", &split, why);
        }
    }
}
