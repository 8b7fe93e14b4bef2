//! The statistics of a column of numbers.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Sampled;
use crate::kernels::moments::Moments;
use crate::stats::Stats;
use crate::steps::prelude::*;

const QUANTILES: [f64; 7] = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];
const HISTOGRAM_BINS: usize = 20;
const PAGE_BINS: usize = 40;
/// Tukey's "far out", in interquartile ranges beyond a quartile.
pub const FAR: f64 = 3.0;

/// The sample forms, as pandas gives them. What is undefined is NaN, and null in JSON.
#[derive(Serialize)]
pub struct Numbers {
    pub mean: f64,
    pub std: f64,
    pub variance: f64,
    pub skewness: f64,
    pub kurtosis: f64,
    pub min: f64,
    pub max: f64,
    pub zeros: u64,
    /// Values more than three interquartile ranges beyond a quartile; 0 if the quartiles are equal.
    pub far_out: u64,
    /// By share: "0.01", "0.05", "0.25", "0.5", "0.75", "0.95" and "0.99".
    pub quantiles: IndexMap<String, f64>,
    pub histogram: Histogram,
    /// An end of the range that looks like a code for "missing", with its number of rows.
    #[serde(skip)]
    pub sentinel: Option<(f64, u64)>,
    /// For the page: finer, on round edges, and without tails that would squash the rest.
    #[serde(skip)]
    pub close_up: Option<Histogram>,
}

#[derive(Serialize)]
pub struct Histogram {
    pub edges: Vec<f64>,
    pub counts: Vec<u32>,
}

impl Histogram {
    /// Equal widths from `min` to `max`.
    pub async fn over(node: &Node, min: f64, max: f64, stats: &Stats) -> Result<Self> {
        let bins = if min == max { 1 } else { HISTOGRAM_BINS };
        let edge = |i: usize| min + (max / bins as f64 - min / bins as f64) * i as f64;
        let edges: Vec<f64> = (0..bins).map(edge).chain([max]).collect();
        let counts = stats.counts(&ops::bin_codes(node, edges[1..bins].to_vec())).await?;
        Ok(Self { edges, counts: counts[..bins].to_vec() })
    }

    /// Values outside the edges are left out.
    async fn on_round_edges(node: &Node, [low, high]: [f64; 2], whole: bool, stats: &Stats) -> Result<Option<Self>> {
        let least = (high - low) / PAGE_BINS as f64;
        // Past this, neighbouring edges would round to the same number.
        if !least.is_normal() || least < 1e-12 * low.abs().max(high.abs()) {
            return Ok(None);
        }
        let power = libm::exp10(libm::log10(least).floor());
        let width = [1.0, 2.0, 5.0, 10.0].map(|times| times * power).into_iter().find(|&width| width >= least);
        let width = width.unwrap_or(least).max(if whole { 1.0 } else { 0.0 });
        // Dividing by a whole number lands on the decimal itself, as 3 × 0.1 does not.
        let edge = |i: i64| if width < 1.0 { i as f64 / (1.0 / width).round() } else { i as f64 * width };
        let edges = ((low / width).floor() as i64 - 1..=(high / width).floor() as i64 + 2).map(edge).collect_vec();
        let edges = edges[edges.partition_point(|&x| x <= low) - 1..=edges.partition_point(|&x| x <= high)].to_vec();
        if !edges.iter().all(|edge| edge.is_finite()) {
            return Ok(None);
        }
        let counts = stats.counts(&ops::bin_codes(node, edges.clone())).await?;
        Ok(Some(Self { counts: counts[1..edges.len()].to_vec(), edges }))
    }
}

impl Numbers {
    /// `None` if the column has no value. `sorted` is [`Sampled::sorted`].
    pub async fn of(node: &Node, all: Moments, sorted: &[f64], draws: bool, stats: &Stats) -> Result<Option<Self>> {
        let Some(quantiles) = stats.quantiles_at(node, QUANTILES).await? else { return Ok(None) };
        let [q01, _, q25, _, q75, _, q99] = quantiles;
        let reach = if q25 < q75 { FAR * (q75 - q25) } else { f64::INFINITY };
        let fences = [(q25 - reach).max(all.min), (q75 + reach).min(all.max)];
        let suspect = suspect(&all, sorted);
        let ranges = [Some([0.0; 2]), Some(fences), suspect.map(|value| [value; 2])];
        let close_up = async {
            let stretched = q01 < q99 && all.max - all.min > 2.0 * (q99 - q01);
            let ends = if stretched { [q01, q99] } else { [all.min, all.max] };
            let whole = sorted.iter().all(|x| x.fract() == 0.0);
            if draws { Histogram::on_round_edges(node, ends, whole, stats).await } else { Ok(None) }
        };
        let (histogram, [zeros, near, suspected], close_up) = futures::try_join!(
            Histogram::over(node, all.min, all.max, stats),
            rows_within(node, ranges, stats),
            close_up
        )?;

        let n = all.count as f64;
        let (variance, m2) = (all.m2 / (n - 1.0), all.m2 / n);
        let shape = |least: u64, value: f64| match all.count < least {
            true => f64::NAN,
            false if m2 == 0.0 => 0.0,
            false => value,
        };
        Ok(Some(Self {
            mean: all.mean(),
            std: variance.sqrt(),
            variance,
            skewness: shape(3, all.m3 / n / (m2 * m2.sqrt()) * (n * (n - 1.0)).sqrt() / (n - 2.0)),
            kurtosis: shape(
                4,
                ((n + 1.0) * (all.m4 / n / (m2 * m2) - 3.0) + 6.0) * (n - 1.0) / ((n - 2.0) * (n - 3.0)),
            ),
            min: all.min,
            max: all.max,
            zeros,
            far_out: all.count - near,
            quantiles: QUANTILES.iter().map(f64::to_string).zip(quantiles).collect(),
            histogram,
            sentinel: suspect.filter(|_| suspected > 1).map(|value| (value, suspected)),
            close_up,
        }))
    }

    /// The 1st, 5th, 25th, 50th, 75th, 95th and 99th.
    pub fn percentiles(&self) -> [f64; 7] {
        std::array::from_fn(|index| self.quantiles[index])
    }
}

/// How many values lie in each closed range, from one request.
async fn rows_within<const N: usize>(node: &Node, ranges: [Option<[f64; 2]>; N], stats: &Stats) -> Result<[u64; N]> {
    let ranges = ranges.map(|range| range.map(|[low, high]| [low, high.next_up()]));
    let cuts = ranges.iter().flatten().flatten().copied().filter(|cut| cut.is_finite());
    let cuts = cuts.sorted_by(f64::total_cmp).dedup().collect_vec();
    let counts = stats.counts(&ops::bin_codes(node, cuts.clone())).await?;
    let below = |end: f64| counts[..=cuts.partition_point(|&cut| cut < end)].iter().map(|&n| u64::from(n)).sum::<u64>();
    Ok(ranges.map(|range| range.map_or(0, |[low, end]| below(end) - below(low))))
}

/// An end of the range that stands apart from the other values, and either repeats often or is spelled like a code.
fn suspect(all: &Moments, sorted: &[f64]) -> Option<f64> {
    let stands_apart = |&end: &f64| {
        let rest = match end == all.min {
            true => &sorted[sorted.partition_point(|&x| x <= end)..],
            false => &sorted[..sorted.partition_point(|&x| x < end)],
        };
        let variety = rest.iter().dedup().take(10).count();
        if end == 0.0 || variety < 4 {
            return false;
        }
        let (low, high) = (rest[0], rest[rest.len() - 1]);
        let (gap, repeats) = ((low - end).max(end - high), sorted.len() - rest.len());
        let often = repeats >= 5 && repeats * 200 >= sorted.len();
        let nines = end.abs() >= 99.0 && end.abs().to_string().chars().all(|digit| digit == '9' || digit == '.');
        let only_negative = end < 0.0 && end.fract() == 0.0 && low >= 0.0 && variety == 10;
        often && (gap > 2.0 * (high - low) || only_negative) || nines && gap > 0.1 * (high - low)
    };
    [all.max, all.min].into_iter().find(stands_apart)
}

/// Whole numbers that never repeat, and either count up with the rows or fill their range.
pub fn is_serial(numbers: &Numbers, count: u64, sample: &Sampled) -> bool {
    let values = || sample.numbers().into_iter().flatten().filter(|x| !x.is_nan());
    values().all(|x| x.fract() == 0.0) && (numbers.max - numbers.min < 2.0 * count as f64 || values().is_sorted())
}
