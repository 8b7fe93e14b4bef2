//! A tree over one column: best-first cuts of its histogram.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::split::{add, best_cut};

/// Means that agree to about this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-13;

/// Which way the mean of the target may move from leaf to leaf.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Monotone {
    Auto,
    Increasing,
    Decreasing,
}

/// The target, summed in each of some ordered bins.
pub struct Histogram {
    /// Numbers per cell.
    width: usize,
    cells: Vec<f64>,
}

impl Histogram {
    /// From each bin's number of rows and sum of the target.
    pub fn of_amounts(bins: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { width: 2, cells: bins.into_iter().flat_map(<[f64; 2]>::from).collect() }
    }

    /// From `counts[bin * classes + class]`. A monotone constraint applies to the rate of the last class.
    pub fn of_classes(counts: &[u32], classes: usize) -> Self {
        let mut cells = Vec::new();
        for bin in counts.chunks_exact(classes) {
            cells.push(bin.iter().copied().map(f64::from).sum());
            cells.extend(bin.iter().copied().map(f64::from));
        }
        Self { width: classes + 1, cells }
    }

    /// The first bin of every leaf but the first, ascending. There are at most `leaves` leaves, each of at least
    /// `min_leaf` rows. [`Monotone::Auto`] takes the direction that explains more.
    pub fn best_first(&self, leaves: usize, min_leaf: f64, monotone: Option<Monotone>) -> Vec<usize> {
        let towards = |direction| self.cut_towards(leaves, min_leaf, direction);
        match monotone {
            None => towards(0.0).0,
            Some(Monotone::Increasing) => towards(1.0).0,
            Some(Monotone::Decreasing) => towards(-1.0).0,
            Some(Monotone::Auto) => {
                let (up, down) = (towards(1.0), towards(-1.0));
                if up.1 >= down.1 { up.0 } else { down.0 }
            }
        }
    }

    fn cells(&self, bins: Range<usize>) -> impl Iterator<Item = &[f64]> {
        self.cells[bins.start * self.width..bins.end * self.width].chunks_exact(self.width)
    }

    fn total(&self, bins: Range<usize>) -> Vec<f64> {
        let mut total = vec![0.0; self.width];
        self.cells(bins).for_each(|cell| add(&mut total, cell));
        total
    }

    /// The cuts and their total gain. Means times `direction` never fall, so 0 constrains nothing.
    fn cut_towards(&self, leaves: usize, min_leaf: f64, direction: f64) -> (Vec<usize>, f64) {
        let last = self.width - 1;
        let level = |cell: &[f64]| direction * cell[last] / cell[0];
        let (mut edges, mut explained) = (vec![0, self.cells.len() / self.width], 0.0);
        while edges.len() <= leaves {
            let totals: Vec<_> = edges.windows(2).map(|leaf| self.total(leaf[0]..leaf[1])).collect();
            let best_of = |(leaf, whole): (usize, &Vec<f64>)| {
                let floor = leaf.checked_sub(1).map_or(f64::MIN, |before| level(&totals[before]));
                let ceiling = totals.get(leaf + 1).map_or(f64::MAX, |after| level(after));
                let in_order = |left: &[f64]| {
                    let right = direction * (whole[last] - left[last]) / (whole[0] - left[0]);
                    [floor, level(left), right, ceiling].is_sorted()
                };
                let cells = self.cells(edges[leaf]..edges[leaf + 1]);
                let (position, gain) = best_cut(cells, &mut vec![0.0; self.width], whole, min_leaf, in_order)?;
                let noise = whole[1..].iter().map(|sum| (ROUNDING * sum) * (ROUNDING * sum)).sum::<f64>() / whole[0];
                (gain > noise).then_some((leaf, edges[leaf] + position + 1, gain))
            };
            let best = totals.iter().enumerate().filter_map(best_of).reduce(|a, b| if b.2 > a.2 { b } else { a });
            let Some((leaf, edge, gain)) = best else { break };
            edges.insert(leaf + 1, edge);
            explained += gain;
        }
        (edges[1..edges.len() - 1].to_vec(), explained)
    }
}
