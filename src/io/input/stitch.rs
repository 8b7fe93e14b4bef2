//! Joins the pieces of a block that straddles pages, row groups or files.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, Int32Array};
use arrow::compute::{cast, concat, take};
use arrow::datatypes::Int32Type;

use super::logical_type;
use crate::Result;

type Coded = DictionaryArray<Int32Type>;

pub fn stitch(mut pieces: Vec<ArrayRef>) -> Result<ArrayRef> {
    if pieces.len() == 1 {
        return Ok(pieces.remove(0));
    }
    if let Some(coded) = pieces.iter().map(|piece| piece.as_dictionary_opt()).collect::<Option<Vec<&Coded>>>() {
        return stitch_coded(&coded);
    }
    let plain = pieces.iter().map(|piece| cast(piece, &logical_type(piece.data_type())));
    join(&plain.collect::<Result<Vec<_>, _>>()?)
}

fn join(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// The result may hold a value more than once.
fn stitch_coded(pieces: &[&Coded]) -> Result<ArrayRef> {
    let keys = concat(&pieces.iter().map(|piece| piece.keys() as &dyn Array).collect::<Vec<_>>())?;
    let keys = keys.as_primitive::<Int32Type>();
    if pieces.iter().all(|piece| Arc::ptr_eq(piece.values(), pieces[0].values())) {
        return Ok(Arc::new(Coded::try_new(keys.clone(), Arc::clone(pieces[0].values()))?));
    }
    let mut renumbered = Vec::with_capacity(keys.len());
    let mut values = Vec::new();
    let mut base = 0;
    for piece in pieces {
        let old = piece.keys().values();
        let contributed = if piece.values().len() <= piece.len() {
            renumbered.extend(old.iter().map(|key| base + key));
            Arc::clone(piece.values())
        } else {
            let (used, numbers) = used_values(old, piece.values().len());
            renumbered.extend(old.iter().map(|&key| base + numbers[key as usize]));
            take(piece.values(), &used, None)?
        };
        base += contributed.len() as i32;
        values.push(contributed);
    }
    Ok(Arc::new(Coded::try_new(Int32Array::new(renumbered.into(), keys.nulls().cloned()), join(&values)?)?))
}

/// The keys that occur, and each one's position among them.
fn used_values(keys: &[i32], levels: usize) -> (Int32Array, Vec<i32>) {
    let mut numbers = vec![0; levels];
    keys.iter().for_each(|&key| numbers[key as usize] = 1);
    let mut used = vec![0; keys.len() + 1];
    let mut count = 0;
    for (key, number) in (0..).zip(&mut numbers) {
        used[count as usize] = key;
        count += std::mem::replace(number, count);
    }
    used.truncate(count as usize);
    (used.into(), numbers)
}
