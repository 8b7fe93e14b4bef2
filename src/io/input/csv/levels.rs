//! Finds the levels of a column of strings, so that it can be staged as a dictionary and typed a level at a time.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, DictionaryArray, Int32Array, StringArray};
use arrow::compute::take;
use hashbrown::HashTable;

use crate::Result;

/// Most levels are short enough to compare without a call.
fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    match a.len() {
        length if length != b.len() => false,
        ..8 => a.iter().zip(b).all(|(a, b)| a == b),
        8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
        _ => a == b,
    }
}

/// In the order that they first occur.
pub struct Levels {
    keys: Vec<i32>,
    pub first_rows: Vec<i32>,
    pub counts: Vec<usize>,
}

impl Levels {
    /// `None` if there are too many for a dictionary to pay.
    pub fn of(strings: &StringArray) -> Option<Self> {
        let most = 16 + strings.len() / 8;
        let hasher = foldhash::fast::FixedState::default();
        let mut table: HashTable<(u64, &str, i32)> = HashTable::with_capacity(2 * most);
        let mut levels = Self { keys: vec![0; strings.len()], first_rows: Vec::new(), counts: Vec::new() };
        for (row, string) in strings.iter().enumerate() {
            let Some(string) = string else { continue };
            let hash = hasher.hash_one(string);
            let key = match table.find(hash, |(_, level, _)| same(level, string)) {
                Some((_, _, key)) => *key,
                // Where the first rows are mostly distinct, the rest need no look.
                None if table.len() == most || table.len() > 256 + row / 2 => return None,
                None => {
                    let key = table.len() as i32;
                    table.insert_unique(hash, (hash, string, key), |(hash, ..)| *hash);
                    levels.first_rows.push(row as i32);
                    levels.counts.push(0);
                    key
                }
            };
            levels.keys[row] = key;
            levels.counts[key as usize] += 1;
        }
        Some(levels)
    }

    pub fn encode(self, strings: &StringArray) -> Result<ArrayRef> {
        let values = take(strings, &Int32Array::from(self.first_rows), None)?;
        Ok(Arc::new(DictionaryArray::try_new(Int32Array::new(self.keys.into(), strings.nulls().cloned()), values)?))
    }
}
