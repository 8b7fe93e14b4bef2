//! Categories as small integers: an encoding is a look-up, and a pair is arithmetic.

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use crate::arrays::{code_array, codes, dictionary, fill_unset, mask, mask_array, true_rows};
use crate::graph::{Constant, Eval, Node, Op, Rows};
use crate::kernels::simd;
use crate::{Error, Result};

const FEW_ROWS: usize = 1024;

/// A column of integers in `0..size`, never null.
#[derive(Clone)]
pub struct Codes {
    pub node: Node,
    pub size: usize,
}

impl Codes {
    /// Each value's position in `levels`. The next code is for missing values, and the last for unseen ones.
    pub fn of_levels(column: &Node, levels: &Constant) -> Self {
        let node = Node::map_with(LevelCode, DataType::Int32, [column.clone()], [levels.clone()]);
        Self { node, size: levels.array().len() + 2 }
    }

    /// `self * other.size + other`.
    pub fn pair(&self, other: &Self) -> Result<Self> {
        let size = self.size.saturating_mul(other.size);
        if size > i32::MAX as usize {
            return Err(Error::data(format!("a table of {} by {} levels is too large", self.size, other.size)));
        }
        let inputs = [self.node.clone(), other.node.clone()];
        Ok(Self { node: Node::map(Pair { stride: other.size as i32 }, DataType::Int32, inputs), size })
    }

    /// The column `table[code]`.
    pub fn lookup(&self, table: ArrayRef) -> Node {
        assert_eq!(table.len(), self.size, "a look-up needs an entry per code");
        Node::map_with(Lookup, table.data_type().clone(), [self.node.clone()], [Constant::new(table)])
    }

    /// The codes `to[code]`, which lie in `0..size`.
    pub fn recode(&self, to: Vec<i32>, size: usize) -> Self {
        assert_eq!(to.len(), self.size, "recoding needs an entry per code");
        Self {
            node: Node::map_with(Recode, DataType::Int32, [self.node.clone()], [Constant::new(code_array(to))]),
            size,
        }
    }

    /// These codes in `rows`, and one more for all other rows.
    pub fn or_extra_outside(&self, rows: &Rows) -> Self {
        let inputs: Vec<_> = [&self.node].into_iter().chain(&rows.0).cloned().collect();
        Self { node: Node::map(Otherwise { code: self.size as i32 }, DataType::Int32, inputs), size: self.size + 1 }
    }

    /// Boolean: whether the code is in a range.
    pub fn within(&self, codes: std::ops::Range<usize>) -> Node {
        Node::map(Within { start: codes.start as i32, end: codes.end as i32 }, DataType::Boolean, [self.node.clone()])
    }
}

/// Built by [`Codes::of_levels`].
#[derive(Serialize, Deserialize)]
pub struct LevelCode;

#[typetag::serde(name = "level_code")]
impl Op for LevelCode {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(code_array(block.tables[0].index()?.find(&block.inputs[0], block.memo)?))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Pair {
    stride: i32,
}

#[typetag::serde(name = "pair")]
impl Op for Pair {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let stride = self.stride;
        Ok(code_array(simd::zip(block.codes(0), block.codes(1), move |a, b| a.wrapping_mul(stride).wrapping_add(b))))
    }
}

/// Built by [`Codes::lookup`]. It stays a dictionary up to the writer.
#[derive(Serialize, Deserialize)]
pub struct Lookup;

#[typetag::serde(name = "lookup")]
impl Op for Lookup {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (codes, table) = (&block.inputs[0], block.tables[0].array());
        // Later work is done once per entry, so an input of a few rows takes just its own from a long table.
        if block.first_row == 0 && table.len() > FEW_ROWS && block.rows <= FEW_ROWS {
            return dictionary((0..block.rows as i32).collect(), arrow::compute::take(table, codes, None)?);
        }
        dictionary(codes.as_primitive().clone(), table.clone())
    }
}

#[derive(Serialize, Deserialize)]
struct Recode;

#[typetag::serde(name = "recode")]
impl Op for Recode {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(code_array(simd::gather(codes(block.tables[0].array()), block.codes(0))))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Otherwise {
    code: i32,
}

#[typetag::serde(name = "otherwise")]
impl Op for Otherwise {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let Some(rows) = block.inputs.get(1) else { return Ok(block.inputs[0].clone()) };
        let mut codes = block.codes(0).to_vec();
        fill_unset(&mut codes, &true_rows(rows), self.code);
        Ok(code_array(codes))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Within {
    start: i32,
    end: i32,
}

#[typetag::serde(name = "within")]
impl Op for Within {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let Self { start, end } = *self;
        Ok(mask_array(mask(block.codes(0), move |code| (start <= code) & (code < end))))
    }
}
