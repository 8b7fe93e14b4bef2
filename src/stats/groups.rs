//! Summaries of a column within each group of rows.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::quantiles::between;
use super::{Block, Extent, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{codes, floats};
use crate::graph::Node;
use crate::graph::ops::Codes;

/// Values are first dealt into buckets of neighbouring groups, small enough to be sorted by group within the cache.
const BUCKET_ROWS: u64 = 1 << 16;
/// A gathered value and its group, with room for their vectors to grow, and the value again once it is sorted.
const ROW_BYTES: usize = 32;

impl Stats {
    /// Of each group's present values.
    pub async fn group_extents(&self, column: &Node, groups: &Codes) -> Result<Arc<Vec<Extent>>> {
        self.ask(GroupExtents { size: groups.size }, [groups.node.clone(), column.number()]).await
    }

    /// NaN for a group with no value.
    pub async fn group_means(&self, column: &Node, groups: &Codes) -> Result<Vec<f64>> {
        let (extents, sums) = futures::try_join!(self.group_extents(column, groups), self.sums(column, groups))?;
        Ok(extents.iter().zip(sums.iter()).map(|(extent, sum)| extent.mean(sum.high)).collect())
    }

    /// Exact; NaN for a group with no value. As many groups are gathered at a time as fit in memory.
    pub async fn group_medians(&self, column: &Node, groups: &Codes) -> Result<Vec<f64>> {
        let (extents, resources) = (self.group_extents(column, groups).await?, self.resources());
        let room = (resources.memory.limit() / 4 / ROW_BYTES) as u64;
        let mut medians = Vec::with_capacity(groups.size);
        for batch in runs(&extents, 0..groups.size, room) {
            if batch.len() == 1 {
                let median = self.only(&groups.within(batch)).quantiles_at(column, [0.5]).await?;
                medians.push(median.map_or(f64::NAN, |[median]| median));
                continue;
            }
            let buckets = runs(&extents, batch, BUCKET_ROWS);
            let deal = Deal { groups: groups.size, buckets: buckets.clone() };
            let dealt = self.ask(deal, [groups.node.clone(), column.number()]).await?;
            let of_bucket = |bucket: usize| {
                let own = buckets[bucket].clone();
                medians_of(dealt.iter().map(|share| &share[bucket]), own.start, &extents[own])
            };
            medians.extend(resources.map(buckets.len(), of_bucket).into_iter().flatten());
        }
        Ok(medians)
    }
}

impl Extent {
    /// From the sum of the values. NaN with none, or if the sum overflowed; exactly their value if they are all equal.
    pub fn mean(&self, sum: f64) -> f64 {
        let mean = sum / self.count as f64;
        if mean.is_finite() { mean.clamp(self.min, self.max) } else { f64::NAN }
    }
}

/// Runs of groups with at most `rows` values, or of one larger group.
fn runs(extents: &[Extent], groups: Range<usize>, rows: u64) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut held) = (Vec::new(), groups.start, 0);
    for group in groups.clone() {
        if group > start && held + extents[group].count > rows {
            runs.push(start..group);
            (start, held) = (group, 0);
        }
        held += extents[group].count;
    }
    runs.push(start..groups.end);
    runs
}

/// Groups, and a value for each.
type Bucket = (Vec<i32>, Vec<f64>);

fn medians_of<'a>(pieces: impl Iterator<Item = &'a Bucket>, first_group: usize, extents: &[Extent]) -> Vec<f64> {
    let mut rows = 0;
    let start = |extent: &Extent| {
        rows += extent.count as usize;
        rows - extent.count as usize
    };
    let mut next: Vec<usize> = extents.iter().map(start).collect();
    let mut sorted = vec![0.0; rows];
    for (groups, values) in pieces {
        for (&group, &x) in groups.iter().zip(values) {
            let place = &mut next[group as usize - first_group];
            sorted[*place] = x;
            *place += 1;
        }
    }
    let median = |(end, extent): (usize, &Extent)| {
        let count = extent.count as usize;
        if count == 0 {
            return f64::NAN;
        }
        let (below, &mut high, _) = sorted[end - count..end].select_nth_unstable_by(count / 2, f64::total_cmp);
        if count % 2 == 1 { high } else { between(below.iter().copied().fold(f64::MIN, f64::max), high, 0.5) }
    };
    next.into_iter().zip(extents).map(median).collect()
}

#[derive(Serialize, Deserialize)]
struct GroupExtents {
    size: usize,
}
statistic!(GroupExtents, "group_extents");

/// The count, the least and the greatest.
type Ends = (u64, f64, f64);

#[inline(always)]
fn widen(ends: &mut Ends, (count, min, max): Ends) {
    *ends = (ends.0 + count, if min < ends.1 { min } else { ends.1 }, if max > ends.2 { max } else { ends.2 });
}

impl Statistic for GroupExtents {
    type Partial = Vec<Ends>;
    type Answer = Vec<Extent>;

    fn start(&self) -> Vec<Ends> {
        vec![(0, f64::INFINITY, f64::NEG_INFINITY); self.size]
    }

    fn add(&self, partial: &mut Vec<Ends>, block: &Block<'_>) -> Result<()> {
        for (&group, &x) in codes(&block.inputs[0]).iter().zip(floats(&block.inputs[1])) {
            widen(&mut partial[group as usize], (u64::from(!x.is_nan()), x, x));
        }
        Ok(())
    }

    fn merge(&self, partial: &mut Vec<Ends>, later: Vec<Ends>) -> Result<()> {
        partial.iter_mut().zip(later).for_each(|(ends, more)| widen(ends, more));
        Ok(())
    }

    fn finish(&self, partial: Vec<Ends>) -> Result<Vec<Extent>> {
        Ok(partial.into_iter().map(|(count, min, max)| Extent { count, min: min + 0.0, max: max + 0.0 }).collect())
    }

    fn bytes(&self, _: Option<&Vec<Ends>>) -> usize {
        self.size * size_of::<Ends>()
    }
}

/// Gathers the present values of some runs of groups.
#[derive(Serialize, Deserialize)]
struct Deal {
    groups: usize,
    buckets: Vec<Range<usize>>,
}
statistic!(Deal, "group_values");

#[derive(Serialize, Deserialize)]
struct Dealt {
    /// For each group; out of range for those that are not wanted.
    #[serde(skip)]
    bucket_of: Vec<u32>,
    /// The buckets of each partial result, since joining them would only copy.
    shares: Vec<Vec<Bucket>>,
}

impl Statistic for Deal {
    type Partial = Dealt;
    type Answer = Vec<Vec<Bucket>>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Dealt {
        let mut bucket_of = vec![u32::MAX; self.groups];
        self.buckets.iter().zip(0..).for_each(|(groups, bucket)| bucket_of[groups.clone()].fill(bucket));
        Dealt { bucket_of, shares: vec![vec![Bucket::default(); self.buckets.len()]] }
    }

    fn add(&self, Dealt { bucket_of, shares }: &mut Dealt, block: &Block<'_>) -> Result<()> {
        let buckets = &mut shares[0];
        for (&group, &x) in codes(&block.inputs[0]).iter().zip(floats(&block.inputs[1])).filter(|(_, x)| !x.is_nan()) {
            if let Some((groups, values)) = buckets.get_mut(bucket_of[group as usize] as usize) {
                groups.push(group);
                values.push(x);
            }
        }
        Ok(())
    }

    fn merge(&self, partial: &mut Dealt, later: Dealt) -> Result<()> {
        partial.shares.extend(later.shares);
        Ok(())
    }

    fn finish(&self, partial: Dealt) -> Result<Self::Answer> {
        Ok(partial.shares)
    }

    fn bytes(&self, partial: Option<&Dealt>) -> usize {
        let buckets = partial.into_iter().flat_map(|partial| &partial.shares).flatten();
        4 * self.groups + buckets.map(|(groups, _)| 12 * groups.capacity()).sum::<usize>()
    }
}
