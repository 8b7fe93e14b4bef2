//! Models in which columns act together: factorisation machines, and a network with one hidden layer.

use std::ops::Range;

use super::cases::{Design, chunks};
use super::dense::{add_scaled, dot, into_slopes, update};
use super::lasso::{Group, Penalised};
use super::proximal::{Objective, minimise};
use crate::kernels::random::uniform;
use crate::kernels::simd::vectorized;

/// Rows at a time: few, since each has many intermediate values.
const ROWS: usize = 256;

/// The columns' parameters come first, then the bias, and then any others.
pub enum Architecture {
    /// Each column has a weight, and `factors` numbers for meeting the columns of each field. With one field, this is
    /// Rendle's factorisation machine; with more, the field-aware one.
    Factors { field_of: Vec<usize>, fields: usize, factors: usize },
    /// Each column has a weight for each unit. The others are the units' biases, and then their output weights.
    Network { units: usize },
}

pub struct Interactions<'a> {
    pub design: Design<'a>,
    pub architecture: Architecture,
    pub salt: u64,
}

/// One output's model, on one chunk of rows.
struct Pass<'a> {
    design: &'a Design<'a>,
    output: usize,
    rows: Range<usize>,
    /// The columns that are still in the model.
    active: &'a [usize],
    parameters: &'a [f64],
    width: usize,
}

impl Pass<'_> {
    #[inline(always)]
    fn bias(&self) -> usize {
        self.design.intercept() * self.width
    }

    /// Turns predictions into slopes, and returns the loss.
    #[inline(always)]
    fn judge(&self, predictions: &mut [f32], gradient: &mut [f64]) -> f64 {
        let logistic = self.design.cases.classes.is_some();
        let loss = into_slopes(predictions, self.design.truth(self.output, &self.rows), logistic);
        gradient[self.bias()] += dot(predictions, self.design.column(self.design.intercept(), &self.rows));
        loss
    }

    /// `sums` holds, for each two fields and each factor, the first field's columns times their factors for the second.
    #[inline(always)]
    fn factors(&self, field_of: &[usize], fields: usize, sums: &mut [[f32; ROWS]], gradient: &mut [f64]) -> f64 {
        let (count, factors) = (self.rows.len(), (self.width - 1) / fields);
        let at = |own: usize, other: usize, factor: usize| (own * fields + other) * factors + factor;
        let predictions = &mut [self.parameters[self.bias()] as f32; ROWS][..count];
        sums.fill([0.0; ROWS]);
        for &column in self.active {
            let (values, field) = (self.design.column(column, &self.rows), field_of[column]);
            let own = &self.parameters[column * self.width..][..self.width];
            for (sum, &factor) in sums[at(field, 0, 0)..].iter_mut().zip(&own[1..]) {
                add_scaled(sum, factor, values);
            }
            // The products of sums below also pair each column with itself.
            let itself = own[1 + field * factors..][..factors].iter().map(|x| x * x / 2.0).sum::<f64>() as f32;
            update(predictions, values, values, |sum, x, _| sum + x * (own[0] as f32 - itself * x));
        }
        for (index, sum) in sums.iter().enumerate() {
            let mirror = &sums[at(index / factors % fields, index / factors / fields, index % factors)];
            update(predictions, sum, mirror, |sum, a, b| sum + 0.5 * a * b);
        }
        let loss = self.judge(predictions, gradient);
        let pulls = &mut [0.0; ROWS][..count];
        for &column in self.active {
            let (values, field) = (self.design.column(column, &self.rows), field_of[column]);
            update(pulls, predictions, values, |_, slope, x| slope * x);
            gradient[column * self.width] += dot(predictions, values);
            let itself = dot(pulls, values);
            for (index, parameter) in (column * self.width + 1..(column + 1) * self.width).enumerate() {
                let other = index / factors;
                let surplus = if other == field { self.parameters[parameter] * itself } else { 0.0 };
                gradient[parameter] += dot(pulls, &sums[at(other, field, index % factors)][..count]) - surplus;
            }
        }
        loss
    }

    /// A unit gives (z + √(z² + 1))/2: a smooth ramp that needs no transcendental function.
    #[inline(always)]
    fn network(&self, inputs: &mut [[f32; ROWS]], gradient: &mut [f64]) -> f64 {
        let (count, biases, outputs) = (self.rows.len(), self.bias() + 1, self.bias() + 1 + self.width);
        let ramp = |z: f32| (z + (z * z + 1.0).sqrt()) / 2.0;
        let predictions = &mut [self.parameters[self.bias()] as f32; ROWS][..count];
        for (unit, input) in inputs.iter_mut().enumerate() {
            input.fill(self.parameters[biases + unit] as f32);
            for &column in self.active {
                add_scaled(input, self.parameters[column * self.width + unit], self.design.column(column, &self.rows));
            }
            let weight = self.parameters[outputs + unit] as f32;
            update(predictions, input, input, |sum, z, _| sum + weight * ramp(z));
        }
        let loss = self.judge(predictions, gradient);
        let scratch = &mut [0.0; ROWS][..count];
        for (unit, input) in inputs.iter().enumerate() {
            update(scratch, input, input, |_, z, _| ramp(z));
            gradient[outputs + unit] += dot(predictions, scratch);
            let weight = self.parameters[outputs + unit] as f32;
            update(scratch, input, predictions, |ramp, z, slope| slope * weight * ramp / (2.0 * ramp - z));
            gradient[biases + unit] += dot(scratch, self.design.column(self.design.intercept(), &self.rows));
            for &column in self.active {
                gradient[column * self.width + unit] += dot(scratch, self.design.column(column, &self.rows));
            }
        }
        loss
    }
}

impl Interactions<'_> {
    /// The loss over some rows, and its gradient.
    pub(super) fn sweep(
        &self,
        output: usize,
        rows: &[Range<usize>],
        active: &[usize],
        parameters: &[f64],
    ) -> (f64, Vec<f64>) {
        let (mut loss, mut gradient, width) = (0.0, vec![0.0; parameters.len()], self.width());
        let mut scratch = match self.architecture {
            Architecture::Factors { fields, factors, .. } => vec![[0.0; ROWS]; fields * fields * factors],
            Architecture::Network { units } => vec![[0.0; ROWS]; units],
        };
        vectorized! {
            for rows in chunks(rows, ROWS) {
                let pass = Pass { design: &self.design, output, rows, active, parameters, width };
                loss += match &self.architecture {
                    Architecture::Factors { field_of, fields, .. } => pass.factors(field_of, *fields, &mut scratch, &mut gradient),
                    Architecture::Network { .. } => pass.network(&mut scratch, &mut gradient),
                };
            }
        }
        (loss, gradient)
    }

    fn active(&self, parameters: &[f64]) -> Vec<usize> {
        let columns = parameters.chunks(self.width()).take(self.design.intercept()).enumerate();
        columns.filter(|(_, own)| own.iter().any(|&x| x != 0.0)).map(|(column, _)| column).collect()
    }

    /// A network's output weights. They get a ridge penalty, or its input weights could shrink at no cost.
    fn output_weights(&self, parameters: usize) -> Range<usize> {
        if let Architecture::Network { units } = self.architecture { parameters - units..parameters } else { 0..0 }
    }
}

struct Descent<'a> {
    model: &'a Interactions<'a>,
    output: usize,
    fold: Option<usize>,
    active: Vec<usize>,
    groups: &'a [Group],
    alpha: f64,
}

impl Objective for Descent<'_> {
    fn at(&self, x: &[f64]) -> (f64, Vec<f64>) {
        let (model, cases) = (self.model, self.model.design.cases);
        let (loss, mut gradient) = model.sweep(self.output, &cases.learning(self.fold), &self.active, x);
        let rows = cases.learning_rows(self.fold);
        gradient.iter_mut().for_each(|slope| *slope /= rows);
        let ridge: f64 = x[model.output_weights(x.len())].iter().map(|x| x * x / 2.0).sum();
        (loss / rows + self.alpha * (Group::penalty(self.groups, x, model.width()) + ridge), gradient)
    }

    fn shrink(&self, x: &mut [f64], length: f64) {
        let (width, toll, outputs) = (self.model.width(), length * self.alpha, self.model.output_weights(x.len()));
        for group in self.groups {
            let scale = (1.0 - toll * group.weight / group.length(x, width)).max(0.0);
            group.columns.iter().for_each(|column| x[column * width..][..width].iter_mut().for_each(|x| *x *= scale));
        }
        x[outputs].iter_mut().for_each(|x| *x /= 1.0 + toll);
    }
}

impl Penalised for Interactions<'_> {
    fn outputs(&self) -> usize {
        self.design.cases.outputs()
    }

    fn width(&self) -> usize {
        match self.architecture {
            Architecture::Factors { fields, factors, .. } => 1 + fields * factors,
            Architecture::Network { units } => units,
        }
    }

    fn patience(&self) -> usize {
        2
    }

    fn start(&self) -> Vec<f64> {
        let (columns, width) = (self.design.intercept(), self.width());
        let (spread, others) = match self.architecture {
            Architecture::Factors { .. } => (0.5, 0),
            Architecture::Network { units } => (1.5, 2 * units),
        };
        let draw = |index: usize| 2.0 * uniform(self.salt, index as u64) - 1.0;
        let whole = chunks(&self.design.cases.learning(None), ROWS);
        let varies = |column| whole.iter().any(|rows| self.design.column(column, rows).iter().any(|&x| x != 0.0));
        let scales = (0..columns).map(|column| if varies(column) { spread / (columns as f64).sqrt() } else { 0.0 });
        let scales = scales.flat_map(|scale| vec![scale; width]).chain([0.0]).chain(vec![0.5; others]);
        scales.enumerate().map(|(index, scale)| scale * draw(index)).collect()
    }

    /// Rising: a pair of columns that has left the model has no gradient to bring it back.
    fn alphas(&self, _: &[Group]) -> Vec<f64> {
        (0..10).map(|step| 0.001 * f64::from(1 << step)).collect()
    }

    fn descend(
        &self,
        output: usize,
        fold: Option<usize>,
        groups: &[Group],
        alpha: f64,
        parameters: &mut [f64],
    ) -> bool {
        let descent = Descent { model: self, output, fold, active: self.active(parameters), groups, alpha };
        let (tolerance, steps) = if fold.is_some() { (1e-2, 100) } else { (1e-3, 2000) };
        minimise(&descent, parameters, tolerance, steps)
    }

    fn loss(&self, output: usize, fold: usize, parameters: &[f64]) -> f64 {
        self.sweep(output, self.design.cases.testing(fold), &self.active(parameters), parameters).0
    }
}
