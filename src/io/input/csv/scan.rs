//! Reads one file, on many threads, into staged pieces and the evidence for their types.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use parking_lot::Mutex;

use super::Plan;
use super::builder::Builder;
use super::chunks::{self, Chunk, TAIL_BYTES};
use super::layout::Layout;
use super::rows::Rows;
use super::shape::Quirks;
use super::text::{Text, line_ends};
use crate::Result;
use crate::io::input::DecimalMark;
use crate::io::input::spelling::Evidence;
use crate::resources::{Resources, Stored};

/// Rows are tokenised this many bytes at a time, so that each column finds its cells in the processor's cache.
const BATCH_BYTES: usize = 128 << 10;

/// Keeps the first pieces in memory and spills the rest, so that a large file needs no more memory than a modest one.
pub struct Stage<'a> {
    pub resources: &'a Resources,
    resident: AtomicUsize,
}

pub struct Piece {
    pub stored: Stored,
    pub data_type: DataType,
    pub has_values: bool,
    /// The decimal mark with which its floats were read.
    pub mark: Option<DecimalMark>,
}

impl<'a> Stage<'a> {
    const RESIDENT_BYTES: usize = 256 << 20;

    pub fn new(resources: &'a Resources) -> Self {
        Self { resources, resident: AtomicUsize::new(0) }
    }

    pub fn put(&self, array: ArrayRef) -> Result<Piece> {
        let (data_type, has_values) = (array.data_type().clone(), array.logical_null_count() < array.len());
        let fits = self.resident.fetch_add(array.get_array_memory_size(), Relaxed) < Self::RESIDENT_BYTES;
        let stored = if fits { self.resources.store.put(array) } else { self.resources.store.spill(array) }?;
        Ok(Piece { stored, data_type, has_values, mark: None })
    }
}

#[derive(Default)]
pub struct Scan {
    pub group_rows: Vec<usize>,
    /// By plan, then group.
    pub pieces: Vec<Vec<Piece>>,
    /// By plan.
    pub evidence: Vec<Evidence>,
    pub quirks: Quirks,
}

struct Scanner<'a> {
    layout: &'a Layout,
    plans: &'a [Plan],
    /// Once a chunk has shown a column to be more than plain numbers, later chunks do not try.
    as_text: Vec<AtomicBool>,
    stage: &'a Stage<'a>,
}

/// The rows fall into the same groups every time.
pub fn scan(text: Text, layout: &Layout, plans: &[Plan], stage: &Stage, threads: usize) -> Result<Scan> {
    let as_text = plans.iter().map(|plan| AtomicBool::new(plan.as_text)).collect();
    let scanner = Scanner { layout, plans, as_text, stage };
    // A wide file gets larger chunks, so that its pieces are not tiny.
    let size = (layout.names.len() * (32 << 10)).clamp(4 << 20, 16 << 20);
    let source = Mutex::new((text, 0));
    let failed = AtomicBool::new(false);
    let next = || {
        let (text, count) = &mut *source.lock();
        *count += 1;
        let chunk = (!failed.load(Relaxed)).then(|| chunks::next(text, layout.dialect, size))?.transpose()?;
        failed.fetch_or(chunk.is_err(), Relaxed);
        Some((*count, chunk))
    };
    let work = |(index, chunk): (usize, Result<Chunk>)| {
        (index, chunk.and_then(|chunk| scanner.read(&chunk)).inspect_err(|_| failed.store(true, Relaxed)))
    };
    let workers = threads.min(stage.resources.memory.limit() / (8 * size)).max(1);
    let parts = stage.resources.map(workers, |_| std::iter::from_fn(next).map(work).collect::<Vec<_>>());
    let mut parts: Vec<_> = parts.into_iter().flatten().collect();
    parts.sort_unstable_by_key(|(index, _)| *index);
    let mut whole = Scan { evidence: vec![Evidence::default(); plans.len()], ..Scan::default() };
    whole.pieces.resize_with(plans.len(), Vec::new);
    for (_, part) in parts {
        let part = part?;
        whole.group_rows.extend(part.group_rows);
        whole.pieces.iter_mut().zip(part.pieces).for_each(|(all, more)| all.extend(more));
        whole.evidence.iter_mut().zip(&part.evidence).for_each(|(all, more)| all.merge(more));
        whole.quirks.merge(part.quirks);
    }
    Ok(whole)
}

impl Scanner<'_> {
    fn read(&self, chunk: &Chunk) -> Result<Scan> {
        let ends = OnceCell::new();
        let line_at = |offset: usize| {
            let ends: &Vec<_> = ends.get_or_init(|| line_ends(chunk.text.as_bytes()).collect());
            chunk.line + ends.partition_point(|&end| end < offset)
        };
        let likely_rows = chunk.lines.min(chunk.text.len() / self.layout.names.len().max(1));
        let start =
            |index: usize| Some(Builder::new(&self.plans[index], self.as_text[index].load(Relaxed), likely_rows));
        let mut builders: Vec<_> = (0..self.plans.len()).map(start).collect();
        let mut open: Vec<_> = (0..self.plans.len()).collect();
        let (offsets, quirks) = loop {
            let (mut offsets, mut quirks) = (Vec::with_capacity(likely_rows), Quirks::default());
            let mut rows = Rows::new(&chunk.text, self.layout.dialect, chunk.quoting);
            while !rows.is_through() {
                let end = rows.position() + BATCH_BYTES.max(self.layout.names.len() << 10);
                rows.read(if end + TAIL_BYTES < chunk.text.len() { end } else { usize::MAX }, usize::MAX);
                quirks.check(&mut rows, chunk, self.layout, &line_at)?;
                for &index in &open {
                    let extend = |builder: &mut Builder| builder.extend(&rows, &line_at);
                    if builders[index].as_mut().is_some_and(|builder| !extend(builder)) {
                        self.as_text[index].store(true, Relaxed);
                        builders[index] = start(index).filter(|_| offsets.is_empty());
                        builders[index].as_mut().map(extend);
                    }
                }
                offsets.extend(rows.rows.iter().map(|row| row.offset));
            }
            // The columns that turned out to be text after their first batch.
            open.retain(|&index| builders[index].is_none());
            open.iter().for_each(|&index| builders[index] = start(index));
            if open.is_empty() {
                break (offsets, quirks);
            }
        };
        let mut scan = Scan { group_rows: vec![offsets.len()], quirks, ..Scan::default() };
        for builder in builders.into_iter().flatten() {
            let mark = builder.mark();
            let (array, evidence) = builder.finish(|row| line_at(offsets[row]))?;
            scan.pieces.push(vec![Piece { mark, ..self.stage.put(array)? }]);
            scan.evidence.push(evidence);
        }
        Ok(scan)
    }
}
