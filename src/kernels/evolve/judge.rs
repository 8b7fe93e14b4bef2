//! What a column would add to a least-squares fit of the target.

use crate::kernels::linalg::{Matrix, add_scaled, dot};
use crate::kernels::simd::vectorized;

/// A column with less than this share of its variance outside the fit brings nothing new.
const NOVEL: f64 = 1e-8;

pub struct Judge {
    /// Orthonormal rows that span what the fit has so far, less the constant.
    basis: Matrix,
    /// What it leaves of each output, in units of the outputs' whole spread.
    residuals: Matrix,
}

impl Judge {
    /// `outputs` has a row for the amounts, or for each class's flag. `None` if they do not vary.
    pub fn new(mut outputs: Matrix) -> Option<Self> {
        outputs.rows_mut().for_each(centre);
        let spread = dot(&outputs.values, &outputs.values).sqrt();
        outputs.values.iter_mut().for_each(|x| *x /= spread);
        spread.is_normal().then(|| Self { basis: Matrix::zeros(0, outputs.width), residuals: outputs })
    }

    /// Leaves the part of `values` that is outside the fit, and returns its sum of squares if it counts.
    #[inline(always)]
    fn novel_part(&self, values: &mut [f64]) -> Option<f64> {
        let size = dot(values, values);
        centre(values);
        let whole = dot(values, values);
        for axis in self.basis.rows() {
            add_scaled(values, -dot(values, axis), axis);
        }
        let left = dot(values, values);
        // The last test refuses what is constant but for rounding.
        (left.is_normal() && left > NOVEL * whole && whole > 1e-20 * size).then_some(left)
    }

    /// The share of the target's variance that `values` would explain besides, and the share of their own that lies in
    /// their most extreme row. `None` if they have a gap, or bring nothing new.
    pub fn gain(&self, mut values: Vec<f64>) -> Option<(f64, f64)> {
        vectorized! {
            let left = self.novel_part(&mut values)?;
            let mut explained = 0.0;
            for residual in self.residuals.rows() {
                let overlap = dot(residual, &values);
                explained += overlap * overlap;
            }
            let extreme = values.iter().fold(0, |most, x| (x * x).to_bits().max(most));
            Some((explained / left, f64::from_bits(extreme) / left))
        }
    }

    /// Adds a column to the fit.
    pub fn admit(&mut self, mut values: Vec<f64>) {
        let Some(left) = self.novel_part(&mut values) else { return };
        values.iter_mut().for_each(|x| *x /= left.sqrt());
        self.residuals.rows_mut().for_each(|residual| add_scaled(residual, -dot(residual, &values), &values));
        self.basis.values.extend(values);
    }
}

#[inline(always)]
fn centre(values: &mut [f64]) {
    let sum: f64 = values
        .chunks(256)
        .map(
            #[inline(always)]
            |run| dot(run, &[1.0; 256][..run.len()]),
        )
        .sum();
    let mean = sum / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
}
