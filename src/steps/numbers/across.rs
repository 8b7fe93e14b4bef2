//! Folds along the rows of a block, a column at a time, so that each loop is over neighbouring values.

use arrow::array::ArrayRef;

use crate::arrays::floats;
use crate::kernels::simd::vectorized;

/// Folds each row's present numbers into its total. `add` also gets the row's `beside`.
#[inline]
pub fn fold_beside<B: Copy, T: Copy>(
    columns: &[ArrayRef],
    beside: &[B],
    start: T,
    add: impl Fn(T, f64, B) -> T + Copy,
) -> Vec<T> {
    let mut totals = vec![start; beside.len()];
    for column in columns {
        let (totals, values) = (&mut totals[..], floats(column));
        vectorized! {
            for ((total, &x), &beside) in totals.iter_mut().zip(values).zip(beside) {
                let added = add(*total, x, beside);
                *total = if x.is_nan() { *total } else { added };
            }
        }
    }
    totals
}

#[inline]
pub fn fold<T: Copy>(columns: &[ArrayRef], start: T, add: impl Fn(T, f64) -> T + Copy) -> Vec<T> {
    fold_beside(columns, &vec![(); columns[0].len()], start, move |total, x, ()| add(total, x))
}
