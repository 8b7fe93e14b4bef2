//! A block as the cache holds it: codes and dictionary keys in as few bytes as they need.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array};
use arrow::buffer::NullBuffer;

use crate::Result;
use crate::arrays::{as_dictionary, dictionary};
use crate::kernels::simd;

pub enum Packed {
    Whole(ArrayRef),
    Narrow { keys: Narrow, nulls: Option<NullBuffer>, entries: Option<ArrayRef> },
}

pub enum Narrow {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
}

impl Packed {
    /// The block and its size, less that of a dictionary's entries.
    pub fn new(array: &ArrayRef) -> (Self, usize) {
        let encoded = as_dictionary(array);
        let Some(keys) = encoded.map(|encoded| encoded.keys()).or(array.as_primitive_opt()) else {
            return (Self::Whole(Arc::clone(array)), array.get_buffer_memory_size());
        };
        let (narrow, width) = match simd::reduce(keys.values(), 0, |all, key| all | key as u32) {
            ..=0xff => (Narrow::Bytes(simd::map(keys.values(), |key| key as u8)), 1),
            0x100..=0xffff => (Narrow::Shorts(simd::map(keys.values(), |key| key as u16)), 2),
            _ => return (Self::Whole(Arc::clone(array)), keys.get_buffer_memory_size()),
        };
        let entries = encoded.map(|encoded| Arc::clone(encoded.values()));
        (Self::Narrow { keys: narrow, nulls: keys.nulls().cloned(), entries }, keys.len() * width + keys.len() / 8)
    }

    pub fn unpack(&self) -> Result<ArrayRef> {
        let (keys, nulls, entries) = match self {
            Self::Whole(array) => return Ok(Arc::clone(array)),
            Self::Narrow { keys: Narrow::Bytes(keys), nulls, entries } => (simd::map(keys, i32::from), nulls, entries),
            Self::Narrow { keys: Narrow::Shorts(keys), nulls, entries } => (simd::map(keys, i32::from), nulls, entries),
        };
        let keys = Int32Array::new(keys.into(), nulls.clone());
        match entries {
            Some(entries) => dictionary(keys, Arc::clone(entries)),
            None => Ok(Arc::new(keys)),
        }
    }
}
