//! Projections and learned features.

pub mod embed;
pub mod evolve;
mod inputs;
pub mod kernel;
pub mod outputs;
pub mod pca;
pub mod tree_leaves;
