use std::path::PathBuf;

use clap::Args;
use featmill::commands::{self, Model};
use featmill::io::input::{InputOptions, InputSpec};

use super::options::Running;
use super::{Exit, print, say};

/// Prints a commented recipe that suits the data and the model, and runs as it is.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill init sales.csv --target bought --for tree > sales.yaml")]
pub struct Init {
    /// A file, folder or glob.
    #[arg(required_unless_present = "example")]
    data: Option<PathBuf>,
    /// The column to predict.
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The kind of model that the features are for.
    #[arg(long = "for", value_name = "MODEL", value_enum, default_value_t = Model::Linear)]
    model: Model,
    /// Sets an input option, such as delimiter=";" or types.zip=string. May be repeated.
    #[arg(long = "option", value_name = "KEY=VALUE")]
    options: Vec<String>,
    /// Writes the crab recipe and its data into the working directory instead.
    #[arg(long, conflicts_with_all = ["data", "target", "model", "options"])]
    example: bool,
    #[command(flatten)]
    running: Running,
}

impl Init {
    pub fn execute(self) -> Result<(), Exit> {
        let Some(data) = self.data else {
            let paths = commands::write_example("".as_ref())?;
            paths.iter().for_each(|path| say(format_args!("wrote {}", path.display())));
            say(format_args!("next: featmill run {}", paths[0].display()));
            return Ok(());
        };
        let mut recipe = String::new();
        self.running.execute_silently(|runner| {
            let input = InputSpec { paths: vec![data], options: InputOptions::from_pairs(&self.options)? };
            let summary;
            (recipe, summary) = commands::init(&input, self.target.as_deref(), self.model, runner)?;
            Ok(summary)
        })?;
        Ok(print(recipe.trim_end())?)
    }
}
