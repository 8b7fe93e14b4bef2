//! Fills from a row's group. Where the group has nothing to give, the value stays missing.

use arrow::array::{Array, BooleanArray, Int32Array, UInt32Array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{concat, take};

use crate::arrays::{as_dictionary, dictionary, key_nulls, nulled, number_array, plain, present};
use crate::graph::ops::Codes;
use crate::kernels::simd;
use crate::stats::Stats;
use crate::steps::prelude::*;

/// The commonest present value of each group, or null.
pub async fn modes(column: &Node, groups: &Codes, stats: &Stats) -> Result<ArrayRef> {
    let levels = stats.levels(column).await?;
    let (joint, mut best) = (stats.joint(groups, &levels.codes(column)).await?, vec![(None, 0); groups.size]);
    for &([group, level], rows) in joint.0.iter().filter(|([_, level], _)| (*level as usize) < levels.distinct) {
        if rows > best[group as usize].1 {
            best[group as usize] = (Some(level), rows);
        }
    }
    Ok(take(levels.values.array(), &best.into_iter().map(|(level, _)| level).collect::<UInt32Array>(), None)?)
}

/// The column with `table[group]` in place of missing values, in the table's type.
pub fn filled(column: &Node, groups: &Codes, table: ArrayRef) -> Node {
    let fills = groups.lookup(table);
    match fills.data_type() {
        DataType::Float64 => Node::numbers(NumberOr, [column.number(), fills.number()]),
        own => Node::map(ValueOr, own.clone(), [column.clone(), fills.clone()]),
    }
}

#[derive(Serialize, Deserialize)]
struct NumberOr;

#[typetag::serde(name = "number_or")]
impl Op for NumberOr {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(number_array(simd::zip(block.floats(0), block.floats(1), |x, fill| if x.is_nan() { fill } else { x })))
    }
}

#[derive(Serialize, Deserialize)]
struct ValueOr;

#[typetag::serde(name = "value_or")]
impl Op for ValueOr {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (values, fills) = (&block.inputs[0], &block.inputs[1]);
        let (Some(values), Some(fills)) = (as_dictionary(values), as_dictionary(fills)) else {
            let Some(present) = present(values) else { return Ok(values.clone()) };
            return Ok(zip(&BooleanArray::new(present.into_inner(), None), &plain(values)?, &nulled(&plain(fills)?))?);
        };
        let both = [values.values(), fills.values()];
        let entries = block.memo.get(&both, || Ok(concat(&[both[0], both[1]])?))?;
        let mut keys = values.keys().values().to_vec();
        for row in key_nulls(values).iter().flat_map(|nulls| (!nulls.inner()).set_indices().collect::<Vec<_>>()) {
            keys[row] = both[0].len() as i32 + fills.keys().value(row);
        }
        dictionary(Int32Array::from(keys), ArrayRef::clone(&entries))
    }
}
