//! Counts the written rows that meet some conditions.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arrays::true_rows;
use crate::graph::{Node, Rows};
use crate::stats::{Block, Statistic, Stats, in_order, statistic};

/// How many of `rows` meet each condition. It asks span by span, to share the passes that write the output.
pub async fn count(stats: &Stats, rows: &Rows, conditions: &[Node], spans: &[Range<usize>]) -> Result<Vec<u64>> {
    let mut totals = vec![0; conditions.len()];
    // The rows come as one more input, since masking bits is far cheaper than filtering them.
    let inputs: Vec<Node> = conditions.iter().chain(&rows.0).cloned().collect();
    let ask = async |span: &Range<usize>| {
        stats.over(Rows::ALL).in_blocks(span.clone()).ask(Tally { conditions: conditions.len() }, inputs.clone()).await
    };
    for counts in in_order(spans.iter().filter(|_| !conditions.is_empty()).map(ask)).await? {
        totals.iter_mut().zip(counts.iter()).for_each(|(total, more)| *total += more);
    }
    Ok(totals)
}

#[derive(Serialize, Deserialize)]
struct Tally {
    conditions: usize,
}
statistic!(Tally, "tally");

impl Statistic for Tally {
    type Partial = Vec<u64>;
    type Answer = Vec<u64>;
    const DIVISIBLE: bool = false;

    fn start(&self) -> Vec<u64> {
        vec![0; self.conditions]
    }

    fn add(&self, counts: &mut Vec<u64>, block: &Block<'_>) -> Result<()> {
        let live = block.inputs.get(self.conditions).map(true_rows);
        for (count, met) in counts.iter_mut().zip(block.inputs.iter().map(true_rows)) {
            *count += live.as_ref().map_or_else(|| met.clone(), |live| live & &met).count_set_bits() as u64;
        }
        Ok(())
    }

    fn merge(&self, _: &mut Vec<u64>, _: Vec<u64>) -> Result<()> {
        unreachable!("a span is not divided")
    }

    fn finish(&self, counts: Vec<u64>) -> Result<Vec<u64>> {
        Ok(counts)
    }
}
