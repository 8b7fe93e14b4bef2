//! Operations across rows.

use std::any::Any;

use arrow::array::ArrayRef;

use super::Constant;
use crate::Result;

/// Computes a column from each group's rows in order. The engine sorts, and puts the results back in place. Rows with
/// no time join no group, and get null.
#[typetag::serde]
pub trait Window: Any + Send + Sync {
    /// One plain value for each row of `sorted`. Several results at once are the fields of a struct.
    fn run(&self, sorted: &Sorted<'_>) -> Result<ArrayRef>;
}

/// Some whole groups, each ordered by time and then by input position.
pub struct Sorted<'a> {
    /// Group `g` has the rows `bounds[g]..bounds[g + 1]`.
    pub bounds: &'a [usize],
    /// Integers that sort as the times do. For dates, timestamps and Int64 they are the values themselves.
    pub times: &'a [i64],
    /// The node's inputs after its group and time, as plain arrays.
    pub values: &'a [ArrayRef],
    pub tables: &'a [Constant],
}
