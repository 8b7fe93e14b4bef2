//! Methods that fit one model to all the columns, and read its reliance on each.

use itertools::Itertools;

use super::choice::{Choice, Cut, Mark, ranked};
use super::method::Model;
use super::study::{Scale, Study, class_count, require_narrow};
use crate::arrays::floats;
use crate::kernels::models::{Architecture, Design, Group, Interactions, Lasso, Logistic, Penalised};
use crate::kernels::trees::{Forest, Growth, Importance, Labels};
use crate::stats::Stats;
use crate::steps::Outcome;
use crate::steps::prelude::*;

/// A field-aware machine keeps factors for every two fields.
const MOST_FIELDS: usize = 50;
/// Trees are grown this many at a time, so that their importances take little room.
const TREE_BATCH: usize = 256;

pub struct Shrinkage {
    pub model: Model,
    pub alpha: Option<f64>,
    /// What the penalty treats as one.
    pub groups: Vec<Group>,
    pub fields: Vec<Group>,
    pub factors: usize,
    pub units: usize,
    pub salt: u64,
}

impl Shrinkage {
    fn architecture(&self, columns: usize) -> Result<Architecture> {
        let (mut field_of, factors, fields) = (vec![0; columns], self.factors, self.fields.len());
        match self.model {
            Model::Mlp => Ok(Architecture::Network { units: self.units }),
            Model::Ffm if fields > MOST_FIELDS => Err(Error::recipe(format!(
                "its columns form {fields} fields, and ffm takes {MOST_FIELDS}; join some with `groups`, or try `model: fm`"
            ))
            .in_option("model")),
            Model::Ffm => {
                for (field, group) in self.fields.iter().enumerate() {
                    group.columns.iter().for_each(|&column| field_of[column] = field);
                }
                Ok(Architecture::Factors { field_of, fields, factors })
            }
            _ => Ok(Architecture::Factors { field_of, fields: 1, factors }),
        }
    }

    pub async fn choose(&self, columns: &[Column], study: &Study<'_>, cut: &Cut<'_>) -> Result<Choice> {
        require_narrow(columns.len())?;
        let architecture = self.architecture(columns.len())?;
        if self.model == Model::Linear && study.outcome.classes.is_none() {
            return Ok(self.shrink(&study.least_squares(columns).await?, study, cut));
        }
        let dealt = study.deal().await?;
        let resident = dealt.standardised(columns).await?;
        let design = Design::new(&dealt.cases, resident.columns());
        Ok(match self.model {
            Model::Linear => self.shrink(&Logistic(design), study, cut),
            _ => self.shrink(&Interactions { design, architecture, salt: self.salt }, study, cut),
        })
    }

    /// The models learn a standardised target, so alpha and the coefficients are converted to and from its unit.
    fn shrink(&self, model: &dyn Penalised, study: &Study<'_>, cut: &Cut<'_>) -> Choice {
        let (lasso, unit) =
            (Lasso { model, groups: &self.groups, resources: study.rows.resources() }, study.target.spread);
        let alpha = self.alpha.map_or_else(|| lasso.cross_validate(study.folds.size), |alpha| alpha / unit);
        let (lengths, converged) = lasso.fit(alpha, cut.costs.columns());
        let left_out = Mark { why: "the penalty sets its coefficient to 0".to_owned(), ..Mark::scored(0.0) };
        let marks =
            lengths.iter().map(|&length| if length > 0.0 { Mark::scored(unit * length) } else { left_out.clone() });
        let marks = marks.collect_vec();

        let mut group_of = vec![0; marks.len()];
        for (index, group) in self.groups.iter().enumerate() {
            group.columns.iter().for_each(|&column| group_of[column] = index);
        }
        let mut units = indexmap::IndexMap::<usize, Vec<usize>>::new();
        let order = ranked(&marks).into_iter().filter(|&column| lengths[column] > 0.0).collect_vec();
        order.iter().for_each(|&column| units.entry(group_of[column]).or_default().push(column));
        let mut choice = cut.in_order(units.values().map(Vec::as_slice), marks);
        choice.selected.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
        choice.note("model", self.model);
        choice.note("alpha", self.alpha.unwrap_or(alpha * unit));
        if !converged {
            choice
                .warnings
                .push("the solver did not converge, so the scores are rough; try a larger `alpha`".to_owned());
        }
        choice
    }
}

pub struct Woods {
    pub importance: Importance,
    pub trees: usize,
    pub depth: usize,
    pub min_leaf: usize,
    pub salt: u64,
}

impl Woods {
    /// Each column's mean importance over the trees.
    pub async fn marks(&self, columns: &[Column], outcome: &Outcome, rows: &Stats) -> Result<Vec<Mark>> {
        let (classes, scale) = (class_count(outcome)?, Scale::of_target(outcome, rows).await?);
        let target = scale.apply(floats(&rows.collect(&[outcome.number()]).await?[0]), |y| y);
        let binned = rows.binned(&columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?).await?;
        let forest = Forest {
            columns: binned.columns.iter().collect(),
            labels: Labels::new(&target, classes),
            growth: Growth::of_forest(columns.len(), classes.is_some(), self.depth, self.min_leaf),
            salt: self.salt,
        };
        let mut sums = vec![0.0; columns.len()];
        for first in (0..self.trees).step_by(TREE_BATCH) {
            let measure = |tree| forest.importances(first + tree, self.importance);
            for tree in rows.resources().map(TREE_BATCH.min(self.trees - first), measure) {
                sums.iter_mut().zip(tree).for_each(|(sum, more)| *sum += more);
            }
        }
        let unit = if self.importance == Importance::Permutation { scale.spread * scale.spread } else { 1.0 };
        Ok(sums.into_iter().map(|sum| Mark::scored(sum / self.trees as f64 * unit)).collect())
    }
}
