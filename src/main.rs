//! The `featmill` command. It alone decides how the process exits.

mod cli;

use std::process::ExitCode;

use clap::Parser;
use featmill::ErrorKind;

// Passes allocate and free a block per node; the system allocator would give that memory back and fault it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(error) = cli::Cli::parse().execute() else { return ExitCode::SUCCESS };
    cli::say(&error);
    ExitCode::from(match error.kind {
        ErrorKind::Io | ErrorKind::Memory => 1,
        ErrorKind::Recipe => 2,
        ErrorKind::Data => 3,
        ErrorKind::Held => 75,
    })
}
