use std::path::PathBuf;

use clap::Args;
use featmill::io::input::InputSpec;
use featmill::{Result, commands};

use super::options::Running;

/// Describes a data set, with no recipe.
#[derive(Args)]
pub struct Profile {
    /// A file, folder or glob.
    data: PathBuf,
    /// The folder to publish.
    #[arg(long, value_name = "FOLDER")]
    output: PathBuf,
    /// The column to predict.
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Leaves out report.html.
    #[arg(long)]
    no_report: bool,
    #[command(flatten)]
    running: Running,
}

impl Profile {
    pub fn execute(self) -> Result<()> {
        let input = InputSpec { paths: vec![self.data], options: Default::default() };
        self.running.execute(|runner| commands::profile(input, self.target.as_deref(), &self.output, runner))
    }
}
