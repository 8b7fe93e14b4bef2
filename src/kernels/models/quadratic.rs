//! Quadratic losses, and their least values under a ridge or a lasso penalty.

use super::Group;
use crate::kernels::linalg::{Envelope, Matrix, add_scaled, dot};

const MOST_SWEEPS: usize = 10_000;
/// A sweep that moves no column's part of the prediction by more than this, in root mean square, is the last.
const SETTLED: f64 = 1e-7;
/// A pull that exceeds the penalty by a smaller share, as a duplicate column's does, is rounding.
pub(super) const ROUNDING: f64 = 1e-6;

/// ½xᵀHx − linearᵀx + constant, summed over `rows` rows.
#[derive(Clone)]
pub(super) struct Quadratic {
    pub hessian: Vec<f64>,
    pub linear: Vec<f64>,
    pub constant: f64,
    pub rows: f64,
}

pub(super) fn solved(factored: &Envelope, side: Vec<f64>) -> Vec<f64> {
    let mut sides = Matrix { width: side.len(), values: side };
    factored.solve(&mut sides);
    sides.values
}

impl Quadratic {
    pub fn zero(size: usize) -> Self {
        Self { hessian: vec![0.0; size * size], linear: vec![0.0; size], constant: 0.0, rows: 0.0 }
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.hessian[index * self.linear.len()..][..self.linear.len()]
    }

    /// Sets each number to `f` of it and its counterpart.
    pub fn merge(&mut self, other: &Self, f: impl Fn(f64, f64) -> f64) {
        let ours = self.hessian.iter_mut().chain(&mut self.linear).chain([&mut self.constant, &mut self.rows]);
        let theirs = other.hessian.iter().chain(&other.linear).chain([&other.constant, &other.rows]);
        ours.zip(theirs).for_each(|(ours, &theirs)| *ours = f(*ours, theirs));
    }

    pub fn value(&self, x: &[f64]) -> f64 {
        let used: Vec<usize> = (0..x.len()).filter(|&i| x[i] != 0.0).collect();
        let term = |&i: &usize| {
            let row = self.row(i);
            x[i] * (used.iter().map(|&j| row[j] * x[j]).sum::<f64>() / 2.0 - self.linear[i])
        };
        self.constant + used.iter().map(term).sum::<f64>()
    }

    /// The Hessian among `terms`, with a positive `ridge` on its diagonal, ready to solve with.
    pub fn factored(&self, terms: &[usize], ridge: f64) -> Envelope {
        let among = Matrix::from_fn(terms.len(), terms.len(), |i, j| self.row(terms[i])[terms[j]]);
        Envelope::dense(&among).factored(ridge)
    }

    /// Moves `x` to the minimiser with rows·alpha·Σ weight·‖x of the group‖ added, a group at a time. The last term is
    /// not penalised. Returns whether it settled.
    pub fn lasso(&self, groups: &[Group], alpha: f64, x: &mut [f64]) -> bool {
        let intercept = Group { columns: vec![x.len() - 1], weight: 0.0 };
        // Gershgorin's bound on a group's curvature, which is exact for one column.
        let curvature = |group: &Group| {
            let reach = |&i: &usize| group.columns.iter().map(|&j| self.row(i)[j].abs()).sum::<f64>();
            group.columns.iter().map(reach).fold(0.0, f64::max)
        };
        let groups = std::iter::once(&intercept).chain(groups).map(|group| (group, curvature(group)));
        let groups: Vec<_> = groups.filter(|&(_, curvature)| curvature > 0.0).collect();
        let mut pull: Vec<f64> = (0..x.len()).map(|i| self.linear[i] - dot(self.row(i), x)).collect();
        let mut aims = Vec::new();
        (0..MOST_SWEEPS).any(|_| {
            let mut settled = true;
            for &(group, curvature) in &groups {
                aims.clear();
                aims.extend(group.columns.iter().map(|&i| curvature * x[i] + pull[i]));
                let (length, toll) = (dot(&aims, &aims).sqrt(), self.rows * alpha * group.weight);
                let scale = if length > toll * (1.0 + ROUNDING) { (1.0 - toll / length) / curvature } else { 0.0 };
                for (&i, aim) in group.columns.iter().zip(&aims) {
                    let step = scale * aim - x[i];
                    if step != 0.0 {
                        x[i] = scale * aim;
                        add_scaled(&mut pull, -step, self.row(i));
                        settled &= curvature * step * step <= SETTLED * SETTLED * self.rows;
                    }
                }
            }
            settled
        })
    }
}
