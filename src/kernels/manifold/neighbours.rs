//! Exact nearest neighbours.

use crate::kernels::linalg::{Matrix, Packed};
use crate::kernels::simd::vectorized;
use crate::resources::Resources;

/// Queries whose distances are held at once, and queries in a thread's turn.
const BATCH: usize = 8;
const TURN: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub index: usize,
    pub squared_distance: f64,
}

/// Calls `found` with each query's `count` nearest points, nearest and then earliest first. Points at no finite
/// distance are left out.
pub fn nearest(points: &Packed, queries: &[f64], width: usize, count: usize, mut found: impl FnMut(&[Neighbour])) {
    let mut best = Vec::with_capacity(count + 1);
    for batch in queries.chunks(BATCH * width) {
        for distances in points.squared_distances(batch).rows() {
            smallest(distances, count, &mut best);
            found(&best);
        }
    }
}

fn smallest(distances: &[f64], count: usize, best: &mut Vec<Neighbour>) {
    const RUN: usize = 32;
    best.clear();
    vectorized! {
        let mut bar = f64::INFINITY;
        for (run, values) in distances.chunks(RUN).enumerate() {
            if values.try_into().is_ok_and(|whole: &[f64; RUN]| !whole.iter().fold(false, |any, &x| any | (x < bar))) {
                continue;
            }
            for (offset, &squared_distance) in values.iter().enumerate() {
                if squared_distance < bar {
                    let place = best.partition_point(|known| known.squared_distance <= squared_distance);
                    best.insert(place, Neighbour { index: run * RUN + offset, squared_distance });
                    best.truncate(count);
                    bar = best.get(count - 1).map_or(bar, |last| last.squared_distance);
                }
            }
        }
    }
}

/// Each point's `count` nearest others.
pub(super) fn graph(points: &Matrix, count: usize, resources: &Resources) -> Vec<Vec<Neighbour>> {
    let (packed, turns) = (Packed::of_rows(points), points.values.chunks(TURN * points.width).collect::<Vec<_>>());
    let lists = resources.map(turns.len(), |turn| {
        let mut lists = Vec::with_capacity(TURN);
        nearest(&packed, turns[turn], points.width, count + 1, |near| {
            let own = turn * TURN + lists.len();
            lists.push(near.iter().filter(|other| other.index != own).take(count).copied().collect());
        });
        lists
    });
    lists.into_iter().flatten().collect()
}

/// For each point, its edges in both directions by ascending end. An edge that both ends list has the sum of its weights.
pub(super) fn symmetric(graph: &[Vec<Neighbour>], weights: &[Vec<f64>]) -> Vec<Vec<(usize, f64)>> {
    let mut edges = vec![Vec::new(); graph.len()];
    for (point, (near, weights)) in graph.iter().zip(weights).enumerate() {
        for (other, &weight) in near.iter().zip(weights) {
            edges[point].push((other.index, weight));
            edges[other.index].push((point, weight));
        }
    }
    for own in &mut edges {
        own.sort_by_key(|edge| edge.0);
        *own = own.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|edge| edge.1).sum())).collect();
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::word;

    #[test]
    fn neighbours_are_those_of_a_stable_sort() {
        let points = Matrix::from_fn(150, 1, |i, _| (word(3, i as u64) % 40) as f64);
        for (own, near) in graph(&points, 7, &Resources::default()).iter().enumerate() {
            let mut others: Vec<_> = (0..150).filter(|&other| other != own).collect();
            others.sort_by_key(|&other| (points[other][0] - points[own][0]).abs() as u64);
            assert_eq!(near.iter().map(|other| other.index).collect::<Vec<_>>(), others[..7]);
        }
    }
}
