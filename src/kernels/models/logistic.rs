//! Logistic regression by Newton's method.

use std::ops::Range;

use super::cases::{Design, chunks};
use super::dense::{CHUNK, dot, into_slopes, sigmoid, update};
use super::lasso::{Group, Penalised, falling_alphas};
use super::quadratic::{Quadratic, ROUNDING, solved};
use crate::kernels::linalg;
use crate::kernels::simd::vectorized;

/// scikit-learn's default. It keeps the coefficient of a column that separates the classes finite.
const RIDGE: f64 = 1.0;
const MOST_STEPS: usize = 200;
/// The error of sums in single precision, as a share, with a margin.
const NOISE: f64 = 1e-6;

/// Coefficients are those of the columns, and then the intercept.
pub struct Logistic<'a>(pub Design<'a>);

/// One output's loss, as a function of some of the coefficients.
struct Problem<'a> {
    output: usize,
    fold: Option<usize>,
    /// The intercept comes last.
    terms: &'a [usize],
    /// A step that gains less than this share of the loss is the last.
    tolerance: f64,
}

impl Logistic<'_> {
    /// Zeros, to start from.
    pub fn blank(&self) -> Vec<Vec<f64>> {
        vec![self.start(); self.0.cases.outputs()]
    }

    /// Each output's coefficients under a ridge penalty, with 0 outside `subset`, and whether all converged.
    pub fn fit(
        &self,
        subset: &[usize],
        fold: Option<usize>,
        near: &[Vec<f64>],
        tolerance: f64,
    ) -> (Vec<Vec<f64>>, bool) {
        let terms = &[subset, &[self.0.intercept()]].concat();
        let (mut fitted, mut converged, all) = (near.to_vec(), true, (0..terms.len()).collect::<Vec<_>>());
        let penalty = |x: &[f64]| RIDGE / 2.0 * linalg::dot(&x[..subset.len()], &x[..subset.len()]);
        let minimise = |loss: &Quadratic, x: &mut [f64]| {
            let mut penalised = loss.clone();
            (0..subset.len()).for_each(|i| penalised.hessian[i * (terms.len() + 1)] += RIDGE);
            x.copy_from_slice(&solved(&penalised.factored(&all, 1e-9), penalised.linear));
            true
        };
        for (output, coefficients) in fitted.iter_mut().enumerate() {
            converged &= self.newton(&Problem { output, fold, terms, tolerance }, coefficients, penalty, minimise);
        }
        (fitted, converged)
    }

    /// The chances for a fold, row by row.
    pub fn predict(&self, fitted: &[Vec<f64>], fold: usize) -> Vec<f64> {
        let mut chances: Vec<_> =
            fitted.iter().map(|coefficients| self.0.predict(coefficients, fold, sigmoid)).collect();
        if chances.len() == 1 {
            return chances.swap_remove(0);
        }
        let row = |row: usize| {
            let total: f64 = chances.iter().map(|class| class[row]).sum();
            chances.iter().map(move |class| class[row] / total)
        };
        (0..chances[0].len()).flat_map(row).collect()
    }

    /// `minimise` moves its second argument to where the first, plus `penalty`, is least.
    fn newton(
        &self,
        problem: &Problem<'_>,
        coefficients: &mut [f64],
        penalty: impl Fn(&[f64]) -> f64,
        minimise: impl Fn(&Quadratic, &mut [f64]) -> bool,
    ) -> bool {
        let mut x: Vec<f64> = problem.terms.iter().map(|&term| coefficients[term]).collect();
        let mut store = |x: &[f64]| {
            coefficients.fill(0.0);
            problem.terms.iter().zip(x).for_each(|(&term, &value)| coefficients[term] = value);
            coefficients.to_vec()
        };
        let (mut before, mut reached, mut converged) = (x.clone(), f64::INFINITY, false);
        for _ in 0..MOST_STEPS {
            let loss = self.expand(problem, &store(&x), &x);
            let objective = loss.value(&x) + penalty(&x);
            if objective.is_nan() || objective > reached + NOISE * loss.rows {
                x.iter_mut().zip(&before).for_each(|(x, before)| *x = x.midpoint(*before));
                continue;
            }
            (before, reached) = (x.clone(), objective);
            let solved = minimise(&loss, &mut x);
            if objective - loss.value(&x) - penalty(&x) <= problem.tolerance * (objective + 1.0) {
                converged = solved;
                break;
            }
        }
        store(&x);
        converged
    }

    /// Shows `visit` each chunk with the loss's slope in each row's log-odds, and returns the loss.
    #[inline(always)]
    fn sweep(
        &self,
        output: usize,
        rows: &[Range<usize>],
        coefficients: &[f64],
        mut visit: impl FnMut(&Range<usize>, &[f32]),
    ) -> f64 {
        let (mut loss, mut slopes) = (0.0, [0.0; CHUNK]);
        vectorized! {
            for rows in chunks(rows, CHUNK) {
                let slopes = &mut slopes[..rows.len()];
                self.0.combine(coefficients, &rows, slopes);
                loss += into_slopes(slopes, self.0.truth(output, &rows), true);
                visit(&rows, slopes);
            }
        }
        loss
    }

    /// The loss to second order about `coefficients`, whose values for the problem's terms are `x`.
    fn expand(&self, problem: &Problem<'_>, coefficients: &[f64], x: &[f64]) -> Quadratic {
        let (size, design) = (x.len(), &self.0);
        let (mut near, mut gradient, mut weighted) = (Quadratic::zero(size), vec![0.0; size], [0.0; CHUNK]);
        let loss = self.sweep(
            problem.output,
            &design.cases.learning(problem.fold),
            coefficients,
            #[inline(always)]
            |rows, slopes| {
                for (i, &term) in problem.terms.iter().enumerate() {
                    let (column, weighted) = (design.column(term, rows), &mut weighted[..rows.len()]);
                    gradient[i] += dot(slopes, column);
                    update(weighted, slopes, column, |_, slope, x| (slope.abs() * (1.0 - slope.abs())).max(1e-7) * x);
                    for (sum, &other) in near.hessian[i * size..].iter_mut().zip(&problem.terms[..=i]) {
                        *sum += dot(weighted, design.column(other, rows));
                    }
                }
            },
        );
        for i in 0..size {
            // So that rounding cannot make it bend down along columns that repeat each other.
            near.hessian[i * size + i] *= 1.0 + NOISE;
            (0..i).for_each(|j| near.hessian[j * size + i] = near.hessian[i * size + j]);
        }
        near.linear = (0..size).map(|i| linalg::dot(near.row(i), x) - gradient[i]).collect();
        Quadratic { constant: loss - near.value(x), rows: design.cases.learning_rows(problem.fold), ..near }
    }

    fn gradient(&self, output: usize, fold: Option<usize>, coefficients: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; self.0.intercept()];
        self.sweep(
            output,
            &self.0.cases.learning(fold),
            coefficients,
            #[inline(always)]
            |rows, slopes| {
                for (column, sum) in gradient.iter_mut().enumerate() {
                    *sum += dot(slopes, self.0.column(column, rows));
                }
            },
        );
        gradient
    }
}

impl Penalised for Logistic<'_> {
    fn outputs(&self) -> usize {
        self.0.cases.outputs()
    }

    fn start(&self) -> Vec<f64> {
        vec![0.0; self.0.intercept() + 1]
    }

    fn alphas(&self, groups: &[Group]) -> Vec<f64> {
        let pulls: Vec<_> = (0..self.outputs()).map(|output| self.gradient(output, None, &self.start())).collect();
        falling_alphas(groups, &pulls, self.0.cases.learning_rows(None))
    }

    /// Works on the groups that are in the model, and lets in others while any pulls harder than its penalty.
    fn descend(
        &self,
        output: usize,
        fold: Option<usize>,
        groups: &[Group],
        alpha: f64,
        parameters: &mut [f64],
    ) -> bool {
        let toll = alpha * self.0.cases.learning_rows(fold);
        let mut working: Vec<bool> = groups.iter().map(|group| group.length(parameters, 1) > 0.0).collect();
        let mut converged = None;
        loop {
            let (gradient, before) = (self.gradient(output, fold, parameters), working.clone());
            for (working, group) in working.iter_mut().zip(groups) {
                *working |= group.length(&gradient, 1) > toll * group.weight * (1.0 + ROUNDING);
            }
            if let Some(converged) = converged.filter(|_| working == before) {
                return converged;
            }
            let (mut terms, mut local) = (Vec::new(), Vec::new());
            for (group, _) in groups.iter().zip(&working).filter(|(_, working)| **working) {
                local
                    .push(Group { columns: (terms.len()..).take(group.columns.len()).collect(), weight: group.weight });
                terms.extend(&group.columns);
            }
            terms.push(self.0.intercept());
            let problem = Problem { output, fold, terms: &terms, tolerance: if fold.is_some() { 1e-4 } else { 1e-7 } };
            let penalty = |x: &[f64]| toll * Group::penalty(&local, x, 1);
            converged = Some(self.newton(&problem, parameters, penalty, |loss, x| loss.lasso(&local, alpha, x)));
        }
    }

    fn loss(&self, output: usize, fold: usize, parameters: &[f64]) -> f64 {
        self.sweep(output, self.0.cases.testing(fold), parameters, |_, _| ())
    }
}
