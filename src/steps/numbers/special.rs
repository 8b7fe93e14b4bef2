//! Values that stand for a case and not for an amount, such as 999 for "no record".

use crate::arrays::{code_array, number_array};
use crate::graph::ops::Codes;
use crate::kernels::simd;
use crate::steps::prelude::*;

/// The numbers with `values` made missing.
pub fn set_aside(numbers: &Node, values: &[f64]) -> Node {
    if values.is_empty() { numbers.clone() } else { Node::numbers(SetAside(values.to_vec()), [numbers.clone()]) }
}

/// `codes`, and after them one more for each of `values`.
pub fn with_own_codes(codes: Codes, numbers: &Node, values: &[f64]) -> Codes {
    let op = OwnCodes { values: values.to_vec(), first: codes.size as i32 };
    Codes { node: Node::map(op, DataType::Int32, [codes.node, numbers.clone()]), size: codes.size + values.len() }
}

#[derive(Serialize, Deserialize)]
struct SetAside(Vec<f64>);

#[typetag::serde(name = "set_aside")]
impl Op for SetAside {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let without = |all: Vec<f64>, &value: &f64| simd::map(&all, move |x| if x == value { f64::NAN } else { x });
        Ok(number_array(self.0.iter().fold(block.floats(0).to_vec(), without)))
    }
}

#[derive(Serialize, Deserialize)]
struct OwnCodes {
    values: Vec<f64>,
    first: i32,
}

#[typetag::serde(name = "special_codes")]
impl Op for OwnCodes {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let mark = |codes: Vec<i32>, (&value, own): (&f64, i32)| {
            simd::zip(&codes, block.floats(1), move |code, x| if x == value { own } else { code })
        };
        Ok(code_array(self.values.iter().zip(self.first..).fold(block.codes(0).to_vec(), mark)))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
