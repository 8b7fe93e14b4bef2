//! Finds a list of terms in rows of words, with no string work but one look-up per distinct word.

use std::sync::OnceLock;

use arrow::array::{Array, AsArray};

use super::tokens::Grams;
use crate::Result;
use crate::arrays::{LevelIndex, Memo, WordRows, WordsBuilder};
use crate::graph::Constant;
use crate::kernels::text::{Edges, NO_WORD, Walk};

/// An operation's trie, built when it is first needed.
#[derive(Default)]
pub struct LazyTrie(OnceLock<Result<Trie>>);

impl LazyTrie {
    /// For the rows of one block. `tables` are the terms, in byte order, and perhaps a list of words that are to be
    /// numbered by their positions.
    pub fn search<'a>(&'a self, tables: &[Constant], grams: Grams, rows: &WordRows<'_>) -> Result<Search<'a>> {
        let trie = self.0.get_or_init(|| Trie::new(&tables[0], grams, tables.get(1))).as_ref().map_err(Clone::clone)?;
        let known = |number: i32| if (number as usize) < trie.roots.len() { number as u32 } else { NO_WORD };
        let numbers = trie.words.find(rows.entries, &mut Memo::default())?.into_iter().map(known).collect();
        Ok(Search { trie, numbers, skip: grams.skip, words: Vec::new(), walk: Walk::default() })
    }
}

/// A term's node is its position in the list. Prefixes that are no terms have the numbers after those.
struct Trie {
    words: LevelIndex,
    /// Each word's node.
    roots: Vec<u32>,
    edges: Edges,
}

impl Trie {
    /// Byte order puts each term before those that start with it.
    fn new(terms: &Constant, grams: Grams, known: Option<&Constant>) -> Result<Self> {
        let (terms, mut words) = (terms.array().as_string::<i32>(), WordsBuilder::new(2 * terms.array().len()));
        known.into_iter().flat_map(|known| known.array().as_string::<i32>()).flatten().for_each(|it| words.push(it));
        words.end_row();
        for term in terms.iter().flatten() {
            term.split(|c| c == ' ' && grams.longest > 1).for_each(|word| words.push(word));
            words.end_row();
        }
        let words = words.finish(None)?;
        let words = WordRows::of(&words);
        let mut roots = vec![NO_WORD; words.entries.len()];
        let (mut edges, mut nodes) = (Edges::with_capacity(words.total() - terms.len()), terms.len() as u32);
        for (term, path) in (0..).zip(words.iter().flatten().skip(1)) {
            let mut node = NO_WORD;
            for (depth, &word) in (1..).zip(path) {
                let mut new = || {
                    nodes += u32::from(depth < path.len());
                    if depth < path.len() { nodes - 1 } else { term }
                };
                if depth == 1 && roots[word as usize] == NO_WORD {
                    roots[word as usize] = new();
                }
                node = if depth == 1 { roots[word as usize] } else { edges.add(node, word as u32, new) };
            }
        }
        Ok(Self { words: LevelIndex::new(words.entries)?, roots, edges })
    }
}

pub struct Search<'a> {
    trie: &'a Trie,
    /// The trie's number for each of the block's words.
    numbers: Vec<u32>,
    skip: usize,
    words: Vec<u32>,
    pub walk: Walk,
}

impl Search<'_> {
    /// Starts on a row, at its single words.
    #[inline(always)]
    pub fn start(&mut self, row: &[i32]) {
        self.words.clear();
        self.words.extend(row.iter().map(|&code| self.numbers[code as usize]));
        let roots = &self.trie.roots[..];
        self.walk.start(&self.words, |word| roots.get(word as usize).copied().filter(|&node| node != NO_WORD));
    }

    /// Lists the ways to add a word to the n-grams that were found.
    #[inline(always)]
    pub fn extend(&mut self) {
        self.walk.extend(&self.words, self.skip);
    }

    /// Moves on to the n-grams of one more word.
    #[inline(always)]
    pub fn lengthen(&mut self) {
        self.extend();
        self.walk.follow(&self.trie.edges);
    }
}
