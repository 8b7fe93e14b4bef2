//! Columns as numbers.

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{map_numbers, to_numbers};
use crate::graph::{Eval, Node, Op, Order};
use crate::kernels::logs;

/// Built by [`Node::number`]. An input that reaches the output through this alone may change its type at apply.
#[derive(Serialize, Deserialize)]
pub struct AsNumber;

#[typetag::serde(name = "number")]
impl Op for AsNumber {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        to_numbers(&block.inputs[0], block.memo)
    }

    fn takes_any_number(&self, _: usize) -> bool {
        true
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

/// `(x - centre) / divisor`, for a positive divisor.
pub fn scaled(numbers: &Node, centre: f64, divisor: f64) -> Node {
    Node::numbers(Scaled { centre, divisor }, [numbers.number()])
}

#[derive(Serialize, Deserialize)]
struct Scaled {
    centre: f64,
    divisor: f64,
}

#[typetag::serde(name = "scaled")]
impl Op for Scaled {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let Self { centre, divisor } = *self;
        Ok(map_numbers(block.floats(0), move |x| (x - centre) / divisor))
    }

    fn order(&self) -> Order {
        Order::Kept
    }
}

/// The natural logarithm of `x`, or with `plus_one` of `1 + x`.
pub fn logarithm(numbers: &Node, plus_one: bool) -> Node {
    Node::numbers(Logarithm { plus_one }, [numbers.number()])
}

#[derive(Serialize, Deserialize)]
struct Logarithm {
    plus_one: bool,
}

#[typetag::serde(name = "logarithm")]
impl Op for Logarithm {
    #[expect(clippy::redundant_closure, reason = "only a closure is sure to be inlined")]
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(match self.plus_one {
            true => map_numbers(
                block.floats(0),
                #[inline(always)]
                |x| logs::ln_1p(x),
            ),
            false => map_numbers(
                block.floats(0),
                #[inline(always)]
                |x| logs::ln(x),
            ),
        })
    }
}
