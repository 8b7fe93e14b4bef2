//! Random forests (Breiman, 2001).

use super::{BinnedColumn, Grown, Growth, Labels, grow};
use crate::kernels::random::word;

/// Each tree depends on the seed and its own number alone, so trees can be grown on any thread.
pub struct Forest<'a> {
    pub columns: Vec<&'a BinnedColumn>,
    pub labels: Labels<'a>,
    pub growth: Growth,
    pub salt: u64,
}

impl Growth {
    /// For classes the square root of the columns compete at a split. For an amount all do, as in scikit-learn: with
    /// fewer, the weaker copies of a good column crowd out columns that add something.
    pub fn of_forest(columns: usize, classes: bool, depth: usize, min_leaf: usize) -> Self {
        let columns_per_split = if classes { (columns as f64).sqrt().ceil() as usize } else { columns };
        Self { depth, min_leaf, columns_per_split }
    }
}

impl Forest<'_> {
    /// A tree, and how many times each row was drawn for it. Rows with 0 are out of its bag.
    pub fn tree(&self, number: usize) -> (Grown, Vec<u16>) {
        let (rows, salt) = (self.labels.values().len() as u64, word(self.salt, number as u64));
        let mut weights = vec![0u16; rows as usize];
        (1..=rows).for_each(|draw| weights[(((word(salt, draw) >> 32) * rows) >> 32) as usize] += 1);
        (grow(&self.columns, self.labels, &weights, self.growth, word(salt, 0)), weights)
    }
}
