//! Columns that only the driver has, such as staged CSV and windows, written out for executors to read by block.

use std::any::Any;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt64Array};
use arrow::datatypes::UInt64Type;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use crate::engine::Workspace;
use crate::engine::evaluator::Evaluator;
use crate::graph::{Constant, Definition, Eval, Node, Op};
use crate::resources::{BLOCK_ROWS, array_from_bytes, array_to_bytes};
use crate::{Error, Result};

const FILE_BLOCKS: usize = 8;

/// Stands for such a column. Its one table says where each block ends in its file.
#[derive(Serialize, Deserialize)]
struct Shipped {
    column: u32,
    /// Only an executor supplies this, so that a stored fit cannot name files to be read.
    #[serde(skip)]
    folder: Option<Folder>,
}

fn file_name(column: u32, block: usize) -> String {
    format!("column-{column}-{}", block / FILE_BLOCKS)
}

/// Writes `node` under the number `column`, and returns its stand-in.
pub fn ship(node: &Node, column: u32, workspace: &Workspace, folder: &Folder) -> Result<Node> {
    let blocks = workspace.dataset.rows().div_ceil(BLOCK_ROWS);
    let write = |file: usize| {
        let (mut evaluator, first) = (Evaluator::new(workspace, false), file * FILE_BLOCKS);
        let (slot, mut bytes, mut ends) = (evaluator.want(node), Vec::new(), Vec::new());
        for block in first..blocks.min(first + FILE_BLOCKS) {
            evaluator.seek(block);
            bytes.extend(array_to_bytes(evaluator.get(slot)?)?);
            ends.push(bytes.len() as u64);
        }
        folder.put(&file_name(column, first), &bytes).map(|()| ends)
    };
    let ends = workspace.resources.map(blocks.div_ceil(FILE_BLOCKS), write).into_iter().collect::<Result<Vec<_>>>()?;
    let (op, ends) = (Shipped { column, folder: None }, Constant::new(Arc::new(UInt64Array::from(ends.concat()))));
    Ok(Node::new(Definition::Map(Arc::new(op)), node.data_type().clone(), Vec::new(), vec![ends]))
}

/// If it is a stand-in's, tells it where its files are.
pub fn locate(definition: &mut Definition, folder: &Folder) {
    if let Definition::Map(op) = definition
        && let Some(&Shipped { column, .. }) = (op.as_ref() as &dyn Any).downcast_ref()
    {
        *op = Arc::new(Shipped { column, folder: Some(folder.clone()) });
    }
}

#[typetag::serde(name = "shipped")]
impl Op for Shipped {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let folder = self.folder.as_ref().ok_or_else(|| Error::data("only an executor can read a shipped column"))?;
        let (number, ends) = (block.first_row / BLOCK_ROWS, block.tables[0].array().as_primitive::<UInt64Type>());
        let start = if number.is_multiple_of(FILE_BLOCKS) { 0 } else { ends.value(number - 1) };
        array_from_bytes(&folder.read_range(&file_name(self.column, number), start..ends.value(number))?)
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
