//! Decision trees, learned from histograms.
//!
//! One criterion serves every target: the fall in squared error, which for classes is the fall in Gini impurity.

mod binned;
mod forest;
mod grow;
mod importance;
mod ordered;
mod split;
#[cfg(test)]
mod tests;
mod tree;

pub use binned::BinnedColumn;
pub use forest::Forest;
pub use grow::{Grown, Growth, Labels, SplitRecord, grow};
pub use importance::Importance;
pub use ordered::{Histogram, Monotone};
pub use tree::DecisionTree;
