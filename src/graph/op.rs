//! Row-wise operations.

use std::any::Any;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;

use super::{Constant, Node};
use crate::Result;
use crate::arrays::{self, Memo};

/// Computes a block of a column from the same block of others. Its fields are what a step learned: they go into
/// `fitted.json` under its `typetag` name, so both are part of that format, and its floats must be finite.
#[typetag::serde]
pub trait Op: Any + Send + Sync {
    /// Runs on rows that a filter has set aside too, so a bad value must give null, never an error. A step that
    /// cares about those asks for a watch.
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef>;

    /// Whether the result is worth keeping between passes: it is small, or slow to compute.
    fn worth_caching(&self) -> bool {
        self.stands_in_for_input()
    }

    /// Whether the result is kept between passes in place of its only input, and is missing just where that is.
    fn stands_in_for_input(&self) -> bool {
        false
    }

    /// Strings that name the entries of the vectors that `node`, which has this operation, gives.
    fn terms(&self, _node: &Node) -> Option<ArrayRef> {
        None
    }

    /// Lets quantiles of the result follow from those of its only input.
    fn order(&self) -> Order {
        Order::Unknown
    }

    /// Whether it only computes with an input, which may then come in another numeric type at apply.
    fn takes_any_number(&self, _input: usize) -> bool {
        false
    }

    /// The rows that a watch counts: by default, those where all inputs are present and the result is not.
    fn faults(&self, inputs: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        let absent = !arrays::present(result)?.inner();
        Some(inputs.iter().filter_map(arrays::present).fold(absent, |rows, present| &rows & present.inner()))
    }
}

/// What an operation on numbers does to their order.
#[derive(Clone, Copy)]
pub enum Order {
    Unknown,
    /// It never decreases, and missing stays missing.
    Kept,
    /// It changes nothing but missing values, to this.
    Filled(f64),
}

/// One block of an operation's inputs.
pub struct Eval<'a> {
    pub inputs: &'a [ArrayRef],
    pub tables: &'a [Constant],
    /// The type of the result.
    pub data_type: &'a DataType,
    pub rows: usize,
    /// The position of its first row in the whole input.
    pub first_row: usize,
    /// Lasts from one block to the next.
    pub memo: &'a mut Memo,
}

impl<'a> Eval<'a> {
    /// An input that was built with [`Node::number`] or [`Node::numbers`].
    pub fn floats(&self, input: usize) -> &'a [f64] {
        arrays::floats(&self.inputs[input])
    }

    pub fn codes(&self, input: usize) -> &'a [i32] {
        arrays::codes(&self.inputs[input])
    }
}
