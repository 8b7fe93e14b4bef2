//! How common each integer in a column of lists is, where most are rare, as pairs of words are.
//!
//! One hash table of them all would miss the cache at every step. So items are only appended to partitions by their
//! high bits, and each partition is counted by itself, within the cache.

use arrow::array::{Array, AsArray};
use arrow::datatypes::Int64Type;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Block, Frequency, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::graph::Node;

const PARTITION_BITS: u32 = 9;
/// A partition is counted early once this many items wait, so that memory follows the distinct ones.
const MOST_WAITING: usize = 1 << 18;
/// Partitions that one thread counts in a go.
const BATCH: usize = 8;

impl Stats {
    /// The items that reach `least`, ascending, in a column of lists of Int64 from 0 to below `range`.
    pub async fn items(&self, lists: &Node, range: u64, least: Frequency) -> Result<Vec<(u64, Frequency)>> {
        let low_bits = (u64::BITS - range.leading_zeros()).saturating_sub(PARTITION_BITS).min(31);
        let partitions = (range >> low_bits) as usize + 1;
        let count = async |slice| {
            let shares = self.ask(ItemCounts { low_bits, partitions, slice }, [lists.clone()]).await?;
            let batch = |batch: usize| {
                let (mut counter, mut common) = (Counter::default(), Vec::new());
                for partition in batch * BATCH..partitions.min((batch + 1) * BATCH) {
                    let take = |share: &Vec<Mutex<Partition>>| std::mem::take(&mut *share[partition].lock());
                    let (first, parts) = (common.len(), shares.iter().map(take).collect::<Vec<_>>());
                    let high = (partition as u64) << low_bits;
                    let all = counter.count(&parts).iter().map(|it| (high | u64::from(it.low), it.frequency()));
                    common.extend(all.filter(|(_, frequency)| frequency.reaches(least)));
                    common[first..].sort_unstable_by_key(|&(item, _)| item);
                }
                common
            };
            Ok(self.resources().map(partitions.div_ceil(BATCH), batch))
        };
        let slices = Slice::each(count).await?;
        let mut common = Vec::with_capacity(slices.iter().flatten().map(Vec::len).sum());
        slices.into_iter().flatten().for_each(|batch| common.extend(batch));
        common.sort_unstable_by_key(|&(item, _)| item);
        Ok(common)
    }
}

#[derive(Serialize, Deserialize)]
struct ItemCounts {
    /// The bits above these name an item's partition.
    low_bits: u32,
    partitions: usize,
    /// Of the partitions.
    slice: Slice,
}
statistic!(ItemCounts, "list_items");

#[derive(Default, Serialize, Deserialize)]
struct Partition {
    /// An item's low bits, then a bit that is set at its first place in a row.
    waiting: Vec<u32>,
    counted: Vec<Tally>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    low: u32,
    rows: u32,
    total: u64,
}

impl Tally {
    fn frequency(&self) -> Frequency {
        Frequency { rows: self.rows.into(), total: self.total }
    }
}

#[derive(Default)]
struct Counter {
    /// Positions in `tallies`, whose first is no item's.
    slots: Vec<u32>,
    tallies: Vec<Tally>,
}

impl Counter {
    fn count(&mut self, parts: &[Partition]) -> &[Tally] {
        let most: usize = parts.iter().map(|part| part.waiting.len() + part.counted.len()).sum();
        let size = (2 * most + 2).next_power_of_two();
        self.slots.clear();
        self.slots.resize(size, 0);
        self.tallies.clear();
        self.tallies.resize(most + 1, Tally::default());
        let (slots, tallies, mut next) = (&mut self.slots[..], &mut self.tallies[..], 1);
        // A new item and a known one take the same path, since no branch could be predicted.
        let mut add = |Tally { low, rows, total }| {
            let mut slot = (u64::from(low).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.ilog2())) as usize;
            tallies[0].low = low;
            while tallies[slots[slot] as usize].low != low {
                slot = (slot + 1) & (size - 1);
            }
            let is_new = slots[slot] == 0;
            slots[slot] = std::hint::select_unpredictable(is_new, next, slots[slot]);
            next += u32::from(is_new);
            let tally = &mut tallies[slots[slot] as usize];
            (tally.low, tally.rows, tally.total) = (low, tally.rows + rows, tally.total + total);
        };
        for part in parts {
            part.counted.iter().for_each(|&tally| add(tally));
            part.waiting.iter().for_each(|&entry| add(Tally { low: entry >> 1, rows: entry & 1, total: 1 }));
        }
        &self.tallies[1..next as usize]
    }
}

impl Statistic for ItemCounts {
    /// Each unit's partitions.
    type Partial = Vec<Vec<Partition>>;
    /// To be taken out one by one, which frees them as they are counted.
    type Answer = Vec<Vec<Mutex<Partition>>>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Self::Partial {
        vec![(0..self.partitions).map(|_| Partition::default()).collect()]
    }

    fn add(&self, shares: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let (lists, partitions) = (block.inputs[0].as_list::<i32>(), &mut shares[0][..]);
        let (items, offsets) = (&lists.values().as_primitive::<Int64Type>().values()[..], lists.value_offsets());
        let longest = offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize;
        // A hash set of positions in `items`, in which those of earlier rows count as empty.
        let mut places = vec![-1; (2 * longest).max(4096).next_power_of_two()];
        let (size, low_bits, slice) = (places.len(), self.low_bits, self.slice);
        for (_, ends) in offsets.windows(2).enumerate().filter(|(row, _)| lists.is_valid(*row)) {
            for (place, &item) in (ends[0]..).zip(&items[ends[0] as usize..ends[1] as usize]) {
                let mut slot = ((item as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.ilog2())) as usize;
                while places[slot] >= ends[0] && items[places[slot] as usize] != item {
                    slot = (slot + 1) & (size - 1);
                }
                let is_first = std::mem::replace(&mut places[slot], place) < ends[0];
                if slice.holds(item >> low_bits) {
                    let low = (item & ((1 << low_bits) - 1)) as u32;
                    partitions[(item >> low_bits) as usize].waiting.push(low << 1 | u32::from(is_first));
                }
            }
        }
        let mut counter = Counter::default();
        for partition in partitions.iter_mut().filter(|it| it.waiting.len() > MOST_WAITING.max(2 * it.counted.len())) {
            partition.counted = counter.count(std::slice::from_ref(partition)).to_vec();
            partition.waiting.clear();
        }
        Ok(())
    }

    fn merge(&self, shares: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        shares.extend(later);
        Ok(())
    }

    fn finish(&self, shares: Self::Partial) -> Result<Self::Answer> {
        Ok(shares.into_iter().map(|share| share.into_iter().map(Mutex::new).collect()).collect())
    }

    fn bytes(&self, shares: Option<&Self::Partial>) -> usize {
        let held = |it: &Partition| 4 * it.waiting.capacity() + size_of::<Tally>() * it.counted.capacity();
        size_of::<Partition>() * self.partitions + shares.into_iter().flatten().flatten().map(held).sum::<usize>()
    }
}
