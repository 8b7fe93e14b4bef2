//! Numbers to bins.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::Codes;
use crate::Result;
use crate::arrays::present;
use crate::graph::{Eval, Node, Op};
use crate::kernels::bins::bin;

/// How many of the ascending `cuts` are at or below each number. Missing stays null.
pub fn bins(numbers: &Node, cuts: Vec<f64>) -> Node {
    Node::map(Bins { cuts, missing_last: false }, DataType::Int32, [numbers.number()])
}

/// Likewise, with missing as one more bin.
pub fn bin_codes(numbers: &Node, cuts: Vec<f64>) -> Codes {
    let size = cuts.len() + 2;
    Codes { node: Node::map(Bins { cuts, missing_last: true }, DataType::Int32, [numbers.number()]), size }
}

#[derive(Serialize, Deserialize)]
struct Bins {
    cuts: Vec<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    missing_last: bool,
}

#[typetag::serde(name = "bins")]
impl Op for Bins {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let bins = bin(block.floats(0), &self.cuts, self.cuts.len() as i32 + 1);
        let nulls = if self.missing_last { None } else { present(&block.inputs[0]) };
        Ok(Arc::new(Int32Array::new(bins.into(), nulls)))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
