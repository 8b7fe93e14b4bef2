//! What a step learned, where that is a table.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayData, ArrayRef};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;
use crate::arrays::{LevelIndex, Portable, nulled};
use crate::resources::{Memory, Reservation};

/// A plain array that a node reads. Equal ones are stored once.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Portable", into = "Portable")]
pub struct Constant(Arc<Inner>);

/// Where a table was read from, if it was not learned.
pub struct SideColumn {
    pub table: String,
    pub column: String,
}

struct Inner {
    origin: Option<SideColumn>,
    array: ArrayRef,
    id: u128,
    index: OnceLock<Result<LevelIndex>>,
    held: OnceLock<Reservation>,
}

impl Constant {
    /// NaN and infinity become null.
    pub fn new(array: ArrayRef) -> Self {
        Self::with_origin(array, None)
    }

    /// A fit stores its origin in place of its values.
    pub fn of_side_table(array: ArrayRef, origin: SideColumn) -> Self {
        Self::with_origin(array, Some(origin))
    }

    pub fn origin(&self) -> Option<&SideColumn> {
        self.0.origin.as_ref()
    }

    fn with_origin(array: ArrayRef, origin: Option<SideColumn>) -> Self {
        fn absorb(hasher: &mut Xxh3, data: &ArrayData) {
            hasher.update(format!("{} {} {}", data.data_type(), data.offset(), data.len()).as_bytes());
            data.nulls().into_iter().for_each(|nulls| hasher.update(&nulls.inner().sliced()));
            data.buffers().iter().for_each(|buffer| hasher.update(buffer));
            data.child_data().iter().for_each(|child| absorb(hasher, child));
        }
        let (array, mut hasher) = (nulled(&array), Xxh3::new());
        absorb(&mut hasher, &array.to_data());
        if let Some(SideColumn { table, column }) = &origin {
            hasher.update(format!("{table:?} {column:?}").as_bytes());
        }
        Self(Arc::new(Inner { origin, array, id: hasher.digest128(), index: OnceLock::new(), held: OnceLock::new() }))
    }

    pub fn array(&self) -> &ArrayRef {
        &self.0.array
    }

    pub fn id(&self) -> u128 {
        self.0.id
    }

    /// Counts it against the memory limit for as long as it lives, with its index if it will need one.
    pub(super) fn hold(&self, memory: &Arc<Memory>, indexed: bool) -> Result<()> {
        let bytes = self.array().get_buffer_memory_size() + if indexed { LevelIndex::bytes(self.array()) } else { 0 };
        let held = self.0.held.get_or_init(|| memory.reserve("the tables that steps learned"));
        if bytes > held.size() { held.resize(bytes) } else { Ok(()) }
    }

    /// For a table of distinct levels.
    pub fn index(&self) -> Result<&LevelIndex> {
        self.0.index.get_or_init(|| LevelIndex::new(&self.0.array)).as_ref().map_err(Clone::clone)
    }
}

impl From<Portable> for Constant {
    fn from(array: Portable) -> Self {
        Self::new(array.0)
    }
}

impl From<Constant> for Portable {
    fn from(constant: Constant) -> Self {
        Self(Arc::clone(constant.array()))
    }
}
