//! Learns which tokens are terms. N-grams are counted one length at a time, and only where their prefix and their last
//! word are common enough themselves, so rare ones are never spelled.

use std::sync::Arc;

use arrow::array::{Array, Int64Array};
use itertools::Itertools;
use serde_json::Number;

use super::tokens::{Grams, Tokens};
use super::trie::LazyTrie;
use crate::arrays::{TextBuilder, WordRows, list_array};
use crate::stats::{Frequency, Stats, Vocabulary};
use crate::steps::prelude::*;

/// About what a term takes beside its text, in the vocabulary, its copies and its trie.
const TERM_BYTES: usize = 96;

/// A number of rows, or a share of those that have text.
#[derive(Clone, Copy)]
pub enum RowCount {
    Rows(u64),
    Share(f64),
}

impl RowCount {
    fn of(self, rows: u64) -> f64 {
        match self {
            Self::Rows(count) => count as f64,
            Self::Share(share) => share * rows as f64,
        }
    }
}

/// Which terms to keep.
#[derive(Clone, Copy, Default)]
pub struct TermLimits {
    pub min_df: Option<RowCount>,
    pub max_df: Option<RowCount>,
    /// Of those left, the ones with the highest total counts. Ties go to the smaller term.
    pub max_terms: Option<usize>,
}

fn row_count(option: &str, number: Option<&Number>) -> Result<Option<RowCount>> {
    let Some(value) = number.and_then(Number::as_f64) else { return Ok(None) };
    match value {
        ..=1.0 if number.is_some_and(Number::is_f64) => Ok(Some(RowCount::Share(value))),
        _ if value.fract() == 0.0 => Ok(Some(RowCount::Rows(value as u64))),
        _ => {
            Err(Error::recipe(format!("`{option}` is a whole number of rows, or a share up to 1.0")).in_option(option))
        }
    }
}

impl TermLimits {
    pub fn new(min_df: &Option<Number>, max_df: &Option<Number>, max_terms: Option<usize>) -> Result<Self> {
        let (min_df, max_df) = (row_count("min_df", min_df.as_ref())?, row_count("max_df", max_df.as_ref())?);
        match (min_df, max_df) {
            (Some(RowCount::Rows(least)), Some(RowCount::Rows(most))) if least > most => {}
            (Some(RowCount::Share(least)), Some(RowCount::Share(most))) if least > most => {}
            _ => return Ok(Self { min_df, max_df, max_terms }),
        }
        Err(Error::recipe("`min_df` is above `max_df`, which leaves no term").in_option("min_df"))
    }
}

/// The total count that the `most` commonest of some terms reach, and how many of them have just that.
fn cut_off(terms: impl Iterator<Item = Frequency>, most: Option<usize>) -> Option<(u64, usize)> {
    let most = most?;
    let mut totals = terms.map(|term| term.total).collect_vec();
    let (above, &mut last, _) =
        (most <= totals.len()).then(|| totals.select_nth_unstable_by(most - 1, |a, b| b.cmp(a)))?;
    Some((last, 1 + above.iter().filter(|&&total| total == last).count()))
}

impl Tokens {
    /// The terms of the rows of `stats`.
    pub async fn vocabulary(&self, limits: TermLimits, stats: &Stats) -> Result<Vocabulary> {
        let Grams { shortest, longest, skip } = self.grams;
        let min_rows = match limits.min_df {
            Some(RowCount::Rows(rows)) => rows,
            Some(share) => share.of(stats.count_present(&self.words).await?).ceil() as u64,
            None => 1,
        };
        let mut least = Frequency { rows: min_rows, total: 1 };
        let words = stats.words(std::slice::from_ref(&self.words), least).await?;
        let most_rows = limits.max_df.map_or(f64::INFINITY, |most| most.of(words.rows));
        let allowed = |term: &Frequency| term.rows as f64 <= most_rows;
        let terms_of = |levels: &[Arc<Vocabulary>]| {
            let frequencies = levels.iter().skip(shortest - 1).flat_map(|level| &level.frequencies);
            frequencies.copied().filter(allowed).collect_vec()
        };
        // With no skips an n-gram is never more frequent than its parts, so one that cannot make the cut has no use.
        let most = limits.max_terms.filter(|_| skip == 0);
        let held = stats.resources().memory.reserve("a vocabulary, which `min_df` or `max_terms` would shrink");
        let mut levels = vec![Arc::clone(&words)];
        for length in 2..=longest {
            least.total = most.and_then(|_| cut_off(terms_of(&levels).into_iter(), most)).map_or(1, |(total, _)| total);
            let (prefixes, width) = (&levels[length - 2], words.terms.len() as u64);
            let extend =
                Extend { grams: Grams { shortest: length - 1, longest: length - 1, skip }, trie: LazyTrie::default() };
            let lists = DataType::new_list(DataType::Int64, true);
            let pairs = Node::map_with(extend, lists, [self.words.clone()], [prefixes.table(), words.table()]);
            let mut found = stats.items(&pairs, prefixes.terms.len() as u64 * width, least).await?;
            if length >= shortest && (length == longest || skip == 0) {
                let cut = cut_off(found.iter().map(|&(_, term)| term).filter(allowed), limits.max_terms);
                found.retain(|(_, term)| cut.is_none_or(|(total, _)| term.total >= total));
            }
            let mean_bytes = length * words.terms.value_data().len() / words.terms.len().max(1);
            held.resize(held.size() + found.len() * (TERM_BYTES + 2 * mean_bytes))?;
            let mut terms = TextBuilder::default();
            for (pair, _) in &found {
                let (prefix, word) = ((pair / width) as usize, (pair % width) as usize);
                terms.text.extend([prefixes.terms.value(prefix), " ", words.terms.value(word)]);
                terms.end()?;
            }
            let frequencies = found.into_iter().map(|(_, frequency)| frequency).collect();
            levels.push(Arc::new(Vocabulary { terms: terms.finish(None)?, frequencies, rows: words.rows }));
        }
        let cut = limits.max_terms.and_then(|most| cut_off(terms_of(&levels).into_iter(), Some(most)));
        let (last, mut ties) = cut.unwrap_or((0, 0));
        let keep = |term: Frequency| {
            let takes_tie = allowed(&term) && term.total == last && ties > 0;
            ties -= usize::from(takes_tie);
            takes_tie || allowed(&term) && term.total > last
        };
        Vocabulary::merged(&levels[shortest - 1..].iter().map(Arc::as_ref).collect_vec(), keep)
    }
}

/// For each n-gram of its first table that a word of its second follows: the one's position times the second table's
/// length, plus the other's.
#[derive(Serialize, Deserialize)]
struct Extend {
    /// Those of the first table, all of one length.
    grams: Grams,
    #[serde(skip)]
    trie: LazyTrie,
}

#[typetag::serde(name = "extend_grams")]
impl Op for Extend {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, width) = (WordRows::of(&block.inputs[0]), block.tables[1].array().len() as i64);
        let mut search = self.trie.search(block.tables, self.grams, &rows)?;
        let (mut pairs, mut ends) = (Vec::with_capacity(rows.total()), Vec::with_capacity(block.rows));
        for row in rows.iter() {
            search.start(row.unwrap_or_default());
            (1..self.grams.longest).for_each(|_| search.lengthen());
            search.extend();
            pairs.extend(search.walk.pairs().map(|(prefix, word)| i64::from(prefix) * width + i64::from(word)));
            ends.push(pairs.len());
        }
        list_array(&ends, Arc::new(Int64Array::from(pairs)), rows.nulls())
    }
}
