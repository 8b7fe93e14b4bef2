//! Topics of documents, which are sparse vectors over terms.

mod lda;
mod lsa;

pub use lda::{Lda, TopicChances};
pub use lsa::lsa;

/// The terms that it holds, and the count or weight of each.
pub type Document<'a> = (&'a [i32], &'a [f32]);
