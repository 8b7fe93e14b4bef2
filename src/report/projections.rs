//! Two views of the standardised sample in a plane: along its principal components, and toward the target.

use itertools::Itertools;
use serde_json::{Value, json};

use super::drawn;
use crate::kernels::random::uniform;
use crate::steps::profile::{Profile, TargetProfile};

const MOST_ITERATIONS: usize = 200;
const CLOSE_ENOUGH: f64 = 1e-10;
/// Keeps collinear columns from turning noise into a direction.
const RIDGE: f64 = 0.01;
const LOADINGS_SHOWN: usize = 4;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(to: &mut [f64], factor: f64, values: &[f64]) {
    to.iter_mut().zip(values).for_each(|(to, value)| *to += factor * value);
}

/// The related columns, with missing values at the mean.
struct Standardised<'a> {
    values: Vec<&'a [f64]>,
    means: Vec<f64>,
    /// One over the standard deviation, or 0 for a column that is constant in the sample.
    scales: Vec<f64>,
    correlations: Vec<Vec<f64>>,
}

impl<'a> Standardised<'a> {
    fn of(profile: &'a Profile) -> Option<Self> {
        let (columns, rows) = (&profile.relations.columns, profile.sample_rows as f64);
        let gram = profile.relations.gram.as_ref().filter(|_| columns.len() >= 2 && rows >= 3.0)?;
        let all = || 0..columns.len();
        let means = all().map(|i| gram.pair(i, i).mean[0]).collect_vec();
        let scale = |i| Some((rows / gram.pair(i, i).squares[0]).sqrt()).filter(|x| x.is_finite()).unwrap_or(0.0);
        let scales = all().map(scale).collect_vec();
        let correlation = |i: usize, j: usize| {
            let pair = gram.pair(i, j);
            let products = pair.products + pair.count * (pair.mean[0] - means[i]) * (pair.mean[1] - means[j]);
            products * scales[i] * scales[j] / rows
        };
        let correlations = all().map(|i| all().map(|j| correlation(i, j)).collect()).collect();
        let values = columns.iter().map(|&column| profile.columns[column].sample.numbers()).collect::<Option<_>>()?;
        Some(Self { values, means, scales, correlations })
    }

    fn at(&self, column: usize, row: usize) -> f64 {
        let x = self.values[column][row];
        if x.is_nan() { 0.0 } else { (x - self.means[column]) * self.scales[column] }
    }

    fn times(&self, axis: &[f64]) -> Vec<f64> {
        self.correlations.iter().map(|row| dot(row, axis)).collect()
    }

    /// The axis of most variance whose scores are uncorrelated with those of `other`, by power iteration.
    fn principal_axis(&self, other: Option<&[f64]>) -> Vec<f64> {
        let barred = other.map(|other| self.times(other));
        let mut axis = unit((0..self.means.len()).map(|column| uniform(0, column as u64 + 1)).collect());
        for _ in 0..MOST_ITERATIONS {
            let mut next = self.times(&axis);
            if let Some(barred) = &barred {
                let overlap = dot(&next, barred) / dot(barred, barred);
                add_scaled(&mut next, -overlap, barred);
            }
            let next = unit(next);
            if dot(&std::mem::replace(&mut axis, next), &axis).abs() > 1.0 - CLOSE_ENOUGH {
                break;
            }
        }
        let sign = axis.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).map_or(1.0, f64::signum);
        axis.iter().map(|weight| sign * weight).collect()
    }

    /// The ridge regression of `outcome`, by conjugate gradients.
    fn fitted_axis(&self, outcome: &[f64]) -> Vec<f64> {
        let present = outcome.iter().copied().enumerate().filter(|(_, y)| !y.is_nan()).collect_vec();
        let mean = present.iter().map(|(_, y)| y).sum::<f64>() / present.len() as f64;
        let product = |column| present.iter().map(|&(row, y)| self.at(column, row) * (y - mean)).sum();
        let mut residual = unit((0..self.means.len()).map(product).collect());
        let (mut axis, mut direction) = (vec![0.0; residual.len()], residual.clone());
        for _ in 0..MOST_ITERATIONS {
            let size = dot(&residual, &residual);
            if size < CLOSE_ENOUGH {
                break;
            }
            let mut image = self.times(&direction);
            add_scaled(&mut image, RIDGE, &direction);
            let step = size / dot(&direction, &image);
            add_scaled(&mut axis, step, &direction);
            add_scaled(&mut residual, -step, &image);
            let kept = dot(&residual, &residual) / size;
            direction = residual.iter().zip(&direction).map(|(residual, old)| residual + kept * old).collect();
        }
        unit(axis)
    }

    /// With three or more classes, one axis for each of the two largest.
    fn toward(&self, target: &TargetProfile) -> [(String, Vec<f64>); 2] {
        let classes = (0..target.classes.len()).sorted_by_key(|&class| std::cmp::Reverse(target.counts[class]));
        if let [first, second, _, ..] = classes.collect_vec()[..] {
            return [first, second].map(|class| {
                let belongs = |&y: &f64| if y.is_nan() { y } else { f64::from(y == class as f64) };
                let axis = self.fitted_axis(&target.sample.iter().map(belongs).collect_vec());
                (format!("Best linear fit of {}", target.classes[class]), axis)
            });
        }
        let fitted = self.fitted_axis(&target.sample);
        let rest = self.principal_axis(Some(&fitted));
        [(format!("Best linear fit of {}", target.column), fitted), ("Most of the rest".to_owned(), rest)]
    }
}

/// Zeros stay zeros.
fn unit(mut axis: Vec<f64>) -> Vec<f64> {
    let length = dot(&axis, &axis).sqrt().max(f64::MIN_POSITIVE);
    axis.iter_mut().for_each(|weight| *weight /= length);
    axis
}

/// Each has a `title` and two `axes`, with the scores of `rows` of the sample and the largest weights.
pub fn charts(profile: &Profile, rows: &[usize]) -> Vec<Value> {
    let Some(sample) = Standardised::of(profile) else { return Vec::new() };
    let axis = |(label, weights): (String, Vec<f64>)| {
        let score = |&row: &usize| weights.iter().enumerate().map(|(column, w)| w * sample.at(column, row)).sum();
        let largest = profile.relations.columns.iter().zip(&weights).sorted_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let loadings = largest.take(LOADINGS_SHOWN).collect_vec();
        json!({"label": label, "scores": drawn(rows.iter().map(score)), "loadings": loadings})
    };
    let first = sample.principal_axis(None);
    let second = sample.principal_axis(Some(&first));
    let components = [(1, first), (2, second)].map(|(number, weights)| {
        let share = dot(&sample.times(&weights), &weights) / weights.len() as f64;
        (format!("PC{number} ({:.0}% of variance)", 100.0 * share), weights)
    });
    let toward = profile.target.as_ref().map(|target| ("Toward the target", sample.toward(target)));
    let views = [("Principal components", components)].into_iter().chain(toward);
    views.map(|(title, axes)| json!({"title": title, "axes": axes.map(axis)})).collect()
}
