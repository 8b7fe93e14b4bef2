//! A block as the cache holds it: in as few bytes as it can be brought back from exactly. Fresh memory costs about as
//! much time as decoding does.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Float64Type;

use crate::Result;
use crate::arrays::{as_dictionary, dictionary, number_array};
use crate::kernels::simd;

const MISSING: i32 = i32::MIN;
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

pub enum Packed {
    Whole(ArrayRef),
    /// Codes, or a dictionary's keys.
    Narrow {
        keys: Narrow,
        nulls: Option<NullBuffer>,
        entries: Option<ArrayRef>,
    },
    /// Numbers with few decimals, as counts and measurements have, times a power of ten.
    Decimal {
        scaled: Vec<i32>,
        scale: f64,
    },
}

pub enum Narrow {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
}

#[inline(always)]
fn scale_up(x: f64, scale: f64) -> i32 {
    if x.is_nan() { MISSING } else { simd::nearest_i32(x * scale) }
}

fn scale_down(scaled: &[i32], scale: f64) -> Vec<f64> {
    let number = |x: i32| if x == MISSING { f64::NAN } else { f64::from(x) };
    // Dividing is slow. The reciprocal in two parts, the first short enough to multiply exactly, rounds as well.
    let high = f64::from_bits(scale.recip().to_bits() & u64::MAX << 32);
    let low = (1.0 - high * scale) / scale;
    simd::map(scaled, move |x| number(x) * high + number(x) * low)
}

/// The numbers times `scale`, if that loses nothing.
fn try_scale(numbers: &[f64], scale: f64) -> Option<Vec<i32>> {
    let scaled = simd::map(numbers, move |x| scale_up(x, scale));
    let back = scale_down(&scaled, scale);
    (bytemuck::cast_slice::<f64, u64>(&back) == bytemuck::cast_slice::<f64, u64>(numbers)).then_some(scaled)
}

impl Packed {
    /// The block and its size, less that of a dictionary's entries.
    pub fn new(array: &ArrayRef) -> (Self, usize) {
        if let Some(numbers) = array.as_primitive_opt::<Float64Type>().filter(|numbers| numbers.nulls().is_none()) {
            let sample = &numbers.values()[..numbers.len().min(64)];
            let likely = SCALES.into_iter().filter(|&scale| try_scale(sample, scale).is_some());
            if let Some((scaled, scale)) =
                likely.take(2).find_map(|scale| Some((try_scale(numbers.values(), scale)?, scale)))
            {
                return (Self::Decimal { scaled, scale }, 4 * numbers.len());
            }
        }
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
            Self::Decimal { scaled, scale } => return Ok(number_array(scale_down(scaled, *scale))),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arrays::floats;

    #[test]
    fn numbers_come_back_to_the_bit_and_few_decimals_take_half_the_room() {
        let cases =
            [(1.25, 4), (f64::NAN, 4), (-0.0, 8), (0.1 + 0.2, 8), (3e9, 8), (f64::from(MISSING), 8), (1e300, 8)];
        for (last, width) in cases {
            let values: Vec<f64> = (0..99).map(|i| f64::from(i - 50) / 10.0).chain([last]).collect();
            let (packed, bytes) = Packed::new(&number_array(values.clone()));
            let back = packed.unpack().unwrap();
            assert!(floats(&back).iter().zip(&values).all(|(a, b)| a.to_bits() == b.to_bits()), "{last}");
            assert_eq!(bytes / 100, width, "{last}");
        }
    }
}
