//! One part of a sink, as a request that the engine answers like any other.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::SchemaRef;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{Memo, Portable, as_dictionary, digest, nulled, plain};
use crate::io::output::{Codec, PartWriter};
use crate::stats::{Block, Statistic, statistic};

#[derive(Serialize, Deserialize)]
pub enum Target {
    File { path: PathBuf, codec: Option<Codec>, group_rows: usize },
    Memory,
    Nowhere,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub schema: SchemaRef,
    /// In computed columns NaN stands for null. Those of the input keep their values.
    pub computed: Arc<[bool]>,
    /// The sink's row that its first block starts with, and the rows that belong to this part.
    pub first_row: usize,
    pub own: Range<usize>,
    pub target: Target,
}
statistic!(Part, "output");

#[derive(Serialize, Deserialize)]
pub struct Progress {
    digests: Vec<u64>,
    /// With [`Target::Memory`]: each block's columns.
    kept: Vec<Vec<Portable>>,
    #[serde(skip)]
    open: Open,
}

#[derive(Default)]
struct Open {
    rows_seen: usize,
    memos: Vec<Memo>,
    writer: Option<PartWriter>,
    /// The next row group: each column's blocks.
    group: Vec<Vec<ArrayRef>>,
    group_rows: usize,
    bytes: usize,
}

pub struct Finished {
    pub digests: Vec<u64>,
    pub batches: Vec<RecordBatch>,
}

impl Part {
    fn flush(&self, open: &mut Open) -> Result<()> {
        let Target::File { path, codec, .. } = &self.target else { return Ok(()) };
        let writer = match &mut open.writer {
            Some(writer) => writer,
            none => none.insert(PartWriter::create(path, &self.schema, *codec)?),
        };
        open.bytes = 0;
        if std::mem::take(&mut open.group_rows) > 0 {
            writer.write(open.group.iter_mut().map(std::mem::take).collect())?;
        }
        Ok(())
    }
}

impl Statistic for Part {
    type Partial = Progress;
    type Answer = Finished;
    const REMEMBERED: bool = false;
    const DIVISIBLE: bool = false;

    fn start(&self) -> Progress {
        let columns = self.computed.len();
        let memos = (0..columns).map(|_| Memo::default()).collect();
        Progress {
            digests: vec![0; columns],
            kept: Vec::new(),
            open: Open { memos, group: vec![Vec::new(); columns], ..Open::default() },
        }
    }

    fn add(&self, Progress { digests, kept, open }: &mut Progress, block: &Block<'_>) -> Result<()> {
        let first = self.first_row + open.rows_seen;
        open.rows_seen += block.rows;
        let own = first.max(self.own.start)..(first + block.rows).min(self.own.end);
        if own.is_empty() {
            return Ok(());
        }
        let mut columns = Vec::with_capacity(block.inputs.len());
        for (column, array) in block.inputs.iter().enumerate() {
            let array = array.slice(own.start - first, own.len());
            let array = if self.computed[column] { nulled(&array) } else { array };
            digests[column] = digests[column].wrapping_add(digest(&array, own.start as u64, &mut open.memos[column])?);
            columns.push(array);
        }
        match self.target {
            Target::Nowhere => {}
            Target::Memory => kept.push(columns.into_iter().map(Portable).collect()),
            Target::File { group_rows, .. } => {
                for (blocks, array) in open.group.iter_mut().zip(columns) {
                    open.bytes +=
                        as_dictionary(&array).map_or_else(|| array.get_buffer_memory_size(), |_| 4 * own.len());
                    blocks.push(array);
                }
                open.group_rows += own.len();
                // Long strings and vectors fill a group's memory before it has its rows.
                if open.group_rows >= group_rows || open.bytes > 8 * group_rows * self.computed.len().max(16) {
                    self.flush(open)?;
                }
            }
        }
        Ok(())
    }

    fn seal(&self, Progress { open, .. }: &mut Progress) -> Result<()> {
        self.flush(open)?;
        std::mem::take(open).writer.map_or(Ok(()), PartWriter::close)
    }

    fn merge(&self, _: &mut Progress, _: Progress) -> Result<()> {
        unreachable!("a part is not divided")
    }

    fn finish(&self, Progress { digests, kept, .. }: Progress) -> Result<Finished> {
        let batch = |columns: Vec<Portable>| {
            let declared = columns
                .iter()
                .zip(self.schema.fields())
                .map(|(column, field)| Ok(cast(&plain(&column.0)?, field.data_type())?));
            Ok(RecordBatch::try_new(self.schema.clone(), declared.collect::<Result<_>>()?)?)
        };
        Ok(Finished { digests, batches: kept.into_iter().map(batch).collect::<Result<_>>()? })
    }

    fn bytes(&self, progress: Option<&Progress>) -> usize {
        progress.map_or(0, |progress| progress.open.bytes)
    }
}
