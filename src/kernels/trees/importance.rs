//! How much one tree of a forest rests on each column.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Forest, Grown};
use crate::kernels::random::word;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Importance {
    /// How much a tree's squared error rises, in the rows that it did not learn from, when the column is shuffled.
    #[default]
    Permutation,
    /// The column's share of the fall in impurity.
    Impurity,
    /// Its share of the splits.
    Splits,
    /// 1/(1 + d), where d is the depth of its highest split and the root's is 0.
    Depth,
}

impl Forest<'_> {
    /// Grows a tree, and measures each column in it.
    pub fn importances(&self, number: usize, importance: Importance) -> Vec<f64> {
        let (grown, weights) = self.tree(number);
        if importance == Importance::Permutation {
            let out_of_bag: Vec<usize> = (0..weights.len()).filter(|&row| weights[row] == 0).collect();
            return self.rises_in_error(&grown, &out_of_bag, word(!self.salt, number as u64));
        }
        let mut scores = vec![0.0f64; self.columns.len()];
        for split in &grown.records {
            let score = &mut scores[split.column];
            *score = match importance {
                Importance::Depth => score.max(1.0 / (1 + split.depth) as f64),
                Importance::Splits => *score + 1.0,
                _ => *score + split.gain,
            };
        }
        let total: f64 = scores.iter().sum();
        if importance != Importance::Depth && total > 0.0 {
            scores.iter_mut().for_each(|score| *score /= total);
        }
        scores
    }

    /// Each row borrows one column at a time from a partner. Only the columns on its path can move it, and only from
    /// the first split at which the partner would turn the other way.
    fn rises_in_error(&self, grown: &Grown, rows: &[usize], draw: u64) -> Vec<f64> {
        let mut rises = vec![0.0; self.columns.len()];
        // Partners are a random distance away, so that both are read in order.
        let distance = 1 + (draw % (rows.len().max(2) - 1) as u64) as usize;
        let (mut path, mut moved) = (Vec::new(), vec![usize::MAX; rises.len()]);
        for (&row, &partner) in rows.iter().zip(rows.iter().cycle().skip(distance)) {
            let turn = |index: usize, column: usize, row| grown.records[index].goes_left(self.columns[column].bin(row));
            let (output, value) = self.labels.output(row);
            // Less the square of `value`, which cancels.
            let error = |means: &[f64]| means.iter().map(|mean| mean * mean).sum::<f64>() - 2.0 * value * means[output];
            path.clear();
            let leaf = grown.tree.descend(|index, split| {
                let left = turn(index, split.column, row);
                if left != turn(index, split.column, partner) && std::mem::replace(&mut moved[split.column], row) != row
                {
                    path.push((split.column, split.children[usize::from(left)]));
                }
                left
            });
            let before = error(grown.mean(leaf));
            for &(borrowed, other_side) in &path {
                let source = |column| if column == borrowed { partner } else { row };
                let leaf =
                    grown.tree.descend_from(other_side, |index, split| turn(index, split.column, source(split.column)));
                rises[borrowed] += error(grown.mean(leaf)) - before;
            }
        }
        rises.iter().map(|rise| rise / rows.len().max(1) as f64).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::uniform;
    use crate::kernels::trees::{BinnedColumn, Growth, Labels};

    #[test]
    fn following_paths_equals_predicting_every_row_again() {
        let raw = [1, 2, 3].map(|salt| (0..300).map(|row| uniform(salt, row)).collect::<Vec<_>>());
        let target: Vec<f64> = (0..300).map(|row| raw[0][row] * raw[1][row]).collect();
        let binned = raw.each_ref().map(|values| BinnedColumn::new(values));
        let growth = Growth::of_forest(3, false, 6, 2);
        let forest = Forest { columns: binned.iter().collect(), labels: Labels::Amounts(&target), growth, salt: 1 };
        let (grown, rows) = (forest.tree(0).0, (0..300).collect::<Vec<_>>());
        let error = |shuffled: usize| {
            let bin = |row, column: usize| binned[column].bin(if column == shuffled { (row + 8) % 300 } else { row });
            rows.iter().map(|&row| (grown.predict(|column| bin(row, column))[0] - target[row]).powi(2)).sum::<f64>()
        };
        for (column, rise) in forest.rises_in_error(&grown, &rows, 7).into_iter().enumerate() {
            assert!((rise - (error(column) - error(3)) / 300.0).abs() < 1e-12);
        }
    }
}
