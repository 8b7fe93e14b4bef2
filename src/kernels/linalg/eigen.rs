//! Eigenvectors of symmetric matrices: all of a small one's, or the first few of a large one's.

use super::pinned::Pinned;
use super::{Matrix, add_scaled, dot};
use crate::kernels::random::uniform;
use crate::kernels::simd::vectorized;
use crate::{Error, Result};

/// Largest value first.
pub struct Eigen {
    pub values: Vec<f64>,
    /// One a row, of unit length, with its largest entry positive.
    pub vectors: Matrix,
}

impl Eigen {
    /// Reads the lower triangle.
    pub fn of(symmetric: &Matrix) -> Result<Self> {
        let size = symmetric.width;
        let failure = || Error::data("its values are too large or too small to decompose; scale or clip them first");
        if !symmetric.values.iter().all(|x| x.is_finite()) {
            return Err(failure());
        }
        let scale = symmetric.values.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let matrix = faer::Mat::from_fn(size, size, |i, j| Pinned(symmetric[i][j] / scale));
        let found = matrix.self_adjoint_eigen(faer::Side::Lower).map_err(|_| failure())?;
        let mut vectors = Matrix::from_fn(size, size, |rank, entry| found.U()[(entry, size - 1 - rank)].0);
        vectors.rows_mut().for_each(orient);
        Ok(Self { values: (0..size).rev().map(|rank| found.S()[rank].0 * scale).collect(), vectors })
    }

    /// The first `count` of a positive semi-definite matrix of `size` rows, or fewer if it has no more, by `rounds` of
    /// subspace iteration (Halko, Martinsson and Tropp, 2011). `times` multiplies it by each row of its argument.
    pub fn leading(
        size: usize,
        count: usize,
        rounds: usize,
        salt: u64,
        times: impl Fn(&Matrix) -> Matrix,
    ) -> Result<Self> {
        let draw = |i, j| uniform(salt, (i * size + j) as u64) - 0.5;
        let mut basis = Matrix::from_fn(Self::carried(count).min(size), size, draw);
        for _ in 0..rounds {
            basis = orthonormal(times(&basis));
            if basis.values.is_empty() {
                return Ok(Self { values: Vec::new(), vectors: basis });
            }
        }
        let mut small = Self::of(&times(&basis).times_transposed(&basis))?;
        small.truncate(count.min(small.rank()));
        let mut vectors = small.vectors.times(&basis);
        vectors.rows_mut().for_each(orient);
        Ok(Self { values: small.values, vectors })
    }

    /// How many vectors the iteration carries to find `count`. The spare ones speed it up.
    pub fn carried(count: usize) -> usize {
        count + 10
    }

    /// How many values are positive by more than rounding error.
    pub fn rank(&self) -> usize {
        let noise = self.values.first().map_or(0.0, |most| most * f64::EPSILON * (4 * self.values.len() + 64) as f64);
        self.values.iter().take_while(|&&value| value > noise.max(0.0)).count()
    }

    pub fn truncate(&mut self, count: usize) {
        self.values.truncate(count);
        self.vectors.values.truncate(count * self.vectors.width);
    }
}

/// Makes the first of the largest entries positive. Entries that differ by rounding alone count as equal.
pub fn orient(vector: &mut [f64]) {
    let most = vector.iter().fold(0.0, |most, x| x.abs().max(most));
    if vector.iter().find(|x| x.abs() >= most * (1.0 - 1e-10)).is_some_and(|&x| x < 0.0) {
        vector.iter_mut().for_each(|x| *x = 0.0 - *x);
    }
}

/// Gram–Schmidt on the rows. Those that the earlier ones span are left out.
fn orthonormal(mut rows: Matrix) -> Matrix {
    let mut basis = Matrix { values: Vec::with_capacity(rows.values.len()), width: rows.width };
    vectorized! {
        for row in rows.rows_mut() {
            let whole = dot(row, row);
            let mut left = whole;
            for _ in 0..2 {
                for earlier in basis.rows() {
                    add_scaled(row, -dot(row, earlier), earlier);
                }
                left = dot(row, row);
                // Only after heavy cancellation does rounding leave enough to need a second sweep.
                if left > 1e-8 * whole {
                    break;
                }
            }
            if left > 1e-28 * whole {
                let factor = 1.0 / left.sqrt();
                basis.values.extend(row.iter().map(|x| x * factor));
            }
        }
    }
    basis
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of rank `rank`.
    fn random_square(size: usize, rank: usize) -> Matrix {
        let root = Matrix::from_fn(size, rank, |i, j| (uniform(5, (i * rank + j) as u64) - 0.5) / (1 + j) as f64);
        root.times_transposed(&root)
    }

    #[test]
    fn vectors_are_stretched_by_their_values() {
        for (size, rank) in [(1, 1), (6, 6), (20, 7), (140, 30)] {
            let matrix = random_square(size, rank);
            let eigen = Eigen::of(&matrix).unwrap();
            assert_eq!(eigen.rank(), rank);
            let images = eigen.vectors.times(&matrix);
            for ((image, vector), value) in images.rows().zip(eigen.vectors.rows()).zip(&eigen.values) {
                assert!((dot(vector, vector) - 1.0).abs() < 1e-12);
                assert!(image.iter().zip(vector).all(|(image, x)| (image - value * x).abs() < 1e-12));
            }
        }
    }

    #[test]
    fn iteration_finds_the_first_vectors_and_stops_at_the_rank() {
        for (rank, found) in [(30, 5), (3, 3)] {
            let matrix = random_square(40, rank);
            let few = Eigen::leading(40, 5, 20, 1, |rows| rows.times(&matrix)).unwrap();
            assert_eq!(few.values.len(), found);
            let all = Eigen::of(&matrix).unwrap();
            assert!(few.vectors.values.iter().zip(&all.vectors.values).all(|(a, b)| (a - b).abs() < 1e-9));
        }
    }
}
