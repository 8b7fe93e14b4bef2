//! Arithmetic on two columns.

use arrow::array::ArrayRef;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::number_array;
use crate::graph::{Eval, Node, Op};
use crate::kernels::simd;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operation {
    /// Overflow and division by zero give missing.
    pub fn of(self, a: &Node, b: &Node) -> Node {
        Node::numbers(self, [a.number(), b.number()])
    }
}

#[typetag::serde(name = "arithmetic")]
impl Op for Operation {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (a, b) = (block.floats(0), block.floats(1));
        // Adding zero turns -0 into 0.
        let finite = |x: f64| if x.abs() < f64::INFINITY { x + 0.0 } else { f64::NAN };
        Ok(number_array(match self {
            Self::Add => simd::zip(a, b, |a, b| finite(a + b)),
            Self::Subtract => simd::zip(a, b, |a, b| finite(a - b)),
            Self::Multiply => simd::zip(a, b, |a, b| finite(a * b)),
            Self::Divide => simd::zip(a, b, |a, b| finite(a / b)),
        }))
    }
}
