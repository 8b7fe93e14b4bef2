//! Many columns, held in a compact form for models that read them again and again.

use super::Stats;
use crate::Result;
use crate::arrays::floats;
use crate::graph::Node;
use crate::kernels::trees::BinnedColumn;
use crate::resources::Reservation;

/// Columns are fetched in batches of about this many values, so that few are ever held at full width.
const BATCH_VALUES: usize = 1 << 20;

/// Columns that count against the memory limit.
pub struct Resident<T> {
    pub columns: Vec<T>,
    _held: Reservation,
}

impl Stats {
    /// `convert(index, numbers)` of each column, with NaN for missing. Each result takes `bytes` a row.
    pub async fn resident<T: Send>(
        &self,
        columns: &[Node],
        bytes: usize,
        convert: impl Fn(usize, &[f64]) -> T + Sync,
    ) -> Result<Resident<T>> {
        let (rows, resources) = (self.count().await? as usize, self.resources());
        let held = resources.memory.reserve("the rows that a model learns from");
        held.resize(rows * columns.len() * bytes)?;
        let mut converted = Vec::with_capacity(columns.len());
        for batch in columns.chunks((BATCH_VALUES / rows.max(1)).max(resources.threads)) {
            let arrays = self.collect(&batch.iter().map(Node::number).collect::<Vec<_>>()).await?;
            let first = converted.len();
            converted.extend(resources.map(batch.len(), |index| convert(first + index, floats(&arrays[index]))));
        }
        Ok(Resident { columns: converted, _held: held })
    }

    /// Columns of numbers, as trees learn from them.
    pub async fn binned(&self, columns: &[Node]) -> Result<Resident<BinnedColumn>> {
        self.resident(columns, 1, |_, values| BinnedColumn::new(values)).await
    }
}
