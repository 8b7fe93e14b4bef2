//! Steps on numbers.

pub mod bin;
pub mod clip;
pub mod scale;
