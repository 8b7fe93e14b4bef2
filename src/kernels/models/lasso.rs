//! The lasso and the group lasso of any model: a path of penalties, each fit starting from the one before.

use crate::resources::Resources;

/// The falling path spans this ratio in this many steps.
const PATH_RATIO: f64 = 1e-3;
const PATH_STEPS: u32 = 40;

/// Columns that enter or leave a model together.
#[derive(Clone)]
pub struct Group {
    pub columns: Vec<usize>,
    pub weight: f64,
}

impl Group {
    /// Of its parameters, where each column has `width` in a row.
    pub(super) fn length(&self, parameters: &[f64], width: usize) -> f64 {
        let own = self.columns.iter().flat_map(|column| &parameters[column * width..][..width]);
        own.map(|x| x * x).sum::<f64>().sqrt()
    }

    pub(super) fn penalty(groups: &[Self], parameters: &[f64], width: usize) -> f64 {
        groups.iter().map(|group| group.weight * group.length(parameters, width)).sum()
    }
}

/// A model whose mean loss can be minimised with alpha·Σ weight·‖parameters of the group‖ added.
pub trait Penalised: Sync {
    fn outputs(&self) -> usize {
        1
    }

    /// How many parameters each column has. They come first, column by column.
    fn width(&self) -> usize {
        1
    }

    /// How many alphas in a row may fail to beat the best before the rest are passed over.
    fn patience(&self) -> usize {
        6
    }

    fn start(&self) -> Vec<f64>;

    /// Those worth trying, in order: at least two.
    fn alphas(&self, groups: &[Group]) -> Vec<f64>;

    /// Returns whether it converged.
    fn descend(&self, output: usize, fold: Option<usize>, groups: &[Group], alpha: f64, parameters: &mut [f64])
    -> bool;

    /// Summed over the rows of `fold`.
    fn loss(&self, output: usize, fold: usize, parameters: &[f64]) -> f64;
}

/// From the least alpha that empties a linear model, given each output's gradient there.
pub(super) fn falling_alphas(groups: &[Group], gradients: &[Vec<f64>], rows: f64) -> Vec<f64> {
    let pulls =
        gradients.iter().flat_map(|gradient| groups.iter().map(|group| group.length(gradient, 1) / group.weight));
    let first = pulls.fold(0.0, f64::max) / rows;
    (0..=PATH_STEPS).map(|step| first * libm::pow(PATH_RATIO, f64::from(step) / f64::from(PATH_STEPS))).collect()
}

pub struct Lasso<'a> {
    pub model: &'a dyn Penalised,
    pub groups: &'a [Group],
    pub resources: &'a Resources,
}

impl Lasso<'_> {
    /// The alpha with the least loss in the folds that were left out.
    pub fn cross_validate(&self, folds: usize) -> f64 {
        let Self { model, groups, resources } = *self;
        let mut states = vec![model.start(); folds * model.outputs()];
        let (alphas, mut best) = (model.alphas(groups), (0, f64::INFINITY));
        for (index, &alpha) in alphas.iter().enumerate() {
            let advance = |job: usize| {
                let (output, fold, mut parameters) = (job / folds, job % folds, states[job].clone());
                model.descend(output, Some(fold), groups, alpha, &mut parameters);
                (model.loss(output, fold, &parameters), parameters)
            };
            let losses: Vec<f64>;
            (losses, states) = resources.map(states.len(), advance).into_iter().unzip();
            match losses.iter().sum() {
                loss if loss < best.1 => best = (index, loss),
                _ if index - best.0 >= model.patience() => break,
                _ => {}
            }
        }
        alphas[best.0]
    }

    /// The length of each column's parameters, learned from every row, and whether the solver converged.
    pub fn fit(&self, alpha: f64, columns: usize) -> (Vec<f64>, bool) {
        let Self { model, groups, resources } = *self;
        let alphas = model.alphas(groups);
        let on_the_way = |passed: &&f64| if alphas[0] < alphas[1] { **passed < alpha } else { **passed > alpha };
        let fits = resources.map(model.outputs(), |output| {
            let mut parameters = model.start();
            for &passed in alphas.iter().step_by(model.patience()).take_while(on_the_way) {
                model.descend(output, None, groups, passed, &mut parameters);
            }
            (model.descend(output, None, groups, alpha, &mut parameters), parameters)
        });
        let length = |column: usize| {
            let own = fits.iter().flat_map(|fit| &fit.1[column * model.width()..][..model.width()]);
            own.map(|x| x * x).sum::<f64>().sqrt()
        };
        ((0..columns).map(length).collect(), fits.iter().all(|fit| fit.0))
    }
}
