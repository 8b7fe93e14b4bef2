//! Steps that reshape, guard or describe the table.

pub mod drop;
pub mod keep;
pub mod profile;
