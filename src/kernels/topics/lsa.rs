//! Latent semantic analysis: the first right singular vectors of the matrix of documents.

use super::Document;
use crate::Result;
use crate::kernels::linalg::{Eigen, Matrix, add_scaled};
use crate::kernels::simd::vectorized;
use crate::resources::Resources;

const ROUNDS: usize = 7;
/// Vectors that are multiplied together. A term's entries in them fill a cache line.
const PANEL: usize = 8;
const MOST_SHARDS: usize = 16;
/// A shard has sums of its own for all terms, which pays only if it has this many entries for each.
const ENTRIES_PER_TERM: usize = 16;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f64; PANEL]);

/// Up to `count` axes over the terms, each with the sum of the documents' squared scores on it.
pub fn lsa(documents: &[Document<'_>], terms: usize, count: usize, salt: u64, resources: &Resources) -> Result<Eigen> {
    let entries: usize = documents.iter().map(|document| document.0.len()).sum();
    let shards = (entries / (ENTRIES_PER_TERM * terms)).clamp(1, MOST_SHARDS);
    let held = resources.memory.reserve("the axes of topics, which `max_terms` would shrink");
    held.resize(8 * terms * (3 * Eigen::carried(count) + (shards + 1) * PANEL))?;
    let shards: Vec<_> = documents.chunks(documents.len().div_ceil(shards)).collect();
    Eigen::leading(terms, count, ROUNDS, salt, |axes| {
        let (mut images, mut panel) = (Matrix::zeros(axes.height(), terms), vec![Line::default(); terms]);
        for (axes, images) in axes.values.chunks(PANEL * terms).zip(images.values.chunks_mut(PANEL * terms)) {
            for (term, line) in panel.iter_mut().enumerate() {
                line.0 = std::array::from_fn(|lane| axes.get(lane * terms + term).copied().unwrap_or(0.0));
            }
            let mut parts = resources.map(shards.len(), |shard| there_and_back(shards[shard], &panel)).into_iter();
            let mut total = parts.next().expect("there is a shard");
            parts.for_each(|part| add_scaled(bytemuck::cast_slice_mut(&mut total), 1.0, bytemuck::cast_slice(&part)));
            for (lane, image) in images.chunks_exact_mut(terms).enumerate() {
                image.iter_mut().zip(&total).for_each(|(entry, line)| *entry = line.0[lane]);
            }
        }
        images
    })
}

/// XᵀX times the panel, for the matrix X of these documents.
fn there_and_back(documents: &[Document<'_>], panel: &[Line]) -> Vec<Line> {
    let mut sums = vec![Line::default(); panel.len()];
    vectorized! {
        for &(terms, weights) in documents {
            let mut scores = Line::default();
            for (&term, &weight) in terms.iter().zip(weights) {
                add_scaled(&mut scores.0, weight.into(), &panel[term as usize].0);
            }
            for (&term, &weight) in terms.iter().zip(weights) {
                add_scaled(&mut sums[term as usize].0, weight.into(), &scores.0);
            }
        }
    }
    sums
}
