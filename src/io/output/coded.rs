//! A row group's column as one dictionary and its keys, where that is cheap to get and smaller than the values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::*;

use crate::Result;
use crate::arrays::{Interner, Keys, as_dictionary, floats, key_nulls, number_array, same_array};
use crate::kernels::simd;

const UNUSED: i32 = -1;
/// A column is judged by how many of about this many values are distinct.
const SAMPLE: usize = 2048;
/// The most entries that are made from a range of integers, or found by hashing floats.
const MOST_ENTRIES: usize = 1 << 16;

pub struct Coded {
    /// Utf8, Float64 or any integer type.
    pub entries: ArrayRef,
    pub keys: Vec<Int32Array>,
}

fn rows(blocks: &[ArrayRef]) -> usize {
    blocks.iter().map(|block| block.len()).sum()
}

/// The keys of the present rows through `remap`, which `assign` fills in as entries are met.
#[inline]
fn renumber(block: &ArrayRef, remap: &mut [i32], mut assign: impl FnMut(usize) -> i32) -> Int32Array {
    let encoded = block.as_dictionary::<Int32Type>();
    let (mut keys, nulls) = (encoded.keys().values().to_vec(), key_nulls(encoded));
    let mut visit = |key: &mut i32| {
        let new = &mut remap[*key as usize];
        if *new == UNUSED {
            *new = assign(*key as usize);
        }
        *key = *new;
    };
    match &nulls {
        None => keys.iter_mut().for_each(visit),
        Some(nulls) => nulls.valid_indices().for_each(|row| visit(&mut keys[row])),
    }
    Int32Array::new(keys.into(), nulls)
}

impl Coded {
    /// From blocks that all look up one table of numbers.
    pub fn of_lookup(blocks: &[ArrayRef]) -> Result<Option<Self>> {
        let Some(table) = as_dictionary(&blocks[0]).map(|encoded| encoded.values()) else { return Ok(None) };
        let shared =
            blocks.iter().all(|block| as_dictionary(block).is_some_and(|other| same_array(other.values(), table)));
        if !shared || table.is_empty() || table.len() > 32 * rows(blocks) {
            return Ok(None);
        }
        if 4 * table.len() <= rows(blocks) {
            let keys = |block: &ArrayRef| {
                Int32Array::new(
                    block.as_dictionary::<Int32Type>().keys().values().clone(),
                    key_nulls(block.as_dictionary()),
                )
            };
            return Ok(Some(Self { entries: Arc::clone(table), keys: blocks.iter().map(keys).collect() }));
        }
        let (mut remap, mut used) = (vec![UNUSED; table.len()], Vec::new());
        let mut assign = |entry: usize| {
            used.push(entry as u32);
            used.len() as i32 - 1
        };
        let keys = blocks.iter().map(|block| renumber(block, &mut remap, &mut assign)).collect();
        Ok(Some(Self { entries: take(table, &UInt32Array::from(used), None)?, keys }))
    }

    /// From strings, if they mostly came as dictionaries. Each distinct entry is hashed once.
    pub fn of_strings(blocks: &[ArrayRef]) -> Result<Option<Self>> {
        if 2 * blocks.iter().filter_map(as_dictionary).count() < blocks.len() {
            return Ok(None);
        }
        let (mut interner, mut keys) = (Interner::default(), Vec::new());
        let mut open: Option<(&ArrayRef, Vec<i32>)> = None;
        for block in blocks {
            let Some(entries) = as_dictionary(block).map(|encoded| encoded.values()) else {
                let text = block.as_string::<i32>();
                keys.push(
                    (0..text.len())
                        .map(|row| text.is_valid(row).then(|| interner.add_text(text, row) as i32))
                        .collect(),
                );
                continue;
            };
            open = open.filter(|(known, _)| same_array(known, entries));
            let (_, remap) = open.get_or_insert_with(|| (entries, vec![UNUSED; entries.len()]));
            let text = entries.as_string::<i32>();
            keys.push(renumber(block, remap, |entry| interner.add_text(text, entry) as i32));
        }
        let entries = interner.values(&(0..interner.len() as u32).collect::<Vec<_>>())?.restore(&DataType::Utf8)?;
        Ok(Some(Self { entries, keys }))
    }

    /// From plain integers of a small range, which is then the dictionary.
    pub fn of_range<T: ArrowPrimitiveType<Native: Ord + Into<i64>>>(blocks: &[ArrayRef]) -> Option<Self> {
        let values = || blocks.iter().map(|block| block.as_primitive::<T>());
        let first = *values().find_map(|block| block.values().first())?;
        let widen = |ends, block: &arrow::array::PrimitiveArray<T>| {
            simd::reduce(block.values(), ends, |(low, high): (T::Native, T::Native), x| (low.min(x), high.max(x)))
        };
        let (low, high) = values().fold((first, first), widen);
        let (low, high): (i64, i64) = (low.into(), high.into());
        if high.abs_diff(low) >= MOST_ENTRIES.min(rows(blocks) / 8 + 2) as u64 {
            return None;
        }
        let keys = |block: &arrow::array::PrimitiveArray<T>| {
            Int32Array::new(
                simd::map(block.values(), move |x| x.into().wrapping_sub(low) as i32).into(),
                block.nulls().cloned(),
            )
        };
        Some(Self { entries: Arc::new(Int64Array::from_iter_values(low..=high)), keys: values().map(keys).collect() })
    }

    /// From plain floats, if few are distinct.
    pub fn of_floats(blocks: &[ArrayRef]) -> Option<Self> {
        let most = MOST_ENTRIES.min(rows(blocks) / 2);
        if 2 * likely_distinct(floats(&blocks[0])) > most {
            return None;
        }
        let (mut found, mut keys) = (Interner::default(), Vec::new());
        for block in blocks {
            let bits = Int64Array::new(block.as_primitive::<Float64Type>().values().inner().clone().into(), None);
            let own: Vec<i32> = bytemuck::cast_vec(found.add_rows(&Keys::Words(bits), 0..block.len() as u32));
            keys.push(Int32Array::new(own.into(), block.nulls().cloned()));
            if found.len() > most {
                return None;
            }
        }
        let Ok(Keys::Words(bits)) = found.values(&Vec::from_iter(0..found.len() as u32)) else { return None };
        Some(Self { entries: number_array(bytemuck::cast_slice(bits.values()).to_vec()), keys })
    }
}

/// Chao's estimate, from how many values a sample holds once and twice. A few frequent ones do not mislead it.
fn likely_distinct(values: &[f64]) -> usize {
    let mut sample: Vec<u64> = values.iter().step_by((values.len() / SAMPLE).max(1)).map(|x| x.to_bits()).collect();
    sample.sort_unstable();
    let mut held = [0; 3];
    sample.chunk_by(|a, b| a == b).for_each(|run| held[run.len().min(3) - 1] += 1);
    let [once, twice, often] = held;
    once + twice + often + once * once / (2 * twice + 2)
}
