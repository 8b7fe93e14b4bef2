//! featmill turns a YAML recipe into model-ready features: exact, leak-free and the same to the bit on every run.

pub mod arrays;
pub mod column;
pub mod commands;
pub mod engine;
pub mod error;
pub mod fitted;
pub mod graph;
pub mod io;
pub mod kernels;
pub mod plan;
pub mod recipe;
pub mod report;
pub mod resources;
pub mod sql;
pub mod stats;
pub mod steps;
pub mod transform;

pub use error::{Error, ErrorKind, Result};
