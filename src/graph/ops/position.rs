//! Row positions, seeded draws, and the fields of a struct.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::nullif;
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{Keys, as_dictionary, fill_unset, number_array};
use crate::graph::{Eval, Node, Op};
use crate::kernels::{random, simd};

/// Each row's position in the whole input, from 0.
pub fn position() -> Node {
    Node::map(Position, DataType::Int64, [])
}

#[derive(Serialize, Deserialize)]
struct Position;

#[typetag::serde(name = "position")]
impl Op for Position {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from_iter_values(block.first_row as i64..(block.first_row + block.rows) as i64)))
    }
}

/// A number in [0, 1) for each row, from its position.
pub fn draw(salt: u64) -> Node {
    draw_by(&position(), salt)
}

/// A number in [0, 1) for each row, equal where `key` is.
pub fn draw_by(key: &Node, salt: u64) -> Node {
    Node::numbers(Draw { salt }, [key.clone()])
}

#[derive(Serialize, Deserialize)]
struct Draw {
    salt: u64,
}

#[typetag::serde(name = "draw")]
impl Op for Draw {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let words = match as_dictionary(&block.inputs[0]) {
            Some(encoded) => {
                let entries = block.memo.get(&[encoded.values()], || Ok(Keys::of(encoded.values())?.fingerprints()))?;
                let mut words = simd::gather(&entries, encoded.keys().values());
                encoded.nulls().into_iter().for_each(|nulls| fill_unset(&mut words, nulls.inner(), i64::MIN));
                words
            }
            None => Keys::of(&block.inputs[0])?.fingerprints(),
        };
        let salt = self.salt;
        Ok(number_array(simd::map(&words, move |word| random::uniform(salt, word as u64))))
    }
}

/// One of the results of a node that gives several as a struct.
pub fn field(results: &Node, index: usize) -> Node {
    let DataType::Struct(fields) = results.data_type() else { panic!("only a struct has fields") };
    Node::map(Field { index }, fields[index].data_type().clone(), [results.clone()])
}

#[derive(Serialize, Deserialize)]
struct Field {
    index: usize,
}

#[typetag::serde(name = "field")]
impl Op for Field {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let results = block.inputs[0].as_struct();
        let values = results.column(self.index);
        if results.null_count() == 0 {
            return Ok(values.clone());
        }
        Ok(nullif(values, &arrow::compute::is_null(results)?)?)
    }
}
