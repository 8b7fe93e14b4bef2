//! Dictionary arrays, and work that is done once per dictionary.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, Int32Array, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{DataType, Int8Type, Int32Type, Int64Type};

use crate::Result;
use crate::kernels::simd;

pub fn as_dictionary(array: &ArrayRef) -> Option<&DictionaryArray<Int32Type>> {
    array.as_dictionary_opt()
}

/// `values[key]` for each key, without copying. Float values must be free of NaN and infinity.
pub fn dictionary(keys: Int32Array, values: ArrayRef) -> Result<ArrayRef> {
    let largest = simd::reduce(keys.values(), 0, |most, key| (key as u32).max(most));
    if (largest as usize) < values.len() {
        // SAFETY: every key is in range, which is all that the checked constructor tests, one row at a time.
        return Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, values) }));
    }
    Ok(Arc::new(DictionaryArray::try_new(keys, values)?))
}

/// Integers from 0 to 255, as bins, folds and flags are, as a dictionary of that range; any other array as it is.
/// For counting and finding levels: its entries are Int64, whatever the array's type.
pub fn encode_small(array: &ArrayRef) -> ArrayRef {
    static ENTRIES: LazyLock<ArrayRef> = LazyLock::new(|| Arc::new(Int64Array::from_iter_values(0..256)));
    let keys = match array.data_type() {
        DataType::Int32 => array.as_primitive::<Int32Type>().values().clone(),
        DataType::Int8 => simd::map(array.as_primitive::<Int8Type>().values(), i32::from).into(),
        DataType::Int64 => simd::map(array.as_primitive::<Int64Type>().values(), |x| x.clamp(-1, 256) as i32).into(),
        _ => return Arc::clone(array),
    };
    if simd::reduce(&keys, 0, |all, key| all | key as u32) > 255 {
        return Arc::clone(array);
    }
    dictionary(Int32Array::new(keys, array.nulls().cloned()), Arc::clone(&ENTRIES)).expect("the keys are in range")
}

/// The rows that are null by their key or by their entry; `None` if there are none.
pub fn key_nulls(array: &DictionaryArray<Int32Type>) -> Option<NullBuffer> {
    let nulls = if array.values().logical_null_count() == 0 { array.nulls().cloned() } else { array.logical_nulls() };
    nulls.filter(|nulls| nulls.null_count() > 0)
}

/// The array with any dictionary unpacked.
pub fn plain(array: &ArrayRef) -> Result<ArrayRef> {
    match as_dictionary(array) {
        Some(encoded) => Ok(take(encoded.values(), encoded.keys(), None)?),
        None => Ok(Arc::clone(array)),
    }
}

/// Whether two arrays are the same memory.
pub fn same_array(a: &ArrayRef, b: &ArrayRef) -> bool {
    Arc::ptr_eq(a, b) || a.len() == b.len() && a.to_data().ptr_eq(&b.to_data())
}

/// Remembers what was last worked out from some dictionaries, since consecutive blocks mostly share theirs.
#[derive(Default)]
pub struct Memo {
    /// Held so that their addresses cannot be reused.
    dictionaries: Vec<ArrayRef>,
    result: Option<Arc<dyn Any + Send + Sync>>,
}

impl Memo {
    /// With no dictionaries, `work` runs once.
    pub fn get<T: Any + Send + Sync>(
        &mut self,
        dictionaries: &[&ArrayRef],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let same = self.dictionaries.len() == dictionaries.len()
            && self.dictionaries.iter().zip(dictionaries).all(|(known, new)| same_array(known, new));
        if let Some(result) = self.result.clone().filter(|_| same).and_then(|result| result.downcast().ok()) {
            return Ok(result);
        }
        let result = Arc::new(work()?);
        self.dictionaries = dictionaries.iter().map(|&values| Arc::clone(values)).collect();
        self.result = Some(result.clone());
        Ok(result)
    }

    /// Applies a row-wise `f`, which keeps nulls null, to a dictionary's entries alone, or to all of a plain array.
    pub fn by_entry(&mut self, array: &ArrayRef, f: impl FnOnce(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
        let Some(encoded) = as_dictionary(array) else { return f(array) };
        let values = self.get(&[encoded.values()], || Ok(super::nulled(&plain(&f(encoded.values())?)?)))?;
        dictionary(encoded.keys().clone(), Arc::clone(&values))
    }
}
