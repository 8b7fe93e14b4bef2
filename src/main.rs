//! The `featmill` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

// Passes allocate and free a block per node; the system allocator would give that memory back and fault it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::Cli::parse().execute().map_or_else(|cli::Exit(code)| code.into(), |()| ExitCode::SUCCESS)
}
