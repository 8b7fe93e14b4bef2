//! Materialised columns: sort by group, time and position, run the window, and put the results back by block.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::compute::{interleave, take};
use arrow::datatypes::{DataType, Int64Type};

use super::Workspace;
use crate::arrays::{Keys, codes, join};
use crate::graph::ops::position;
use crate::graph::{Definition, Node, Sorted};
use crate::resources::{BLOCK_ROWS, Resources, Stored};
use crate::stats::Stats;
use crate::{Error, Result};

/// Groups are sorted and computed in chunks of at least this many rows.
const CHUNK_ROWS: usize = 1 << 15;
/// What a row costs while it is sorted, and what each of its values adds.
const ROW_BYTES: usize = 64;
const VALUE_BYTES: usize = 40;

pub struct Materialised {
    data_type: DataType,
    /// For each block, what each slice of the groups contributed.
    blocks: Vec<Vec<Piece>>,
}

struct Piece {
    /// Where in the block the values go; `None` if they fill it.
    rows: Option<Stored>,
    values: Stored,
}

impl Materialised {
    pub fn block(&self, block: usize, rows: usize) -> Result<ArrayRef> {
        let (mut arrays, mut picks) = (vec![new_null_array(&self.data_type, 1)], vec![(0, 0); rows]);
        for piece in &self.blocks[block] {
            let Some(places) = &piece.rows else { return piece.values.get() };
            for (value, &row) in codes(&places.get()?).iter().enumerate() {
                picks[row as usize] = (arrays.len(), value);
            }
            arrays.push(piece.values.get()?);
        }
        Ok(interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks)?)
    }
}

/// Takes as many whole groups at a time as fit in a quarter of the memory.
pub(super) async fn materialise(node: Node, stats: Stats, workspace: Arc<Workspace>) -> Result<()> {
    let [group, time, values @ ..] = node.inputs() else { return Err(Error::data("a window lacks its group or time")) };
    let resources = &workspace.resources;
    let timed = stats.only(&time.present());
    let groups = timed.levels(group).await?.codes(group);
    let sizes = timed.counts(&groups).await?;
    let results = if let DataType::Struct(fields) = node.data_type() { fields.len() } else { 1 };
    let row_bytes = ROW_BYTES + VALUE_BYTES * (values.len() + results);

    let mut blocks: Vec<Vec<Piece>> = stats.blocks().map(|_| Vec::new()).collect();
    for slice in runs(&sizes, resources.memory.limit() / 4 / row_bytes, false) {
        let rows: usize = sizes[slice.clone()].iter().map(|&size| size as usize).sum();
        let whole = slice.len() == groups.size;
        let wanted: Vec<_> =
            [groups.node.clone(), time.clone(), position()].into_iter().chain(values.to_vec()).collect();
        let columns =
            if whole { timed.clone() } else { timed.only(&groups.within(slice.clone())) }.collect(&wanted).await?;
        let held = resources.memory.reserve("sorting a window's largest group");
        held.resize(rows * row_bytes)?;
        let (results, places) = compute(&node, &columns, &sizes[slice.clone()], slice.start, resources)?;

        let positions = columns[2].as_primitive::<Int64Type>().values();
        let first_of = |block: usize| positions.partition_point(|&position| (position as usize) < block * BLOCK_ROWS);
        let pieces = resources.map(blocks.len(), |block| -> Result<_> {
            let own = first_of(block)..first_of(block + 1);
            let values = resources.store.put(take(&results, &places.slice(own.start, own.len()), None)?)?;
            let full = own.len() == (workspace.dataset.rows() - block * BLOCK_ROWS).min(BLOCK_ROWS);
            let offsets = || positions[own].iter().map(|&position| (position as usize % BLOCK_ROWS) as i32).collect();
            let rows = (!full).then(|| resources.store.put(crate::arrays::code_array(offsets()))).transpose()?;
            Ok(Piece { rows, values })
        });
        for (block, piece) in blocks.iter_mut().zip(pieces) {
            block.push(piece?);
        }
    }
    workspace.windows.write().insert(node.id(), Arc::new(Materialised { data_type: node.data_type().clone(), blocks }));
    Ok(())
}

/// Runs of consecutive groups with about `rows` rows each: just over that with `over`, and otherwise just under it.
fn runs(sizes: &[u32], rows: usize, over: bool) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut held) = (Vec::new(), 0, 0);
    for (group, &size) in sizes.iter().enumerate() {
        if held > 0 && size > 0 && held + if over { 0 } else { size as usize } > rows {
            runs.push(start..group);
            (start, held) = (group, 0);
        }
        held += size as usize;
    }
    runs.extend((held > 0).then_some(start..sizes.len()));
    runs
}

/// The window's results in sorted order, and each row's place in that order.
fn compute(
    node: &Node,
    columns: &[ArrayRef],
    sizes: &[u32],
    first_group: usize,
    resources: &Resources,
) -> Result<(ArrayRef, UInt32Array)> {
    let Definition::Window(window) = node.definition() else { unreachable!("only windows are materialised") };
    let Keys::Words(times) = Keys::of(&columns[1])? else {
        return Err(Error::recipe("`time` must be a date, a timestamp or a number"));
    };
    let mut bounds = vec![0];
    sizes.iter().for_each(|&size| bounds.push(bounds[bounds.len() - 1] + size as usize));
    let (mut next, mut grouped) = (bounds.clone(), vec![(0, 0); times.len()]);
    for ((&group, &time), row) in codes(&columns[0]).iter().zip(times.values()).zip(0u32..) {
        let place = &mut next[group as usize - first_group];
        grouped[*place] = (time, row);
        *place += 1;
    }

    let chunks = runs(sizes, CHUNK_ROWS, true);
    let computed = resources.map(chunks.len(), |chunk| -> Result<_> {
        let own = &bounds[chunks[chunk].start..=chunks[chunk].end];
        let mut rows = grouped[own[0]..own[own.len() - 1]].to_vec();
        let bounds = &own.iter().map(|bound| bound - own[0]).collect::<Vec<_>>();
        bounds.windows(2).for_each(|group| rows[group[0]..group[1]].sort_unstable());
        let (times, order): (Vec<i64>, Vec<u32>) = rows.into_iter().unzip();
        let order = UInt32Array::from(order);
        let values = &columns[3..].iter().map(|values| take(values, &order, None)).collect::<Result<Vec<_>, _>>()?;
        Ok((window.run(&Sorted { bounds, times: &times, values, tables: node.tables() })?, order))
    });
    let (results, orders): (Vec<_>, Vec<_>) = computed.into_iter().collect::<Result<_>>()?;
    let mut places = vec![0; times.len()];
    for (&row, place) in orders.iter().flat_map(|order: &UInt32Array| order.values()).zip(0..) {
        places[row as usize] = place;
    }
    Ok((join(&results, node.data_type())?, places.into()))
}
