//! Quantiles and quantile cut points, from order statistics.

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::floats;
use crate::graph::Node;
use crate::kernels::moments::smallest_above;

/// NumPy's interpolation, which is exact at both ends.
pub(super) fn between(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        gap if gap.is_infinite() => low * (1.0 - share) + high * share,
        gap if share < 0.5 => low + gap * share,
        gap => high - gap * (1.0 - share),
    }
}

impl Stats {
    /// Exact, with linear interpolation. `None` if the column has no value.
    pub async fn quantiles(&self, column: &Node, shares: &[f64]) -> Result<Option<Vec<f64>>> {
        let Some(last) = self.extent(column).await?.count.checked_sub(1) else { return Ok(None) };
        let positions = shares.iter().map(|share| share * last as f64).map(|at| (at as u64, at.fract()));
        self.interpolated(column, positions.collect()).await.map(Some)
    }

    /// Likewise, for a fixed number of shares.
    pub async fn quantiles_at<const N: usize>(&self, column: &Node, shares: [f64; N]) -> Result<Option<[f64; N]>> {
        Ok(self.quantiles(column, &shares).await?.and_then(|values| values.try_into().ok()))
    }

    /// The cut points of at most `bins` bins with about equal numbers of rows. A cut at the minimum moves up to the
    /// next value, so that a mostly-zero column still tells zero from the rest.
    pub async fn quantile_cuts(&self, column: &Node, bins: usize) -> Result<Vec<f64>> {
        let extent = self.extent(column).await?;
        if extent.min >= extent.max {
            return Ok(Vec::new());
        }
        let mut cuts = self.at_parts(column, 1..bins as u64, bins as u64).await?;
        if cuts.first() == Some(&extent.min) {
            let next = self.smallest_above(column, extent.min).await?;
            cuts.iter_mut().filter(|cut| **cut == extent.min).for_each(|cut| *cut = next);
            cuts.sort_by(f64::total_cmp);
        }
        cuts.dedup();
        Ok(cuts)
    }

    /// The `parts + 1` quantiles from the minimum to the maximum in equal steps; none if the column has no value.
    pub async fn even_quantiles(&self, column: &Node, parts: u64) -> Result<Vec<f64>> {
        self.at_parts(column, 0..parts + 1, parts).await
    }

    /// Positions are found in integers, so that one that is whole is not rounded to just under it.
    async fn at_parts(&self, column: &Node, parts: std::ops::Range<u64>, of: u64) -> Result<Vec<f64>> {
        let Some(last) = self.extent(column).await?.count.checked_sub(1) else { return Ok(Vec::new()) };
        let positions = parts.map(|part| part * last).map(|at| (at / of, (at % of) as f64 / of as f64));
        self.interpolated(column, positions.collect()).await
    }

    /// Infinity if there is none.
    pub async fn smallest_above(&self, column: &Node, floor: f64) -> Result<f64> {
        Ok(*self.ask(SmallestAbove { floor }, [column.number()]).await?)
    }

    /// A position is a rank and a share of the way to the next.
    async fn interpolated(&self, column: &Node, positions: Vec<(u64, f64)>) -> Result<Vec<f64>> {
        let ranks: Vec<u64> =
            positions.iter().flat_map(|&(rank, share)| [rank, rank + u64::from(share > 0.0)]).collect();
        let values = self.ranked(column, &ranks).await?;
        Ok(values.chunks(2).zip(positions).map(|(ends, (_, share))| between(ends[0], ends[1], share)).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct SmallestAbove {
    floor: f64,
}
statistic!(SmallestAbove, "smallest_above");

impl Statistic for SmallestAbove {
    type Partial = f64;
    type Answer = f64;

    fn start(&self) -> f64 {
        f64::INFINITY
    }

    fn add(&self, least: &mut f64, block: &Block<'_>) -> Result<()> {
        self.merge(least, smallest_above(floats(&block.inputs[0]), self.floor))
    }

    fn merge(&self, least: &mut f64, later: f64) -> Result<()> {
        *least = least.min(later);
        Ok(())
    }

    fn finish(&self, least: f64) -> Result<f64> {
        Ok(least)
    }
}
