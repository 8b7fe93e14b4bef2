//! A learned tree, as it is stored and applied.

use serde::{Deserialize, Serialize};

/// Leaves are numbered from 0, left to right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DecisionTree {
    /// The root comes first. With none, the tree is one leaf.
    pub(super) splits: Vec<Split>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Split {
    pub column: usize,
    /// Smaller values go left. With `None`, every present value does.
    pub below: Option<f64>,
    pub missing_left: bool,
    /// Left, then right: a later split's index, or −1 − leaf.
    pub children: [i32; 2],
}

impl DecisionTree {
    pub fn leaves(&self) -> usize {
        self.splits.len() + 1
    }

    /// Numbers the columns that it splits on from 0, and returns their former numbers, ascending.
    pub fn renumber_columns(&mut self) -> Vec<usize> {
        let mut used: Vec<usize> = self.splits.iter().map(|split| split.column).collect();
        used.sort_unstable();
        used.dedup();
        self.splits.iter_mut().for_each(|split| split.column = used.partition_point(|&other| other < split.column));
        used
    }

    /// The leaf of a row whose `value` in each column is a raw number, or NaN for missing.
    #[inline]
    pub fn leaf(&self, value: impl Fn(usize) -> f64) -> usize {
        self.descend(|_, split| match value(split.column) {
            x if x.is_nan() => split.missing_left,
            x => split.below.is_none_or(|cut| x < cut),
        })
    }

    #[inline(always)]
    pub(super) fn descend(&self, goes_left: impl FnMut(usize, &Split) -> bool) -> usize {
        self.descend_from(if self.splits.is_empty() { -1 } else { 0 }, goes_left)
    }

    /// `at` is as a split stores its children.
    #[inline(always)]
    pub(super) fn descend_from(&self, mut at: i32, mut goes_left: impl FnMut(usize, &Split) -> bool) -> usize {
        while let Ok(index) = usize::try_from(at) {
            let split = &self.splits[index];
            at = split.children[usize::from(!goes_left(index, split))];
        }
        !at as usize
    }
}
