//! Filling gaps, and spelling values.

use arrow::array::{Array, ArrayRef, BooleanArray, Int32Array, Scalar};
use arrow::compute::{concat, kernels::zip::zip};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{as_dictionary, dictionary, fill_unset, key_nulls, number_array, present, to_text};
use crate::graph::{Constant, Eval, Node, Op, Order};
use crate::kernels::simd;

/// Numbers with `value` in place of missing ones.
pub fn fill_number(numbers: &Node, value: f64) -> Node {
    Node::numbers(FillNumber { value }, [numbers.number()])
}

#[derive(Serialize, Deserialize)]
struct FillNumber {
    value: f64,
}

#[typetag::serde(name = "fill_number")]
impl Op for FillNumber {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let value = self.value;
        Ok(number_array(simd::map(block.floats(0), move |x| if x.is_nan() { value } else { x })))
    }

    fn order(&self) -> Order {
        Order::Filled(self.value)
    }
}

/// A column of any type with `value`, an array of one value of that type, in place of missing ones.
pub fn fill(column: &Node, value: ArrayRef) -> Node {
    Node::map_with(Fill, column.data_type().clone(), [column.clone()], [Constant::new(value)])
}

#[derive(Serialize, Deserialize)]
struct Fill;

#[typetag::serde(name = "fill")]
impl Op for Fill {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (array, value) = (&block.inputs[0], block.tables[0].array());
        let Some(encoded) = as_dictionary(array) else {
            let Some(present) = present(array) else { return Ok(array.clone()) };
            return Ok(zip(&BooleanArray::new(present.into_inner(), None), array, &Scalar::new(value))?);
        };
        // Blocks with no gap get the longer dictionary too, so that later nodes see just one.
        let entries = block.memo.get(&[encoded.values()], || Ok(concat(&[encoded.values(), value])?))?;
        let mut keys = encoded.keys().values().clone();
        if let Some(nulls) = key_nulls(encoded) {
            let mut filled = keys.to_vec();
            fill_unset(&mut filled, nulls.inner(), encoded.values().len() as i32);
            keys = filled.into();
        }
        dictionary(Int32Array::new(keys, None), ArrayRef::clone(&entries))
    }
}

/// A column's values as strings.
pub fn text(column: &Node) -> Node {
    if *column.data_type() == DataType::Utf8 {
        column.clone()
    } else {
        Node::map(Text, DataType::Utf8, [column.clone()])
    }
}

#[derive(Serialize, Deserialize)]
struct Text;

#[typetag::serde(name = "text")]
impl Op for Text {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        block.memo.by_entry(&block.inputs[0], to_text)
    }
}
