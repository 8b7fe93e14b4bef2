//! How many rows there are: in all, with a value, per code, and per pair of codes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{codes, is_number};
use crate::graph::Node;
use crate::graph::ops::Codes;
use crate::kernels::counts::{add, entropy, tally};
use crate::resources::BLOCK_ROWS;

/// A table of pairs with more cells than this is kept sparse.
const DENSE_PAIRS: usize = 1 << 20;

/// The pairs of codes that occur, in order, each with its number of rows.
pub struct Joint(pub Vec<([u32; 2], u32)>);

impl Joint {
    pub fn entropy(&self) -> f64 {
        entropy(self.0.iter().map(|cell| cell.1))
    }

    /// Of the first column alone.
    pub fn first_entropy(&self) -> f64 {
        entropy(self.0.chunk_by(|a, b| a.0[0] == b.0[0]).map(|level| level.iter().map(|cell| cell.1).sum()))
    }
}

impl Stats {
    /// The number of rows in this row set.
    pub async fn count(&self) -> Result<u64> {
        Ok(self.count_by_block().await?.iter().map(|&rows| u64::from(rows)).sum())
    }

    /// Likewise, for each block.
    pub async fn count_by_block(&self) -> Result<Vec<u32>> {
        if self.rows.0.is_some() {
            return Ok(self.ask(RowCounts, []).await?.to_vec());
        }
        Ok(self.blocks().map(|block| (self.input_rows() - block * BLOCK_ROWS).min(BLOCK_ROWS) as u32).collect())
    }

    /// The number of rows in which a column has a value.
    pub async fn count_present(&self, column: &Node) -> Result<u64> {
        if is_number(column.data_type()) {
            return Ok(self.extent(column).await?.count);
        }
        self.only(&column.present()).count().await
    }

    /// The number of rows with each code.
    pub async fn counts(&self, codes: &Codes) -> Result<Arc<Vec<u32>>> {
        self.ask(Counts { size: codes.size }, [codes.node.clone()]).await
    }

    /// The contingency table of two columns, however many levels they have.
    pub async fn joint(&self, a: &Codes, b: &Codes) -> Result<Arc<Joint>> {
        if a.size.saturating_mul(b.size) > DENSE_PAIRS {
            return self.ask(SparsePairs, [a.node.clone(), b.node.clone()]).await;
        }
        let counts = self.counts(&a.pair(b)?).await?;
        let cells = counts.iter().enumerate().filter(|(_, rows)| **rows > 0);
        Ok(Arc::new(Joint(
            cells.map(|(cell, &rows)| ([cell / b.size, cell % b.size].map(|c| c as u32), rows)).collect(),
        )))
    }
}

#[derive(Serialize, Deserialize)]
struct RowCounts;
statistic!(RowCounts, "rows");

impl Statistic for RowCounts {
    type Partial = Vec<u32>;
    type Answer = Vec<u32>;

    fn start(&self) -> Vec<u32> {
        Vec::new()
    }

    fn add(&self, partial: &mut Vec<u32>, block: &Block<'_>) -> Result<()> {
        partial.push(block.rows as u32);
        Ok(())
    }

    fn merge(&self, partial: &mut Vec<u32>, later: Vec<u32>) -> Result<()> {
        partial.extend(later);
        Ok(())
    }

    fn finish(&self, partial: Vec<u32>) -> Result<Vec<u32>> {
        Ok(partial)
    }
}

#[derive(Serialize, Deserialize)]
struct Counts {
    size: usize,
}
statistic!(Counts, "counts");

impl Statistic for Counts {
    type Partial = Vec<u32>;
    type Answer = Vec<u32>;

    fn start(&self) -> Vec<u32> {
        vec![0; self.size]
    }

    fn add(&self, partial: &mut Vec<u32>, block: &Block<'_>) -> Result<()> {
        tally(partial, codes(&block.inputs[0]));
        Ok(())
    }

    fn merge(&self, partial: &mut Vec<u32>, later: Vec<u32>) -> Result<()> {
        add(partial, &later);
        Ok(())
    }

    fn finish(&self, partial: Vec<u32>) -> Result<Vec<u32>> {
        Ok(partial)
    }

    fn bytes(&self, _: Option<&Vec<u32>>) -> usize {
        4 * self.size
    }

    fn answer_bytes(&self, counts: &Vec<u32>) -> usize {
        4 * counts.len()
    }
}

#[derive(Serialize, Deserialize)]
struct SparsePairs;
statistic!(SparsePairs, "pairs");

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct PairCounts(std::collections::HashMap<u64, u32, foldhash::fast::RandomState>);

impl Statistic for SparsePairs {
    type Partial = PairCounts;
    type Answer = Joint;
    const REMEMBERED: bool = false;

    fn start(&self) -> PairCounts {
        PairCounts::default()
    }

    fn add(&self, partial: &mut PairCounts, block: &Block<'_>) -> Result<()> {
        for (&a, &b) in codes(&block.inputs[0]).iter().zip(codes(&block.inputs[1])) {
            *partial.0.entry((a as u64) << 32 | b as u64).or_default() += 1;
        }
        Ok(())
    }

    fn merge(&self, partial: &mut PairCounts, later: PairCounts) -> Result<()> {
        later.0.into_iter().for_each(|(pair, rows)| *partial.0.entry(pair).or_default() += rows);
        Ok(())
    }

    fn finish(&self, partial: PairCounts) -> Result<Joint> {
        let mut cells: Vec<_> = partial.0.into_iter().collect();
        cells.sort_unstable();
        Ok(Joint(cells.into_iter().map(|(pair, rows)| ([(pair >> 32) as u32, pair as u32], rows)).collect()))
    }

    fn bytes(&self, partial: Option<&PairCounts>) -> usize {
        32 * partial.map_or(0, |partial| partial.0.capacity())
    }
}
