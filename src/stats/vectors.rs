//! How many rows of a column of sparse vectors hold each index.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{plain, vector_rows};
use crate::graph::Node;

#[derive(Serialize, Deserialize)]
pub struct Occupancy {
    /// For each index, the rows in which its value is not zero.
    pub counts: Vec<u32>,
    /// The rows that are not missing.
    pub rows: u64,
}

impl Stats {
    /// For vectors with indices in `0..size`.
    pub async fn occupancy(&self, vectors: &Node, size: usize) -> Result<Arc<Occupancy>> {
        self.ask(IndexCounts { size }, [vectors.clone()]).await
    }
}

#[derive(Serialize, Deserialize)]
struct IndexCounts {
    size: usize,
}
statistic!(IndexCounts, "occupancy");

impl Statistic for IndexCounts {
    type Partial = Occupancy;
    type Answer = Occupancy;

    fn start(&self) -> Occupancy {
        Occupancy { counts: vec![0; self.size], rows: 0 }
    }

    fn add(&self, Occupancy { counts, rows }: &mut Occupancy, block: &Block<'_>) -> Result<()> {
        let vectors = plain(&block.inputs[0])?;
        for (indices, values) in (0..block.rows).filter_map(vector_rows(&vectors)) {
            *rows += 1;
            indices.iter().zip(values).for_each(|(&index, &value)| counts[index as usize] += u32::from(value != 0.0));
        }
        Ok(())
    }

    fn merge(&self, all: &mut Occupancy, later: Occupancy) -> Result<()> {
        all.counts.iter_mut().zip(later.counts).for_each(|(count, more)| *count += more);
        all.rows += later.rows;
        Ok(())
    }

    fn finish(&self, all: Occupancy) -> Result<Occupancy> {
        Ok(all)
    }

    fn bytes(&self, _: Option<&Occupancy>) -> usize {
        4 * self.size
    }
}
