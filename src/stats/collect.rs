//! The rows themselves, for work that needs them resident.

use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Portable, join, plain};
use crate::graph::Node;
use crate::graph::ops::{draw, outside};

impl Stats {
    /// Every row of each column, as plain arrays in input order. Cap the rows first, with [`Stats::sample`].
    pub async fn collect(&self, columns: &[Node]) -> Result<Vec<ArrayRef>> {
        let collect = async |column: &Node| {
            let pieces = self.ask(Collect, [column.clone()]).await?;
            join(&Arc::unwrap_or_clone(pieces), column.data_type())
        };
        super::in_order(columns.iter().map(collect)).await
    }

    /// A seeded sample of these rows: all of them, or `size` if there are more.
    pub async fn sample(&self, size: u64, salt: u64) -> Result<Self> {
        if self.count().await? <= size {
            return Ok(self.clone());
        }
        let draws = draw(salt);
        let first_left_out = self.ranked(&draws, &[size]).await?[0];
        Ok(self.only(&outside(&draws, Some(first_left_out), None)))
    }
}

#[derive(Serialize, Deserialize)]
struct Collect;
statistic!(Collect, "collect");

impl Statistic for Collect {
    /// The pieces, and their size in bytes.
    type Partial = (Vec<Portable>, usize);
    type Answer = Vec<ArrayRef>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Self::Partial {
        (Vec::new(), 0)
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let piece = plain(&block.inputs[0])?;
        partial.1 += piece.to_data().get_slice_memory_size()?;
        partial.0.push(Portable(piece));
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.0.extend(later.0);
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Self::Answer> {
        Ok(partial.0.into_iter().map(|piece| piece.0).collect())
    }

    fn bytes(&self, partial: Option<&Self::Partial>) -> usize {
        partial.map_or(0, |partial| partial.1)
    }
}
