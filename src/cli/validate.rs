use std::path::PathBuf;

use clap::Args;
use featmill::commands::{self, Runner};
use featmill::recipe::Recipe;
use featmill::{Error, Result};

use super::options::Vars;
use super::say;

/// Reports every error in some recipes at once.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill validate pipelines/*.yaml")]
pub struct Validate {
    /// The recipes, YAML files.
    #[arg(required = true)]
    recipes: Vec<PathBuf>,
    /// Does not open the input, and so checks no column names.
    #[arg(long)]
    no_data: bool,
    #[command(flatten)]
    vars: Vars,
}

impl Validate {
    pub fn execute(self) -> Result<()> {
        let runner = Runner::default();
        let (mut errors, mut unused) = (Vec::new(), Vec::new());
        for path in &self.recipes {
            let loaded = Recipe::load_partly(path, &self.vars.pairs);
            unused.push(loaded.recipe.as_ref().map(|recipe| recipe.unused_vars.clone()).unwrap_or_default());
            errors.extend(commands::validate(loaded, !self.no_data, &runner).err());
        }
        Error::all(errors.into_iter().chain(self.vars.refuse_unused(&unused).err()))?;
        self.recipes.iter().for_each(|path| say(format_args!("{} is valid", path.display())));
        Ok(())
    }
}
