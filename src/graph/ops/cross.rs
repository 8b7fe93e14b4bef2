//! One category from several.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, StringBuilder};
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::{Interner, Keys, as_dictionary, dictionary, fill_unset, to_text};
use crate::graph::{Eval, Node, Op};
use crate::kernels::simd;

/// How a missing value is spelled where it has to be a string.
pub const MISSING_LEVEL: &str = "__missing__";

/// Up to this many combinations are all spelled at once, and rows then need only arithmetic.
const FEW_COMBINATIONS: usize = 1 << 16;

/// The columns' values joined with `|`, escaped so that different values never give the same string.
pub fn cross(columns: Vec<Node>) -> Node {
    Node::map(Cross, DataType::Utf8, columns)
}

pub fn is_cross(column: &Node) -> bool {
    column.op_as::<Cross>().is_some()
}

/// A column that is equal in two rows just when all of `columns` are.
pub fn group_key(mut columns: Vec<Node>) -> Node {
    if columns.len() == 1 { columns.remove(0) } else { cross(columns) }
}

#[derive(Serialize, Deserialize)]
struct Cross;

/// One column of a block. Missing has the code after the last entry's.
struct Part {
    codes: Vec<i32>,
    entries: ArrayRef,
    /// Whether later blocks are likely to have the same entries.
    shared: bool,
}

impl Part {
    fn of(array: &ArrayRef) -> Result<Self> {
        let (mut codes, entries, nulls) = match as_dictionary(array) {
            Some(encoded) => (encoded.keys().values().to_vec(), encoded.values().clone(), encoded.nulls().cloned()),
            None => {
                let (keys, mut interner) = (Keys::of(array)?, Interner::default());
                let codes: Vec<i32> = bytemuck::cast_vec(interner.add_rows(&keys, 0..array.len() as u32));
                let mut first_rows = vec![0; interner.len()];
                let rows = (0..array.len()).rev().filter(|&row| keys.nulls().is_none_or(|nulls| nulls.is_valid(row)));
                rows.for_each(|row| first_rows[codes[row] as usize] = row as i32);
                (codes, arrow::compute::take(array, &Int32Array::from(first_rows), None)?, keys.nulls().cloned())
            }
        };
        if let Some(nulls) = nulls {
            fill_unset(&mut codes, nulls.inner(), entries.len() as i32);
        }
        Ok(Self { codes, entries, shared: as_dictionary(array).is_some() })
    }

    fn size(&self) -> usize {
        self.entries.len() + 1
    }
}

/// Spells `count` combinations; `code(combination, part)` tells what each holds.
fn spell(parts: &[Part], count: usize, code: impl Fn(usize, usize) -> usize) -> Result<ArrayRef> {
    let entries = parts.iter().map(|part| to_text(&part.entries)).collect::<Result<Vec<_>>>()?;
    let entries: Vec<_> = entries.iter().map(|entries| entries.as_string::<i32>()).collect();
    let (mut spelled, mut line) = (StringBuilder::with_capacity(count, 16 * count), String::new());
    for combination in 0..count {
        line.clear();
        for (part, entries) in entries.iter().enumerate() {
            let code = code(combination, part);
            let value =
                if code < entries.len() && entries.is_valid(code) { entries.value(code) } else { MISSING_LEVEL };
            if part > 0 {
                line.push('|');
            }
            if value.bytes().any(|byte| byte == b'|' || byte == b'\\') {
                line.push_str(&value.replace('\\', "\\\\").replace('|', "\\|"));
            } else {
                line.push_str(value);
            }
        }
        spelled.append_value(&line);
    }
    Ok(Arc::new(spelled.finish()))
}

#[typetag::serde(name = "cross")]
impl Op for Cross {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let parts = block.inputs.iter().map(Part::of).collect::<Result<Vec<_>>>()?;
        let combinations = parts.iter().fold(1usize, |product, part| product.saturating_mul(part.size()));
        let few = if parts.iter().all(|part| part.shared) { FEW_COMBINATIONS.min(4 * block.rows) } else { 256 };
        let mut keys = vec![0; block.rows];
        if combinations <= few {
            let mut strides = Vec::new();
            for part in &parts {
                let stride = parts[..strides.len()].iter().map(Part::size).product::<usize>();
                keys = simd::zip(&keys, &part.codes, move |key, code| key + code * stride as i32);
                strides.push(stride);
            }
            let dictionaries: Vec<_> = parts.iter().map(|part| &part.entries).collect();
            let all = || spell(&parts, combinations, |key, part| key / strides[part] % parts[part].size());
            return dictionary(keys.into(), ArrayRef::clone(&*block.memo.get(&dictionaries, all)?));
        }
        // Number the combinations that occur, one column at a time, and spell those alone.
        let mut count = 1;
        for part in &parts {
            let (mut interner, size) = (Interner::default(), part.size() as i64);
            for (key, &code) in keys.iter_mut().zip(&part.codes) {
                *key = interner.add_word(i64::from(*key) * size + i64::from(code)) as i32;
            }
            count = interner.len();
        }
        let mut example_rows = vec![0; count];
        keys.iter().enumerate().for_each(|(row, &key)| example_rows[key as usize] = row);
        dictionary(keys.into(), spell(&parts, count, |key, part| parts[part].codes[example_rows[key]] as usize)?)
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
