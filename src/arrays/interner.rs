//! Numbers the distinct values of a column.

use arrow::array::{Int64Array, StringArray};
use arrow::buffer::OffsetBuffer;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Keys;
use super::key_table::{ABSENT, KeyTable};
use crate::{Error, Result};

/// Small integers, the usual sort, are found by position from here on.
const DIRECT_FROM: i64 = -64;
const DIRECT_SLOTS: u64 = 1 << 18;
/// Values are looked up this many at a time.
const BATCH: usize = 1024;
/// A string of up to 8 bytes is its own key, padded with 0xff. A longer one's key is a hash that starts with this.
/// Neither byte occurs in UTF-8.
const HASHED: u8 = 0xfe;

/// Gives each new value the next number. That order follows the file layout, so it must never reach a result.
#[derive(Default)]
pub struct Interner {
    table: KeyTable,
    /// A shortcut to the table: one more than the number, so that zero means absent.
    direct: Vec<u32>,
    is_text: bool,
    /// The long strings, end to end, and where each number's ends. It stops at the last long one.
    text: Vec<u8>,
    ends: Vec<usize>,
}

#[inline(always)]
fn is_hashed(key: u64) -> bool {
    key as u8 == HASHED
}

/// Two strings with one hash move on to the next `attempt`.
fn hashed_key(bytes: &[u8], attempt: u64) -> u64 {
    xxh3_64_with_seed(bytes, attempt) << 8 | u64::from(HASHED)
}

#[inline(always)]
fn text_key(array: &StringArray, row: usize) -> u64 {
    let (data, offsets) = (array.value_data(), array.value_offsets());
    let (start, end) = (offsets[row] as usize, offsets[row + 1] as usize);
    match (end - start, data[start..].first_chunk()) {
        (9.., _) => hashed_key(&data[start..end], 0),
        (length, Some(bytes)) => u64::from_le_bytes(*bytes) | u64::MAX << (4 * length) << (4 * length),
        (_, None) => data[start..end].iter().rev().fold(u64::MAX, |key, &byte| key << 8 | u64::from(byte)),
    }
}

impl Interner {
    /// With room for this many values.
    pub fn with_capacity(values: usize) -> Self {
        let mut interner = Self::default();
        interner.table.reserve(values);
        interner
    }

    pub fn len(&self) -> usize {
        self.table.keys().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.table.bytes() + 4 * self.direct.capacity() + 8 * self.ends.capacity() + self.text.capacity()
    }

    #[inline(always)]
    fn find_directly(&self, word: i64) -> Option<u32> {
        self.direct.get(word.wrapping_sub(DIRECT_FROM) as usize)?.checked_sub(1)
    }

    #[inline(always)]
    pub fn add_word(&mut self, word: i64) -> u32 {
        self.find_directly(word).unwrap_or_else(|| self.add_word_to_table(word))
    }

    fn add_word_to_table(&mut self, word: i64) -> u32 {
        let number = self.table.add(word as u64);
        if let slot @ ..DIRECT_SLOTS = word.wrapping_sub(DIRECT_FROM) as u64 {
            self.direct.resize(self.direct.len().max(slot as usize + 1), 0);
            self.direct[slot as usize] = number + 1;
        }
        number
    }

    fn long_text(&self, number: u32) -> &[u8] {
        let number = number as usize;
        &self.text[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]]
    }

    /// A long string's number, or the key that it would get. `key` is that of its first attempt.
    fn find_long(&self, bytes: &[u8], mut key: u64) -> Result<u32, u64> {
        let mut attempt = 0;
        loop {
            match self.table.find(key).ok_or(key)? {
                number if self.long_text(number) == bytes => return Ok(number),
                _ => attempt += 1,
            }
            key = hashed_key(bytes, attempt);
        }
    }

    #[inline(always)]
    pub fn add_text(&mut self, array: &StringArray, row: usize) -> u32 {
        self.add_text_with(text_key(array, row), array, row)
    }

    #[inline(always)]
    fn add_text_with(&mut self, key: u64, array: &StringArray, row: usize) -> u32 {
        self.is_text = true;
        if !is_hashed(key) {
            return self.table.add(key);
        }
        let bytes = array.value(row).as_bytes();
        self.find_long(bytes, key).unwrap_or_else(|key| {
            self.ends.resize(self.len(), self.text.len());
            self.text.extend_from_slice(bytes);
            self.ends.push(self.text.len());
            self.table.add(key)
        })
    }

    /// The number of a row that is not missing.
    #[inline(always)]
    pub fn add(&mut self, keys: &Keys, row: usize) -> u32 {
        match keys {
            Keys::Words(words) => self.add_word(words.values()[row]),
            Keys::Text(text) => self.add_text(text, row),
        }
    }

    /// The numbers of a batch of rows, or [`ABSENT`], and the keys of those that are.
    fn find_batch(&self, values: &Keys, rows: &[u32]) -> (Vec<u32>, Vec<u64>) {
        let text = match values {
            Keys::Text(text) => text,
            Keys::Words(words) => {
                let words = rows.iter().map(|&row| words.values()[row as usize]);
                let direct = words.clone().map(|word| self.find_directly(word).unwrap_or(ABSENT));
                if words.clone().all(|word| (word.wrapping_sub(DIRECT_FROM) as u64) < DIRECT_SLOTS) {
                    return (direct.collect(), Vec::new());
                }
                return (self.table.find_all(&words.map(|word| word as u64).collect::<Vec<_>>()), Vec::new());
            }
        };
        let keys: Vec<u64> = rows.iter().map(|&row| text_key(text, row as usize)).collect();
        let mut numbers = self.table.find_all(&keys);
        for ((number, &key), &row) in numbers.iter_mut().zip(&keys).zip(rows).filter(|_| !self.ends.is_empty()) {
            let bytes = text.value(row as usize).as_bytes();
            if is_hashed(key) && *number != ABSENT && self.long_text(*number) != bytes {
                *number = self.find_long(bytes, key).unwrap_or(ABSENT);
            }
        }
        (numbers, keys)
    }

    /// The numbers of some rows that are not missing. It is much faster than adding them one by one.
    pub fn add_rows(&mut self, values: &Keys, rows: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let (mut rows, mut all) = (rows.into_iter(), Vec::with_capacity(values.len()));
        let mut batch = Vec::with_capacity(BATCH);
        loop {
            batch.clear();
            batch.extend(rows.by_ref().take(BATCH));
            let (mut numbers, keys) = self.find_batch(values, &batch);
            for index in super::mask(&numbers, |number| number == ABSENT).set_indices() {
                numbers[index] = match values {
                    Keys::Words(words) => self.add_word(words.values()[batch[index] as usize]),
                    Keys::Text(text) => self.add_text_with(keys[index], text, batch[index] as usize),
                };
            }
            all.extend(numbers);
            if batch.len() < BATCH {
                return all;
            }
        }
    }

    /// The number of each row, missing or not, or `absent`.
    pub fn find_rows(&self, values: &Keys, absent: u32) -> Vec<u32> {
        let mut all = Vec::with_capacity(values.len());
        for first in (0..values.len()).step_by(BATCH) {
            let rows: Vec<u32> = (first as u32..values.len().min(first + BATCH) as u32).collect();
            all.extend(self.find_batch(values, &rows).0.into_iter().map(|number| number.min(absent)));
        }
        all
    }

    fn text_of(&self, number: u32) -> &[u8] {
        let key = &self.table.keys()[number as usize];
        if is_hashed(*key) {
            return self.long_text(number);
        }
        &bytemuck::bytes_of(key)[..8 - key.leading_ones() as usize / 8]
    }

    /// The numbers in the order of their values.
    pub fn sorted(&self, numbers: impl Iterator<Item = u32>) -> Vec<u32> {
        let prefix = |number: u32| match self.table.keys()[number as usize] {
            word if !self.is_text => word ^ 1 << 63,
            key if is_hashed(key) => u64::from_be_bytes(std::array::from_fn(|i| self.long_text(number)[i])),
            key => (key & u64::MAX.unbounded_shr(key.leading_ones() & !7)).swap_bytes(),
        };
        let mut order: Vec<(u64, u32)> = numbers.map(|number| (prefix(number), number)).collect();
        order.sort_unstable_by_key(|&(prefix, _)| prefix);
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            tied.sort_unstable_by_key(|&(_, number)| self.text_of(number));
        }
        order.into_iter().map(|(_, number)| number).collect()
    }

    /// The values with these numbers.
    pub fn values(&self, numbers: &[u32]) -> Result<Keys> {
        if !self.is_text && !self.is_empty() {
            let words = numbers.iter().map(|&number| self.table.keys()[number as usize] as i64);
            return Ok(Keys::Words(Int64Array::from_iter_values(words)));
        }
        let (mut data, mut offsets) = (Vec::with_capacity(8 * numbers.len()), Vec::with_capacity(numbers.len() + 1));
        offsets.push(0);
        for &number in numbers {
            data.extend_from_slice(self.text_of(number));
            offsets.push(i32::try_from(data.len()).map_err(|_| Error::data("a column's levels exceed 2 GiB of text"))?);
        }
        data.shrink_to_fit();
        Ok(Keys::Text(StringArray::try_new(OffsetBuffer::new(offsets.into()), data.into(), None)?))
    }

    /// Adds all of another's values, and returns their numbers here.
    pub fn absorb(&mut self, other: &Self) -> Result<Vec<u32>> {
        let all = 0..other.len() as u32;
        Ok(self.add_rows(&other.values(&all.clone().collect::<Vec<_>>())?, all))
    }
}

impl serde::Serialize for Interner {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.table.keys(), self.is_text, &self.text, &self.ends).serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Interner {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (keys, is_text, text, ends): (Vec<u64>, _, _, _) = serde::Deserialize::deserialize(deserializer)?;
        let mut interner = Self { is_text, text, ends, ..Self::with_capacity(keys.len()) };
        for key in keys {
            _ = if is_text { interner.table.add(key) } else { interner.add_word(key as i64) };
        }
        Ok(interner)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::kernels::random::word;

    #[test]
    fn strings_of_any_length_are_numbered_as_they_come_and_sort_by_bytes() {
        let letters = ["", "\0", "a", "b", "é", "蟹"];
        let text = |row: u64| (0..word(1, row) % 7).map(|i| letters[word(row, i) as usize % 6]).collect::<String>();
        let texts: Vec<String> = (0..5000).map(text).collect();
        let distinct = texts.iter().unique().collect_vec();
        let (values, mut interner) = (Keys::Text(StringArray::from_iter_values(&texts)), Interner::default());
        let numbers = interner.add_rows(&values, 0..5000);
        assert!(numbers.iter().zip(&texts).all(|(&number, text)| distinct[number as usize] == text));

        let interner: Interner = postcard::from_bytes(&postcard::to_vec(&interner).unwrap()).unwrap();
        assert_eq!(interner.find_rows(&values, ABSENT), numbers);
        let Keys::Text(sorted) = interner.values(&interner.sorted(0..interner.len() as u32)).unwrap() else { panic!() };
        assert!(sorted.iter().flatten().eq(distinct.into_iter().sorted()));
    }

    #[test]
    fn two_strings_with_one_hash_stay_apart() {
        let (texts, mut interner) = (StringArray::from(vec!["the first one", "the second one"]), Interner::default());
        interner.add_text_with(text_key(&texts, 1), &texts, 0);
        assert_eq!(interner.find_rows(&Keys::Text(texts.slice(1, 1)), 7), [7]);
        assert_eq!(interner.add_text(&texts, 1), 1);
        assert_eq!(interner.find_rows(&Keys::Text(texts.slice(1, 1)), 7), [1]);
    }

    #[test]
    fn small_and_large_integers_share_one_numbering() {
        let words = |values: &[i64]| Keys::Words(Int64Array::from(values.to_vec()));
        let mut interner = Interner::default();
        assert_eq!(interner.add_rows(&words(&[5, i64::MIN, 5, -3, 1 << 40]), 0..5), [0, 1, 0, 2, 3]);
        assert_eq!(interner.find_rows(&words(&[-3, 6, 5]), 9), [2, 9, 0]);
        assert_eq!(interner.find_rows(&words(&[1 << 40, 5, 1 << 41]), 9), [3, 0, 9]);
        assert_eq!(interner.sorted(0..4), [1, 2, 0, 3]);
    }
}
