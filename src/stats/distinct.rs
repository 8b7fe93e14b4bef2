//! Exact distinct counts, without building a level table.

use serde::{Deserialize, Serialize};

use super::{Block, Extent, LevelLimits, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Keys, floats, plain};
use crate::graph::Node;
use crate::kernels::simd;

/// Values are dealt into this many parts by hash, so that each part's set fits in cache.
const PARTS: usize = 256;
const RECENT: usize = 1 << 12;
/// Integers in a range up to this long get a byte each.
const MOST_MARKS: u64 = 1 << 24;
/// A part grows by pieces of this many hashes, since doubling would take twice the memory, and copy.
const PIECE: usize = 1024;
/// Odd, so that multiplying by it loses nothing.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

impl Stats {
    /// The number of different present values.
    pub async fn distinct(&self, column: &Node) -> Result<usize> {
        if matches!(Keys::of(&arrow::array::new_empty_array(column.data_type()))?, Keys::Text(_)) {
            let none = LevelLimits { min_count: u32::MAX, max_levels: None };
            return Ok(self.levels_within(column, none).await?.distinct);
        }
        // As numbers the column is in cache already, and they tell values apart unless those have over 53 bits.
        let mut column = column.clone();
        if column.data_type().is_floating() {
            column = column.number();
        } else if column.data_type().is_integer() {
            let Extent { count, min, max } = self.extent(&column).await?;
            if max.abs().max(min.abs()) < (1u64 << 53) as f64 {
                column = column.number();
                if max - min < MOST_MARKS.min(8 * count) as f64 {
                    return Ok(*self.ask(Marks { min, size: (max - min) as usize + 1 }, [column]).await?);
                }
            }
        }
        let slices = Slice::each(async |slice| self.ask(Distinct { slice }, [column.clone()]).await).await?;
        Ok(slices.iter().map(|count| **count).sum())
    }
}

/// Marks which whole numbers of a short range occur.
#[derive(Serialize, Deserialize)]
struct Marks {
    min: f64,
    size: usize,
}
statistic!(Marks, "distinct_in_range");

impl Statistic for Marks {
    /// The last is for missing.
    type Partial = Vec<bool>;
    type Answer = usize;

    fn start(&self) -> Vec<bool> {
        vec![false; self.size + 1]
    }

    fn add(&self, seen: &mut Vec<bool>, block: &Block<'_>) -> Result<()> {
        let (min, missing) = (self.min, self.size as f64);
        // `min` turns NaN into `missing`.
        let places = simd::map(floats(&block.inputs[0]), move |x| simd::nearest_i32((x - min).min(missing)));
        places.into_iter().for_each(|place| seen[place as usize] = true);
        Ok(())
    }

    fn merge(&self, seen: &mut Vec<bool>, later: Vec<bool>) -> Result<()> {
        seen.iter_mut().zip(later).for_each(|(seen, also)| *seen |= also);
        Ok(())
    }

    fn finish(&self, seen: Vec<bool>) -> Result<usize> {
        Ok(seen[..self.size].iter().filter(|&&seen| seen).count())
    }

    fn bytes(&self, _: Option<&Vec<bool>>) -> usize {
        self.size
    }
}

#[derive(Serialize, Deserialize)]
struct Distinct {
    slice: Slice,
}
statistic!(Distinct, "distinct");

#[derive(Serialize, Deserialize)]
struct Dealt {
    /// Hashes, which are one to one with the values: each part's last piece, and its earlier ones.
    open: Vec<Vec<u64>>,
    earlier: Vec<Vec<Vec<u64>>>,
    /// Keeps most repeats of frequent values out of the parts.
    #[serde(skip)]
    recent: Vec<u64>,
}

#[inline(always)]
fn hash(word: i64) -> u64 {
    let spread = (word as u64 ^ word as u64 >> 32).wrapping_mul(SPREAD);
    (spread ^ spread >> 29).wrapping_mul(SPREAD)
}

/// Counts with an open-addressing set in `table`, where 0 marks a free slot.
fn count_distinct(pieces: &[Vec<u64>], table: &mut Vec<u64>) -> usize {
    let slots = (4 * pieces.iter().map(Vec::len).sum::<usize>()).next_power_of_two();
    table.clear();
    table.resize(slots, 0);
    let mut count = usize::from(pieces.iter().any(|piece| piece.contains(&0)));
    for &hash in pieces.iter().flatten() {
        let mut slot = (hash >> 24) as usize & (slots - 1);
        while table[slot] != 0 && table[slot] != hash {
            slot = (slot + 1) & (slots - 1);
        }
        count += usize::from(table[slot] != hash);
        table[slot] = hash;
    }
    count
}

impl Statistic for Distinct {
    type Partial = Dealt;
    type Answer = usize;

    fn start(&self) -> Dealt {
        // No slot starts with a hash that could land in it.
        let recent = (0..RECENT as u64).map(|slot| !slot << 32).collect();
        Dealt { open: vec![Vec::new(); PARTS], earlier: vec![Vec::new(); PARTS], recent }
    }

    fn add(&self, Dealt { open, earlier, recent }: &mut Dealt, block: &Block<'_>) -> Result<()> {
        let Keys::Words(words) = Keys::of(&plain(&block.inputs[0])?)? else { return Ok(()) };
        let mut hashes = simd::map(words.values(), hash);
        let mut fresh = 0;
        let mut keep = |row: usize| {
            let hash = hashes[row];
            hashes[fresh] = hash;
            fresh += usize::from(std::mem::replace(&mut recent[(hash >> 32) as usize % RECENT], hash) != hash);
        };
        match arrow::array::Array::nulls(&words) {
            Some(nulls) => nulls.valid_indices().for_each(keep),
            None => (0..block.rows).for_each(&mut keep),
        }
        for &hash in hashes[..fresh].iter().filter(|&&hash| self.slice.holds(hash as i64)) {
            let part = (hash >> 56) as usize;
            if open[part].len() == PIECE {
                earlier[part].push(std::mem::replace(&mut open[part], Vec::with_capacity(PIECE)));
            }
            open[part].push(hash);
        }
        Ok(())
    }

    fn merge(&self, dealt: &mut Dealt, later: Dealt) -> Result<()> {
        dealt.earlier.iter_mut().zip(later.parts()).for_each(|(pieces, more)| pieces.extend(more));
        Ok(())
    }

    fn finish(&self, dealt: Dealt) -> Result<usize> {
        let mut table = Vec::new();
        Ok(dealt.parts().map(|pieces| count_distinct(&pieces, &mut table)).sum())
    }

    fn bytes(&self, dealt: Option<&Dealt>) -> usize {
        let part = |(open, earlier): (&Vec<u64>, &Vec<_>)| open.capacity() + PIECE * earlier.len();
        8 * dealt.map_or(0, |dealt| dealt.open.iter().zip(&dealt.earlier).map(part).sum())
    }
}

impl Dealt {
    fn parts(self) -> impl Iterator<Item = Vec<Vec<u64>>> {
        self.earlier.into_iter().zip(self.open).map(|(earlier, open)| earlier.into_iter().chain([open]).collect())
    }
}
