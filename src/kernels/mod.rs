//! Plain numerics on slices. NaN stands for missing.
//!
//! Every kernel gives the same bits with any vector instructions: sums run in a fixed number of logical lanes, and
//! nothing uses fused multiply-add.

pub mod bins;
pub mod clusters;
pub mod compress;
pub mod counts;
pub mod evolve;
pub mod exact;
pub mod gram;
pub mod grid;
pub mod lanes;
pub mod linalg;
pub mod logs;
pub mod manifold;
pub mod models;
pub mod moments;
pub mod random;
pub mod runs;
pub mod simd;
pub mod simplex;
pub mod skip_gram;
pub mod tails;
pub mod text;
pub mod topics;
pub mod trees;
pub mod trig;
