//! Metric multidimensional scaling: places whose distances are near those of the points.

use super::{Mapping, principal_coordinates};
use crate::Result;
use crate::kernels::linalg::{Matrix, Packed, dot};
use crate::kernels::simd::vectorized;

const MOST_ROUNDS: usize = 100;
/// It stops when a round moves the places by less than this share of their sum of squares.
const SETTLED: f64 = 1e-6;
const TURN: usize = 32;

/// Starts from classical scaling, and lowers the stress by majorisation (de Leeuw's SMACOF).
pub fn mds(points: &Matrix, mapping: Mapping<'_>) -> Result<Matrix> {
    let (size, resources) = (points.height(), mapping.resources);
    let held = resources.memory.reserve("the distances between sampled rows");
    held.resize(4 * size * size)?;
    let (packed, turns) = (Packed::of_rows(points), points.values.chunks(TURN * points.width).collect::<Vec<_>>());
    // In single precision, relative to the largest coordinate so that they fit.
    let unit = points.values.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
    let wanted: Vec<Vec<f32>> = resources.map(turns.len(), |turn| {
        packed.squared_distances(turns[turn]).values.iter().map(|square| (square.sqrt() / unit) as f32).collect()
    });

    let mut places = principal_coordinates(points, mapping)?.transposed();
    for _ in 0..MOST_ROUNDS {
        let (packed, axes) = (Packed::of_rows(&places), places.transposed());
        let turns: Vec<_> = places.values.chunks(TURN * places.width).collect();
        let moved = resources.map(turns.len(), |turn| {
            let (mut ratios, mut moved) = (packed.squared_distances(turns[turn]), Vec::new());
            vectorized! {
                for (ratio, &wanted) in ratios.values.iter_mut().zip(&wanted[turn]) {
                    *ratio = if *ratio > 0.0 { unit * f64::from(wanted) / ratio.sqrt() } else { 0.0 };
                }
                let mut offsets = vec![0.0; size];
                for (ratios, place) in ratios.rows().zip(turns[turn].chunks_exact(places.width)) {
                    for (axis, own) in axes.rows().zip(place) {
                        offsets.iter_mut().zip(axis).for_each(|(offset, other)| *offset = own - other);
                        moved.push(dot(ratios, &offsets) / size as f64);
                    }
                }
            }
            moved
        });
        let before = std::mem::replace(&mut places.values, moved.concat());
        let change: f64 = before.iter().zip(&places.values).map(|(a, b)| (a - b) * (a - b)).sum();
        if change <= SETTLED * dot(&before, &before) {
            break;
        }
    }
    Ok(places)
}
