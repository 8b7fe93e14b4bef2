//! Vocabularies: how many rows hold each word, and how often it occurs in all.

use std::sync::Arc;

use arrow::array::{Array, AsArray, StringArray};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Block, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Interner, Keys, TextBuilder, WordRows};
use crate::graph::Node;

/// How common a word, or another item of a list, is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frequency {
    /// The rows that hold it.
    pub rows: u64,
    pub total: u64,
}

impl Frequency {
    /// Whether it is at least `least` by both measures.
    #[inline]
    pub fn reaches(self, least: Self) -> bool {
        (self.rows >= least.rows) & (self.total >= least.total)
    }
}

/// Terms in byte order.
#[derive(Clone)]
pub struct Vocabulary {
    pub terms: StringArray,
    pub frequencies: Vec<Frequency>,
    /// The rows that were not missing.
    pub rows: u64,
}

impl Vocabulary {
    /// The terms that pass `keep`, of vocabularies that count the same rows and have no term in common.
    pub fn merged(parts: &[&Self], mut keep: impl FnMut(Frequency) -> bool) -> Result<Self> {
        let (mut terms, mut frequencies) = (TextBuilder::default(), Vec::new());
        let listed = parts.iter().map(|part| part.terms.iter().flatten().zip(&part.frequencies));
        for (term, &frequency) in listed.kmerge_by(|a, b| a.0 < b.0) {
            if keep(frequency) {
                terms.push(term)?;
                frequencies.push(frequency);
            }
        }
        Ok(Self { terms: terms.finish(None)?, frequencies, rows: parts.first().map_or(0, |part| part.rows) })
    }

    /// The terms as a table for an operation.
    pub fn table(&self) -> crate::graph::Constant {
        crate::graph::Constant::new(Arc::new(self.terms.clone()))
    }
}

impl Stats {
    /// The words that reach `least` in columns of [`words_type`](crate::arrays::words_type), whose rows all count
    /// apart. Too many for memory are counted, and pruned, one slice of their hash at a time.
    pub async fn words(&self, columns: &[Node], least: Frequency) -> Result<Arc<Vocabulary>> {
        let slices = Slice::each(async |slice| self.ask(WordCounts { least, slice }, columns).await).await?;
        match &slices[..] {
            [whole] => Ok(Arc::clone(whole)),
            _ => Vocabulary::merged(&slices.iter().map(Arc::as_ref).collect_vec(), |_| true).map(Arc::new),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct WordCounts {
    least: Frequency,
    slice: Slice,
}
statistic!(WordCounts, "words");

#[derive(Default, Serialize, Deserialize)]
struct Counted {
    words: Interner,
    frequencies: Vec<Frequency>,
    rows: u64,
}

impl Counted {
    #[inline]
    fn credit(&mut self, number: u32, more: Frequency) {
        match self.frequencies.get_mut(number as usize) {
            Some(known) => (known.rows, known.total) = (known.rows + more.rows, known.total + more.total),
            None => self.frequencies.push(more),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct InBlock {
    last_row: u32,
    rows: u32,
    total: u32,
}

impl Statistic for WordCounts {
    type Partial = Counted;
    type Answer = Vocabulary;

    fn start(&self) -> Counted {
        Counted::default()
    }

    fn add(&self, counted: &mut Counted, block: &Block<'_>) -> Result<()> {
        for words in block.inputs.iter().map(WordRows::of) {
            let mut seen = vec![InBlock::default(); words.entries.len()];
            for (row, codes) in (1..).zip(words.iter().flatten()) {
                counted.rows += 1;
                for &code in codes {
                    let InBlock { last_row, rows, total } = &mut seen[code as usize];
                    *rows += u32::from(std::mem::replace(last_row, row) != row);
                    *total += 1;
                }
            }
            let fingerprints = if self.slice.of > 1 { Keys::of(words.entries)?.fingerprints() } else { Vec::new() };
            for (entry, seen) in seen.iter().enumerate().filter(|(_, seen)| seen.total > 0) {
                if fingerprints.get(entry).is_none_or(|&fingerprint| self.slice.holds(fingerprint)) {
                    let number = counted.words.add_text(words.texts(), entry);
                    counted.credit(number, Frequency { rows: seen.rows.into(), total: seen.total.into() });
                }
            }
        }
        Ok(())
    }

    fn merge(&self, counted: &mut Counted, later: Counted) -> Result<()> {
        let numbers = counted.words.absorb(&later.words)?;
        numbers.into_iter().zip(later.frequencies).for_each(|(number, more)| counted.credit(number, more));
        counted.rows += later.rows;
        Ok(())
    }

    fn finish(&self, Counted { words, frequencies, rows }: Counted) -> Result<Vocabulary> {
        let common = (0..words.len() as u32).filter(|&number| frequencies[number as usize].reaches(self.least));
        let order = words.sorted(common);
        let terms = words.values(&order)?.restore(&arrow::datatypes::DataType::Utf8)?.as_string().clone();
        Ok(Vocabulary { terms, frequencies: order.iter().map(|&number| frequencies[number as usize]).collect(), rows })
    }

    fn bytes(&self, counted: Option<&Counted>) -> usize {
        // Half as much again, for growing and sorting.
        counted.map_or(0, |it| (it.words.bytes() + size_of::<Frequency>() * it.frequencies.capacity()) * 3 / 2)
    }
}
