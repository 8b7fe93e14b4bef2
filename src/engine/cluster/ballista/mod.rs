//! Ballista as the carrier of units: its scheduler, its executors, and a client for the driver.

mod address;
mod client;
mod codec;
mod servers;

pub use address::Address;
pub use client::Client;
pub use servers::{serve_executor, serve_scheduler};

use crate::{Error, ErrorKind, Result};

fn failure(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, message)
}

/// For the network alone: units run on threads of their own.
fn runtime() -> Result<tokio::runtime::Runtime> {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    built.map_err(|cause| failure(format!("cannot start threads: {cause}")))
}

/// Network errors say what happened only at the end of their chain.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
