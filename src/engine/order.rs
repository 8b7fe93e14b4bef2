//! The sort that all windows with one group and time share.
//!
//! It takes two moves, each within the processor's cache. First a block's rows are dealt out to *chunks*, which are
//! runs of whole groups; then each chunk is sorted. Results go back the same way. Between the moves, what does not fit
//! in memory waits in the spill file, so the input is read once under any limit.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Int64Type, UInt32Type};
use parking_lot::RwLock;

use super::Workspace;
use super::evaluator::Evaluator;
use super::shares::{Shares, gather};
use crate::arrays::{Keys, codes, fill_unset, plain};
use crate::graph::Node;
use crate::kernels::simd;
use crate::resources::{BLOCK_ROWS, Resources, Stored};
use crate::stats::Stats;
use crate::{Error, ErrorKind, Result};

/// More chunks than this would get too few rows from each block.
const USUAL_CHUNKS: usize = 256;
const CHUNK_ROWS: usize = 1 << 15;
/// What a row may cost in a usual window, and what it costs while it is sorted.
const USUAL_ROW_BYTES: usize = 256;
const SORTED_ROW_BYTES: usize = 48;
const TIME_BUCKETS: u64 = 1 << 11;

pub struct Order {
    pub blocks: Vec<Dealt>,
    pub chunks: Vec<Chunk>,
    sizes: Arc<Vec<u32>>,
}

/// A block's rows by chunk. Those with no time come last.
pub struct Dealt {
    pub rows: Stored,
    /// Chunk `c` gets `rows[starts[c]..starts[c + 1]]`.
    pub starts: Vec<u32>,
}

pub struct Chunk {
    groups: Range<usize>,
    /// For each place in sorted order: the row's number among the chunk's, and its time.
    pub rows: Stored,
    pub times: Stored,
}

impl Order {
    pub(super) async fn new(group: &Node, time: &Node, stats: &Stats, workspace: &Workspace) -> Result<Self> {
        let (resources, timed) = (&workspace.resources, stats.only(&time.present()));
        let groups = stats.levels(group).await?.codes(group);
        let sizes = timed.counts(&groups).await?;
        let most_rows = resources.memory.limit() / (4 * resources.threads * USUAL_ROW_BYTES);
        let runs = runs(&sizes, (stats.input_rows() / USUAL_CHUNKS).max(CHUNK_ROWS).min(most_rows));
        let mut chunk_of = vec![0; sizes.len()];
        runs.iter().zip(0..).for_each(|(run, chunk)| chunk_of[run.clone()].fill(chunk));

        let dealt = scan(workspace, &[groups.node, time.clone()], |_, inputs| {
            let Keys::Words(times) = Keys::of(&plain(&inputs[1])?)? else {
                return Err(Error::recipe("`time` must be a date, a timestamp or a number"));
            };
            let mut chunks = simd::gather(&chunk_of, codes(&inputs[0]));
            if let Some(timed) = arrow::array::Array::nulls(&times) {
                fill_unset(&mut chunks, timed.inner(), runs.len() as u32);
            }
            let (rows, starts) = by_key(0..chunks.len() as u32, &chunks, runs.len() + 1);
            let (rows, times) = (UInt32Array::from(rows), Int64Array::new(times.values().clone(), None));
            let deal = |array| Shares::new(take(array, &rows, None)?, &starts, resources);
            let (groups, times) = (deal(&inputs[0])?, deal(&times)?);
            Ok((Dealt { rows: resources.store.put(Arc::new(rows))?, starts }, (groups, times)))
        })?;
        let (blocks, (groups, times)): (Vec<_>, (Vec<_>, Vec<_>)) = dealt.into_iter().unzip();

        let sort = |chunk: usize| {
            let (groups, times) = (gather(&groups, chunk, &DataType::Int32)?, gather(&times, chunk, &DataType::Int64)?);
            let (own, times) = (runs[chunk].clone(), times.as_primitive::<Int64Type>().values());
            let groups = simd::map(codes(&groups), |group| group as u32 - own.start as u32);
            let (rows, times) = sort_rows(&groups, own.len(), times);
            let (rows, times) = (Arc::new(UInt32Array::from(rows)), Arc::new(Int64Array::from(times)));
            Ok(Chunk { groups: own, rows: resources.store.put(rows)?, times: resources.store.put(times)? })
        };
        let chunks = each_chunk(runs.iter().map(|run| &sizes[run.clone()]), SORTED_ROW_BYTES, resources, sort)?;
        Ok(Self { blocks, chunks, sizes })
    }

    /// How many rows each of a chunk's groups has.
    pub fn sizes(&self, chunk: usize) -> &[u32] {
        &self.sizes[self.chunks[chunk].groups.clone()]
    }
}

/// The chunks: runs of consecutive groups with at most `rows` rows, and larger groups alone.
fn runs(sizes: &[u32], rows: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut held) = (Vec::new(), 0, 0);
    for (group, size) in sizes.iter().map(|&size| size as usize).enumerate() {
        if held > 0 && size > 0 && held + size > rows {
            runs.push(start..group);
            (start, held) = (group, 0);
        }
        held += size;
    }
    runs.extend((held > 0).then_some(start..sizes.len()));
    runs
}

/// `work` of each block of some columns, on all threads.
pub(super) fn scan<T: Send>(
    workspace: &Workspace,
    nodes: &[Node],
    work: impl Fn(usize, &[ArrayRef]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let blocks = workspace.dataset.rows().div_ceil(BLOCK_ROWS);
    let units = workspace.resources.threads.min(blocks);
    workspace.progress.plan_pass(blocks);
    let scan_unit = |unit: usize| {
        let mut evaluator = Evaluator::new(workspace, false);
        let slots: Vec<_> = nodes.iter().map(|node| evaluator.want(node)).collect();
        let scan_block = |block| {
            if workspace.progress.is_stopped() {
                return Err(Error::new(ErrorKind::Io, "stopped"));
            }
            evaluator.seek(block);
            let inputs = slots.iter().map(|&slot| evaluator.get(slot)).collect::<Result<Vec<_>>>()?;
            workspace.progress.finish_block();
            work(block, &inputs)
        };
        (blocks * unit / units..blocks * (unit + 1) / units).map(scan_block).collect::<Result<Vec<_>>>()
    };
    itertools::Itertools::flatten_ok(workspace.resources.map(units, scan_unit).into_iter()).collect()
}

/// `work` of each chunk, given by its groups' sizes. The largest go first, so that the rest fill the other threads
/// meanwhile; one that finds no memory beside others runs alone.
pub(super) fn each_chunk<'a, T: Send>(
    chunks: impl Iterator<Item = &'a [u32]>,
    row_bytes: usize,
    resources: &Resources,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let rows = |sizes: &[u32]| sizes.iter().map(|&size| size as usize).sum::<usize>();
    let mut queue: Vec<_> = chunks.map(rows).enumerate().collect();
    queue.sort_by_key(|&(_, rows)| Reverse(rows));
    let company = RwLock::new(());
    let mut done = resources.map(queue.len(), |turn| {
        let (chunk, rows) = queue[turn];
        let attempt = || {
            let held = resources.memory.reserve("a window's largest group");
            held.resize(rows * row_bytes).and_then(|()| work(chunk))
        };
        let beside_others = (company.read(), attempt()).1;
        match beside_others {
            Err(Error { kind: ErrorKind::Memory, .. }) => (chunk, (company.write(), attempt()).1),
            outcome => (chunk, outcome),
        }
    });
    done.sort_by_key(|(chunk, _)| *chunk);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

/// A stable counting sort of `rows`, which has each row of `keys` once. Also returns where each key starts, and the end.
fn by_key(rows: impl Iterator<Item = u32>, keys: &[u32], size: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut sorted) = (vec![0; size + 2], vec![0; keys.len()]);
    keys.iter().for_each(|&key| starts[key as usize + 2] += 1);
    (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    for row in rows {
        let next = &mut starts[keys[row as usize] as usize + 1];
        sorted[*next as usize] = row;
        *next += 1;
    }
    starts.pop();
    (sorted, starts)
}

/// The rows by group, time and number, and their times. Two counting sorts leave only the rows of one group that are
/// close in time to be compared, so a large group costs about what small ones do.
fn sort_rows(groups: &[u32], size: usize, times: &[i64]) -> (Vec<u32>, Vec<i64>) {
    let (first, last) = simd::reduce(times, (i64::MAX, i64::MIN), |(low, high), time| (low.min(time), high.max(time)));
    let shift = u64::BITS - (last.abs_diff(first) / TIME_BUCKETS).leading_zeros();
    let bucket = move |time: i64| (time.wrapping_sub(first) as u64 >> shift) as u32;
    let (roughly, _) = by_key(0..times.len() as u32, &simd::map(times, bucket), TIME_BUCKETS as usize);
    let (mut rows, starts) = by_key(roughly.into_iter(), groups, size);
    let mut sorted: Vec<i64> = rows.iter().map(|&row| times[row as usize]).collect();
    let mut close = Vec::new();
    for group in starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
        let mut next = group.start + 1;
        while let Some(early) = (next..group.end).find(|&place| sorted[place] < sorted[place - 1]) {
            let elsewhere = |&place: &usize| bucket(sorted[place]) != bucket(sorted[early]);
            let start = (group.start..early).rfind(elsewhere).map_or(group.start, |before| before + 1);
            next = (early..group.end).find(elsewhere).unwrap_or(group.end);
            close.extend((start..next).map(|place| (sorted[place], rows[place])));
            // Equal times are in row order already.
            close.sort_by_key(|&(time, _)| time);
            (start..).zip(close.drain(..)).for_each(|(place, row)| (sorted[place], rows[place]) = row);
        }
    }
    (rows, sorted)
}

/// The permutation that undoes `rows`.
pub(super) fn inverse(rows: &ArrayRef) -> Vec<u32> {
    let mut places = vec![0; rows.len()];
    rows.as_primitive::<UInt32Type>().values().iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
    places
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::word;

    #[test]
    fn rows_sort_by_group_time_and_number_whatever_the_spread() {
        for (seed, (size, spread)) in (0..).zip([(1, 1), (1, 9000), (3, 40), (700, 1 << 40), (2, u64::MAX)]) {
            let groups: Vec<u32> = (0..5000).map(|row| (word(seed, row) % size) as u32).collect();
            let times: Vec<i64> = (0..5000).map(|row| (word(seed + 9, row) % spread) as i64).collect();
            let mut want: Vec<u32> = (0..5000).collect();
            want.sort_by_key(|&row| (groups[row as usize], times[row as usize]));
            let sorted = want.iter().map(|&row| times[row as usize]).collect();
            assert_eq!(sort_rows(&groups, size as usize, &times), (want, sorted));
        }
    }
}
