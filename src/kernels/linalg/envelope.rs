//! Cholesky's method, on the part of each row from its first entry that is not zero. That part is all of a dense
//! matrix, and little of a well-ordered sparse one.

use super::{Matrix, add_scaled, dot};
use crate::kernels::simd::vectorized;

/// The lower triangle of a symmetric matrix or, once factored, its factor.
pub struct Envelope {
    /// Each ends at the diagonal.
    rows: Vec<Vec<f64>>,
}

impl Envelope {
    /// Zeros, with room in each row from the given column on.
    pub fn new(first_columns: impl IntoIterator<Item = usize>) -> Self {
        Self { rows: first_columns.into_iter().enumerate().map(|(i, first)| vec![0.0; i + 1 - first]).collect() }
    }

    pub fn dense(symmetric: &Matrix) -> Self {
        Self { rows: symmetric.rows().enumerate().map(|(i, row)| row[..=i].to_vec()).collect() }
    }

    /// Needs `column <= row`.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let entries = &mut self.rows[row];
        let position = entries.len() - 1 - (row - column);
        entries[position] += value;
    }

    /// Factors a positive semi-definite matrix plus a positive `ridge` on its diagonal.
    pub fn factored(mut self, ridge: f64) -> Self {
        vectorized! {
            for i in 0..self.rows.len() {
                let (earlier, rest) = self.rows.split_at_mut(i);
                let (diagonal, row) = rest[0].split_last_mut().expect("a row has its diagonal");
                for (at, other) in earlier[i - row.len()..].iter().enumerate() {
                    let last = other.len() - 1;
                    let shared = at.min(last);
                    row[at] = (row[at] - dot(&row[at - shared..at], &other[last - shared..last])) / other[last];
                }
                // Only rounding can take a pivot below the ridge.
                *diagonal = (*diagonal + ridge - dot(row, row)).max(ridge).sqrt();
            }
        }
        self
    }

    /// Multiplies each row of `sides` by the inverse of the matrix that was factored.
    pub fn solve(&self, sides: &mut Matrix) {
        vectorized! {
            for (i, row) in self.rows.iter().enumerate() {
                let last = row.len() - 1;
                for side in sides.rows_mut() {
                    side[i] = (side[i] - dot(&row[..last], &side[i - last..i])) / row[last];
                }
            }
            for (i, row) in self.rows.iter().enumerate().rev() {
                let last = row.len() - 1;
                for side in sides.rows_mut() {
                    side[i] /= row[last];
                    let factor = -side[i];
                    add_scaled(&mut side[i - last..i], factor, &row[..last]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_a_system_with_ragged_rows() {
        let mut matrix = Envelope::new([0, 0, 2, 1]);
        let entries = [(0, 0, 3.0), (1, 0, 1.0), (1, 1, 4.0), (2, 2, 2.0), (3, 1, 2.0), (3, 2, -1.0), (3, 3, 5.0)];
        entries.into_iter().for_each(|(row, column, value)| matrix.add(row, column, value));
        let mut sides = Matrix { values: vec![6.0, 19.0, 5.0, 25.0], width: 4 };
        matrix.factored(1.0).solve(&mut sides);
        assert!(sides.values.iter().zip([1.0, 2.0, 3.0, 4.0]).all(|(got, want)| (got - want).abs() < 1e-12));
    }
}
