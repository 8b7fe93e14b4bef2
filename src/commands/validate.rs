//! Checks and describes a recipe without running it.

use super::Runner;
use crate::io::input::Dataset;
use crate::plan::{Description, Plan, describe};
use crate::recipe::{PartialRecipe, Recipe};
use crate::{Error, Result};

/// Reports every error at once: from the JSON Schema and, `with_data`, from the input's schema.
pub fn validate(PartialRecipe { recipe, error }: PartialRecipe, with_data: bool, runner: &Runner) -> Result<()> {
    let against_data = |recipe: &Recipe| {
        let plan = Plan::new(recipe, &Dataset::open(&recipe.input, &runner.resources)?, &runner.resources)?;
        // A broken recipe is cut short, and its later steps may drop the columns.
        Error::all(plan.read_faults.into_iter().filter(|_| error.is_none()))
    };
    let columns = recipe.filter(|_| with_data).and_then(|recipe| against_data(&recipe).err());
    Error::all(error.into_iter().chain(columns))
}

/// What is known of a run before it is fitted, and how many rows it would read.
pub fn plan(recipe: &Recipe, runner: &Runner) -> Result<(Description, usize)> {
    let dataset = Dataset::open(&recipe.input, &runner.resources)?;
    Ok((describe(&Plan::new(recipe, &dataset, &runner.resources)?), dataset.rows()))
}
