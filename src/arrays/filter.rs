//! Cuts blocks down to a row set.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::*;

use super::{as_dictionary, dictionary, mask};
use crate::Result;
use crate::kernels::compress::compress;
use crate::kernels::simd::spread_bits;

/// Some rows of a block. Arrow's own filter lists their positions first, which costs more than most statistics do.
pub struct RowFilter {
    rows: BooleanBuffer,
    words: Vec<u64>,
    count: usize,
}

impl RowFilter {
    pub fn new(rows: BooleanBuffer) -> Self {
        Self { words: rows.bit_chunks().iter_padded().collect(), count: rows.count_set_bits(), rows }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn apply(&self, array: &ArrayRef) -> Result<ArrayRef> {
        Ok(match array.data_type() {
            _ if self.count == array.len() => Arc::clone(array),
            _ if let Some(encoded) = as_dictionary(array) => {
                dictionary(self.primitive(encoded.keys()), Arc::clone(encoded.values()))?
            }
            DataType::Float64 => Arc::new(self.primitive::<Float64Type>(array.as_primitive())),
            DataType::Int64 => Arc::new(self.primitive::<Int64Type>(array.as_primitive())),
            DataType::Int32 => Arc::new(self.primitive::<Int32Type>(array.as_primitive())),
            DataType::Int8 => Arc::new(self.primitive::<Int8Type>(array.as_primitive())),
            DataType::Boolean => Arc::new(BooleanArray::new(self.bits(array.as_boolean().values()), self.nulls(array))),
            _ => arrow::compute::filter(array, &BooleanArray::new(self.rows.clone(), None))?,
        })
    }

    fn primitive<T: ArrowPrimitiveType<Native: bytemuck::Pod>>(&self, array: &PrimitiveArray<T>) -> PrimitiveArray<T> {
        PrimitiveArray::new(compress(array.values(), &self.words, self.count).into(), self.nulls(array))
    }

    fn nulls(&self, array: &dyn Array) -> Option<NullBuffer> {
        let valid = array.nulls().filter(|nulls| nulls.null_count() > 0)?.inner();
        ((valid & &self.rows).count_set_bits() < self.count).then(|| NullBuffer::new(self.bits(valid)))
    }

    fn bits(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if (bits & &self.rows).count_set_bits() == 0 {
            return BooleanBuffer::new_unset(self.count);
        }
        mask(&compress(&spread_bits(&bits.sliced())[..bits.len()], &self.words, self.count), |bit| bit != 0)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int64Array;
    use arrow::compute::{cast, filter};

    use super::*;
    use crate::kernels::random::uniform;

    #[test]
    fn it_agrees_with_arrows_filter() {
        for seed in 0..60 {
            let (rows, share) = (seed * 7 % 200, (seed % 5) as f64 / 4.0);
            let values: Int64Array =
                (0..rows + 3).map(|row| (uniform(seed, row) > 0.2).then_some(row as i64 % 90)).collect();
            let kept = BooleanBuffer::collect_bool(rows as usize + 5, |row| uniform(!seed, row as u64) < share);
            let kept = kept.slice(5, rows as usize);
            let encoded = DataType::Dictionary(DataType::Int32.into(), DataType::Int64.into());
            for data_type in [DataType::Float64, DataType::Int32, DataType::Int8, DataType::Boolean, encoded] {
                let array = cast(&values, &data_type).unwrap().slice(3, rows as usize);
                let want = filter(&array, &BooleanArray::new(kept.clone(), None)).unwrap();
                assert_eq!(&RowFilter::new(kept.clone()).apply(&array).unwrap(), &want, "seed {seed}");
            }
        }
    }
}
