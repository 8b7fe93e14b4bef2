//! Dense linear algebra, with the same bits on every processor.

mod eigen;
mod envelope;
mod matrix;
mod packed;
mod pinned;

pub use eigen::{Eigen, orient};
pub use envelope::Envelope;
pub use matrix::{Matrix, add_scaled, dot};
pub use packed::Packed;
