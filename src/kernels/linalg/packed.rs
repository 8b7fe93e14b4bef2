//! Many points against many vectors: dot products and squared distances.

use super::Matrix;
use crate::kernels::simd::vectorized;

const PANEL: usize = 16;
const TILE: usize = 4;
type Lanes = [f64; PANEL];

/// Points, laid out so that neighbours share a vector register. Each result is summed in the order of the coordinates,
/// so it depends neither on the vector width nor on the other points.
pub struct Packed {
    points: usize,
    coordinates: usize,
    /// For each panel of points, each coordinate.
    lanes: Vec<Lanes>,
}

impl Packed {
    fn zeros(points: usize, coordinates: usize) -> Self {
        Self { points, coordinates, lanes: vec![[0.0; PANEL]; points.div_ceil(PANEL) * coordinates] }
    }

    /// Each row is a point.
    pub fn of_rows(points: &Matrix) -> Self {
        let mut packed = Self::zeros(points.height(), points.width);
        for (index, point) in points.rows().enumerate() {
            let panel = &mut packed.lanes[index / PANEL * points.width..];
            panel.iter_mut().zip(point).for_each(|(lanes, &x)| lanes[index % PANEL] = x);
        }
        packed
    }

    /// Each slice is a coordinate.
    pub fn of_columns(columns: &[&[f64]]) -> Self {
        let mut packed = Self::zeros(columns[0].len(), columns.len());
        vectorized! {
            for (coordinate, column) in columns.iter().enumerate() {
                let (whole, rest) = column.as_chunks::<PANEL>();
                for (panel, values) in whole.iter().enumerate() {
                    packed.lanes[panel * columns.len() + coordinate] = *values;
                }
                if !rest.is_empty() {
                    packed.lanes[whole.len() * columns.len() + coordinate][..rest.len()].copy_from_slice(rest);
                }
            }
        }
        packed
    }

    /// Subtracts `origin` from every point.
    pub fn centre(&mut self, origin: &[f64]) {
        vectorized! {
            for panel in self.lanes.chunks_exact_mut(self.coordinates) {
                for (lanes, centre) in panel.iter_mut().zip(origin) {
                    lanes.iter_mut().for_each(|x| *x -= centre);
                }
            }
        }
    }

    /// A row for each of `vectors`, which lie one after another, and a column for each point.
    pub fn products(&self, vectors: &[f64]) -> Matrix {
        self.sums::<false>(vectors)
    }

    /// Likewise. Equal points are at exactly 0.
    pub fn squared_distances(&self, vectors: &[f64]) -> Matrix {
        self.sums::<true>(vectors)
    }

    fn sums<const DISTANCE: bool>(&self, vectors: &[f64]) -> Matrix {
        let vectors: Vec<&[f64]> = vectors.chunks_exact(self.coordinates).collect();
        let mut out = Matrix::zeros(vectors.len(), self.points);
        vectorized! {
            for (some, rows) in vectors.chunks(TILE).zip(out.values.chunks_mut(TILE * self.points)) {
                let four = std::array::from_fn(|index| some[index.min(some.len() - 1)]);
                for (index, panel) in self.lanes.chunks_exact(self.coordinates).enumerate() {
                    let sums = tile::<DISTANCE>(panel, four);
                    for (vector, sums) in sums.iter().enumerate().take(some.len()) {
                        let rest = &mut rows[vector * self.points..][..self.points][index * PANEL..];
                        match rest.first_chunk_mut() {
                            Some(whole) => *whole = *sums,
                            None => rest.copy_from_slice(&sums[..rest.len()]),
                        }
                    }
                }
            }
        }
        out
    }
}

#[inline(always)]
fn tile<const DISTANCE: bool>(panel: &[Lanes], vectors: [&[f64]; TILE]) -> [Lanes; TILE] {
    #[inline(always)]
    fn add<const DISTANCE: bool>(sums: Lanes, own: f64, points: &Lanes) -> Lanes {
        std::array::from_fn(|lane| {
            let x = points[lane];
            sums[lane] + if DISTANCE { (x - own) * (x - own) } else { x * own }
        })
    }
    let [mut a, mut b, mut c, mut d] = [[0.0; PANEL]; TILE];
    let [p, q, r, s] = vectors;
    for ((((points, &p), &q), &r), &s) in panel.iter().zip(p).zip(q).zip(r).zip(s) {
        a = add::<DISTANCE>(a, p, points);
        b = add::<DISTANCE>(b, q, points);
        c = add::<DISTANCE>(c, r, points);
        d = add::<DISTANCE>(d, s, points);
    }
    [a, b, c, d]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::uniform;

    #[test]
    fn sums_equal_those_of_plain_loops_for_any_shape() {
        for (points, vectors, width) in [(1, 1, 1), (16, 4, 3), (37, 7, 20)] {
            let random = |height, salt| Matrix::from_fn(height, width, |i, j| uniform(salt, (i * width + j) as u64));
            let (points, vectors) = (random(points, 1), random(vectors, 2));
            let plain = |term: fn(f64, f64) -> f64| {
                let sum = |i: usize, j: usize| (0..width).fold(0.0, |sum, k| sum + term(points[j][k], vectors[i][k]));
                Matrix::from_fn(vectors.height(), points.height(), sum)
            };
            assert_eq!(vectors.times_transposed(&points), plain(|x, y| x * y));
            assert_eq!(vectors.times(&points.transposed()), plain(|x, y| x * y));
            assert_eq!(Packed::of_rows(&points).squared_distances(&vectors.values), plain(|x, y| (x - y) * (x - y)));
        }
    }
}
