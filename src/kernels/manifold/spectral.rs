//! Maps made of the last eigenvectors of a sparse matrix on the graph of neighbours.

use super::neighbours::{Neighbour, graph, symmetric};
use super::{Map, Mapping};
use crate::Result;
use crate::kernels::linalg::{Eigen, Envelope, Matrix, add_scaled, dot, orient};

/// Added to a neighbourhood's Gram matrix, as a share of its trace, since it is singular wherever the data are flat.
const LOCAL_RIDGE: f64 = 1e-3;
/// Makes the sparse matrix invertible, and is small beside the gaps between its last eigenvalues.
const SHIFT: f64 = 1e-10;
const ROUNDS: usize = 30;

/// Locally linear embedding (Roweis and Saul, 2000): each place is the same blend of its neighbours as its point is.
pub fn locally_linear(points: &Matrix, mapping: Mapping<'_>) -> Result<Map> {
    let graph = graph(points, mapping.neighbours, mapping.resources);
    let weights = mapping.resources.map(graph.len(), |point| blend(points, point, &graph[point]));
    let entries = |add: &mut dyn FnMut(usize, usize, f64)| {
        for (point, (near, weights)) in graph.iter().zip(&weights).enumerate() {
            let error = near.iter().zip(weights).map(|(other, weight)| (other.index, -weight)).chain([(point, 1.0)]);
            error.clone().for_each(|(i, a)| error.clone().for_each(|(j, b)| add(i, j, a * b)));
        }
    };
    last_vectors(&symmetric(&graph, &weights), entries, &vec![1.0; graph.len()], mapping)
}

/// The weights, summing to 1, with which its neighbours come closest to a point.
fn blend(points: &Matrix, point: usize, near: &[Neighbour]) -> Vec<f64> {
    let offsets = Matrix::from_fn(near.len(), points.width, |i, j| points[near[i].index][j] - points[point][j]);
    let mut gram = offsets.times_transposed(&offsets);
    let trace = near.iter().map(|other| other.squared_distance).sum::<f64>().max(f64::MIN_POSITIVE);
    gram.values.iter_mut().for_each(|x| *x /= trace);
    let mut weights = Matrix::from_fn(1, near.len(), |_, _| 1.0);
    Envelope::dense(&gram).factored(LOCAL_RIDGE).solve(&mut weights);
    let total: f64 = weights.values.iter().sum();
    weights.values.iter().map(|weight| weight / total).collect()
}

/// Laplacian eigenmaps (Belkin and Niyogi, 2003): neighbours get places that are close.
pub fn laplacian(points: &Matrix, mapping: Mapping<'_>) -> Result<Map> {
    let graph = graph(points, mapping.neighbours, mapping.resources);
    let edges = symmetric(&graph, &vec![vec![0.5; mapping.neighbours]; graph.len()]);
    let roots: Vec<f64> = edges.iter().map(|own| own.iter().map(|edge| edge.1).sum::<f64>().sqrt()).collect();
    let entries = |add: &mut dyn FnMut(usize, usize, f64)| {
        for (i, own) in edges.iter().enumerate() {
            add(i, i, 1.0);
            own.iter().for_each(|&(j, weight)| add(i, j, -weight / (roots[i] * roots[j])));
        }
    };
    last_vectors(&edges, entries, &roots, mapping)
}

/// The eigenvectors of least value but for `trivial`, whose value is 0. Each is divided by it, and scaled to a mean
/// square of 1. `entries` lists terms that sum to the matrix.
fn last_vectors(
    edges: &[Vec<(usize, f64)>],
    entries: impl Fn(&mut dyn FnMut(usize, usize, f64)),
    trivial: &[f64],
    mapping: Mapping<'_>,
) -> Result<Map> {
    let (size, (rank, pieces)) = (edges.len(), banded_order(edges));
    let mut first_columns: Vec<usize> = (0..size).collect();
    entries(&mut |i, j, _| first_columns[rank[i]] = first_columns[rank[i]].min(rank[j]));
    let held = mapping.resources.memory.reserve("the graph of neighbours");
    held.resize(first_columns.iter().enumerate().map(|(row, first)| 8 * (row + 1 - first)).sum())?;
    let mut matrix = Envelope::new(first_columns);
    entries(&mut |i, j, value| {
        if rank[j] <= rank[i] {
            matrix.add(rank[i], rank[j], value);
        }
    });
    let factor = matrix.factored(SHIFT);

    let (mut unit, length) = (vec![0.0; size], dot(trivial, trivial).sqrt());
    (0..size).for_each(|point| unit[rank[point]] = trivial[point] / length);
    let deflate = |vectors: &mut Matrix| vectors.rows_mut().for_each(|row| add_scaled(row, -dot(row, &unit), &unit));
    let inverse = |vectors: &Matrix| {
        let mut images = vectors.clone();
        deflate(&mut images);
        factor.solve(&mut images);
        deflate(&mut images);
        images
    };
    let found = Eigen::leading(size, mapping.dimensions, ROUNDS, mapping.salt, inverse)?.vectors;
    let mut axes = Matrix::from_fn(found.height(), size, |axis, point| found[axis][rank[point]] / trivial[point]);
    for axis in axes.rows_mut() {
        let spread = (dot(axis, axis) / size as f64).sqrt();
        axis.iter_mut().for_each(|x| *x /= spread);
        orient(axis);
    }
    axes.values.resize(mapping.dimensions * size, 0.0);
    Ok(Map { places: axes.transposed(), pieces })
}

/// Each point's rank in reversed breadth-first order, which keeps neighbours near the diagonal (Cuthill and McKee), and
/// the number of pieces that the graph is in.
fn banded_order(edges: &[Vec<(usize, f64)>]) -> (Vec<usize>, usize) {
    let search = |start: usize, seen: &mut [bool]| {
        let (mut order, mut next) = (vec![start], 0);
        seen[start] = true;
        while let Some(&point) = order.get(next) {
            let ends = edges[point].iter().map(|edge| edge.0);
            order.extend(ends.filter(|&other| !std::mem::replace(&mut seen[other], true)));
            next += 1;
        }
        order
    };
    let [mut scouted, mut seen] = [(); 2].map(|()| vec![false; edges.len()]);
    let (mut rank, mut ranks, mut pieces) = (vec![0; edges.len()], (0..edges.len()).rev(), 0);
    for start in 0..edges.len() {
        if !seen[start] {
            let far_end = search(start, &mut scouted).pop().unwrap_or(start);
            search(far_end, &mut seen).into_iter().zip(&mut ranks).for_each(|(point, next)| rank[point] = next);
            pieces += 1;
        }
    }
    (rank, pieces)
}
