//! Views of the standardised sample in a plane: along its principal components, toward the target, and as maps.

use itertools::Itertools;
use serde_json::{Value, json};

use super::drawn;
use crate::kernels::linalg::{Eigen, Envelope, Matrix, Packed, add_scaled, dot};
use crate::steps::profile::{Profile, Standardised, TargetProfile};

const ROUNDS: usize = 12;
/// Keeps collinear columns from turning noise into a direction.
const RIDGE: f64 = 0.01;
const LOADINGS_SHOWN: usize = 4;

/// A label, and the columns' weights.
type Axis = (String, Vec<f64>);

struct Space<'a> {
    sample: Standardised<'a>,
    correlations: Matrix,
    packed: Packed,
}

impl<'a> Space<'a> {
    fn of(profile: &'a Profile) -> Option<Self> {
        let sample = Standardised::of(profile)?;
        let correlations = sample.correlations(profile)?;
        Some(Self { sample, packed: Packed::of_rows(&correlations), correlations })
    }

    /// The two axes of most variance among those at right angles to `barred`, a unit vector, with their variances.
    /// Zeros stand in for those that the sample does not span.
    fn principal_axes(&self, barred: &[f64]) -> Option<[(f64, Vec<f64>); 2]> {
        let (size, across) = (self.correlations.width, |mut axes: Matrix| {
            axes.rows_mut().for_each(|axis| add_scaled(axis, -dot(axis, barred), barred));
            axes
        });
        let times = |axes: &Matrix| across(self.packed.products(&across(axes.clone()).values));
        let Eigen { values, vectors } = Eigen::leading(size, 2, ROUNDS, 0, times).ok()?;
        let spanned = |rank: usize| values.get(rank).filter(|&&variance| variance > 1e-9);
        Some([0, 1].map(|rank| spanned(rank).map_or((0.0, vec![0.0; size]), |&it| (it, vectors[rank].to_vec()))))
    }

    fn components(&self) -> Option<[Axis; 2]> {
        let (size, mut numbers) = (self.correlations.width, 1..);
        Some(self.principal_axes(&vec![0.0; size])?.map(|(variance, weights)| {
            let (number, share) = (numbers.next().unwrap_or(0), 100.0 * variance / size as f64);
            (format!("PC{number} ({share:.0}% of variance)"), weights)
        }))
    }

    /// The ridge regression of `outcome`.
    fn fitted_axis(&self, outcome: &[f64], factored: &Envelope) -> Vec<f64> {
        let present = outcome.iter().copied().enumerate().filter(|(_, y)| !y.is_nan()).collect_vec();
        let mean = present.iter().map(|(_, y)| y).sum::<f64>() / present.len() as f64;
        let product = |column| present.iter().map(|&(row, y)| self.sample.at(column, row) * (y - mean)).sum();
        let width = self.correlations.width;
        let mut axis = Matrix { values: unit((0..width).map(product).collect()), width };
        factored.solve(&mut axis);
        unit(axis.values)
    }

    /// With three or more classes, one axis for each of the two largest.
    fn toward(&self, target: &TargetProfile) -> Option<[Axis; 2]> {
        let factored = Envelope::dense(&self.correlations).factored(RIDGE);
        let classes = (0..target.classes.len()).sorted_by_key(|&class| std::cmp::Reverse(target.counts[class]));
        if let [first, second, _, ..] = classes.collect_vec()[..] {
            return Some([first, second].map(|class| {
                let belongs = |&y: &f64| if y.is_nan() { y } else { f64::from(y == class as f64) };
                let axis = self.fitted_axis(&target.sample.iter().map(belongs).collect_vec(), &factored);
                (format!("Best linear fit of {}", target.classes[class]), axis)
            }));
        }
        let fitted = self.fitted_axis(&target.sample, &factored);
        // Scores on any axis at right angles to this are uncorrelated with the fitted ones.
        let [(_, rest), _] = self.principal_axes(&unit(self.packed.products(&fitted).values))?;
        Some([(format!("Best linear fit of {}", target.column), fitted), ("Most of the rest".to_owned(), rest)])
    }
}

/// Zeros stay zeros, and what overflowed becomes zeros.
fn unit(mut axis: Vec<f64>) -> Vec<f64> {
    let length = dot(&axis, &axis).sqrt();
    axis.iter_mut().for_each(|weight| *weight = if length.is_normal() { *weight / length } else { 0.0 });
    axis
}

/// Each has a `title` and two `axes`, with the scores of `rows` of the sample and, if linear, the largest weights.
pub fn charts(profile: &Profile, rows: &[usize]) -> Vec<Value> {
    let Some(space) = Space::of(profile) else { return Vec::new() };
    let axis = |(label, weights): Axis| {
        let score = |&row: &usize| weights.iter().enumerate().map(|(column, w)| w * space.sample.at(column, row)).sum();
        let largest = profile.relations.columns.iter().zip(&weights).sorted_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let loadings = largest.take(LOADINGS_SHOWN).collect_vec();
        json!({"label": label, "scores": drawn(rows.iter().map(score)), "loadings": loadings})
    };
    let toward = profile.target.as_ref().and_then(|target| space.toward(target));
    let views = [("Principal components", space.components()), ("Toward the target", toward)].into_iter();
    let views = views.filter_map(|(title, axes)| Some(json!({"title": title, "axes": axes?.map(axis)})));
    let maps = profile.maps.iter().map(|(method, places)| {
        let axis = |(number, scores): (usize, &[f64])| {
            json!({"label": format!("{}{number}", method.name()), "scores": drawn(scores.iter().copied())})
        };
        json!({"title": method.title(), "axes": (1..).zip(places.rows()).map(axis).collect_vec()})
    });
    views.chain(maps).collect()
}
