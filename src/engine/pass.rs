//! A pass: requests that are answered by one scan, cut into units of consecutive blocks.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::evaluator::Evaluator;
use crate::arrays::{RowFilter, true_rows};
use crate::graph::{Flat, Node, Rows};
use crate::resources::{BLOCK_ROWS, Reservation};
use crate::stats::{Answer, AnyStatistic, Block, Partial, Request};
use crate::{Error, ErrorKind, Result};

/// All its requests cover the same blocks.
#[derive(Clone)]
pub struct Pass {
    pub requests: Vec<Request>,
    /// False for the last scan, whose columns nothing will ask for again.
    pub fills_cache: bool,
}

/// A unit's result for one request, with the memory that it holds.
pub type Held = (Partial, Option<Reservation>);

impl Pass {
    pub fn blocks(&self) -> Range<usize> {
        self.requests[0].blocks.clone()
    }

    /// At most `count` runs of blocks of about equal length, and always one.
    pub fn units(&self, count: usize) -> Vec<Range<usize>> {
        let Range { start, end } = self.blocks();
        let divisible = self.requests.iter().all(|request| request.statistic.is_divisible());
        let count = if divisible { count.min(end - start).max(1) } else { 1 };
        let bound = |unit: usize| start + (end - start) * unit / count;
        (0..count).map(|unit| bound(unit)..bound(unit + 1)).collect()
    }

    /// Scans one unit. A request that fails leaves the others running.
    pub(super) fn scan(&self, workspace: &Workspace, blocks: Range<usize>) -> Result<Vec<Result<Held>>> {
        let memory = &workspace.resources.memory;
        let widest = self.requests.iter().map(|request| request.inputs.len()).max().unwrap_or(0);
        let scratch = memory.reserve("a block of rows");
        scratch.resize((widest + 4) * 8 * workspace.dataset.rows().min(BLOCK_ROWS))?;

        let mut evaluator = Evaluator::new(workspace, self.fills_cache);
        let mut scans: Vec<_> =
            self.requests.iter().map(|request| Scan::start(request, &mut evaluator, workspace)).collect();
        evaluator.read_ahead(&blocks);
        for number in blocks {
            if workspace.progress.is_stopped() {
                return Err(Error::new(ErrorKind::Io, "stopped"));
            }
            let (rows, mut filters) = (evaluator.seek(number), HashMap::new());
            for scan in &mut scans {
                if let Ok(running) = scan
                    && let Err(error) = running.add(&mut evaluator, &mut filters, number, rows)
                {
                    *scan = Err(error);
                }
            }
            workspace.progress.finish_block();
        }
        Ok(scans.into_iter().map(|scan| scan?.seal()).collect())
    }

    /// Merges the units' results, which come in block order, and finishes each request.
    pub fn finish(&self, units: Vec<Vec<Result<Held>>>) -> Vec<Result<Answer>> {
        let mut units: Vec<_> = units.into_iter().map(Vec::into_iter).collect();
        let finish = |request: &Request| {
            let partials: Vec<_> = units.iter_mut().filter_map(Iterator::next).collect();
            let (partials, _held): (Vec<_>, Vec<_>) = partials.into_iter().collect::<Result<_>>()?;
            let mut partials = partials.into_iter();
            let mut whole = partials.next().unwrap_or_else(|| request.statistic.start_any());
            partials.try_for_each(|later| request.statistic.merge_any(&mut whole, later))?;
            request.statistic.finish_any(whole)
        };
        self.requests.iter().map(finish).collect()
    }
}

/// One request's share of a unit.
struct Scan<'a> {
    statistic: &'a dyn AnyStatistic,
    rows: Option<usize>,
    inputs: Vec<usize>,
    partial: Partial,
    held: Reservation,
}

impl<'a> Scan<'a> {
    fn start(request: &'a Request, evaluator: &mut Evaluator<'_>, workspace: &Workspace) -> Result<Self> {
        let statistic = request.statistic.as_ref();
        let held = workspace.resources.memory.reserve(statistic.typetag_name());
        held.resize(statistic.bytes_any(None))?;
        let rows = request.rows.0.as_ref().map(|rows| evaluator.want(rows));
        let inputs = request.inputs.iter().map(|input| evaluator.want(input)).collect();
        Ok(Self { statistic, rows, inputs, partial: statistic.start_any(), held })
    }

    fn add(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        filters: &mut HashMap<usize, RowFilter>,
        number: usize,
        mut rows: usize,
    ) -> Result<()> {
        let mut filter = None;
        if let Some(slot) = self.rows {
            let mask = evaluator.get(slot)?;
            filter = Some(&*filters.entry(slot).or_insert_with(|| RowFilter::new(true_rows(&mask))));
            rows = filter.map_or(rows, RowFilter::count);
        }
        let live = |&slot: &usize| {
            let all = evaluator.get(slot)?;
            filter.map_or(Ok(Arc::clone(&all)), |filter| filter.apply(&all))
        };
        let inputs = &self.inputs.iter().map(live).collect::<Result<Vec<ArrayRef>>>()?;
        self.statistic.add_any(&mut self.partial, &Block { number, rows, inputs })?;
        self.held.resize(self.statistic.bytes_any(Some(&self.partial)))
    }

    fn seal(mut self) -> Result<Held> {
        self.statistic.seal_any(&mut self.partial)?;
        Ok((self.partial, Some(self.held)))
    }
}

/// A pass whose nodes are positions in a [`Flat`], for sending.
#[derive(Serialize, Deserialize)]
pub struct FlatPass {
    requests: Vec<FlatRequest>,
    blocks: Range<usize>,
    fills_cache: bool,
}

#[derive(Serialize, Deserialize)]
struct FlatRequest {
    statistic: Arc<dyn AnyStatistic>,
    inputs: Vec<usize>,
    rows: Option<usize>,
}

impl FlatPass {
    /// Adds the pass's nodes to `graph`.
    pub fn new(pass: &Pass, graph: &mut Flat) -> Self {
        let flatten = |request: &Request| FlatRequest {
            inputs: request.inputs.iter().map(|input| graph.add(input)).collect(),
            rows: request.rows.0.as_ref().map(|rows| graph.add(rows)),
            statistic: Arc::clone(&request.statistic),
        };
        Self {
            requests: pass.requests.iter().map(flatten).collect(),
            blocks: pass.blocks(),
            fills_cache: pass.fills_cache,
        }
    }

    /// `nodes` are those of the graph that it was added to.
    pub fn build(self, nodes: &[Node]) -> Result<Pass> {
        let node = |position: usize| -> Result<Node> {
            nodes.get(position).cloned().ok_or_else(|| Error::data("a pass refers to a node that it lacks"))
        };
        let build = |request: FlatRequest| {
            Ok(Request {
                inputs: request.inputs.into_iter().map(node).collect::<Result<_>>()?,
                rows: Rows(request.rows.map(node).transpose()?),
                statistic: request.statistic,
                blocks: self.blocks.clone(),
            })
        };
        Ok(Pass {
            requests: self.requests.into_iter().map(build).collect::<Result<_>>()?,
            fills_cache: self.fills_cache,
        })
    }
}
