//! Text. `tokens` gives any step a column's words, `vocabulary` learns terms from them, and `terms` makes vectors.

mod stop_words;
pub mod terms;
pub mod tokenize;
pub mod tokens;
mod trie;
pub mod vectorize;
pub mod vocabulary;
pub mod word2vec;
mod word_forms;
