//! The command line: one thin file per command.

mod apply;
mod options;
mod plan;
mod profile;
mod progress;
mod run;
mod validate;

use std::fmt::Display;
use std::io::{self, Write};

use clap::{Parser, Subcommand};
use featmill::{Error, Result};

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
    /// Prints the recipe's JSON Schema.
    Schema,
}

impl Cli {
    pub fn execute(self) -> Result<()> {
        match self.command {
            Command::Run(command) => command.execute(),
            Command::Apply(command) => command.execute(),
            Command::Validate(command) => command.execute(),
            Command::Plan(command) => command.execute(),
            Command::Profile(command) => command.execute(),
            Command::Schema => print(format_args!("{:#}", featmill::recipe::json_schema())),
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
pub fn say(line: impl Display) {
    _ = writeln!(io::stderr().lock(), "{line}");
}
