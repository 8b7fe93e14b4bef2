//! Steps on numbers.

mod across;
pub mod arithmetic;
pub mod bin;
pub mod binarize;
pub mod clip;
mod learned_cuts;
pub mod normalize;
pub mod polynomial;
mod power;
mod rank;
pub mod round;
pub mod row_stats;
pub mod scale;
mod special;
pub mod transform;
