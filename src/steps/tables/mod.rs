//! Steps that reshape, guard or describe the table.

pub mod cast;
pub mod check;
pub mod dedupe;
pub mod derive;
pub mod drop;
pub mod filter;
pub mod join;
pub mod keep;
mod matching;
pub mod profile;
pub mod rename;
mod rules;
pub mod sample;
mod scope;
