use std::path::PathBuf;

use clap::Args;
use featmill::{Result, commands};

use super::Exit;
use super::options::{Running, pair};

/// Replays a fitted recipe on new rows.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill apply out/crabs --input new_catch.parquet --output out/new_catch")]
pub struct Apply {
    /// A run folder, or a copy of its fitted/.
    run: PathBuf,
    /// A file, folder or glob. May be repeated.
    #[arg(long, value_name = "PATH", required = true)]
    input: Vec<PathBuf>,
    /// Earlier rows for `lag` and `rolling` to look back on. They are not written. May be repeated.
    #[arg(long, value_name = "PATH")]
    history: Vec<PathBuf>,
    /// The folder to publish.
    #[arg(long, value_name = "FOLDER")]
    output: PathBuf,
    /// A side table that the recipe joins. May be repeated.
    #[arg(long = "table", value_name = "NAME=PATH", value_parser = pair)]
    tables: Vec<(String, String)>,
    /// Takes files that the recipe trained on, though its folded encodings then show those rows their own targets.
    #[arg(long)]
    allow_training_rows: bool,
    #[command(flatten)]
    running: Running,
}

impl Apply {
    pub fn execute(self) -> Result<(), Exit> {
        let tables = self.tables.into_iter().map(|(name, path)| (name, path.into())).collect();
        let options =
            commands::ApplyOptions { tables, allow_training_rows: self.allow_training_rows, history: self.history };
        self.running.execute(|runner| commands::apply(&self.run, &self.input, &self.output, &options, runner))
    }
}
