//! t-SNE (van der Maaten and Hinton, 2008). Attraction runs over the nearest neighbours. Repulsion runs over every
//! pair: in vector registers that beats a Barnes–Hut tree at the sizes of a sample, and it is exact.

use super::neighbours::{Neighbour, graph, symmetric};
use super::{Mapping, principal_coordinates};
use crate::Result;
use crate::kernels::lanes::{LANES, Lanes};
use crate::kernels::linalg::{Matrix, dot};
use crate::kernels::random::uniform;
use crate::kernels::simd::vectorized;

pub const MOST_DIMENSIONS: usize = 3;
/// Fewer than is usual, since the learning rate is the largest that is stable.
const ROUNDS: usize = 550;
/// In the first rounds attraction is exaggerated, so that clusters form while they can still pass each other.
const EARLY_ROUNDS: usize = 150;
const EXAGGERATION: f32 = 12.0;
const START_SPREAD: f64 = 1e-4;
const TURN: usize = 256;
/// Where the lanes beyond the last point lie: too far to push, and near enough that no product is subnormal.
const FAR: f32 = 1e8;

/// `neighbours` is the perplexity.
pub fn tsne(points: &Matrix, mapping: Mapping<'_>) -> Result<Matrix> {
    let size = points.height();
    let graph = graph(points, (3 * mapping.neighbours).min(size - 1), mapping.resources);
    let perplexity = (mapping.neighbours as f64).min((size - 1) as f64 / 3.0).max(1.0);
    let shares = mapping.resources.map(size, |point| affinities(&graph[point], perplexity));
    let joint = |&(other, share): &(usize, f64)| (other as u32, (share / (2 * size) as f64) as f32);
    // Shares too small to matter would be subnormal, which is slow.
    let edges = |own: &Vec<(usize, f64)>| own.iter().filter(|edge| edge.1 > 1e-12).map(joint).collect();
    let edges: Vec<Vec<(u32, f32)>> = symmetric(&graph, &shares).iter().map(edges).collect();

    let axes = principal_coordinates(points, mapping)?;
    let spread = (dot(&axes[0], &axes[0]) / size as f64).sqrt().max(f64::MIN_POSITIVE);
    let jitter = |point, axis| 0.01 * (uniform(mapping.salt, (point * MOST_DIMENSIONS + axis) as u64) - 0.5);
    let start = |point: usize, axis: usize| (START_SPREAD * (axes[axis][point] / spread + jitter(point, axis))) as f32;
    Ok(match mapping.dimensions {
        1 => descend::<1>(&edges, start, mapping),
        2 => descend::<2>(&edges, start, mapping),
        _ => descend::<MOST_DIMENSIONS>(&edges, start, mapping),
    })
}

/// Gaussian shares over the neighbours, as wide as gives them this perplexity.
fn affinities(near: &[Neighbour], perplexity: f64) -> Vec<f64> {
    let (nearest, farthest) = (near[0].squared_distance, near[near.len() - 1].squared_distance);
    let range = (farthest - nearest).max(f64::MIN_POSITIVE);
    let gaps: Vec<f64> = near.iter().map(|other| (other.squared_distance - nearest) / range).collect();
    let (mut low, mut high, mut precision, mut shares) = (0.0, f64::INFINITY, 8.0, Vec::new());
    for _ in 0..64 {
        shares = gaps.iter().map(|gap| libm::exp(-precision * gap)).collect();
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let excess = libm::log(total / perplexity) + precision * dot(&shares, &gaps);
        if excess.abs() < 1e-4 {
            break;
        }
        *(if excess > 0.0 { &mut low } else { &mut high }) = precision;
        precision = if high.is_finite() { (low + high) / 2.0 } else { 2.0 * precision };
    }
    shares
}

/// Gradient descent with momentum and a gain for each coordinate.
fn descend<const D: usize>(
    edges: &[Vec<(u32, f32)>],
    start: impl Fn(usize, usize) -> f32,
    mapping: Mapping<'_>,
) -> Matrix {
    let size = edges.len();
    let mut places: Vec<[f32; D]> = (0..size).map(|point| std::array::from_fn(|axis| start(point, axis))).collect();
    let (mut speeds, mut gains) = (vec![[0.0f32; D]; size], vec![[1.0f32; D]; size]);
    let mut panels = vec![[Lanes::splat(FAR); D]; size.div_ceil(LANES)];
    for round in 0..ROUNDS {
        for (point, place) in places.iter().enumerate() {
            (0..D).for_each(|axis| panels[point / LANES][axis].0[point % LANES] = place[axis]);
        }
        let turns = mapping.resources.map(size.div_ceil(TURN), |turn| {
            let mut forces = Vec::with_capacity(TURN);
            vectorized! {
                for point in turn * TURN..size.min((turn + 1) * TURN) {
                    forces.push((pull(places[point], &edges[point], &places), push(places[point], &panels)));
                }
            }
            forces
        });
        let forces = turns.concat();
        // Each point counted its likeness to itself, which is 1.
        let total = forces.iter().map(|(_, (_, likeness))| f64::from(*likeness) - 1.0).sum::<f64>().max(1e-6) as f32;
        let (exaggeration, momentum) = if round < EARLY_ROUNDS { (EXAGGERATION, 0.5) } else { (1.0, 0.8) };
        // The largest rate that is stable (Belkina and others, 2019).
        let rate = size as f32 / exaggeration;
        for (point, (pull, (push, _))) in forces.iter().enumerate() {
            for axis in 0..D {
                let gradient = exaggeration * pull[axis] - push[axis] / total;
                let (speed, gain) = (&mut speeds[point][axis], &mut gains[point][axis]);
                *gain = if *speed * gradient < 0.0 { *gain + 0.2 } else { (*gain * 0.8).max(0.01) };
                *speed = (momentum * *speed - rate * *gain * gradient).clamp(-5.0, 5.0);
                places[point][axis] += *speed;
            }
        }
        if round < EARLY_ROUNDS {
            keep_apart(&mut places);
        }
    }
    Matrix::from_fn(size, D, |point, axis| places[point][axis].into())
}

/// Exaggeration shrinks a map without clusters towards a point. This stops it before rounding merges the places.
fn keep_apart<const D: usize>(places: &mut [[f32; D]]) {
    for axis in 0..D {
        let mean = places.iter().map(|place| f64::from(place[axis])).sum::<f64>() / places.len() as f64;
        let reach = places.iter().fold(0.0, |most, place| (f64::from(place[axis]) - mean).abs().max(most));
        let factor = if reach > 0.0 { (START_SPREAD / reach).max(1.0) } else { 1.0 };
        places.iter_mut().for_each(|place| place[axis] = ((f64::from(place[axis]) - mean) * factor) as f32);
    }
}

#[inline(always)]
fn pull<const D: usize>(own: [f32; D], edges: &[(u32, f32)], places: &[[f32; D]]) -> [f32; D] {
    let mut force = [0.0; D];
    for &(other, share) in edges {
        let (mut offset, mut spread) = (places[other as usize], 1.0);
        for axis in 0..D {
            offset[axis] = own[axis] - offset[axis];
            spread += offset[axis] * offset[axis];
        }
        let strength = share / spread;
        for axis in 0..D {
            force[axis] += strength * offset[axis];
        }
    }
    force
}

/// The repulsion, yet to be divided by the likeness of all pairs, and this point's part of that.
#[inline(always)]
fn push<const D: usize>(own: [f32; D], panels: &[[Lanes; D]]) -> ([f32; D], f32) {
    let (mut force, mut total) = ([Lanes::default(); D], Lanes::default());
    for panel in panels {
        let (mut offset, mut spread) = (*panel, Lanes::splat(1.0));
        for axis in 0..D {
            offset[axis] = Lanes::splat(own[axis]) - offset[axis];
            spread = spread + offset[axis] * offset[axis];
        }
        let likeness = Lanes::splat(1.0) / spread;
        total = total + likeness;
        for axis in 0..D {
            force[axis] = force[axis] + likeness * likeness * offset[axis];
        }
    }
    (force.map(Lanes::sum), total.sum())
}
