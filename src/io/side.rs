//! Side tables, which are read whole and never stored with a fit.

use std::sync::Arc;

use super::input::{Dataset, logical_type};
use crate::arrays::{join, plain};
use crate::column::Kind;
use crate::graph::{Constant, SideColumn};
use crate::resources::{BLOCK_ROWS, Resources};
use crate::{Error, Result};

/// Rows are numbered in 31 bits, with two more codes.
const MOST_ROWS: usize = 2_000_000_000;

pub struct SideTable {
    /// Under the recipe's `tables`.
    pub name: String,
    pub dataset: Arc<Dataset>,
}

impl SideTable {
    pub fn kind(&self, column: usize) -> Kind {
        let data_type = logical_type(self.dataset.schema().field(column).data_type());
        if self.dataset.is_text(column) { Kind::Text } else { Kind::of(&data_type) }
    }

    /// Some of the schema's columns, each marked with where it came from.
    pub fn read(&self, columns: &[usize], resources: &Resources) -> Result<Vec<Constant>> {
        let (rows, name) = (self.dataset.rows(), &self.name);
        if rows > MOST_ROWS {
            return Err(Error::data(format!("the table `{name}` has {rows} rows, and the limit is {MOST_ROWS}")));
        }
        let held = parking_lot::Mutex::new(resources.memory.reserve(&format!("the table `{name}`")));
        let read = |index: usize| {
            let (field, mut cursor) = (
                self.dataset.schema().field(columns[index]),
                self.dataset.cursor(columns[index], 0).read_ahead(rows, 1),
            );
            let mut pieces = Vec::new();
            for first in (0..rows).step_by(BLOCK_ROWS) {
                let piece = plain(&cursor.read(BLOCK_ROWS.min(rows - first))?)?;
                let held = held.lock();
                held.resize(held.size() + piece.to_data().get_slice_memory_size()?)?;
                pieces.push(piece);
            }
            let origin = SideColumn { table: name.clone(), column: field.name().clone() };
            Ok(Constant::of_side_table(join(&pieces, &logical_type(field.data_type()))?, origin))
        };
        resources.map(columns.len(), read).into_iter().collect()
    }
}
