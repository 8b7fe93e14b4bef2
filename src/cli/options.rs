//! Options that several commands share.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bytesize::ByteSize;
use clap::Args;
use featmill::commands::{Runner, Summary};
use featmill::recipe::Recipe;
use featmill::resources::Resources;
use featmill::{Error, Result};

use super::{print, progress, say};

/// `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as KEY=VALUE")
}

#[derive(Args)]
pub struct Vars {
    /// Sets one of the recipe's variables.
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
    pub pairs: Vec<(String, String)>,
}

impl Vars {
    /// A mistyped name would silently leave the default in place, so it is refused.
    pub fn load(&self, path: &Path) -> Result<Recipe> {
        let recipe = Recipe::load(path, &self.pairs)?;
        match recipe.unused_vars.first() {
            Some(name) => Err(Error::recipe(format!("--var {name}: {} has no such variable", path.display()))),
            None => Ok(recipe),
        }
    }
}

/// For the commands that read data.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// How many threads to compute on [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The memory to stay within, such as 2GiB [default: half of the machine's or the container's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// Where columns go that do not fit in memory [default: the system's temporary folder]
    #[arg(long, value_name = "FOLDER")]
    spill_dir: Option<PathBuf>,
    /// Leaves only errors on standard error.
    #[arg(long, short)]
    quiet: bool,
}

impl Running {
    /// Runs a command under a progress bar, and reports how it went.
    pub fn execute(self, command: impl FnOnce(&Runner) -> Result<Summary>) -> Result<()> {
        let limit = self.memory_limit.map(|size| size.as_u64() as usize);
        let runner = Runner {
            resources: Resources::new(self.threads.map(usize::from), limit, self.spill_dir),
            ..Runner::default()
        };
        let started = Instant::now();
        let summary = progress::showing(&runner.progress, !self.quiet, || command(&runner))?;
        if !self.quiet {
            summary.notes.iter().for_each(say);
            summary.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
            if let Some(output) = &summary.output {
                say(format_args!(
                    "wrote {output} in {:.2} s, digest {}",
                    started.elapsed().as_secs_f64(),
                    summary.digest
                ));
            }
        }
        // Last on either stream, since Airflow keeps the last line.
        if std::io::stdout().is_terminal() { Ok(()) } else { print(serde_json::json!(summary)) }
    }
}
