//! Cut points that are chosen among many fine ones: by k-means, or by a tree on the target.

use crate::kernels::clusters::centres;
use crate::kernels::trees::{Histogram, Monotone};
use crate::stats::Stats;
use crate::steps::finite;
use crate::steps::prelude::*;

/// Up to this many values, every gap between two is a candidate, so the result is the best there is.
const FEW_VALUES: u64 = 1 << 15;
const KMEANS_QUANTILES: usize = 2048;
const TREE_QUANTILES: usize = 1024;
/// Bounds the table of counts by fine bin and class.
const MOST_CELLS: usize = 1 << 24;

async fn fine_cuts(numbers: &Node, quantiles: usize, most: usize, stats: &Stats) -> Result<Vec<f64>> {
    let count = stats.extent(numbers).await?.count;
    stats.quantile_cuts(numbers, if count <= FEW_VALUES { count as usize } else { quantiles }.min(most)).await
}

/// Midpoints between the centres.
pub async fn by_kmeans(numbers: &Node, bins: usize, stats: &Stats) -> Result<Vec<f64>> {
    let extent = stats.extent(numbers).await?;
    if extent.min >= extent.max {
        return Ok(Vec::new());
    }
    // Quantiles resolve the bulk, and equal widths the sparse tails.
    let step = finite(extent.max - extent.min)? / KMEANS_QUANTILES as f64;
    let mut cuts = fine_cuts(numbers, KMEANS_QUANTILES, usize::MAX, stats).await?;
    cuts.extend((1..KMEANS_QUANTILES).map(|i| extent.min + i as f64 * step));
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    let cells = ops::bin_codes(numbers, cuts);
    let (extents, means) =
        futures::try_join!(stats.group_extents(numbers, &cells), stats.group_means(numbers, &cells))?;
    let filled = means.into_iter().zip(extents.iter()).filter(|(_, extent)| extent.count > 0);
    let points = filled.map(|(mean, extent)| Ok((finite(mean)?, extent.count as f64))).collect::<Result<Vec<_>>>()?;
    Ok(centres(&points, bins).windows(2).map(|pair| halfway(pair[0], pair[1])).collect())
}

/// Above `low` even if the two are neighbouring floats.
fn halfway(low: f64, high: f64) -> f64 {
    low.midpoint(high).max(low.next_up())
}

/// Each cut lies halfway between the training values on either side of it.
pub async fn by_tree(
    numbers: &Node,
    bins: usize,
    min_share: Share,
    monotone: Option<Monotone>,
    fit: &Fit<'_>,
) -> Result<Vec<f64>> {
    let outcome = fit.target()?.outcome(&fit.stats).await?;
    match (&outcome.classes, monotone) {
        (Some(classes), Some(_)) if !classes.binary => {
            return Err(Error::recipe("`monotonic` needs a binary or numeric target").in_option("monotonic"));
        }
        (Some(classes), Some(Monotone::Increasing | Monotone::Decreasing)) => classes.require_positive()?,
        _ => {}
    }
    let (stats, classes) = (&outcome.stats, outcome.classes.as_ref().map(|classes| &classes.codes));
    let most = MOST_CELLS / classes.map_or(1, |classes| classes.size);
    let cells = ops::bin_codes(numbers, fine_cuts(numbers, TREE_QUANTILES, most, stats).await?);
    let extents = stats.group_extents(numbers, &cells);
    // The last cell holds the missing values.
    let (extents, histogram) = match classes {
        Some(classes) => {
            let pairs = cells.pair(classes)?;
            let (extents, counts) = futures::try_join!(extents, stats.counts(&pairs))?;
            (extents, Histogram::of_classes(&counts[..counts.len() - classes.size], classes.size))
        }
        None => {
            let amounts = outcome.number();
            let (extents, sums) = futures::try_join!(extents, stats.sums(&amounts, &cells))?;
            let totals = extents.iter().zip(sums.iter()).map(|(cell, sum)| (cell.count as f64, sum.high));
            let histogram = Histogram::of_amounts(totals.take(cells.size - 1));
            (extents, histogram)
        }
    };
    let min_leaf = min_share.least_of(stats.count().await?).max(1) as f64;
    let cut = |first: usize| {
        let below = extents[..first].iter().rfind(|cell| cell.count > 0)?;
        Some(halfway(below.max, extents[first..].iter().find(|cell| cell.count > 0)?.min))
    };
    Ok(histogram.best_first(bins, min_leaf, monotone).into_iter().filter_map(cut).collect())
}
