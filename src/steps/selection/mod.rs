//! Steps that choose between features.

pub mod decorrelate;
pub mod discrete;
mod filters;
mod mrmr;
pub mod select;
