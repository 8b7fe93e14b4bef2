//! Fills from a least-squares fit on the other columns.

use itertools::Itertools;

use crate::arrays::{floats, mask, number_array};
use crate::stats::Gram;
use crate::steps::finite;
use crate::steps::prelude::*;

/// Each column has a fit on all the others, so the work grows as the fourth power of their number.
pub const MOST_COLUMNS: usize = 200;
/// A column is left out when what the earlier ones do not explain of it is this small a share of its spread.
const DEPENDENT: f64 = 1e-11;

/// `columns[own]` with predictions in its gaps, and the weights by name. Every column has some value.
pub async fn filled(columns: &[&Column], own: usize, fit: &Fit<'_>) -> Result<(Node, serde_json::Value)> {
    let stats = &fit.stats;
    let moments = in_order(columns.iter().map(|column| stats.moments(&column.node))).await?;
    let complete = |(column, all): (&&Column, &crate::kernels::moments::Moments)| {
        finite(all.variance()).map(|_| ops::fill_number(&column.node, all.mean()))
    };
    let complete = columns.iter().zip(&moments).map(complete).collect::<Result<Vec<_>>>()?;

    // All columns share the table of all rows, so each needs only that of its own gaps, unless those are most rows.
    let (numbers, rows, known) = (columns[own].node.number(), stats.count().await?, moments[own].count);
    let sums = if 2 * known < rows {
        Sums::of(&*stats.only(&numbers.present()).gram(&complete).await?, columns.len())
    } else if known == rows {
        Sums::of(&*stats.gram(&complete).await?, columns.len())
    } else {
        let gaps = stats.only(&ops::not(&numbers.present()));
        let (all, gaps) = futures::try_join!(stats.gram(&complete), gaps.gram(&complete))?;
        Sums::of(&all, columns.len()).without(&Sums::of(&gaps, columns.len()))
    };
    let spreads = moments.iter().map(|all| all.m2).collect_vec();
    let used = sums.weights(own, &spreads);
    let terms = used.iter().map(|&(other, weight)| Ok((finite(sums.means[other])?, finite(weight)?)));
    let op = Regressed { mean: finite(sums.means[own])?, terms: terms.collect::<Result<_>>()? };
    let inputs = [numbers].into_iter().chain(used.iter().map(|&(other, _)| complete[other].clone())).collect_vec();
    let weights = used.iter().map(|&(other, weight)| (columns[other].name.clone(), json!(weight)));
    Ok((Node::numbers(op, inputs), weights.collect::<serde_json::Map<_, _>>().into()))
}

/// Of some rows: the columns' means, and the sums of products of their distances from them.
struct Sums {
    rows: f64,
    means: Vec<f64>,
    products: Vec<Vec<f64>>,
}

impl Sums {
    fn of(gram: &Gram, size: usize) -> Self {
        Self {
            rows: gram.pair(0, 0).count,
            means: (0..size).map(|i| gram.pair(i, i).mean[0]).collect(),
            products: (0..size).map(|i| (0..size).map(|j| gram.pair(i, j).products).collect()).collect(),
        }
    }

    fn without(mut self, part: &Self) -> Self {
        let rest = self.rows - part.rows;
        let apart = part.means.iter().zip(&self.means).map(|(part, all)| part - all).collect_vec();
        for (i, row) in self.products.iter_mut().enumerate() {
            self.means[i] -= apart[i] * part.rows / rest;
            for (j, product) in row.iter_mut().enumerate() {
                *product -= part.products[i][j] + apart[i] * apart[j] * part.rows * self.rows / rest;
            }
        }
        Self { rows: rest, ..self }
    }

    /// Solves the normal equations by elimination, passing over columns that the earlier ones determine.
    fn weights(&self, own: usize, spreads: &[f64]) -> Vec<(usize, f64)> {
        let (mut rows, mut used) = (self.products.clone(), Vec::new());
        for pivot in (0..rows.len()).filter(|&pivot| pivot != own) {
            if rows[pivot][pivot] <= DEPENDENT * spreads[pivot] || spreads[pivot] == 0.0 {
                continue;
            }
            let unit = rows[pivot].iter().map(|x| x / rows[pivot][pivot]).collect_vec();
            for row in &mut rows {
                let factor = row[pivot];
                row.iter_mut().zip(&unit).for_each(|(x, unit)| *x -= factor * unit);
            }
            rows[pivot] = unit;
            used.push(pivot);
        }
        used.into_iter().map(|other| (other, rows[other][own])).collect()
    }
}

/// Its first input, or where that is missing `mean` plus a term for each further input.
#[derive(Serialize, Deserialize)]
struct Regressed {
    mean: f64,
    /// A centre and a weight.
    terms: Vec<(f64, f64)>,
}

#[typetag::serde(name = "regressed")]
impl Op for Regressed {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (mut values, others) = (block.floats(0).to_vec(), block.inputs[1..].iter().map(floats).collect_vec());
        for row in mask(block.floats(0), f64::is_nan).set_indices() {
            let terms = self.terms.iter().zip(&others).map(|((centre, weight), other)| weight * (other[row] - centre));
            values[row] = Some(self.mean + terms.sum::<f64>()).filter(|x| x.is_finite()).unwrap_or(f64::NAN);
        }
        Ok(number_array(values))
    }

    fn faults(&self, _: &[ArrayRef], result: &ArrayRef) -> Option<arrow::buffer::BooleanBuffer> {
        Some(mask(floats(result), f64::is_nan))
    }
}
