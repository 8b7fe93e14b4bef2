//! Numbers the distinct values of a column.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, StringArray};
use arrow::buffer::OffsetBuffer;
use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use super::{Keys, Memo, as_dictionary, encode_small, fill_unset};
use crate::kernels::simd;
use crate::{Error, Result};

/// Small integers, the usual sort, are found by position from here on.
const DIRECT_FROM: i64 = -64;
const DIRECT_SLOTS: u64 = 1 << 18;

/// Gives each new value the next number. That order follows the file layout, so it must never reach a result.
#[derive(Default)]
pub struct Interner {
    /// One more than the number, so that zero means absent.
    direct: Vec<u32>,
    large_words: HashMap<i64, u32, RandomState>,
    words: Vec<i64>,
    /// Strings of up to 11 bytes sit in the table with their length, which saves a cache miss per look-up.
    short: HashTable<(ShortText, u32)>,
    long: HashTable<u32>,
    hasher: RandomState,
    text: Vec<u8>,
    ends: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
struct ShortText([u32; 3]);

impl ShortText {
    /// Reads `data[start..end]`, by one wide load where the buffer goes on far enough.
    #[inline(always)]
    fn new(data: &[u8], start: usize, end: usize) -> Option<Self> {
        let length = end - start;
        if length > 11 {
            return None;
        }
        let wide = match data[start..].first_chunk() {
            Some(bytes) => u128::from_le_bytes(*bytes) & ((1 << (8 * length)) - 1),
            None => data[start..end].iter().rev().fold(0, |wide, &byte| wide << 8 | u128::from(byte)),
        };
        Some(Self([wide as u32, (wide >> 32) as u32, (wide >> 64) as u32 | (length as u32) << 24]))
    }

    #[inline(always)]
    fn hash(self, hasher: &RandomState) -> u64 {
        hasher.hash_one(u128::from(self.0[0]) | u128::from(self.0[1]) << 32 | u128::from(self.0[2]) << 64)
    }
}

fn nth_text<'a>(text: &'a [u8], ends: &[usize], number: u32) -> &'a [u8] {
    let number = number as usize;
    &text[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

impl Interner {
    pub fn len(&self) -> usize {
        self.words.len() + self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About the memory that it holds.
    pub fn bytes(&self) -> usize {
        let tables = self.large_words.allocation_size() + self.short.allocation_size() + self.long.allocation_size();
        tables + 4 * self.direct.capacity() + 8 * (self.words.capacity() + self.ends.capacity()) + self.text.capacity()
    }

    #[inline(always)]
    fn find_word(&self, word: i64) -> Option<u32> {
        match word.wrapping_sub(DIRECT_FROM) as u64 {
            slot @ ..DIRECT_SLOTS => self.direct.get(slot as usize)?.checked_sub(1),
            _ => self.large_words.get(&word).copied(),
        }
    }

    #[inline(always)]
    pub fn add_word(&mut self, word: i64) -> u32 {
        self.find_word(word).unwrap_or_else(|| self.insert_word(word))
    }

    fn insert_word(&mut self, word: i64) -> u32 {
        let number = self.words.len() as u32;
        self.words.push(word);
        match word.wrapping_sub(DIRECT_FROM) as u64 {
            slot @ ..DIRECT_SLOTS => {
                self.direct.resize(self.direct.len().max(slot as usize + 1), 0);
                self.direct[slot as usize] = number + 1;
            }
            _ => drop(self.large_words.insert(word, number)),
        }
        number
    }

    #[inline(always)]
    fn find_text(&self, array: &StringArray, row: usize) -> Option<u32> {
        let (data, offsets) = (array.value_data(), array.value_offsets());
        let (start, end) = (offsets[row] as usize, offsets[row + 1] as usize);
        if let Some(short) = ShortText::new(data, start, end) {
            return self.short.find(short.hash(&self.hasher), |entry| entry.0 == short).map(|entry| entry.1);
        }
        let bytes = &data[start..end];
        self.long.find(self.hasher.hash_one(bytes), |&n| nth_text(&self.text, &self.ends, n) == bytes).copied()
    }

    #[inline(always)]
    pub fn add_text(&mut self, array: &StringArray, row: usize) -> u32 {
        self.find_text(array, row).unwrap_or_else(|| self.insert_text(array.value(row).as_bytes()))
    }

    fn insert_text(&mut self, bytes: &[u8]) -> u32 {
        let Self { short, long, hasher, text, ends, .. } = self;
        let number = ends.len() as u32;
        text.extend_from_slice(bytes);
        ends.push(text.len());
        if let Some(key) = ShortText::new(bytes, 0, bytes.len()) {
            short.insert_unique(key.hash(hasher), (key, number), |entry| entry.0.hash(hasher));
        } else {
            long.insert_unique(hasher.hash_one(bytes), number, |&n| hasher.hash_one(nth_text(text, ends, n)));
        }
        number
    }

    /// The number of a row that is not missing.
    #[inline(always)]
    pub fn add(&mut self, keys: &Keys, row: usize) -> u32 {
        match keys {
            Keys::Words(words) => self.add_word(words.values()[row]),
            Keys::Text(text) => self.add_text(text, row),
        }
    }

    /// The numbers in the order of their values.
    pub fn sorted(&self, numbers: impl Iterator<Item = u32>) -> Vec<u32> {
        let text = |number| nth_text(&self.text, &self.ends, number);
        let prefix = |number: u32| match self.words.get(number as usize) {
            Some(&word) => (word ^ i64::MIN) as u64,
            None => (0..8).fold(0, |prefix, i| prefix << 8 | u64::from(*text(number).get(i).unwrap_or(&0))),
        };
        let mut order: Vec<(u64, u32)> = numbers.map(|number| (prefix(number), number)).collect();
        order.sort_unstable_by_key(|&(prefix, _)| prefix);
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            tied.sort_unstable_by_key(|&(_, number)| text(number));
        }
        order.into_iter().map(|(_, number)| number).collect()
    }

    /// The values with these numbers.
    pub fn values(&self, numbers: &[u32]) -> Result<Keys> {
        if !self.words.is_empty() {
            return Ok(Keys::Words(Int64Array::from_iter_values(numbers.iter().map(|&n| self.words[n as usize]))));
        }
        let (mut data, mut offsets) = (Vec::new(), vec![0]);
        for &number in numbers {
            data.extend_from_slice(nth_text(&self.text, &self.ends, number));
            offsets.push(i32::try_from(data.len()).map_err(|_| Error::data("a column's levels exceed 2 GiB of text"))?);
        }
        Ok(Keys::Text(StringArray::try_new(OffsetBuffer::new(offsets.into()), data.into(), None)?))
    }
}

/// Finds values in a list of distinct levels. A missing value gets the list's length, and an unseen one the next code.
pub struct LevelIndex(Interner);

impl LevelIndex {
    pub fn new(levels: &ArrayRef) -> Result<Self> {
        let (keys, mut interner) = (Keys::of(levels)?, Interner::default());
        if matches!(keys, Keys::Text(_)) {
            let Interner { short, hasher, .. } = &mut interner;
            short.reserve(levels.len(), |entry| entry.0.hash(hasher));
        }
        (0..levels.len()).for_each(|row| _ = interner.add(&keys, row));
        Ok(Self(interner))
    }

    pub fn find(&self, array: &ArrayRef, memo: &mut Memo) -> Result<Vec<i32>> {
        self.find_as_is(&encode_small(array), memo)
    }

    fn find_as_is(&self, array: &ArrayRef, memo: &mut Memo) -> Result<Vec<i32>> {
        let missing = self.0.len() as i32;
        let code = |number: Option<u32>| number.map_or(missing + 1, |number| number as i32);
        let (mut codes, nulls) = match as_dictionary(array) {
            Some(encoded) => {
                let entries: Arc<Vec<i32>> =
                    memo.get(&[encoded.values()], || self.find_as_is(encoded.values(), &mut Memo::default()))?;
                (simd::gather(&entries, encoded.keys().values()), encoded.nulls().cloned())
            }
            None => {
                let keys = Keys::of(array)?;
                let codes = match &keys {
                    Keys::Words(words) => words.values().iter().map(|&word| code(self.0.find_word(word))).collect(),
                    Keys::Text(text) => (0..text.len()).map(|row| code(self.0.find_text(text, row))).collect(),
                };
                (codes, keys.nulls().cloned())
            }
        };
        if let Some(nulls) = nulls {
            fill_unset(&mut codes, nulls.inner(), missing);
        }
        Ok(codes)
    }
}

impl Interner {
    /// Adds all of another's values, and returns their numbers here.
    pub fn absorb(&mut self, other: &Self) -> Result<Vec<u32>> {
        let keys = other.values(&(0..other.len() as u32).collect::<Vec<_>>())?;
        Ok((0..other.len()).map(|row| self.add(&keys, row)).collect())
    }
}

impl serde::Serialize for Interner {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.words, &self.text, &self.ends).serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Interner {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (words, text, ends): (Vec<i64>, Vec<u8>, Vec<usize>) = serde::Deserialize::deserialize(deserializer)?;
        let mut interner = Self::default();
        words.into_iter().for_each(|word| _ = interner.insert_word(word));
        (0..ends.len() as u32).for_each(|number| _ = interner.insert_text(nth_text(&text, &ends, number)));
        Ok(interner)
    }
}
