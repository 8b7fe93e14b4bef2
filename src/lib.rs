//! featmill turns a YAML recipe into model-ready features: exact, leak-free and the same to the bit on every run.

pub mod column;
pub mod error;
pub mod io;
pub mod recipe;
pub mod resources;
pub mod steps;

pub use error::{Error, ErrorKind, Result};
