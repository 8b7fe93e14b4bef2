//! An array that is written whole and read a share at a time, as a block is by chunks, and a chunk by blocks.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use crate::Result;
use crate::arrays::join;
use crate::resources::{Resources, Stored};

pub enum Shares {
    Resident { whole: Stored, starts: Vec<u32> },
    Spilled(Vec<Option<Stored>>),
}

impl Shares {
    /// Share `i` is `starts[i]..starts[i + 1]`.
    pub fn new(array: ArrayRef, starts: &[u32], resources: &Resources) -> Result<Self> {
        if let Some(whole) = resources.store.keep(&array) {
            return Ok(Self::Resident { whole, starts: starts.to_vec() });
        }
        let spill = |share| cut(&array, starts, share).map(|rows| resources.store.spill(rows)).transpose();
        (0..starts.len() - 1).map(spill).collect::<Result<_>>().map(Self::Spilled)
    }

    /// `None` for an empty share.
    fn get(&self, share: usize) -> Result<Option<ArrayRef>> {
        match self {
            Self::Resident { whole, starts } => Ok(cut(&whole.get()?, starts, share)),
            Self::Spilled(shares) => shares[share].as_ref().map(Stored::get).transpose(),
        }
    }
}

fn cut(array: &ArrayRef, starts: &[u32], share: usize) -> Option<ArrayRef> {
    let (start, end) = (starts[share] as usize, starts[share + 1] as usize);
    (start < end).then(|| array.slice(start, end - start))
}

/// One share of each array, end to end.
pub fn gather(arrays: &[Shares], share: usize, data_type: &DataType) -> Result<ArrayRef> {
    let pieces = arrays.iter().filter_map(|array| array.get(share).transpose()).collect::<Result<Vec<_>>>()?;
    join(&pieces, pieces.first().map_or(data_type, |piece| piece.data_type()))
}
