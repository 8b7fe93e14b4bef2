//! Corrects rare words to common ones of the training rows.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use arrow::array::{AsArray, Int64Array, StringArray};
use arrow::datatypes::Int64Type;
use itertools::Itertools;
use symspell::{SymSpell, UnicodeStringStrategy, Verbosity};

use crate::arrays::{Memo, WordRows, words_type};
use crate::graph::Constant;
use crate::kernels::text::is_han;
use crate::stats::{Frequency, Stats};
use crate::steps::prelude::*;

/// A word that occurs this often is taken to be spelled right.
const COMMON: u64 = 3;
/// Only so many of the commonest words are offered as corrections, which bounds the index of their deletions.
const MOST_OFFERED: usize = 30_000;

/// How many edits may correct a word. Short ones lie too close together, and codes have no spelling.
fn edits_allowed(word: &str) -> i64 {
    match word.chars().count() {
        _ if !word.chars().all(|c| c.is_alphabetic() && !is_han(c)) => 0,
        4..8 => 1,
        8..=30 => 2,
        _ => 0,
    }
}

pub async fn corrected(words: &Node, stats: &Stats) -> Result<Node> {
    let common = stats.words(std::slice::from_ref(words), Frequency { rows: 1, total: COMMON }).await?;
    let counts = Int64Array::from_iter_values(common.frequencies.iter().map(|word| word.total as i64));
    let tables = [common.table(), Constant::new(Arc::new(counts))];
    Ok(Node::map_with(Correct::default(), words_type(), [words.clone()], tables))
}

/// Its tables are the common words and their counts.
#[derive(Default, Serialize, Deserialize)]
struct Correct {
    #[serde(skip)]
    speller: OnceLock<SymSpell<UnicodeStringStrategy>>,
}

fn speller(words: &StringArray, counts: &[i64]) -> SymSpell<UnicodeStringStrategy> {
    let mut speller = SymSpell::default();
    let plain = words.iter().flatten().zip(counts).filter(|(word, _)| word.chars().all(char::is_alphabetic));
    for (word, count) in plain.k_smallest_by_key(MOST_OFFERED, |&(word, count)| (Reverse(count), word)) {
        speller.load_dictionary_line(&format!("{word} {count}"), 0, 1, " ");
    }
    speller
}

#[typetag::serde(name = "correct_spelling")]
impl Op for Correct {
    /// The nearest word wins, and then the commonest.
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, common) = (WordRows::of(&block.inputs[0]), &block.tables[0]);
        let counts = block.tables[1].array().as_primitive::<Int64Type>().values();
        let mut positions = common.index()?.find(rows.entries, &mut Memo::default())?.into_iter();
        rows.map(|word| {
            let (is_common, edits) =
                (positions.next().is_some_and(|at| (at as usize) < counts.len()), edits_allowed(word));
            if is_common || edits == 0 {
                return Some(word.into());
            }
            let speller = self.speller.get_or_init(|| speller(common.array().as_string(), counts));
            let offers = speller.lookup(word, Verbosity::Closest, edits).into_iter();
            let best = offers.map(|offer| (offer.distance, Reverse(offer.count), offer.term)).min();
            Some(best.map_or(word.into(), |best| best.2.into()))
        })
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}
