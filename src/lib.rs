#![doc = include_str!("../docs/library.md")]

mod library;

pub use arrow;
pub use error::{Error, ErrorKind, Place, Problem, Result};
pub use library::{Applied, Fit, Fitted, Limits, Recipe};

// The command and the tests are crates of their own. What they alone use is no part of the API, and may change.
#[doc(hidden)]
pub mod arrays;
#[doc(hidden)]
pub mod column;
#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod fitted;
#[doc(hidden)]
pub mod graph;
#[doc(hidden)]
pub mod io;
#[doc(hidden)]
pub mod kernels;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod recipe;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod resources;
#[doc(hidden)]
pub mod sql;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod steps;
#[doc(hidden)]
pub mod transform;
