//! The rows that repeat an earlier one. Hashes clear most rows that do not; the rest are compared value by value.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanBufferBuilder, Int64Array};
use arrow::datatypes::{DataType, Int64Type};
use arrow::row::{RowConverter, SortField};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::{Block, Slice, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{mask, mask_array, nulled, plain, words};
use crate::graph::{Constant, Eval, Node, Op, ops};
use crate::kernels::{random, simd};

/// About one unrepeated row in this many shares its slot by chance.
const SLOTS_PER_ROW: usize = 16;

impl Stats {
    /// Boolean: those of these rows that equal an earlier one of them in all `columns`.
    pub async fn repeats(&self, columns: &[Node]) -> Result<Node> {
        // As numbers, -0 is 0.
        let alike = |node: &Node| if node.data_type().is_floating() { node.number() } else { node.clone() };
        let columns: Vec<Node> = columns.iter().map(alike).collect();
        let hashes = columns.iter().map(|column| Node::map(Words, DataType::Int64, [column.clone()]));
        let hash = Node::map(RowHash, DataType::Int64, hashes.collect::<Vec<_>>());
        let room = self.resources().memory.limit() / self.resources().threads / 2;
        let slots = (SLOTS_PER_ROW * self.input_rows()).min(room).max(64).next_power_of_two();
        let crowded = self.ask(CrowdedSlots { slots }, [hash.clone()]).await?;
        let suspects = self.only(&marked(&hash, &crowded));

        let inputs = [vec![ops::position(), hash], columns].concat();
        let firsts = Slice::each(async |slice| suspects.ask(FirstRows { slice }, inputs.clone()).await).await?;
        let size = self.input_rows().next_power_of_two();
        let mut is_first = BooleanBufferBuilder::new(size);
        is_first.append_n(size, false);
        firsts.iter().flat_map(|slice| slice.iter()).for_each(|&position| is_first.set_bit(position as usize, true));
        let later = ops::not(&marked(&ops::position(), &mask_array(is_first.finish())));
        Ok(ops::all_of(suspects.rows().0.iter().cloned().chain([later]).collect()))
    }
}

fn integers(array: &ArrayRef) -> &[i64] {
    array.as_primitive::<Int64Type>().values()
}

/// A word for each value, equal for equal ones.
#[derive(Serialize, Deserialize)]
struct Words;

#[typetag::serde(name = "words")]
impl Op for Words {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::new(words(&nulled(&block.inputs[0]), block.memo)?, None)))
    }
}

#[derive(Serialize, Deserialize)]
struct RowHash;

#[typetag::serde(name = "row_hash")]
impl Op for RowHash {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let absorb = |hashes: Vec<i64>, column| {
            simd::zip(&hashes, integers(column), |hash, word| random::word(word as u64, hash as u64) as i64)
        };
        Ok(Arc::new(Int64Array::from(block.inputs.iter().fold(vec![1; block.rows], absorb))))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// Whether the bit that each integer's low bits point to is set. The number of `bits` is a power of two.
fn marked(integers: &Node, bits: &ArrayRef) -> Node {
    Node::map_with(Marked, DataType::Boolean, [integers.clone()], [Constant::new(bits.clone())])
}

#[derive(Serialize, Deserialize)]
struct Marked;

#[typetag::serde(name = "marked")]
impl Op for Marked {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let bits = block.tables[0].array().as_boolean().values();
        Ok(mask_array(mask(integers(&block.inputs[0]), |word| bits.value(word as usize & (bits.len() - 1)))))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// The slots that more than one row's hash falls in.
#[derive(Serialize, Deserialize)]
struct CrowdedSlots {
    slots: usize,
}
statistic!(CrowdedSlots, "crowded_slots");

impl Statistic for CrowdedSlots {
    /// For 64 slots at a time: those that were hit, and those that were hit again.
    type Partial = Vec<[u64; 2]>;
    type Answer = ArrayRef;
    const REMEMBERED: bool = false;

    fn start(&self) -> Self::Partial {
        vec![[0; 2]; self.slots / 64]
    }

    fn add(&self, hits: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        for slot in integers(&block.inputs[0]).iter().map(|&hash| hash as usize & (self.slots - 1)) {
            let ([once, again], bit) = (&mut hits[slot / 64], 1 << (slot % 64));
            *again |= *once & bit;
            *once |= bit;
        }
        Ok(())
    }

    fn merge(&self, hits: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        for (own, [once, again]) in hits.iter_mut().zip(later) {
            *own = [own[0] | once, own[1] | again | own[0] & once];
        }
        Ok(())
    }

    fn finish(&self, hits: Self::Partial) -> Result<ArrayRef> {
        let again: Vec<u64> = hits.iter().map(|[_, again]| *again).collect();
        Ok(mask_array(arrow::buffer::BooleanBuffer::new(again.into(), 0, self.slots)))
    }

    fn bytes(&self, _: Option<&Self::Partial>) -> usize {
        self.slots / 4
    }
}

/// The position of the first row with each set of values. Its inputs are the position, the hash and the values.
#[derive(Serialize, Deserialize)]
struct FirstRows {
    slice: Slice,
}
statistic!(FirstRows, "first_rows");

#[derive(Default, Serialize, Deserialize)]
struct Seen {
    /// The distinct rows in Arrow's row format, end to end.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    positions: Vec<u32>,
    #[serde(skip)]
    index: HashTable<u32>,
}

fn nth<'a>(bytes: &'a [u8], ends: &[usize], number: usize) -> &'a [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

impl Seen {
    fn add(&mut self, row: &[u8], position: u32) {
        let Self { bytes, ends, positions, index } = self;
        let hash = |row: &[u8]| FixedState::default().hash_one(row);
        let known = |number: &u32| nth(bytes, ends, *number as usize);
        // Catches up with the last row added, or with all of them after a journey between processes.
        for number in index.len() as u32..ends.len() as u32 {
            index.insert_unique(hash(known(&number)), number, |number| hash(known(number)));
        }
        if index.find(hash(row), |number| known(number) == row).is_none() {
            bytes.extend_from_slice(row);
            ends.push(bytes.len());
            positions.push(position);
        }
    }
}

impl Statistic for FirstRows {
    type Partial = Seen;
    type Answer = Vec<u32>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Seen {
        Seen::default()
    }

    fn add(&self, seen: &mut Seen, block: &Block<'_>) -> Result<()> {
        let values = block.inputs[2..].iter().map(|array| Ok(nulled(&plain(array)?))).collect::<Result<Vec<_>>>()?;
        let fields = values.iter().map(|array| SortField::new(array.data_type().clone())).collect();
        let rows = RowConverter::new(fields)?.convert_columns(&values)?;
        for ((row, &position), &hash) in rows.iter().zip(integers(&block.inputs[0])).zip(integers(&block.inputs[1])) {
            if self.slice.holds(hash) {
                seen.add(row.data(), position as u32);
            }
        }
        Ok(())
    }

    fn merge(&self, seen: &mut Seen, later: Seen) -> Result<()> {
        for (number, &position) in later.positions.iter().enumerate() {
            seen.add(nth(&later.bytes, &later.ends, number), position);
        }
        Ok(())
    }

    fn finish(&self, seen: Seen) -> Result<Vec<u32>> {
        Ok(seen.positions)
    }

    fn bytes(&self, seen: Option<&Seen>) -> usize {
        // Twice over, for growing and merging.
        seen.map_or(0, |seen| 2 * (seen.bytes.capacity() + 12 * seen.ends.capacity() + seen.index.allocation_size()))
    }
}
