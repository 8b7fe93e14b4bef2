//! Methods that weigh all columns at once, from a table of every pair.

use itertools::Itertools;

use super::choice::{Choice, Cut, Mark};
use super::discrete::Discrete;
use crate::kernels::counts::entropy;
use crate::kernels::linalg::{Eigen, Matrix};
use crate::kernels::simplex;
use crate::stats::Stats;
use crate::steps::prelude::*;

pub const MOST_COLUMNS: usize = 1000;
/// So many pairs are asked for at a time.
const BATCH: usize = 4096;

/// The symmetric matrix of `entry(later, earlier)`, with `diagonal`.
async fn pairwise(diagonal: &[f64], entry: impl AsyncFn(usize, usize) -> Result<f64>) -> Result<Matrix> {
    let size = diagonal.len();
    let mut matrix = Matrix::from_fn(size, size, |i, j| if i == j { diagonal[i] } else { 0.0 });
    for pairs in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))).collect_vec().chunks(BATCH) {
        for (&(i, j), value) in pairs.iter().zip(in_order(pairs.iter().map(|&(i, j)| entry(i, j))).await?) {
            (matrix[i][j], matrix[j][i]) = (value, value);
        }
    }
    Ok(matrix)
}

/// Constant columns are left out: having no redundancy, they would attract weight.
fn varying(columns: &[(Discrete, f64)]) -> (Vec<usize>, Vec<&Discrete>, Vec<f64>) {
    let varying = columns.iter().enumerate().filter(|(_, (column, _))| column.entropy > 0.0);
    varying.map(|(place, (column, relevance))| (place, column, *relevance)).multiunzip()
}

/// Weights are rounded, so that those which differ by rounding error alone tie.
fn marks(columns: usize, places: &[usize], weights: &[f64]) -> Vec<Mark> {
    let mut marks = vec![Mark::scored(0.0); columns];
    places.iter().zip(weights).for_each(|(&place, x)| marks[place] = Mark::scored((x.abs() * 1e12).round() / 1e12));
    marks
}

/// Quadratic programming feature selection (Rodriguez-Lujan, Huerta, Elkan and Santa Cruz, 2010).
pub async fn qpfs(columns: &[(Discrete, f64)], alpha: Option<f64>, cut: &Cut<'_>, stats: &Stats) -> Result<Choice> {
    let (places, varying, relevance) = varying(columns);
    if places.is_empty() {
        return Ok(cut.by_score(marks(columns.len(), &[], &[])));
    }
    let entropies = varying.iter().map(|column| column.entropy).collect_vec();
    let mut shared = pairwise(&entropies, async |i, j| varying[i].mutual_information(varying[j], stats).await).await?;
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let alpha = alpha.unwrap_or_else(|| mean(&shared.values) / (mean(&shared.values) + mean(&relevance)));
    shared.values.iter_mut().for_each(|x| *x *= 1.0 - alpha);
    let (weights, settled) = simplex::minimise(&shared, &relevance.iter().map(|x| alpha * x).collect_vec());
    let mut choice = cut.by_score(marks(columns.len(), &places, &weights));
    choice.note("alpha", alpha);
    choice.warnings.extend((!settled).then(|| "the weights did not converge; `decorrelate` first may help".to_owned()));
    Ok(choice)
}

/// The spectral relaxation of conditional mutual information (Nguyen, Chan, Romano and Bailey, 2014).
pub async fn spec_cmi(columns: &[(Discrete, f64)], target: &Discrete, stats: &Stats) -> Result<Vec<Mark>> {
    let (places, varying, relevance) = varying(columns);
    if places.is_empty() {
        return Ok(marks(columns.len(), &[], &[]));
    }
    let classes = target.codes.size as u32;
    let with_target = varying.iter().map(|column| column.codes.pair(&target.codes)).collect::<Result<Vec<_>>>()?;
    // By the chain rule, I(Xᵢ; Y | Xⱼ) = I(Xᵢ, Xⱼ; Y) − I(Xⱼ; Y).
    let conditional = async |i: usize, j: usize| {
        let table = stats.joint(&varying[i].codes, &with_target[j]).await?;
        let pairs = table.0.chunk_by(|a, b| a.0[0] == b.0[0] && a.0[1] / classes == b.0[1] / classes);
        let of_pair = entropy(pairs.map(|cells| cells.iter().map(|cell| cell.1).sum()));
        Ok((of_pair + target.entropy - table.entropy() - relevance[i].midpoint(relevance[j])).max(0.0))
    };
    let eigen = Eigen::of(&pairwise(&relevance, conditional).await?)?;
    Ok(marks(columns.len(), &places, if eigen.values[0] > 0.0 { &eigen.vectors[0] } else { &[] }))
}
