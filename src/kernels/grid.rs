//! Cells that follow the order of floats, cut from their bits: the first half of exact selection.

use serde::{Deserialize, Serialize};

use super::simd;

/// Magnitudes this many powers of two under the largest share the cells next to zero.
const OCTAVES: i64 = 14;

/// Cells alternate: one holds a single round value, the next all values up to the following round one. So whole
/// numbers, zeros and other heavy ties are known from their count alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Grid {
    floor: i64,
    shift: u32,
    first: i64,
    cells: i64,
}

impl Grid {
    /// At most about `2 * steps` cells from `min` to `max`, which land in different ones unless they are equal.
    pub fn new(min: f64, max: f64, steps: usize) -> Self {
        let top = (min.abs().max(max.abs()).to_bits() >> 52) as i64;
        let mut grid = Self { floor: (top - OCTAVES).max(0) << 52, shift: 1, first: 0, cells: 0 };
        let (low, high) = (grid.key(min), grid.key(max));
        while (high >> grid.shift) - (low >> grid.shift) >= steps.max(64) as i64 {
            grid.shift += 1;
        }
        grid.first = low >> grid.shift;
        grid.cells = 2 * ((high >> grid.shift) - grid.first + 1);
        grid
    }

    /// NaN, and any value out of range, gets the cell with this number.
    pub fn cells(&self) -> usize {
        self.cells as usize
    }

    #[inline(always)]
    fn key(&self, x: f64) -> i64 {
        let bits = x.abs().to_bits() as i64;
        let size = (bits - self.floor).max(bits.min(1));
        if x < 0.0 { -size } else { size }
    }

    pub fn locate(self, values: &[f64]) -> Vec<i32> {
        simd::map(values, move |x| {
            let key = self.key(x);
            let between = key & ((1 << self.shift) - 1) != 0;
            let cell = (key >> self.shift).wrapping_sub(self.first).wrapping_mul(2) + i64::from(between);
            (if x.is_nan() { u64::MAX } else { cell as u64 }).min(self.cells as u64) as i32
        })
    }

    /// The one value that a cell can hold, if it is of that sort.
    pub fn only_value(&self, cell: usize) -> Option<f64> {
        cell.is_multiple_of(2).then(|| self.round_value(cell / 2))
    }

    /// A cell of the other sort holds the values strictly between these.
    pub fn ends(&self, cell: usize) -> (f64, f64) {
        (self.round_value(cell / 2), self.round_value(cell / 2 + 1))
    }

    fn round_value(&self, step: usize) -> f64 {
        let key = (self.first + step as i64) << self.shift;
        let size = if key == 0 { 0.0 } else { f64::from_bits((key.abs() + self.floor) as u64) };
        if key < 0 { -size } else { size }
    }
}
