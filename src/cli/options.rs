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

use super::cluster::OnCluster;
use super::ending::{Ending, Exit};
use super::progress;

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
    pub fn load(&self, path: &Path) -> Result<Recipe> {
        let recipe = Recipe::load(path, &self.pairs)?;
        self.refuse_unused(&[&recipe.unused_vars])?;
        Ok(recipe)
    }

    /// A mistyped name would silently leave the default in place, so one that no recipe uses is refused.
    pub fn refuse_unused(&self, unused_by_each: &[impl AsRef<[String]>]) -> Result<()> {
        let unused = self.pairs.iter().filter(|(name, _)| unused_by_each.iter().all(|it| it.as_ref().contains(name)));
        let fault = if unused_by_each.len() == 1 { "the recipe has no such" } else { "none of the recipes has this" };
        Error::all(unused.map(|(name, _)| Error::recipe(format!("--var {name}: {fault} variable"))))
    }
}

/// What this process may use.
#[derive(Args)]
pub struct Limits {
    /// How many threads to compute on [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The memory to stay within, such as 2GiB [default: half of the machine's or the container's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// Where columns go that do not fit in memory [default: the system's temporary folder]
    #[arg(long, value_name = "FOLDER")]
    spill_dir: Option<PathBuf>,
}

impl Limits {
    pub fn resources(&self) -> Resources {
        let limit = self.memory_limit.map(|size| size.as_u64() as usize);
        Resources::new(self.threads.map(usize::from), limit, self.spill_dir.clone())
    }

    pub fn spill_dir(&self) -> PathBuf {
        self.spill_dir.clone().unwrap_or_else(std::env::temp_dir)
    }
}

/// For the commands that read data.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    #[command(flatten)]
    limits: Limits,
    /// Leaves only errors on standard error.
    #[arg(long, short)]
    quiet: bool,
    /// Also writes the closing line of JSON to this file.
    #[arg(long, value_name = "FILE")]
    summary_file: Option<PathBuf>,
    /// Exits with 99, and publishes nothing, if the input has no rows.
    #[arg(long)]
    skip_if_empty: bool,
    #[command(flatten)]
    on_cluster: OnCluster,
}

impl Running {
    /// Runs a command under a progress bar, and reports how it went.
    pub fn execute(self, command: impl FnOnce(&Runner) -> Result<Summary>) -> Result<(), Exit> {
        self.execute_with(!std::io::stdout().is_terminal(), command)
    }

    /// Likewise, for a command whose standard output is its product.
    pub fn execute_silently(self, command: impl FnOnce(&Runner) -> Result<Summary>) -> Result<(), Exit> {
        self.execute_with(false, command)
    }

    fn execute_with(self, is_printed: bool, command: impl FnOnce(&Runner) -> Result<Summary>) -> Result<(), Exit> {
        let chosen = self.on_cluster.choose(&self.limits.spill_dir());
        let cluster = chosen.clone().unwrap_or_default();
        let runner = Runner {
            resources: self.limits.resources(),
            cluster: cluster.clone(),
            skip_if_empty: self.skip_if_empty,
            ..Runner::default()
        };
        let (started, ending) =
            (Instant::now(), Ending { summary_file: self.summary_file, quiet: self.quiet, is_printed, cluster });
        let ready = ending.prepare().and_then(|()| chosen?.map_or(Ok(()), |cluster| cluster.open()));
        let outcome = ready.and_then(|()| progress::showing(&runner.progress, !self.quiet, || command(&runner)));
        ending.conclude(outcome.map(|mut summary| {
            let (seconds, digest) = (started.elapsed().as_secs_f64(), &summary.digest);
            summary
                .notes
                .extend(summary.output.iter().map(|to| format!("wrote {to} in {seconds:.2} s, digest {digest}")));
            summary
        }))
    }
}
