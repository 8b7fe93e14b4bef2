//! Steps that reshape, guard or describe the table.

pub mod derive;
pub mod drop;
pub mod filter;
pub mod keep;
pub mod profile;
mod scope;
