//! A seeded sample that is cheap enough to take beside any other request: one row from each of equal stretches.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Portable, join, plain};
use crate::graph::Node;
use crate::kernels::random::word;

impl Stats {
    /// `size` of these rows, or all if there are fewer, in input order. Every column gives the same rows.
    pub async fn spread_sample(&self, column: &Node, size: u64, salt: u64) -> Result<ArrayRef> {
        let mut starts = vec![0];
        for rows in self.count_by_block().await? {
            starts.push(starts[starts.len() - 1] + u64::from(rows));
        }
        let rows = starts[starts.len() - 1];
        let spread = Spread { size: size.min(rows), rows, salt, first_block: self.blocks().start, starts };
        let pieces = self.ask(spread, [column.clone()]).await?;
        join(&Arc::unwrap_or_clone(pieces), column.data_type())
    }
}

#[derive(Serialize, Deserialize)]
struct Spread {
    size: u64,
    rows: u64,
    salt: u64,
    first_block: usize,
    /// How many of the rows come before each block.
    starts: Vec<u64>,
}
statistic!(Spread, "spread_sample");

impl Statistic for Spread {
    type Partial = Vec<Portable>;
    type Answer = Vec<ArrayRef>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Self::Partial {
        Vec::new()
    }

    fn add(&self, pieces: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        if block.rows == 0 {
            return Ok(());
        }
        let start = self.starts[block.number - self.first_block];
        let bound = |stretch: u64| stretch * self.rows / self.size;
        let chosen = |stretch| bound(stretch) + word(self.salt, stretch) % (bound(stretch + 1) - bound(stretch));
        let rows = (start * self.size / self.rows..self.size).map(chosen).skip_while(|&row| row < start);
        let rows = rows.map(|row| (row - start) as u32).take_while(|&row| (row as usize) < block.rows);
        pieces.push(Portable(plain(&take(&block.inputs[0], &UInt32Array::from_iter_values(rows), None)?)?));
        Ok(())
    }

    fn merge(&self, pieces: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        pieces.extend(later);
        Ok(())
    }

    fn finish(&self, pieces: Self::Partial) -> Result<Self::Answer> {
        Ok(pieces.into_iter().map(|piece| piece.0).collect())
    }
}
