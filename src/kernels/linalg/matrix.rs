//! A dense matrix, and the two operations on its rows.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use super::Packed;

const LANES: usize = 16;

/// Row after row. Indexing gives a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub values: Vec<f64>,
    /// At least 1.
    pub width: usize,
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![0.0; height * width], width }
    }

    pub fn from_fn(height: usize, width: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(height, width);
        for (i, row) in matrix.rows_mut().enumerate() {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = entry(i, j));
        }
        matrix
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.width, self.height(), |i, j| self.values[j * self.width + i])
    }

    /// The first of each group of equal rows, and every row's position among those.
    pub fn distinct_rows(&self) -> (Self, Vec<usize>) {
        let (mut distinct, mut seen) = (Self::zeros(0, self.width), HashMap::new());
        let position = |row: &[f64]| {
            *seen.entry(row.iter().map(|x| (x + 0.0).to_bits()).collect::<Vec<_>>()).or_insert_with(|| {
                distinct.values.extend_from_slice(row);
                distinct.height() - 1
            })
        };
        let positions = self.rows().map(position).collect();
        (distinct, positions)
    }

    /// The dot product of each of our rows with each of `other`'s.
    pub fn times_transposed(&self, other: &Self) -> Self {
        Packed::of_rows(other).products(&self.values)
    }

    pub fn times(&self, other: &Self) -> Self {
        Packed::of_columns(&other.rows().collect::<Vec<_>>()).products(&self.values)
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.width..][..self.width]
    }
}

/// Of slices of one length. It uses the vector instructions of the `vectorized!` block that it is inlined into.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total = 0.0;
    if !a.is_empty() {
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += a[lane] * b[lane];
            }
        }
        total = sums.iter().sum();
    }
    a_rest.iter().zip(b_rest).fold(total, |total, (a, b)| total + a * b)
}

/// `sums += factor * values`, likewise.
#[inline(always)]
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
