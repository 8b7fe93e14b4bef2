//! The related columns of the sample on one scale, and maps of their rows.

use itertools::Itertools;

use super::Profile;
use crate::Result;
use crate::kernels::linalg::Matrix;
use crate::kernels::manifold::{Embedding, Mapping};
use crate::resources::Resources;

/// Missing values are at the mean.
pub struct Standardised<'a> {
    values: Vec<&'a [f64]>,
    means: Vec<f64>,
    /// One over the standard deviation, or 0 for a column that is constant in the sample.
    scales: Vec<f64>,
}

impl<'a> Standardised<'a> {
    /// `None` with under two columns or three rows.
    pub fn of(profile: &'a Profile) -> Option<Self> {
        let (columns, rows) = (&profile.relations.columns, profile.sample_rows as f64);
        let gram = profile.relations.gram.as_ref().filter(|_| columns.len() >= 2 && rows >= 3.0)?;
        let scale = |i| Some((rows / gram.pair(i, i).squares[0]).sqrt()).filter(|x| x.is_finite()).unwrap_or(0.0);
        let (means, scales) = (0..columns.len()).map(|i| (gram.pair(i, i).mean[0], scale(i))).unzip();
        let values = columns.iter().map(|&column| profile.columns[column].sample.numbers()).collect::<Option<_>>()?;
        Some(Self { values, means, scales })
    }

    pub fn at(&self, column: usize, row: usize) -> f64 {
        let x = self.values[column][row];
        if x.is_nan() { 0.0 } else { (x - self.means[column]) * self.scales[column] }
    }

    /// Of the profile that this was made from.
    pub fn correlations(&self, profile: &Profile) -> Option<Matrix> {
        let (Self { means, scales, .. }, gram) = (self, profile.relations.gram.as_ref()?);
        Some(Matrix::from_fn(means.len(), means.len(), |i, j| {
            let pair = gram.pair(i, j);
            let products = pair.products + pair.count * (pair.mean[0] - means[i]) * (pair.mean[1] - means[j]);
            products * scales[i] * scales[j] / profile.sample_rows as f64
        }))
    }
}

/// The places of the profile's plotted rows in a plane, or `None` if too few rows or columns differ.
pub(super) fn map(profile: &Profile, method: Embedding, salt: u64, resources: &Resources) -> Result<Option<Matrix>> {
    let Some(sample) = Standardised::of(profile) else { return Ok(None) };
    let rows = profile.plotted_rows().collect_vec();
    let (points, positions) =
        Matrix::from_fn(rows.len(), sample.means.len(), |row, column| sample.at(column, rows[row])).distinct_rows();
    if points.height() < 4 {
        return Ok(None);
    }
    let neighbours = method.usual_neighbours().min(points.height() - 1);
    let places = method.map(&points, Mapping { dimensions: 2, neighbours, salt, resources })?.places;
    Ok(Some(Matrix::from_fn(2, rows.len(), |axis, row| places[positions[row]][axis])))
}
