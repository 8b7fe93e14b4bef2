//! Materialised columns: a window runs on each chunk of its [`Order`], and blocks collect their results from there.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Int64Type};

use super::Workspace;
use super::order::{Order, each_chunk, inverse, scan};
use super::shares::{Shares, gather};
use crate::Result;
use crate::arrays::{mask, plain};
use crate::graph::{Node, Sorted, Window};

/// What a row costs while a window runs, and what each of its values and results adds.
const ROW_BYTES: usize = 64;
const VALUE_BYTES: usize = 16;

pub struct Materialised {
    data_type: DataType,
    order: Arc<Order>,
    /// For each chunk, its results by block.
    results: Vec<Shares>,
}

impl Materialised {
    pub(super) fn new(node: &Node, window: &dyn Window, order: Arc<Order>, workspace: &Workspace) -> Result<Self> {
        let (resources, values, data_type) = (&workspace.resources, &node.inputs()[2..], node.data_type().clone());
        let mut dealt: Vec<Vec<Shares>> = values.iter().map(|_| Vec::new()).collect();
        let deal = |block: usize, inputs: &[ArrayRef]| {
            let (rows, starts) = (order.blocks[block].rows.get()?, &order.blocks[block].starts);
            let deal = |input| Shares::new(plain(&take(input, &rows, None)?)?, starts, resources);
            inputs.iter().map(|input| deal(input)).collect::<Result<Vec<_>>>()
        };
        for block in scan(workspace, values, deal)? {
            dealt.iter_mut().zip(block).for_each(|(column, shares)| column.push(shares));
        }

        let run = |chunk: usize| {
            let (rows, times) = (order.chunks[chunk].rows.get()?, order.chunks[chunk].times.get()?);
            let sorted =
                |(blocks, value): (&Vec<_>, &Node)| Ok(take(&gather(blocks, chunk, value.data_type())?, &rows, None)?);
            let values = &dealt.iter().zip(values).map(sorted).collect::<Result<Vec<_>>>()?;
            let sizes = order.sizes(chunk).iter().copied().filter(|&size| size > 0);
            let bounds: &Vec<_> = &starts(sizes).into_iter().map(|start| start as usize).collect();
            let times = times.as_primitive::<Int64Type>().values();
            let results = window.run(&Sorted { bounds, times, values, tables: node.tables() })?;
            let by_block = starts(order.blocks.iter().map(|block| block.starts[chunk + 1] - block.starts[chunk]));
            Shares::new(take(&results, &UInt32Array::from(inverse(&rows)), None)?, &by_block, resources)
        };
        let width = values.len() + if let DataType::Struct(fields) = &data_type { fields.len() } else { 1 };
        let chunks = (0..order.chunks.len()).map(|chunk| order.sizes(chunk));
        let results = each_chunk(chunks, ROW_BYTES + VALUE_BYTES * width, resources, run)?;
        Ok(Self { data_type, order, results })
    }

    pub fn block(&self, block: usize, rows: usize) -> Result<ArrayRef> {
        let results = gather(&self.results, block, &self.data_type)?;
        if results.is_empty() {
            return Ok(new_null_array(&self.data_type, rows));
        }
        let places = inverse(&self.order.blocks[block].rows.get()?);
        let timed = (results.len() < rows).then(|| mask(&places, |place| (place as usize) < results.len()).into());
        Ok(take(&results, &UInt32Array::new(places.into(), timed), None)?)
    }
}

/// Where each of some runs starts, and where the last ends.
fn starts(lengths: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut end = 0;
    let ends = lengths.map(|length| {
        end += length;
        end
    });
    std::iter::once(0).chain(ends).collect()
}
