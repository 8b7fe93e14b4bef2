//! Finds values in a list of distinct levels.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef};

use super::key_table::ABSENT;
use super::{Interner, Keys, Memo, as_dictionary, encode_small, fill_unset};
use crate::Result;
use crate::kernels::simd;

/// With this many levels to each value sought, one sweep over the levels beats building their table.
const LEVELS_PER_VALUE: usize = 256;

/// A missing value gets the list's length, and an unseen one the next code.
pub struct LevelIndex {
    levels: Keys,
    table: OnceLock<Interner>,
    swept: AtomicBool,
}

impl LevelIndex {
    pub fn new(levels: &ArrayRef) -> Result<Self> {
        Ok(Self { levels: Keys::of(levels)?, table: OnceLock::new(), swept: AtomicBool::new(false) })
    }

    /// About the memory that the index of these levels takes.
    pub fn bytes(levels: &ArrayRef) -> usize {
        let long_text = levels.get_buffer_memory_size().saturating_sub(12 * levels.len());
        16 * levels.len() + 2 * long_text
    }

    pub fn find(&self, array: &ArrayRef, memo: &mut Memo) -> Result<Vec<i32>> {
        self.find_as_is(&encode_small(array), memo)
    }

    fn find_as_is(&self, array: &ArrayRef, memo: &mut Memo) -> Result<Vec<i32>> {
        let missing = self.levels.len() as u32;
        let (mut codes, nulls) = match as_dictionary(array) {
            Some(encoded) => {
                let entries: Arc<Vec<i32>> =
                    memo.get(&[encoded.values()], || self.find_as_is(encoded.values(), &mut Memo::default()))?;
                (simd::gather(&entries, encoded.keys().values()), encoded.nulls().cloned())
            }
            None => {
                let values = Keys::of(array)?;
                (bytemuck::cast_vec(self.positions(&values, missing + 1)), values.nulls().cloned())
            }
        };
        if let Some(nulls) = nulls {
            fill_unset(&mut codes, nulls.inner(), missing as i32);
        }
        Ok(codes)
    }

    fn positions(&self, values: &Keys, unseen: u32) -> Vec<u32> {
        let count = self.levels.len();
        if LEVELS_PER_VALUE * values.len() < count && !self.swept.swap(true, Relaxed) {
            return self.sweep(values, unseen);
        }
        let table = self.table.get_or_init(|| {
            // One spare place, so that the table never grows.
            let mut table = Interner::with_capacity(count + 1);
            table.add_rows(&self.levels, 0..count as u32);
            table
        });
        table.find_rows(values, unseen)
    }

    /// Looks for the levels among the values.
    fn sweep(&self, values: &Keys, unseen: u32) -> Vec<u32> {
        let mut sought = Interner::with_capacity(values.len().max(256));
        let numbers = sought.add_rows(values, 0..values.len() as u32);
        let mut positions = vec![unseen; sought.len()];
        let found = sought.find_rows(&self.levels, ABSENT).into_iter().zip(0..);
        found.filter(|&(number, _)| number != ABSENT).for_each(|(number, level)| positions[number as usize] = level);
        numbers.into_iter().map(|number| positions[number as usize]).collect()
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::StringArray;

    use super::*;

    #[test]
    fn the_first_sweep_and_the_later_table_agree() {
        let levels: ArrayRef = Arc::new(StringArray::from_iter_values((0..2000).map(|i| format!("level {i}"))));
        let values: ArrayRef =
            Arc::new(StringArray::from(vec![Some("level 1999"), None, Some("new"), Some("level 7")]));
        let index = LevelIndex::new(&levels).unwrap();
        for has_table in [false, true] {
            assert_eq!(index.find(&values, &mut Memo::default()).unwrap(), [1999, 2000, 2001, 7]);
            assert_eq!(index.table.get().is_some(), has_table);
        }
    }
}
