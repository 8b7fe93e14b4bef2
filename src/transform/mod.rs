//! The last pass, which `run`, `apply` and the library share: computes the output, digests it, writes it in parts, and
//! counts the faults that steps watch for.

mod part;
mod tally;
mod watch;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Schema};
use xxhash_rust::xxh3::Xxh3;

use self::part::{Part, Target};
pub use self::watch::{Watched, faults_of};
use crate::column::Column;
use crate::graph::{Node, Rows};
use crate::io::input::logical_type;
use crate::io::output::Codec;
use crate::io::storage;
use crate::resources::BLOCK_ROWS;
use crate::stats::{Stats, in_order};
use crate::{Error, Result};

/// Enough parts to keep many threads busy, each within these sizes in blocks.
const USUAL_PARTS: usize = 16;
const PART_BLOCKS: (usize, usize) = (4, 256);
/// A row group is buffered whole, at about 8 bytes a value.
const ROW_GROUP_BYTES: usize = 96 << 20;
const MOST_PARTS: usize = 1_000_000;

/// Some rows of some columns.
pub struct Sink {
    /// Relative to the destination.
    pub folder: &'static str,
    pub columns: Vec<(FieldRef, Node)>,
    pub rows: Rows,
}

impl Sink {
    pub fn new(folder: &'static str, columns: &[Column], rows: Rows) -> Self {
        Self { folder, columns: columns.iter().map(|column| (column.field(), column.node.clone())).collect(), rows }
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.columns.iter().map(|(_, node)| node).chain(&self.rows.0)
    }
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Files {
        root: &'a Path,
        codec: Option<Codec>,
        rows_per_file: Option<usize>,
    },
    Memory,
    /// Digests alone.
    Nowhere,
}

/// What reached one sink.
pub struct Written {
    pub folder: &'static str,
    pub schema: Arc<Schema>,
    pub rows: u64,
    /// Of each column's values.
    pub digests: Vec<u64>,
    /// In the first sink: how many of its rows meet each of the conditions that were to be counted.
    pub counts: Vec<u64>,
    /// With [`Destination::Memory`].
    pub batches: Vec<RecordBatch>,
}

/// Covers every sink's names, types and values.
pub fn digest(written: &[Written]) -> String {
    let mut hasher = Xxh3::new();
    for sink in written {
        hasher.update(&sink.rows.to_le_bytes());
        for (field, digest) in sink.schema.fields().iter().zip(&sink.digests) {
            hasher.update(format!("{:?} {} {digest:x}\n", field.name(), logical_type(field.data_type())).as_bytes());
        }
    }
    format!("{:016x}", hasher.digest())
}

/// Returns what was written, and the warnings of the watches.
pub async fn transform(
    stats: &Stats,
    sinks: &[Sink],
    watches: &[Watched],
    conditions: &[Node],
    to: Destination<'_>,
) -> Result<(Vec<Written>, Vec<String>)> {
    if sinks.iter().any(|sink| sink.columns.is_empty()) {
        return Err(Error::recipe("the recipe leaves no column to write"));
    }
    // Counted first, so that all sinks and watches then ask together and share each part's pass.
    let counts = in_order(sinks.iter().map(async |sink| stats.over(sink.rows.clone()).count_by_block().await)).await?;
    let blocks = stats.blocks().len();
    let step = (blocks / USUAL_PARTS).clamp(PART_BLOCKS.0, PART_BLOCKS.1);
    let spans: Vec<_> = (0..blocks).step_by(step).map(|first| first..blocks.min(first + step)).collect();
    let written = in_order(sinks.iter().zip(&counts).map(|(sink, counts)| fill(stats, sink, counts, &spans, to)));
    let warnings = in_order(watches.iter().map(|watch| watch.count(stats, &spans)));
    let tally = tally::count(stats, &sinks[0].rows, conditions, &spans);
    let (mut written, warnings, tally) = futures::try_join!(written, warnings, tally)?;
    written[0].counts = tally;
    Ok((written, warnings.into_iter().flatten().collect()))
}

/// `counts` has the sink's rows in each block. Its parts follow `spans`, unless they are to have a number of rows.
async fn fill(
    stats: &Stats,
    sink: &Sink,
    counts: &[u32],
    spans: &[Range<usize>],
    to: Destination<'_>,
) -> Result<Written> {
    let mut before = vec![0];
    counts.iter().for_each(|&rows| before.push(before[before.len() - 1] + rows as usize));
    let rows = before[counts.len()];
    let mut parts: Vec<(Range<usize>, Range<usize>)> = match to {
        Destination::Files { rows_per_file: Some(size), .. } if rows.div_ceil(size) > MOST_PARTS => {
            return Err(Error::recipe(format!(
                "`rows_per_file: {size}` would make more than the limit of {MOST_PARTS} files"
            )));
        }
        Destination::Files { rows_per_file: Some(size), .. } => {
            let block_of = |row: usize| before.partition_point(|&first| first <= row) - 1;
            let own = (0..rows).step_by(size).map(|first| first..rows.min(first.saturating_add(size)));
            own.map(|own| (block_of(own.start)..block_of(own.end - 1) + 1, own)).collect()
        }
        _ => spans
            .iter()
            .map(|span| (span.clone(), before[span.start]..before[span.end]))
            .filter(|(_, own)| !own.is_empty())
            .collect(),
    };
    // A file with no rows still gives the schema.
    parts.extend(parts.is_empty().then_some((0..0, 0..0)));

    let schema = Arc::new(Schema::new(sink.columns.iter().map(|(field, _)| field.clone()).collect::<Vec<_>>()));
    let nodes: Vec<Node> = sink.columns.iter().map(|(_, node)| node.clone()).collect();
    let computed: Arc<[bool]> = nodes.iter().map(|node| node.source_name().is_none()).collect();
    let resources = stats.resources();
    let group_bytes = ROW_GROUP_BYTES.min(resources.memory.limit() / (4 * resources.threads));
    let group_rows = (group_bytes / (8 * nodes.len() * BLOCK_ROWS)).clamp(1, 16) * BLOCK_ROWS;
    let digits = (parts.len() - 1).to_string().len().max(5);
    if let Destination::Files { root, .. } = to {
        storage::create_folder(&root.join(sink.folder))?;
    }
    let write = async |(number, (blocks, own)): (usize, (Range<usize>, Range<usize>))| {
        let target = match to {
            Destination::Files { root, codec, .. } => Target::File {
                path: root.join(sink.folder).join(format!("part-{number:0digits$}.parquet")),
                codec,
                group_rows,
            },
            Destination::Memory => Target::Memory,
            Destination::Nowhere => Target::Nowhere,
        };
        let part =
            Part { schema: schema.clone(), computed: computed.clone(), first_row: before[blocks.start], own, target };
        stats.over(sink.rows.clone()).in_blocks(blocks).ask(part, nodes.clone()).await
    };
    let mut written = Written {
        folder: sink.folder,
        schema: schema.clone(),
        rows: rows as u64,
        digests: vec![0; nodes.len()],
        counts: Vec::new(),
        batches: Vec::new(),
    };
    for part in in_order(parts.into_iter().enumerate().map(write)).await? {
        written.digests.iter_mut().zip(&part.digests).for_each(|(sum, more)| *sum = sum.wrapping_add(*more));
        written.batches.extend(part.batches.iter().cloned());
    }
    Ok(written)
}
