//! Linear regression from each fold's products of columns, so that a fit never looks at a row.

use super::lasso::{Group, Penalised, falling_alphas};
use super::quadratic::{Quadratic, solved};
use crate::kernels::linalg::{Envelope, dot};

/// For each row: just enough to share a coefficient between columns that repeat each other.
const RIDGE: f64 = 1e-9;

/// Coefficients are those of the columns, and then the intercept.
pub struct LeastSquares {
    whole: Quadratic,
    /// Without each fold.
    learning: Vec<Quadratic>,
}

impl LeastSquares {
    /// `product(fold, i, j)` is the sum over a fold of term `i` times term `j`, for `j ≤ i`. The terms are the
    /// standardised columns, 1, and the standardised target.
    pub fn new(columns: usize, folds: usize, product: impl Fn(usize, usize, usize) -> f64) -> Self {
        let size = columns + 1;
        let of_fold = |fold| {
            let mut loss = Quadratic::zero(size);
            for i in 0..size {
                for j in 0..=i {
                    loss.hessian[i * size + j] = product(fold, i, j);
                    loss.hessian[j * size + i] = loss.hessian[i * size + j];
                }
                loss.linear[i] = product(fold, size, i);
            }
            Quadratic { constant: product(fold, size, size) / 2.0, rows: product(fold, columns, columns), ..loss }
        };
        let (mut whole, mut learning) = (Quadratic::zero(size), (0..folds).map(of_fold).collect::<Vec<_>>());
        learning.iter().for_each(|fold| whole.merge(fold, |sum, more| sum + more));
        learning.iter_mut().for_each(|fold| fold.merge(&whole, |own, all| all - own));
        Self { whole, learning }
    }

    fn without(&self, fold: Option<usize>) -> &Quadratic {
        fold.map_or(&self.whole, |fold| &self.learning[fold])
    }

    pub fn rows_in(&self, fold: usize) -> f64 {
        self.whole.rows - self.learning[fold].rows
    }

    pub fn fit(&self, subset: &[usize], fold: Option<usize>) -> Solution<'_> {
        let (loss, terms) = (self.without(fold), [&[self.whole.linear.len() - 1], subset].concat());
        let ridge = RIDGE * self.whole.rows;
        let factored = loss.factored(&terms, ridge);
        let values = solved(&factored, terms.iter().map(|&term| loss.linear[term]).collect());
        Solution { loss, terms, ridge, factored, values }
    }

    /// In the rows of `fold`.
    pub fn squared_error(&self, coefficients: &[f64], fold: usize) -> f64 {
        2.0 * (self.whole.value(coefficients) - self.learning[fold].value(coefficients)).max(0.0)
    }
}

/// A fit, from which those with one column more or fewer follow without factoring again.
pub struct Solution<'a> {
    loss: &'a Quadratic,
    terms: Vec<usize>,
    ridge: f64,
    factored: Envelope,
    /// One for each term.
    values: Vec<f64>,
}

impl Solution<'_> {
    /// Columns outside the subset get 0.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut all = vec![0.0; self.loss.linear.len()];
        self.terms.iter().zip(&self.values).for_each(|(&term, &value)| all[term] = value);
        all
    }

    /// Likewise with `column` put into the subset, or taken out if it is there.
    pub fn toggled(&self, column: usize) -> Vec<f64> {
        let (place, products) = (self.terms.iter().position(|&term| term == column), self.loss.row(column));
        let entry = |&term: &usize| if place.is_some() { f64::from(term == column) } else { products[term] };
        let side: Vec<f64> = self.terms.iter().map(entry).collect();
        let shift = solved(&self.factored, side.clone());
        let amount = match place {
            Some(place) => self.values[place] / shift[place],
            None => {
                let unexplained = (products[column] - dot(&side, &shift)).max(0.0) + self.ridge;
                (self.loss.linear[column] - dot(&side, &self.values)) / unexplained
            }
        };
        let mut all = self.coefficients();
        self.terms.iter().zip(shift).for_each(|(&term, shift)| all[term] -= amount * shift);
        all[column] = if place.is_some() { 0.0 } else { amount };
        all
    }
}

impl Penalised for LeastSquares {
    fn start(&self) -> Vec<f64> {
        vec![0.0; self.whole.linear.len()]
    }

    fn alphas(&self, groups: &[Group]) -> Vec<f64> {
        falling_alphas(groups, std::slice::from_ref(&self.whole.linear), self.whole.rows)
    }

    fn descend(&self, _: usize, fold: Option<usize>, groups: &[Group], alpha: f64, parameters: &mut [f64]) -> bool {
        self.without(fold).lasso(groups, alpha, parameters)
    }

    fn loss(&self, _: usize, fold: usize, parameters: &[f64]) -> f64 {
        self.squared_error(parameters, fold)
    }
}
