//! Arrays that cannot be computed again cheaply: staged CSV and materialised columns.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::ipc::{reader::StreamReader, writer::StreamWriter};
use parking_lot::Mutex;

use super::{Memory, Reservation};
use crate::{Error, Result};

/// Keeps arrays in memory up to a quarter of the limit, and the rest in a file that has no name, so that it vanishes
/// with the process however that ends.
#[derive(Debug)]
pub struct Store {
    held: Arc<Reservation>,
    budget: usize,
    spill_dir: PathBuf,
    /// The file and its length.
    spill: Mutex<Option<(Arc<File>, u64)>>,
}

/// An array in a [`Store`].
#[derive(Debug)]
pub enum Stored {
    Resident { array: ArrayRef, bytes: usize, held: Arc<Reservation> },
    Spilled { file: Arc<File>, offset: u64, length: usize },
}

impl Store {
    pub(super) fn new(memory: Arc<Memory>, spill_dir: PathBuf) -> Self {
        let held = Arc::new(memory.reserve("staged columns"));
        Self { held, budget: memory.limit() / 4, spill_dir, spill: Mutex::default() }
    }

    pub fn put(&self, array: ArrayRef) -> Result<Stored> {
        let bytes = array.get_array_memory_size();
        if self.held.size() + bytes <= self.budget && self.held.try_grow(bytes) {
            return Ok(Stored::Resident { array, bytes, held: Arc::clone(&self.held) });
        }
        self.spill(array)
    }

    /// Writes an array to disk even if memory is free.
    pub fn spill(&self, array: ArrayRef) -> Result<Stored> {
        let failed = |cause| Error::io("spill to", &self.spill_dir, cause);
        let encoded = array_to_bytes(array)?;
        let (file, offset) = {
            let mut spill = self.spill.lock();
            let (file, end) = match &mut *spill {
                Some(open) => open,
                closed => closed.insert((Arc::new(tempfile::tempfile_in(&self.spill_dir).map_err(failed)?), 0)),
            };
            (Arc::clone(file), std::mem::replace(end, *end + encoded.len() as u64))
        };
        file.write_all_at(&encoded, offset).map_err(failed)?;
        Ok(Stored::Spilled { file, offset, length: encoded.len() })
    }
}

impl Stored {
    pub fn get(&self) -> Result<ArrayRef> {
        match self {
            Self::Resident { array, .. } => Ok(Arc::clone(array)),
            Self::Spilled { file, offset, length } => {
                let mut encoded = vec![0; *length];
                file.read_exact_at(&mut encoded, *offset)
                    .map_err(|e| Error::io("read", "the spill file".as_ref(), e))?;
                array_from_bytes(&encoded)
            }
        }
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Self::Resident { bytes, held, .. } = self {
            held.shrink(*bytes);
        }
    }
}

/// An array as an Arrow IPC stream.
pub fn array_to_bytes(array: ArrayRef) -> Result<Vec<u8>> {
    let batch = RecordBatch::try_from_iter_with_nullable([("values", array, true)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

pub fn array_from_bytes(bytes: &[u8]) -> Result<ArrayRef> {
    let batch = StreamReader::try_new(bytes, None)?.next().ok_or_else(|| Error::data("a stored array is empty"))??;
    Ok(Arc::clone(batch.column(0)))
}
