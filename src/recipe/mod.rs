//! From YAML to a typed recipe.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::column::Selector;
use crate::error::Place;
use crate::io::input::InputSpec;
use crate::steps::AnyStep;
use crate::{Error, Result};

mod specs;

pub use specs::{Codec, OutputSpec, SplitSpec, TargetSpec, TargetTransform, Task};

pub struct Recipe {
    pub name: String,
    pub seed: u64,
    pub input: InputSpec,
    pub tables: IndexMap<String, InputSpec>,
    pub target: Option<TargetSpec>,
    pub ids: Vec<String>,
    pub split: Option<SplitSpec>,
    pub steps: Vec<StepEntry>,
    /// `None` if the recipe leaves it to `--output`.
    pub output: Option<OutputSpec>,
    pub at: Locator,
}

/// A step as the recipe wrote it.
pub struct StepEntry {
    /// Its name in the registry.
    pub name: &'static str,
    /// Unique in the recipe.
    pub id: String,
    pub columns: Option<Selector>,
    /// The `name` option.
    pub template: Option<String>,
    pub keep_source: Option<bool>,
    pub optional: bool,
    /// All its options as written, with variables filled in.
    pub options: Value,
    pub step: Arc<AnyStep>,
    /// Finds its options.
    pub at: Locator,
}

/// Finds where a part of the recipe, and anything under it, was written.
#[derive(Clone, Default)]
pub struct Locator {}

impl Locator {
    /// The place of the deepest part of `path` that was written. List items go by their index.
    pub fn place<S: AsRef<str>>(&self, _path: &[S]) -> Option<Place> {
        None
    }

    /// Gives each problem that has no place that of its `option`.
    pub fn locate(&self, mut error: Error) -> Error {
        for problem in error.problems.iter_mut().filter(|problem| problem.place.is_none()) {
            problem.place = self.place(&problem.option);
        }
        error
    }
}

impl Recipe {
    /// `vars` are the `--var` pairs.
    pub fn load(_path: &Path, _vars: &[(String, String)]) -> Result<Self> {
        Err(Error::recipe("no loader"))
    }

    /// Parses `text` as if it were the file at `path`.
    pub fn parse(_text: &str, _path: &Path, _vars: &[(String, String)]) -> Result<Self> {
        Err(Error::recipe("no loader"))
    }
}

/// The JSON Schema of a recipe.
pub fn json_schema() -> Value {
    Value::Null
}
