//! A quadratic's least value among weights that are not negative and sum to 1.

use super::linalg::{Matrix, add_scaled};

const MOST_MOVES: usize = 1_000_000;
/// Slopes that differ by this share of the largest entry count as equal.
const SETTLED: f64 = 1e-12;

/// Minimises ½xᵀHx − linearᵀx by moving weight from the entry with the steepest slope to the one with the least, and
/// says whether that settled. Of equal entries the earlier gets the weight. If H is indefinite the minimum is local.
pub fn minimise(hessian: &Matrix, linear: &[f64]) -> (Vec<f64>, bool) {
    let size = linear.len();
    let least = |value: &dyn Fn(usize) -> f64| (1..size).fold(0, |a, b| if value(b) < value(a) { b } else { a });
    let (corner, mut x) = (least(&|i| hessian[i][i] / 2.0 - linear[i]), vec![0.0; size]);
    x[corner] = 1.0;
    let mut slopes: Vec<f64> = hessian[corner].iter().zip(linear).map(|(bend, pull)| bend - pull).collect();
    let scale = hessian.values.iter().chain(linear).fold(0.0, |most, x| x.abs().max(most));
    let settled = (0..MOST_MOVES).any(|_| {
        let (to, from) = (least(&|i| slopes[i]), least(&|i| if x[i] > 0.0 { -slopes[i] } else { f64::INFINITY }));
        let gap = slopes[from] - slopes[to];
        if gap <= SETTLED * scale {
            return true;
        }
        let bend = hessian[to][to] + hessian[from][from] - 2.0 * hessian[to][from];
        let amount = (gap / bend.max(0.0)).min(x[from]);
        (x[to], x[from]) = (x[to] + amount, x[from] - amount);
        add_scaled(&mut slopes, amount, &hessian[to]);
        add_scaled(&mut slopes, -amount, &hessian[from]);
        false
    });
    (x, settled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_the_identity_it_projects_on_the_simplex() {
        let (x, settled) = minimise(&Matrix::from_fn(4, 4, |i, j| f64::from(i == j)), &[0.5, -1.0, 0.6, 0.2]);
        assert!(settled && x.iter().zip([0.4, 0.0, 0.5, 0.1]).all(|(got, want)| (got - want).abs() < 1e-10), "{x:?}");
    }
}
