use std::path::PathBuf;

use clap::Args;
use featmill::{Result, commands};

use super::options::Running;

/// Replays a fitted recipe on new rows.
#[derive(Args)]
pub struct Apply {
    /// A run folder, or a copy of its fitted/.
    run: PathBuf,
    /// A file, folder or glob. May be repeated.
    #[arg(long, value_name = "PATH", required = true)]
    input: Vec<PathBuf>,
    /// The folder to publish.
    #[arg(long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    running: Running,
}

impl Apply {
    pub fn execute(self) -> Result<()> {
        self.running.execute(|runner| commands::apply(&self.run, &self.input, &self.output, runner))
    }
}
