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

    /// The leaf of a row whose `value` in each column is a raw number, or NaN for missing.
    #[inline]
    pub fn leaf(&self, value: impl Fn(usize) -> f64) -> usize {
        self.descend(|_, split| match value(split.column) {
            x if x.is_nan() => split.missing_left,
            x => split.below.is_none_or(|cut| x < cut),
        })
    }

    #[inline(always)]
    pub(super) fn descend(&self, mut goes_left: impl FnMut(usize, &Split) -> bool) -> usize {
        let mut at = if self.splits.is_empty() { -1 } else { 0 };
        while let Ok(index) = usize::try_from(at) {
            let split = &self.splits[index];
            at = split.children[usize::from(!goes_left(index, split))];
        }
        !at as usize
    }
}
