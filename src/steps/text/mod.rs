//! Text. `tokens` gives any step a column's words, `vocabulary` learns terms from them, and `terms` makes vectors.

pub mod clean_text;
pub mod entities;
mod grammar;
pub mod similarity;
mod spelling;
mod stop_words;
pub mod terms;
pub mod text_stats;
pub mod tokenize;
pub mod tokens;
pub mod topics;
mod trie;
pub mod vectorize;
pub mod vocabulary;
pub mod word2vec;
mod word_forms;
