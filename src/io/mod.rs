//! Files in and out.

pub mod input;
pub mod output;
pub mod publish;
pub mod side;
pub mod storage;
pub mod word_vectors;
