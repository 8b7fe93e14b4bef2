//! Level tables: a column's distinct values with their counts.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::{sort_to_indices, take};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::{Block, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Interner, Keys, as_dictionary, encode_small, fill_unset, join, same_array};
use crate::graph::ops::Codes;
use crate::graph::{Constant, Node};
use crate::kernels::counts::tally;

/// The present levels, in value order.
#[derive(Clone)]
pub struct Levels {
    pub values: Constant,
    pub counts: Vec<u32>,
    /// Rows with no value.
    pub missing: u32,
    /// How many levels there are, with those that the limits left out.
    pub distinct: usize,
    /// Rows of any level, or of none.
    pub rows: u64,
}

/// Which levels to keep. Of equally frequent ones, the smaller values stay.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct LevelLimits {
    pub min_count: u32,
    pub max_levels: Option<usize>,
}

impl Levels {
    /// Codes of `column`: these levels, then missing, then any other value.
    pub fn codes(&self, column: &Node) -> Codes {
        Codes::of_levels(column, &self.values)
    }

    /// Positions of the levels from the most frequent down, with ties in value order.
    pub fn by_frequency(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.counts.len()).collect();
        order.sort_by_key(|&level| Reverse(self.counts[level]));
        order
    }

    fn picked(self, levels: Vec<u32>) -> Result<Self> {
        let counts = levels.iter().map(|&level| self.counts[level as usize]).collect();
        let values = Constant::new(take(self.values.array(), &UInt32Array::from(levels), None)?);
        Ok(Self { values, counts, ..self })
    }

    fn at_most(self, max_levels: Option<usize>) -> Result<Self> {
        let Some(most) = max_levels.filter(|&most| most < self.counts.len()) else { return Ok(self) };
        let mut kept: Vec<u32> = self.by_frequency().into_iter().take(most).map(|level| level as u32).collect();
        kept.sort_unstable();
        self.picked(kept)
    }
}

impl Stats {
    pub async fn levels(&self, column: &Node) -> Result<Arc<Levels>> {
        self.levels_within(column, LevelLimits::default()).await
    }

    /// A table that is too large for memory is counted, and pruned, one slice of the values' hash at a time.
    pub async fn levels_within(&self, column: &Node, limits: LevelLimits) -> Result<Arc<Levels>> {
        let data_type = column.data_type();
        let count =
            async |slice| self.ask(LevelCounts { data_type: data_type.clone(), limits, slice }, [column.clone()]).await;
        let slices = Slice::each(count).await?;
        if let [whole] = &slices[..] {
            return Ok(Arc::clone(whole));
        }
        let values = join(&slices.iter().map(|slice| slice.values.array().clone()).collect::<Vec<_>>(), data_type)?;
        let order = match Keys::of(&values)? {
            Keys::Words(words) => sort_to_indices(&words, None, None)?,
            Keys::Text(text) => sort_to_indices(&text, None, None)?,
        };
        let all = Levels {
            values: Constant::new(values),
            counts: slices.iter().flat_map(|slice| slice.counts.iter().copied()).collect(),
            distinct: slices.iter().map(|slice| slice.distinct).sum(),
            missing: slices[0].missing,
            rows: slices[0].rows,
        };
        Ok(Arc::new(all.picked(order.values().to_vec())?.at_most(limits.max_levels)?))
    }
}

#[derive(Serialize, Deserialize)]
struct LevelCounts {
    data_type: DataType,
    limits: LevelLimits,
    slice: Slice,
}
statistic!(LevelCounts, "levels");

#[derive(Default, Serialize, Deserialize)]
struct Counted {
    interner: Interner,
    counts: Vec<u32>,
    missing: u32,
    rows: u64,
    /// The current dictionary and the rows per entry, then the null rows. Strings are hashed only when it changes.
    #[serde(skip)]
    open: Option<(ArrayRef, Vec<u32>)>,
}

impl Counted {
    #[inline(always)]
    fn credit(&mut self, number: u32, rows: u32) {
        match self.counts.get_mut(number as usize) {
            Some(count) => *count += rows,
            None => self.counts.push(rows),
        }
    }

    /// Counts `rows(i)` rows of each value `i` of a plain array.
    #[inline(always)]
    fn count(&mut self, values: &ArrayRef, slice: Slice, rows: impl Fn(usize) -> u32) -> Result<()> {
        let keys = Keys::of(values)?;
        let (nulls, fingerprints) = (keys.nulls(), (slice.of > 1).then(|| keys.fingerprints()));
        for (row, rows) in (0..values.len()).map(|row| (row, rows(row))).filter(|(_, rows)| *rows > 0) {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                self.missing += rows;
            } else if fingerprints.as_ref().is_none_or(|all| slice.holds(all[row])) {
                let number = self.interner.add(&keys, row);
                self.credit(number, rows);
            }
        }
        Ok(())
    }
}

impl Statistic for LevelCounts {
    type Partial = Counted;
    type Answer = Levels;

    fn start(&self) -> Counted {
        Counted::default()
    }

    fn add(&self, counted: &mut Counted, block: &Block<'_>) -> Result<()> {
        counted.rows += block.rows as u64;
        let values = encode_small(&block.inputs[0]);
        let Some(encoded) = as_dictionary(&values) else { return counted.count(&values, self.slice, |_| 1) };
        let entries = encoded.values();
        if counted.open.as_ref().is_some_and(|(open, _)| !same_array(open, entries)) {
            self.seal(counted)?;
        }
        let (_, rows) = counted.open.get_or_insert_with(|| (Arc::clone(entries), vec![0; entries.len() + 1]));
        match encoded.nulls() {
            None => tally(rows, encoded.keys().values()),
            Some(nulls) => {
                let mut keys = encoded.keys().values().to_vec();
                fill_unset(&mut keys, nulls.inner(), entries.len() as i32);
                tally(rows, &keys);
            }
        }
        Ok(())
    }

    fn seal(&self, counted: &mut Counted) -> Result<()> {
        let Some((entries, rows)) = counted.open.take() else { return Ok(()) };
        counted.missing += rows[entries.len()];
        counted.count(&entries, self.slice, |entry| rows[entry])
    }

    fn merge(&self, counted: &mut Counted, later: Counted) -> Result<()> {
        let numbers = counted.interner.absorb(&later.interner)?;
        numbers.into_iter().zip(later.counts).for_each(|(number, rows)| counted.credit(number, rows));
        counted.missing += later.missing;
        counted.rows += later.rows;
        Ok(())
    }

    fn finish(&self, Counted { interner, counts, missing, rows, .. }: Counted) -> Result<Levels> {
        let mut least = self.limits.min_count;
        if let Some(most) = self.limits.max_levels.filter(|&most| most < counts.len()) {
            least = least.max(*counts.clone().select_nth_unstable_by_key(most, |&count| Reverse(count)).1);
        }
        let order = interner.sorted((0..counts.len() as u32).filter(|&number| counts[number as usize] >= least));
        let values = Constant::new(interner.values(&order)?.restore(&self.data_type)?);
        let kept = order.iter().map(|&number| counts[number as usize]).collect();
        Levels { values, counts: kept, missing, distinct: counts.len(), rows }.at_most(self.limits.max_levels)
    }

    fn bytes(&self, counted: Option<&Counted>) -> usize {
        // Half as much again, for growing and sorting.
        counted.map_or(0, |counted| (counted.interner.bytes() + 4 * counted.counts.capacity()) * 3 / 2)
    }
}
