//! Level tables: a column's distinct values with their counts.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use arrow::datatypes::DataType;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Block, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Interner, Keys, as_dictionary, encode_small, fill_unset, join, mask, same_array};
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

    fn bytes(&self) -> usize {
        self.values.array().get_buffer_memory_size() + 4 * self.counts.len()
    }

    fn picked(self, levels: Vec<u32>) -> Result<Self> {
        let counts = levels.iter().map(|&level| self.counts[level as usize]).collect();
        let values = Constant::new(take(self.values.array(), &UInt32Array::from(levels), None)?);
        Ok(Self { values, counts, ..self })
    }

    /// Of slices, each in value order, that share no value.
    fn joined(slices: Vec<Arc<Self>>, data_type: &DataType) -> Result<Self> {
        let all = Self {
            values: Constant::new(join(
                &slices.iter().map(|slice| slice.values.array().clone()).collect_vec(),
                data_type,
            )?),
            counts: slices.iter().flat_map(|slice| slice.counts.iter().copied()).collect(),
            distinct: slices.iter().map(|slice| slice.distinct).sum(),
            missing: slices[0].missing,
            rows: slices[0].rows,
        };
        drop(slices);
        // A stable sort finds the runs, and only merges them.
        let mut order = (0..all.counts.len() as u32).collect_vec();
        match Keys::of(all.values.array())? {
            Keys::Words(words) => order.sort_by_key(|&level| words.value(level as usize)),
            Keys::Text(text) => order.sort_by_key(|&level| text.value(level as usize)),
        }
        all.picked(order)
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
        let held = self.resources().memory.reserve("a table of levels");
        let count = async |slice: Slice| {
            let levels =
                self.ask(LevelCounts { data_type: data_type.clone(), limits, slice }, [column.clone()]).await?;
            Ok(if slice.of > 1 { held.resize(held.size() + levels.bytes()).map(|()| levels) } else { Ok(levels) })
        };
        // A want of memory for the finished slices is no reason to cut finer ones.
        let slices = Slice::until_failure(count).await?;
        if let [whole] = &slices[..] {
            return Ok(Arc::clone(whole));
        }
        held.resize(3 * held.size())?;
        Ok(Arc::new(Levels::joined(slices, data_type)?.at_most(limits.max_levels)?))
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
    fn credit(&mut self, numbers: Vec<u32>, rows: impl IntoIterator<Item = u32>) {
        self.counts.resize(self.interner.len(), 0);
        numbers.into_iter().zip(rows).for_each(|(number, rows)| self.counts[number as usize] += rows);
    }

    /// Counts `rows[i]` rows of each value `i` of a plain array, or with `None` one.
    fn count(&mut self, values: &ArrayRef, slice: Slice, rows: Option<&[u32]>) -> Result<()> {
        let (keys, rows_of) = (Keys::of(values)?, |value: u32| rows.map_or(1, |rows| rows[value as usize]));
        let mut wanted = rows.map_or_else(|| BooleanBuffer::new_set(values.len()), |rows| mask(rows, |rows| rows > 0));
        if let Some(nulls) = keys.nulls() {
            self.missing += (!nulls.inner()).set_indices_u32().map(rows_of).sum::<u32>();
            wanted = &wanted & nulls.inner();
        }
        if slice.of > 1 {
            wanted = &wanted & &mask(&keys.fingerprints(), move |fingerprint| slice.holds(fingerprint));
        }
        let numbers = self.interner.add_rows(&keys, wanted.set_indices_u32());
        self.credit(numbers, wanted.set_indices_u32().map(rows_of));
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
        let Some(encoded) = as_dictionary(&values) else { return counted.count(&values, self.slice, None) };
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
        counted.count(&entries, self.slice, Some(&rows[..entries.len()]))
    }

    fn merge(&self, counted: &mut Counted, later: Counted) -> Result<()> {
        let numbers = counted.interner.absorb(&later.interner)?;
        counted.credit(numbers, later.counts);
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
        // Twice as much, for growing and sorting.
        counted.map_or(0, |counted| (counted.interner.bytes() + 4 * counted.counts.capacity()) * 2)
    }

    fn answer_bytes(&self, levels: &Levels) -> usize {
        levels.bytes()
    }
}
