use std::path::PathBuf;

use clap::Args;
use featmill::{Result, commands};

use super::Exit;
use super::options::{Running, Vars};

/// Fits a recipe, transforms its input and publishes a run folder.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill run pipelines/crabs.yaml --output out/crabs")]
pub struct Run {
    /// The recipe, a YAML file.
    recipe: PathBuf,
    /// Replaces the recipe's input path, and keeps its other options. May be repeated.
    #[arg(long, value_name = "PATH")]
    input: Vec<PathBuf>,
    /// Replaces the recipe's output path, and keeps its other options.
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    #[command(flatten)]
    vars: Vars,
    #[command(flatten)]
    running: Running,
}

impl Run {
    pub fn execute(self) -> Result<(), Exit> {
        self.running.execute(|runner| {
            let mut recipe = self.vars.load(&self.recipe)?;
            if !self.input.is_empty() {
                recipe.input.paths = self.input;
            }
            if let Some(path) = self.output {
                recipe.output.get_or_insert_default().path = path;
            }
            commands::run(&recipe, runner)
        })
    }
}
