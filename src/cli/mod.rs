//! The command line: one thin file per command.

mod apply;
mod cluster;
mod ending;
mod init;
mod inspect;
mod lock;
mod options;
mod plan;
mod profile;
mod progress;
mod run;
mod validate;

use std::fmt::Display;
use std::io::{self, Write};

use clap::{CommandFactory, Parser, Subcommand};
use featmill::{Error, Result};

pub use self::ending::Exit;

/// Turns a YAML recipe into exact, leak-free, reproducible features, from Parquet to Parquet.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Apply(apply::Apply),
    Validate(validate::Validate),
    Plan(plan::Plan),
    Profile(profile::Profile),
    Init(init::Init),
    Lock(lock::Lock),
    Verify(lock::Verify),
    Diff(inspect::Diff),
    Explain(inspect::Explain),
    Scheduler(cluster::Scheduler),
    Executor(cluster::Executor),
    /// Prints the recipe's JSON Schema.
    #[command(after_help = "Example:\n  featmill schema > recipe.schema.json")]
    Schema,
    /// Prints a script that completes commands and flags in a shell.
    #[command(
        after_help = "Example:\n  featmill completions bash > ~/.local/share/bash-completion/completions/featmill"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn execute(self) -> Result<(), Exit> {
        match self.command {
            Command::Run(command) => command.execute(),
            Command::Apply(command) => command.execute(),
            Command::Validate(command) => Ok(command.execute()?),
            Command::Plan(command) => Ok(command.execute()?),
            Command::Profile(command) => command.execute(),
            Command::Init(command) => command.execute(),
            Command::Lock(command) => command.execute(),
            Command::Verify(command) => command.execute(),
            Command::Diff(command) => Ok(command.execute()?),
            Command::Explain(command) => Ok(command.execute()?),
            Command::Scheduler(command) => Ok(command.execute()?),
            Command::Executor(command) => Ok(command.execute()?),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "featmill", &mut script);
                Ok(print(String::from_utf8_lossy(&script))?)
            }
            Command::Schema => Ok(print(format_args!("{:#}", featmill::recipe::json_schema()))?),
        }
    }
}

/// A line on standard output. A reader that has seen enough, such as `head`, is no failure.
fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{line}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", "standard output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

/// A line on standard error, if that is open.
fn say(line: impl Display) {
    _ = writeln!(io::stderr().lock(), "{line}");
}
