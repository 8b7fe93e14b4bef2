use std::path::PathBuf;

use clap::{Args, ValueEnum};
use featmill::Result;
use featmill::commands::{self, Runner};
use featmill::engine::describe_pass;
use featmill::resources::BLOCK_ROWS;
use serde_json::json;

use super::options::Vars;
use super::print;

/// Shows the steps as a graph, and the passes that fit them, as far as they are known before fit.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill plan pipelines/crabs.yaml --format mermaid")]
pub struct Plan {
    /// The recipe, a YAML file.
    recipe: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    vars: Vars,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Json,
}

impl Plan {
    pub fn execute(self) -> Result<()> {
        let runner = Runner::default();
        let (description, rows) = commands::plan(&self.vars.load(&self.recipe)?, &runner)?;
        let units = rows.div_ceil(BLOCK_ROWS).clamp(1, runner.resources.threads);
        let labels = description.passes.iter().map(|pass| pass.statistics.join(", ")).chain(["output".to_owned()]);
        let plans = labels.map(|label| describe_pass(label, units)).collect::<Result<Vec<_>>>()?;
        match self.format {
            Format::Text => print(description.text(rows, &plans)),
            Format::Mermaid => print(description.mermaid()),
            Format::Json => {
                let mut document = json!(description);
                document["datafusion_plans"] = json!(plans);
                print(format_args!("{document:#}"))
            }
        }
    }
}
