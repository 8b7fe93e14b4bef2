//! One-dimensional k-means, solved exactly: clusters are runs of sorted points, so dynamic programming finds the best.

use std::ops::Range;

/// The centres of the `count` clusters with the least squared error, ascending. A point is a value and its weight,
/// which is positive; the values ascend.
pub fn centres(points: &[(f64, f64)], count: usize) -> Vec<f64> {
    if points.len() <= count {
        return points.iter().map(|point| point.0).collect();
    }
    // Measured from the middle, in units of the range, sums neither cancel nor overflow.
    let (middle, unit) = (points[points.len() / 2].0, points[points.len() - 1].0 / 2.0 - points[0].0 / 2.0);
    let mut before = vec![(0.0, 0.0)];
    for &(value, weight) in points {
        let (sum, rows) = before[before.len() - 1];
        before.push((sum + (value / unit - middle / unit) * weight, rows + weight));
    }
    let totals = |run: Range<usize>| (before[run.end].0 - before[run.start].0, before[run.end].1 - before[run.start].1);
    // The squared error is a constant less the sum of this over the clusters.
    let explained = |run| {
        let (sum, rows): (f64, f64) = totals(run);
        sum * sum / rows
    };

    // `best[end]` is for the first `end` points in the clusters so far, and `starts` tells where the last one starts.
    let size = points.len() + 1;
    let (mut best, mut starts): (Vec<f64>, _) = ((0..size).map(|end| explained(0..end)).collect(), vec![vec![0; size]]);
    for earlier in 1..count {
        let (mut next, mut start_of) = (vec![0.0; size], vec![0u32; size]);
        // The best start never falls as the end grows, so each answer halves the search for the others.
        let mut open = vec![(earlier + 1..size, earlier..size)];
        while let Some((ends, allowed)) = open.pop() {
            let end = ends.start.midpoint(ends.end);
            let options =
                (allowed.start..allowed.end.min(end)).map(|start| (start, best[start] + explained(start..end)));
            let (start, value) = options.fold((allowed.start, f64::MIN), |a, b| if b.1 > a.1 { b } else { a });
            (next[end], start_of[end]) = (value, start as u32);
            let halves = [(ends.start..end, allowed.start..start + 1), (end + 1..ends.end, start..allowed.end)];
            open.extend(halves.into_iter().filter(|(ends, _)| !ends.is_empty()));
        }
        best = next;
        starts.push(start_of);
    }

    let (mut centres, mut end) = (Vec::new(), points.len());
    for start_of in starts.iter().rev() {
        let run = &points[start_of[end] as usize..end];
        let (first, rows) = (run[0].0, run.iter().map(|point| point.1).sum::<f64>());
        centres.push(first + run.iter().map(|(value, weight)| (value - first) * (weight / rows)).sum::<f64>());
        end -= run.len();
    }
    centres.reverse();
    centres
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::kernels::random::uniform;

    #[test]
    fn no_other_division_has_less_error() {
        for seed in 0..50 {
            let values = (0..12).map(|i| uniform(seed, i) / (0.1 + uniform(seed, 50 + i))).sorted_by(f64::total_cmp);
            let points = values.zip(0..).map(|(x, i)| (x, (1.0 + 4.0 * uniform(seed, 20 + i)).floor())).collect_vec();
            let error = |centres: &[f64]| -> f64 {
                let nearest = |x: f64| centres.iter().map(|c| (x - c) * (x - c)).fold(f64::MAX, f64::min);
                points.iter().map(|&(x, weight)| weight * nearest(x)).sum()
            };
            let mean = |run: &[(f64, f64)]| {
                run.iter().map(|(x, weight)| x * weight).sum::<f64>() / run.iter().map(|point| point.1).sum::<f64>()
            };
            let of_division = |[a, b, c]: [usize; 3]| error(&[0..a, a..b, b..c, c..12].map(|run| mean(&points[run])));
            let least = (1..12).array_combinations().map(of_division).fold(f64::MAX, f64::min);
            assert!(error(&super::centres(&points, 4)) <= least * (1.0 + 1e-12));
        }
    }
}
