//! Products of many columns with many columns.

use super::simd::{has_wide_registers, vectorized};

/// Columns per panel, and rows per chunk: a chunk of a few hundred columns stays in the second-level cache.
const PANEL: usize = 16;
pub const CHUNK_ROWS: usize = 128;
const TILE: usize = 4;

/// A few rows of many columns, laid out so that neighbouring columns share a vector.
pub struct Panels {
    columns: usize,
    panels: Vec<Panel>,
}

impl Panels {
    pub fn new(columns: usize) -> Self {
        Self { columns, panels: vec![[[0.0; PANEL]; CHUNK_ROWS]; columns.div_ceil(PANEL)] }
    }

    /// Sets a column to `f` of up to `CHUNK_ROWS` values, and zeros after them.
    #[inline]
    pub fn set(&mut self, column: usize, values: &[f64], f: impl Fn(f64) -> f64) {
        let (filled, rest) = self.panels[column / PANEL].split_at_mut(values.len());
        filled.iter_mut().zip(values).for_each(|(row, &x)| row[column % PANEL] = f(x));
        rest.iter_mut().for_each(|row| row[column % PANEL] = 0.0);
    }

    /// Adds the dot product of our column `i` and `other`'s column `j` to `out[i * other.columns + j]`. With `lower`,
    /// entries with `j > i` may be left out. Each entry is summed in row order, whatever the vector width.
    pub fn add_products(&self, other: &Self, lower: bool, out: &mut [f64]) {
        // A tile's sums have to stay in registers.
        if has_wide_registers() {
            self.add_tiles::<PANEL>(other, lower, out);
        } else {
            self.add_tiles::<{ PANEL / 2 }>(other, lower, out);
        }
    }

    fn add_tiles<const WIDTH: usize>(&self, other: &Self, lower: bool, out: &mut [f64]) {
        vectorized! {
            for j in (0..other.columns).step_by(WIDTH) {
                for i in (if lower { j } else { 0 }..self.columns).step_by(TILE) {
                    let tile = tile::<WIDTH>(&self.panels[i / PANEL], i / TILE, &other.panels[j / PANEL], j / WIDTH);
                    for (sums, row) in tile.iter().zip(out.chunks_exact_mut(other.columns).skip(i)) {
                        row[j..].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                    }
                }
            }
        }
    }
}

type Panel = [[f64; PANEL]; CHUNK_ROWS];

/// The products of the `i`th run of `TILE` columns with the `j`th of `WIDTH`, which lie in these panels.
#[inline(always)]
fn tile<const WIDTH: usize>(left: &Panel, i: usize, right: &Panel, j: usize) -> [[f64; WIDTH]; TILE] {
    #[inline(always)]
    fn add_scaled<const WIDTH: usize>(sums: [f64; WIDTH], factor: f64, row: &[f64; WIDTH]) -> [f64; WIDTH] {
        std::array::from_fn(|lane| sums[lane] + factor * row[lane])
    }
    let [mut a, mut b, mut c, mut d] = [[0.0; WIDTH]; TILE];
    for (left, right) in left.iter().zip(right) {
        let factors = &left.as_chunks::<TILE>().0[i % (PANEL / TILE)];
        let right = &right.as_chunks::<WIDTH>().0[j % (PANEL / WIDTH)];
        a = add_scaled(a, factors[0], right);
        b = add_scaled(b, factors[1], right);
        c = add_scaled(c, factors[2], right);
        d = add_scaled(d, factors[3], right);
    }
    [a, b, c, d]
}
