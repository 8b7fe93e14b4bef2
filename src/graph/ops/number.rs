//! Columns as numbers.

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{map_numbers, to_numbers};
use crate::graph::{Eval, Node, Op, Order};

/// Built by [`Node::number`]. An input that reaches the output through this alone may change its type at apply.
#[derive(Serialize, Deserialize)]
pub struct AsNumber;

#[typetag::serde(name = "number")]
impl Op for AsNumber {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        to_numbers(&block.inputs[0], block.memo)
    }
}

/// Limits numbers to a range. `None` is an open end.
pub fn clamp(numbers: &Node, low: Option<f64>, high: Option<f64>) -> Node {
    Node::numbers(Clamp { low, high }, [numbers.number()])
}

#[derive(Serialize, Deserialize)]
struct Clamp {
    low: Option<f64>,
    high: Option<f64>,
}

#[typetag::serde(name = "clamp")]
impl Op for Clamp {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (low, high) = (self.low.unwrap_or(f64::MIN), self.high.unwrap_or(f64::MAX));
        // Unlike `max` and `min`, `clamp` keeps NaN.
        Ok(map_numbers(block.floats(0), move |x| x.clamp(low, high)))
    }

    fn order(&self) -> Order {
        Order::Kept
    }
}
