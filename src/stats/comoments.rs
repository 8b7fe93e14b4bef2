//! How columns vary together: for one pair, or for all pairs at once.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, Tree, statistic};
use crate::Result;
use crate::arrays::floats;
use crate::graph::Node;
use crate::kernels::gram::{CHUNK_ROWS, Panels};
use crate::kernels::moments::{Comoments, Moments};

/// A spread this small beside the sums that it was taken from is rounding error.
const ROUNDING: f64 = 1e-12;
/// A table up to this size is kept, so that the fits of several columns can share it.
const REMEMBERED_SUMS: usize = 1 << 16;

impl Stats {
    /// Over the rows where both are present.
    pub async fn comoments(&self, a: &Node, b: &Node) -> Result<Comoments> {
        Ok(*self.ask(OnePair, [a.number(), b.number()]).await?)
    }

    /// For every pair of `columns`, in one pass after their means are known.
    pub async fn gram(&self, columns: &[Node]) -> Result<Arc<Gram>> {
        self.gram_in_blocks(columns, self.blocks()).await
    }

    /// For [`Gram::product`] alone: a missing value counts as its column's centre.
    pub async fn gram_around(&self, columns: &[Node], centres: Vec<f64>) -> Result<Arc<Gram>> {
        self.ask(AllPairs { centres, gappy: Vec::new() }, columns.iter().map(Node::number).collect::<Vec<_>>()).await
    }

    /// As [`Stats::gram`] over some blocks alone, though centred on the means of all.
    pub async fn gram_in_blocks(&self, columns: &[Node], blocks: std::ops::Range<usize>) -> Result<Arc<Gram>> {
        let (moments, rows) = (super::in_order(columns.iter().map(|c| self.moments(c))).await?, self.count().await?);
        self.in_blocks(blocks)
            .ask(AllPairs::around(&moments, rows), columns.iter().map(Node::number).collect::<Vec<_>>())
            .await
    }
}

#[derive(Serialize, Deserialize)]
struct OnePair;
statistic!(OnePair, "comoments");

impl Statistic for OnePair {
    type Partial = Tree<Comoments>;
    type Answer = Comoments;

    fn start(&self) -> Self::Partial {
        Tree::default()
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        partial.push(block.number, Comoments::of(floats(&block.inputs[0]), floats(&block.inputs[1])), Comoments::merge);
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.append(later, Comoments::merge);
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Comoments> {
        Ok(partial.finish(Comoments::merge).unwrap_or_default())
    }
}

/// Products of centred columns, in which missing counts as 0, with what it takes to restrict them to the rows that
/// two columns share.
#[derive(Clone, Serialize, Deserialize)]
struct AllPairs {
    centres: Vec<f64>,
    /// The columns that have gaps, ascending.
    gappy: Vec<usize>,
}
statistic!(AllPairs, "gram");

pub struct Gram {
    shape: AllPairs,
    sums: Vec<f64>,
}

impl AllPairs {
    fn around(moments: &[Moments], rows: u64) -> Self {
        let centres = moments.iter().map(|all| all.mean()).map(|mean| if mean.is_nan() { 0.0 } else { mean }).collect();
        let gappy = (0..moments.len()).filter(|&column| moments[column].count < rows).collect();
        Self { centres, gappy }
    }

    /// The centred columns, and then a column of ones, whose products are the sums and the row count.
    fn width(&self) -> usize {
        self.centres.len() + 1
    }

    /// The lower triangle's square, and then for each column with gaps, over the rows that it has: the sums, the sums
    /// of squares, and the rows shared with each other column that has gaps.
    fn sections(&self) -> [usize; 4] {
        let (width, gappy) = (self.width(), self.gappy.len());
        [width * width, gappy * width, gappy * width, gappy * gappy]
    }
}

#[expect(clippy::ptr_arg, reason = "the tree holds vectors")]
fn add_all(sums: &mut Vec<f64>, more: &Vec<f64>) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Statistic for AllPairs {
    type Partial = Tree<Vec<f64>>;
    type Answer = Gram;

    fn remembered(&self) -> bool {
        self.sections().iter().sum::<usize>() <= REMEMBERED_SUMS
    }

    fn start(&self) -> Self::Partial {
        Tree::default()
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let (width, sections) = (self.width(), self.sections());
        let mut all = vec![0.0; sections.iter().sum()];
        let (products, rest) = all.split_at_mut(sections[0]);
        let (sums, rest) = rest.split_at_mut(sections[1]);
        let (squares, shared) = rest.split_at_mut(sections[2]);
        let (mut values, mut masks) = (Panels::new(width), Panels::new(self.gappy.len()));
        for start in (0..block.rows).step_by(CHUNK_ROWS) {
            let chunk = |column: usize| &floats(&block.inputs[column])[start..block.rows.min(start + CHUNK_ROWS)];
            let load = |panels: &mut Panels, squared: bool| {
                for (column, &centre) in self.centres.iter().enumerate() {
                    let centred = |x: f64| if x.is_nan() { 0.0 } else { x - centre };
                    panels.set(column, chunk(column), |x| centred(x) * if squared { centred(x) } else { 1.0 });
                }
                panels.set(width - 1, chunk(0), |_| 1.0);
            };
            load(&mut values, false);
            values.add_products(&values, true, products);
            if !self.gappy.is_empty() {
                for (mask, &column) in self.gappy.iter().enumerate() {
                    masks.set(mask, chunk(column), |x| f64::from(!x.is_nan()));
                }
                masks.add_products(&masks, false, shared);
                masks.add_products(&values, false, sums);
                load(&mut values, true);
                masks.add_products(&values, false, squares);
            }
        }
        partial.push(block.number, all, add_all);
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.append(later, add_all);
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Gram> {
        let sums = partial.finish(add_all).unwrap_or_else(|| vec![0.0; self.sections().iter().sum()]);
        Ok(Gram { shape: self.clone(), sums })
    }

    fn bytes(&self, partial: Option<&Self::Partial>) -> usize {
        8 * self.sections().iter().sum::<usize>() * (partial.map_or(0, Tree::held) + 1)
    }
}

impl Gram {
    /// Of one or more resident arrays of numbers, of equal length.
    pub fn of(columns: &[arrow::array::ArrayRef]) -> Result<Self> {
        let (rows, moments) = (columns[0].len(), columns.iter().map(|column| Moments::of::<false>(floats(column))));
        let shape = AllPairs::around(&moments.collect::<Vec<_>>(), rows as u64);
        let mut partial = shape.start();
        shape.add(&mut partial, &Block { number: 0, rows, inputs: columns })?;
        shape.finish(partial)
    }

    /// The sum of two centred columns' products. The index after the last stands for a column of ones.
    pub fn product(&self, i: usize, j: usize) -> f64 {
        self.sums[i.max(j) * self.shape.width() + i.min(j)]
    }

    /// Of columns `i` and `j`, over the rows where both are present.
    pub fn pair(&self, i: usize, j: usize) -> Comoments {
        let (width, sections) = (self.shape.width(), self.shape.sections());
        let product = |i: usize, j: usize| self.product(i, j);
        let mask = |column| self.shape.gappy.binary_search(&column).ok();
        let section = |index: usize| &self.sums[sections[..index].iter().sum()..];
        // The sum and the sum of squares of `column`, over the rows that `other` has.
        let sums = |column, other| match mask(other) {
            Some(mask) => [1, 2].map(|index| section(index)[mask * width + column]),
            None => [product(width - 1, column), product(column, column)],
        };
        let count = match (mask(i), mask(j)) {
            (Some(a), Some(b)) => section(3)[a * self.shape.gappy.len() + b],
            (Some(_), None) => sums(width - 1, i)[0],
            _ => sums(width - 1, j)[0],
        };
        if count == 0.0 {
            return Comoments::default();
        }
        let (a, b) = (sums(i, j), sums(j, i));
        let spread = |[sum, squares]: [f64; 2]| Some(squares - sum * sum / count).filter(|s| *s > ROUNDING * squares);
        Comoments {
            count,
            mean: [self.shape.centres[i] + a[0] / count, self.shape.centres[j] + b[0] / count],
            squares: [a, b].map(|sums| spread(sums).unwrap_or(0.0)),
            products: product(i, j) - a[0] * b[0] / count,
        }
    }
}
