//! Kernels on text, and on words as integer codes.

mod grams;
mod split;

pub use grams::{Edges, NO_WORD, Walk};
pub use split::{JIEBA, Splitter, is_han, is_punctuation};
