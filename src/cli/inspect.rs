//! The commands that read only run folders.

use std::path::PathBuf;

use clap::Args;
use featmill::{Result, commands};

use super::print;

/// Shows what moved between two fits: cut points, levels, selected columns and distributions.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill diff models/last_week models/this_week")]
pub struct Diff {
    /// The earlier run folder, or a copy of its fitted/.
    before: PathBuf,
    /// The later one.
    after: PathBuf,
}

impl Diff {
    pub fn execute(self) -> Result<()> {
        print(commands::diff(&self.before, &self.after)?)
    }
}

/// Shows where a column comes from, and what was learned on the way.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill explain out/crabs weight")]
pub struct Explain {
    /// A run folder, or a copy of its fitted/.
    run: PathBuf,
    /// An output, input or dropped column. Left out, all output columns are listed.
    column: Option<String>,
}

impl Explain {
    pub fn execute(self) -> Result<()> {
        print(commands::explain(&self.run, self.column.as_deref())?)
    }
}
