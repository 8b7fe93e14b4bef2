//! Runs an expression on a block, and singles out the rows in which it fails.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, NullArray, StringArray, StructArray, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Fields};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Program, Syntax, computed_as, reason};
use crate::Result;
use crate::arrays::{Memo, as_dictionary, dictionary, join, nulled, plain, present, to_numbers};
use crate::graph::{Eval, Node, Op, ops};

/// Rows that fail together are tried again in this many parts.
const PARTS: usize = 16;

/// A watch shows its node's first input, so that is each row's reason for failing.
pub fn node(sql: Sql, result: DataType, inputs: Vec<Node>) -> Node {
    let both = Node::map(sql, DataType::Struct(fields(&result, &DataType::Utf8)), inputs);
    Node::map(SqlValue, result, [ops::field(&both, 1), both])
}

fn fields(value: &DataType, fault: &DataType) -> Fields {
    [Field::new("value", value.clone(), true), Field::new("fault", fault.clone(), true)].into_iter().collect()
}

/// Gives each row's value, and why it has none if it failed. Its inputs are the text's columns, in order.
#[derive(Serialize, Deserialize)]
pub struct Sql {
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub condition: bool,
    /// The integer inputs that may come as floats.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any_number: Vec<usize>,
}

#[typetag::serde(name = "sql")]
impl Op for Sql {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let planned = block.memo.get(&[], || {
            let types: Vec<_> = block.inputs.iter().map(|input| computed_as(input.data_type())).collect();
            Ok((Program::new(&Syntax::parse(&self.text)?, &types, self.condition)?, Mutex::new(Memo::default())))
        })?;
        let (program, by_entry) = &*planned;
        let [value, fault] = match block.inputs {
            [only] if let Some(encoded) = as_dictionary(only) => {
                // One more entry stands for null, of which SQL may make a value.
                let entries = encoded.values();
                let results = by_entry.lock().get(&[entries], || {
                    let with_null = [entries.clone(), new_null_array(entries.data_type(), 1)];
                    run(program, &[join(&with_null, entries.data_type())?], entries.len() + 1)
                })?;
                let mut keys = encoded.keys().values().to_vec();
                if let Some(nulls) = encoded.nulls() {
                    crate::arrays::fill_unset(&mut keys, nulls.inner(), entries.len() as i32);
                }
                let keys = arrow::array::Int32Array::from(keys);
                let spread = |entries: &ArrayRef| match entries.data_type() {
                    DataType::Null => Ok(Arc::new(NullArray::new(block.rows)) as ArrayRef),
                    DataType::Boolean => plain(&dictionary(keys.clone(), entries.clone())?),
                    _ => dictionary(keys.clone(), entries.clone()),
                };
                [spread(&results[0])?, spread(&results[1])?]
            }
            inputs => run(program, inputs, block.rows)?,
        };
        Ok(Arc::new(StructArray::try_new(fields(value.data_type(), fault.data_type()), vec![value, fault], None)?))
    }

    fn takes_any_number(&self, input: usize) -> bool {
        self.any_number.contains(&input)
    }
}

/// The values and the faults.
fn run(program: &Program, inputs: &[ArrayRef], rows: usize) -> Result<[ArrayRef; 2]> {
    let column = |(input, field): (&ArrayRef, &Arc<Field>)| match field.data_type() {
        DataType::Float64 => Ok(nulled(&to_numbers(input, &mut Memo::default())?)),
        other => Ok(cast(&plain(input)?, other)?),
    };
    let columns = inputs.iter().zip(program.schema.fields()).map(column).collect::<Result<Vec<_>>>()?;
    if let Ok(values) = program.run(columns.clone(), rows) {
        return Ok([values, Arc::new(NullArray::new(rows))]);
    }
    // DataFusion gives up on a whole batch, and does not tell for which row.
    let (mut values, mut faults) = (Vec::new(), vec![None; rows]);
    let (mut waiting, null) = (parts(0..rows), new_null_array(&program.result, 1));
    while let Some(piece) = waiting.pop() {
        match program.run(columns.iter().map(|column| column.slice(piece.start, piece.len())).collect(), piece.len()) {
            Ok(computed) => values.push(computed),
            Err(_) if piece.len() > 1 => waiting.extend(parts(piece)),
            Err(error) => {
                values.push(null.clone());
                faults[piece.start] = Some(reason(&error));
            }
        }
    }
    Ok([join(&values, &program.result)?, Arc::new(StringArray::from(faults))])
}

/// The last comes first.
fn parts(rows: Range<usize>) -> Vec<Range<usize>> {
    let size = rows.len().div_ceil(PARTS).max(1);
    rows.clone().step_by(size).map(|first| first..rows.end.min(first + size)).rev().collect()
}

#[derive(Serialize, Deserialize)]
struct SqlValue;

#[typetag::serde(name = "sql_value")]
impl Op for SqlValue {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(block.inputs[1].as_struct().column(0).clone())
    }

    fn worth_caching(&self) -> bool {
        true
    }

    fn faults(&self, inputs: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        Some(present(&inputs[0]).map_or_else(|| BooleanBuffer::new_set(result.len()), |failed| failed.into_inner()))
    }
}
