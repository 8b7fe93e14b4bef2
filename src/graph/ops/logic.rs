//! Conditions on rows. Null counts as false.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{flag_array, mask, mask_array, present, true_rows};
use crate::graph::{Eval, Node, Op};

/// Built by [`Node::present`].
#[derive(Serialize, Deserialize)]
pub struct Present;

#[typetag::serde(name = "present")]
impl Op for Present {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let rows = present(&block.inputs[0]).map_or_else(|| BooleanBuffer::new_set(block.rows), NullBuffer::into_inner);
        Ok(mask_array(rows))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

pub fn all_of(conditions: Vec<Node>) -> Node {
    Node::map(Logic::All, DataType::Boolean, conditions)
}

pub fn any_of(conditions: Vec<Node>) -> Node {
    Node::map(Logic::Any, DataType::Boolean, conditions)
}

pub fn not(condition: &Node) -> Node {
    Node::map(Logic::None, DataType::Boolean, [condition.clone()])
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Logic {
    All,
    Any,
    None,
}

#[typetag::serde(name = "logic")]
impl Op for Logic {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let conditions = block.inputs.iter().map(true_rows);
        let any = || conditions.clone().fold(BooleanBuffer::new_unset(block.rows), |any, next| &any | &next);
        Ok(mask_array(match self {
            Self::All => conditions.clone().fold(BooleanBuffer::new_set(block.rows), |all, next| &all & &next),
            Self::Any => any(),
            Self::None => !&any(),
        }))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// Whether a number is strictly outside a range. `None` is an open end, and missing is not outside.
pub fn outside(numbers: &Node, low: Option<f64>, high: Option<f64>) -> Node {
    Node::map(Outside { low, high }, DataType::Boolean, [numbers.number()])
}

#[derive(Serialize, Deserialize)]
struct Outside {
    low: Option<f64>,
    high: Option<f64>,
}

#[typetag::serde(name = "outside")]
impl Op for Outside {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (low, high) = (self.low.unwrap_or(f64::MIN), self.high.unwrap_or(f64::MAX));
        Ok(mask_array(mask(block.floats(0), move |x| (x < low) | (x > high))))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// A condition as an Int8 column of 0 and 1.
pub fn flag(condition: &Node) -> Node {
    Node::map(Flag, DataType::Int8, [condition.clone()])
}

#[derive(Serialize, Deserialize)]
struct Flag;

#[typetag::serde(name = "flag")]
impl Op for Flag {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(flag_array(&true_rows(&block.inputs[0]), None))
    }
}
