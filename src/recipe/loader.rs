//! What the parts of one load share: the problems so far, the limits and the variables.

use std::collections::HashMap;
use std::sync::Arc;

use super::tree::{Source, Spot};
use super::validate::Validator;
use super::vars::Variables;
use super::{PartialRecipe, Recipe, yaml};
use crate::error::Problem;
use crate::steps::Registration;
use crate::{Error, ErrorKind, Result};

pub const MAX_NESTING: usize = 32;
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const MAX_PROBLEMS: usize = 100;

/// The problems found so far, and how much more may be expanded.
#[derive(Default)]
pub struct Report {
    problems: Vec<Problem>,
    cut_short: bool,
    expanded: usize,
}

impl Report {
    pub fn add(&mut self, error: Error) {
        for problem in error.problems {
            if self.problems.len() == MAX_PROBLEMS {
                self.cut_short = true;
            } else if !self.problems.contains(&problem) {
                // An alias repeats its anchor's faults.
                self.problems.push(problem);
            }
        }
    }

    /// The message is built only if it will be shown, since finding the nearest name takes time.
    pub fn at<M: std::fmt::Display>(&mut self, spot: &Spot, message: impl FnOnce() -> M) {
        if !self.cut_short {
            self.add(spot.error(message()));
        }
    }

    pub fn ok<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// Counts what aliases, variables and includes expand to.
    pub fn expand(&mut self, bytes: usize) -> Result<(), String> {
        self.expanded += bytes;
        if self.is_exhausted() {
            let limit = MAX_EXPANDED_BYTES >> 20;
            return Err(format!("aliases, variables and includes expand the recipe past its limit of {limit} MiB"));
        }
        Ok(())
    }

    pub fn is_exhausted(&self) -> bool {
        self.expanded > MAX_EXPANDED_BYTES
    }

    /// The problems in reading order, those of `first_file` first.
    fn finish(mut self, first_file: &str) -> Option<Error> {
        self.problems.sort_by_cached_key(|problem| {
            problem.place.as_ref().map(|at| (at.file != first_file, at.file.clone(), at.line, at.column))
        });
        if self.cut_short {
            self.problems.extend(Error::recipe(format!("only the first {MAX_PROBLEMS} problems are shown")).problems);
        }
        (!self.problems.is_empty()).then_some(Error { kind: ErrorKind::Recipe, problems: self.problems })
    }
}

pub struct Loader {
    pub registry: &'static [Registration],
    pub report: Report,
    pub variables: Variables,
    /// Each step's validator and shared keys. Built when it is first met, so that unused steps cost nothing.
    pub validators: HashMap<&'static str, (Validator, Vec<String>)>,
}

impl Loader {
    pub fn new(registry: &'static [Registration]) -> Self {
        Self { registry, report: Report::default(), variables: Variables::default(), validators: HashMap::new() }
    }

    pub fn load(mut self, source: Result<Arc<Source>>, vars: &[(String, String)]) -> PartialRecipe {
        let source = match source {
            Ok(source) => source,
            Err(error) => return PartialRecipe { recipe: None, error: Some(error) },
        };
        let recipe = self.recipe(&source, vars);
        PartialRecipe { recipe, error: self.report.finish(&source.path.display().to_string()) }
    }

    fn recipe(&mut self, source: &Arc<Source>, vars: &[(String, String)]) -> Option<Recipe> {
        let parsed = yaml::parse(source, &mut self.report);
        let mut root = self.report.ok(parsed)?;
        self.variables = Variables::new(root.remove("vars"), vars, &mut self.report);
        self.variables.fill(&mut root, &mut self.report);
        let steps = root.remove("steps").map(|list| self.steps(list, source)).unwrap_or_default();
        let recipe = self.document(root, source)?;
        Some(Recipe { steps, unused_vars: self.variables.unused(), ..recipe })
    }
}
