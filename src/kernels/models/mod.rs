//! The models that selection and evaluation fit, on rows that are dealt into folds.
//!
//! Where a function learns, its `fold` is the one left out, or `None` to learn from every row. More than two classes
//! are learned one against the rest.

mod bayes;
mod cases;
mod dense;
mod interactions;
mod lasso;
mod least_squares;
mod logistic;
mod metrics;
mod proximal;
mod quadratic;
#[cfg(test)]
mod tests;

pub use bayes::{Bayes, Levelled};
pub use cases::{Cases, Design};
pub use interactions::{Architecture, Interactions};
pub use lasso::{Group, Lasso, Penalised};
pub use least_squares::{LeastSquares, Solution};
pub use logistic::Logistic;
pub use metrics::{Metric, Tally};
