//! Steps that choose between features.

pub mod decorrelate;
mod discrete;
mod filters;
mod mrmr;
pub mod select;
