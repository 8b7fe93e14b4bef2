//! From YAML to a typed recipe.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::column::Selector;
use crate::io::input::InputSpec;
use crate::steps::{AnyStep, REGISTRY};
use crate::{Error, Result};

mod coerce;
mod document;
mod loader;
mod schema;
mod specs;
mod steps;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod validate;
mod vars;
mod yaml;

use loader::Loader;
pub use schema::json_schema;
pub use specs::{OutputSpec, SplitSpec, TargetSpec, TargetTransform};
pub use tree::Locator;
use tree::Source;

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
    /// The `--var` names that the recipe neither declares nor uses.
    pub unused_vars: Vec<String>,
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

/// As much of a recipe as could be loaded.
pub struct PartialRecipe {
    /// Cut before its first broken step. `None` if something outside the steps is wrong.
    pub recipe: Option<Recipe>,
    /// Everything that is wrong. There is a recipe if there is no error.
    pub error: Option<Error>,
}

impl PartialRecipe {
    fn whole(self) -> Result<Recipe> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self.recipe.expect("what cannot be loaded is reported")),
        }
    }
}

impl Recipe {
    /// `vars` are the `--var` pairs.
    pub fn load(path: &Path, vars: &[(String, String)]) -> Result<Self> {
        Self::load_partly(path, vars).whole()
    }

    /// Keeps the sound start of a broken recipe, so that its columns can be checked for the same report.
    pub fn load_partly(path: &Path, vars: &[(String, String)]) -> PartialRecipe {
        Loader::new(REGISTRY).load(Source::read(path), vars)
    }

    /// Parses `text` as if it were the file at `path`.
    pub fn parse(text: &str, path: &Path, vars: &[(String, String)]) -> Result<Self> {
        Loader::new(REGISTRY).load(Source::new(path, text), vars).whole()
    }
}
