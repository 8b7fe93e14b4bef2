//! A block as the cache holds it: in as few bytes as it can be brought back from exactly. Fresh memory costs about as
//! much time as decoding does.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int16Array, Int32Array, UInt8Array, UInt16Array};
use arrow::datatypes::{DataType, Float64Type, Int16Type, Int32Type, UInt8Type, UInt16Type};

use crate::Result;
use crate::arrays::{as_dictionary, codes, dictionary, number_array};
use crate::kernels::simd::{self, vectorized};

const MISSING: i32 = i32::MIN;
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

/// How a block comes back from the narrow array that stands for it.
#[derive(Clone)]
pub enum Packing {
    Whole,
    /// Codes, or the keys of these entries.
    Keys(Option<ArrayRef>),
    /// Numbers with few decimals, as counts and measurements have, times a power of ten. The least integer is missing.
    Decimal(f64),
}

/// Dividing is slow. The reciprocal in two parts, the first short enough to multiply exactly, rounds as well.
#[inline(always)]
fn divider(scale: f64, missing: i32) -> impl Fn(i32) -> f64 + Copy {
    let high = f64::from_bits(scale.recip().to_bits() & u64::MAX << 32);
    let low = (1.0 - high * scale) / scale;
    #[inline(always)]
    move |x| if x == missing { f64::NAN } else { f64::from(x) * high + f64::from(x) * low }
}

/// The numbers times `scale`, if that loses nothing.
fn try_scale(numbers: &[f64], scale: f64) -> Option<Vec<i32>> {
    let scaled = simd::map(numbers, move |x| if x.is_nan() { MISSING } else { simd::nearest_i32(x * scale) });
    let back = divider(scale, MISSING);
    let differences = vectorized! {
        let mut differences = 0;
        for (&scaled, x) in scaled.iter().zip(numbers) {
            differences |= back(scaled).to_bits() ^ x.to_bits();
        }
        differences
    };
    (differences == 0).then_some(scaled)
}

fn pack_numbers(numbers: &[f64]) -> Option<(Packing, ArrayRef)> {
    let sample = &numbers[..numbers.len().min(64)];
    let likely = SCALES.into_iter().filter(|&scale| try_scale(sample, scale).is_some());
    let (scaled, scale) = likely.take(2).find_map(|scale| Some((try_scale(numbers, scale)?, scale)))?;
    // The size of `MISSING` shifts out.
    let narrow: ArrayRef = match simd::reduce(&scaled, 0, |all, x| all | x.unsigned_abs() << 1) >> 1 {
        ..=0x7fff => Arc::new(Int16Array::from(simd::map(&scaled, |x| x.max(i16::MIN.into()) as i16))),
        _ => Arc::new(Int32Array::from(scaled)),
    };
    Some((Packing::Decimal(scale), narrow))
}

impl Packing {
    pub fn of(array: &ArrayRef) -> (Self, ArrayRef) {
        let numbers = array.as_primitive_opt::<Float64Type>().filter(|numbers| numbers.nulls().is_none());
        if let Some(packed) = numbers.and_then(|numbers| pack_numbers(numbers.values())) {
            return packed;
        }
        let encoded = as_dictionary(array);
        let Some(keys) = encoded.map(|encoded| encoded.keys()).or(array.as_primitive_opt()) else {
            return (Self::Whole, Arc::clone(array));
        };
        let (values, nulls) = (keys.values(), keys.nulls().cloned());
        let narrow: ArrayRef = match simd::reduce(values, 0, |all, key| all | key as u32) {
            ..=0xff => Arc::new(UInt8Array::new(simd::map(values, |key| key as u8).into(), nulls)),
            0x100..=0xffff => Arc::new(UInt16Array::new(simd::map(values, |key| key as u16).into(), nulls)),
            _ => Arc::new(keys.clone()),
        };
        (Self::Keys(encoded.map(|encoded| Arc::clone(encoded.values()))), narrow)
    }

    pub fn unpack(&self, narrow: ArrayRef) -> Result<ArrayRef> {
        let entries = match self {
            Self::Whole => return Ok(narrow),
            Self::Decimal(scale) if let Some(scaled) = narrow.as_primitive_opt::<Int16Type>() => {
                let back = divider(*scale, i16::MIN.into());
                return Ok(number_array(simd::map(scaled.values(), move |x| back(x.into()))));
            }
            Self::Decimal(scale) => return Ok(number_array(simd::map(codes(&narrow), divider(*scale, MISSING)))),
            Self::Keys(entries) => entries,
        };
        let keys = match narrow.data_type() {
            DataType::UInt8 => simd::map(narrow.as_primitive::<UInt8Type>().values(), i32::from).into(),
            DataType::UInt16 => simd::map(narrow.as_primitive::<UInt16Type>().values(), i32::from).into(),
            _ => narrow.as_primitive::<Int32Type>().values().clone(),
        };
        let keys = Int32Array::new(keys, narrow.nulls().cloned());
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
    fn numbers_come_back_to_the_bit_and_few_decimals_take_less_room() {
        let narrow = [(1.25, 2), (f64::NAN, 2), (-3276.7, 2), (-3276.8, 4), (3276.8, 4)];
        let whole = [-0.0, 0.1 + 0.2, 3e9, f64::from(MISSING), 1e300].map(|last| (last, 8));
        for (last, width) in narrow.into_iter().chain(whole) {
            let values: Vec<f64> = (0..99).map(|i| f64::from(i - 50) / 10.0).chain([last]).collect();
            let (packing, narrow) = Packing::of(&number_array(values.clone()));
            assert_eq!(narrow.data_type().primitive_width(), Some(width), "{last}");
            let back = packing.unpack(narrow).unwrap();
            assert!(floats(&back).iter().zip(&values).all(|(a, b)| a.to_bits() == b.to_bits()), "{last}");
        }
    }
}
