//! Arrays that cannot be computed again cheaply: staged CSV and materialised columns.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, RecordBatch, make_array};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::DataType;
use arrow::ipc::{reader::StreamDecoder, writer::StreamWriter};

use super::spill::{Extent, SpillFile};
use super::{Memory, Reservation};
use crate::{Error, Result};

/// Keeps arrays in memory up to a quarter of the limit, and the rest on disk.
#[derive(Debug)]
pub struct Store {
    held: Arc<Reservation>,
    budget: usize,
    file: Arc<SpillFile>,
}

/// An array in a [`Store`].
#[derive(Debug)]
pub enum Stored {
    Resident {
        array: ArrayRef,
        bytes: usize,
        held: Arc<Reservation>,
    },
    /// Values of a fixed width go to disk as they lie in memory, and their null flags likewise.
    Raw {
        data_type: DataType,
        rows: usize,
        values: Extent,
        valid: Option<Extent>,
    },
    Encoded(Extent),
}

impl Store {
    pub(super) fn new(memory: Arc<Memory>, spill_dir: PathBuf) -> Self {
        let held = Arc::new(memory.reserve("staged columns"));
        Self { held, budget: memory.limit() / 4, file: SpillFile::new(spill_dir) }
    }

    pub fn put(&self, array: ArrayRef) -> Result<Stored> {
        self.keep(&array).map_or_else(|| self.spill(array), Ok)
    }

    /// Holds an array in memory, if there is room.
    pub fn keep(&self, array: &ArrayRef) -> Option<Stored> {
        let bytes = array.get_array_memory_size();
        let fits = self.held.size() + bytes <= self.budget && self.held.try_grow(bytes);
        fits.then(|| Stored::Resident { array: Arc::clone(array), bytes, held: Arc::clone(&self.held) })
    }

    /// Writes an array to disk even if memory is free.
    pub fn spill(&self, array: ArrayRef) -> Result<Stored> {
        let Some(width) = array.data_type().primitive_width() else {
            return Ok(Stored::Encoded(self.file.write(&array_to_bytes(array)?)?));
        };
        let (data, rows) = (array.to_data(), array.len());
        Ok(Stored::Raw {
            values: self.file.write(&data.buffers()[0][data.offset() * width..][..rows * width])?,
            valid: array.nulls().map(|nulls| self.file.write(&nulls.inner().sliced())).transpose()?,
            data_type: array.data_type().clone(),
            rows,
        })
    }

    /// How many bytes the spill folder's disk has left.
    pub fn room_on_disk(&self) -> usize {
        self.file.room()
    }
}

impl Stored {
    pub fn get(&self) -> Result<ArrayRef> {
        match self {
            Self::Resident { array, .. } => Ok(Arc::clone(array)),
            Self::Encoded(bytes) => decode(bytes.read()?),
            Self::Raw { data_type, rows, values, valid } => {
                let valid = valid.as_ref().map(Extent::read).transpose()?;
                let nulls = valid.and_then(|bits| NullBuffer::from_unsliced_buffer(bits, *rows));
                let data = ArrayData::builder(data_type.clone()).len(*rows).add_buffer(values.read()?).nulls(nulls);
                Ok(make_array(data.align_buffers(true).build()?))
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
    decode(bytes.into())
}

fn decode(mut bytes: Buffer) -> Result<ArrayRef> {
    let batch = StreamDecoder::new().decode(&mut bytes)?.ok_or_else(|| Error::data("a stored array is empty"))?;
    Ok(Arc::clone(batch.column(0)))
}

#[cfg(test)]
mod tests {
    use arrow::array::{Float64Array, Int8Array, StringArray};

    use super::*;
    use crate::resources::Resources;

    #[test]
    fn slices_come_back_from_disk_with_their_nulls() {
        let store = Resources::default().store;
        let arrays: [ArrayRef; 3] = [
            Arc::new((0..99).map(|i| (i % 7 > 0).then_some(f64::from(i))).collect::<Float64Array>()),
            Arc::new(Int8Array::from_iter_values(0..99)),
            Arc::new((0..99).map(|i| (i % 5 > 0).then(|| i.to_string())).collect::<StringArray>()),
        ];
        for slice in arrays.iter().flat_map(|array| [array.slice(0, 99), array.slice(11, 70), array.slice(5, 0)]) {
            assert_eq!(&store.spill(slice.clone()).unwrap().get().unwrap(), &slice);
        }
    }
}
