//! Categories as one sparse vector.

use arrow::array::{Array, AsArray};
use arrow::datatypes::Int32Type;

use crate::arrays::{VectorBuilder, plain, vector_type};
use crate::steps::Edit;
use crate::steps::prelude::*;

pub const NAME: &str = "{column}_vector";

/// Adds a vector of how often each index is among `indices`, which are Int32 columns. A negative one counts for
/// nothing, and a null in the first makes the row's vector null.
pub fn add_counts(column: &Column, indices: Vec<Node>, size: usize, fit: &Fit<'_>) {
    let (name, node) = (fit.name(NAME, &[("column", &column.name)]), Node::map(IndexCounts, vector_type(), indices));
    fit.edit(Edit::Add(fit.made([column], name, node, Kind::Vector).sized(size)));
}

#[derive(Serialize, Deserialize)]
struct IndexCounts;

#[typetag::serde(name = "index_counts")]
impl Op for IndexCounts {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let arrays = block.inputs.iter().map(plain).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = arrays.iter().map(|array| array.as_primitive::<Int32Type>()).collect();
        let (mut vectors, mut own) = (VectorBuilder::with_capacity(block.rows, block.rows * columns.len()), Vec::new());
        for row in 0..block.rows {
            if columns[0].is_null(row) {
                vectors.missing_row();
                continue;
            }
            own.clear();
            own.extend(columns.iter().map(|column| column.value(row)).filter(|&index| index >= 0));
            vectors.push_counts(&mut own);
            vectors.end_row();
        }
        vectors.finish()
    }
}
