use std::path::PathBuf;

use clap::Args;
use featmill::commands::{self, Runner};
use featmill::{Error, Result};

use super::options::Vars;
use super::say;

/// Reports every error in some recipes at once.
#[derive(Args)]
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
        let check = |path: &PathBuf| {
            let checked = commands::validate(path, &self.vars.pairs, !self.no_data, &runner);
            checked.map(|()| say(format_args!("{} is valid", path.display()))).err()
        };
        Error::all(self.recipes.iter().filter_map(check))
    }
}
