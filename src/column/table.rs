//! What a step sees: named columns, and which rows are still in play.

use super::{Column, find_name};
use crate::Result;
use crate::graph::{Node, Rows, ops};

#[derive(Clone, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: RowSets,
}

/// The rows that steps have left so far.
#[derive(Clone, Default)]
pub struct RowSets {
    /// Of the training side.
    pub kept_in_training: Rows,
    /// Of held-out and applied rows.
    pub kept_elsewhere: Rows,
    /// Boolean, once a `split` is bound: whether a row is held out.
    pub held_out: Option<Node>,
}

impl RowSets {
    pub fn training(&self) -> Rows {
        self.held_out.as_ref().map_or_else(|| self.kept_in_training.clone(), |held| self.kept_in_training.and_not(held))
    }

    /// On either side of the split.
    pub fn live(&self) -> Rows {
        match self.holdout() {
            Some(holdout) if self.kept_in_training.0.is_some() => {
                Rows(Some(ops::any_of(self.training().0.into_iter().chain(holdout.0).collect())))
            }
            _ => self.kept_in_training.clone(),
        }
    }

    pub fn holdout(&self) -> Option<Rows> {
        self.held_out.as_ref().map(|held| self.kept_elsewhere.and(held))
    }
}

impl Table {
    pub fn find(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[find_name(name, self.columns.iter().map(|column| column.name.as_str()))?])
    }
}
