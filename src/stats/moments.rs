//! Count, mean, extremes and central sums, of all rows or of each class.

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, Tree, statistic};
use crate::Result;
use crate::arrays::{Memo, codes, floats, to_numbers};
use crate::graph::Node;
use crate::graph::ops::{AsNumber, Codes, Lookup};
use crate::kernels::moments::Moments;
use crate::kernels::simd;

/// Up to here a masked pass per class beats sorting rows into classes.
const FEW_CLASSES: usize = 3;
/// A look-up's moments come from its level table unless that has more cells than this per row.
const CELLS_PER_ROW: usize = 4;

impl Stats {
    /// Of a column's present values, up to the second moment.
    pub async fn moments(&self, column: &Node) -> Result<Moments> {
        Ok(self.moments_of(column, None).await?[0])
    }

    /// Likewise, up to the fourth.
    pub async fn higher_moments(&self, column: &Node) -> Result<Moments> {
        Ok(self.ask(ClassMoments { classes: 1, higher: true }, [column.number()]).await?[0])
    }

    /// For each code of `classes`.
    pub async fn class_moments(&self, column: &Node, classes: &Codes) -> Result<Vec<Moments>> {
        self.moments_of(column, Some(classes)).await
    }

    async fn moments_of(&self, column: &Node, classes: Option<&Codes>) -> Result<Vec<Moments>> {
        let (numbers, size) = (column.number(), classes.map_or(1, |classes| classes.size));
        let lookup =
            numbers.op_as::<AsNumber>().map(|_| &numbers.inputs()[0]).filter(|n| n.op_as::<Lookup>().is_some());
        let Some(lookup) = lookup.filter(|n| n.tables()[0].array().len() * size <= CELLS_PER_ROW * self.input_rows())
        else {
            let inputs: Vec<_> = [numbers].into_iter().chain(classes.map(|classes| classes.node.clone())).collect();
            return Ok(self.ask(ClassMoments { classes: size, higher: false }, inputs).await?.to_vec());
        };
        let table = to_numbers(lookup.tables()[0].array(), &mut Memo::default())?;
        let keys = Codes { node: lookup.inputs()[0].clone(), size: table.len() };
        let counts = self.counts(&classes.map_or(Ok(keys.clone()), |classes| keys.pair(classes))?).await?;
        let cells =
            |class| floats(&table).iter().zip(counts.chunks_exact(size)).map(move |(&x, rows)| (x, rows[class]));
        Ok((0..size).map(|class: usize| Moments::weighted(cells(class))).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct ClassMoments {
    classes: usize,
    higher: bool,
}
statistic!(ClassMoments, "moments");

#[expect(clippy::ptr_arg, reason = "the tree holds vectors")]
fn merge(all: &mut Vec<Moments>, more: &Vec<Moments>) {
    all.iter_mut().zip(more).for_each(|(all, more)| all.merge(more));
}

impl Statistic for ClassMoments {
    type Partial = Tree<Vec<Moments>>;
    type Answer = Vec<Moments>;

    fn start(&self) -> Self::Partial {
        Tree::default()
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let of = if self.higher { Moments::of::<true> } else { Moments::of::<false> };
        let values = floats(&block.inputs[0]);
        let moments = match block.inputs.get(1).map(codes) {
            None => vec![of(values)],
            Some(classes) if self.classes <= FEW_CLASSES => {
                let only = |class| simd::zip(values, classes, move |x, own| if own == class { x } else { f64::NAN });
                (0..self.classes as i32).map(|class| of(&only(class))).collect()
            }
            Some(classes) => {
                let mut sorted = vec![Vec::new(); self.classes];
                values.iter().zip(classes).for_each(|(&x, &class)| sorted[class as usize].push(x));
                sorted.iter().map(|values| if values.is_empty() { Moments::default() } else { of(values) }).collect()
            }
        };
        partial.push(block.number, moments, merge);
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.append(later, merge);
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Self::Answer> {
        Ok(partial.finish(merge).unwrap_or_else(|| vec![Moments::default(); self.classes]))
    }

    fn bytes(&self, partial: Option<&Self::Partial>) -> usize {
        (partial.map_or(0, Tree::held) + 1) * self.classes * size_of::<Moments>()
    }
}
