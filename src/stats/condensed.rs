//! A few thousand weighted points that stand in for a column in the sum of any smooth function of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Extent, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::floats;
use crate::graph::Node;
use crate::kernels::simd;

const CELLS: usize = 1 << 13;
/// A value's place within its cell has this many bits. Being integers, their sums do not depend on order.
const PLACE_BITS: u32 = 16;
const LAST_PLACE: f64 = ((CELLS << PLACE_BITS) - 1) as f64;

impl Stats {
    /// Values and weights. The range, whose ends must differ, is cut into equal cells, and each cell's values become
    /// two points with their mean and variance. A sum over them errs only by the function's third derivative.
    pub async fn condensed(&self, column: &Node, Extent { min, max, .. }: Extent) -> Result<Arc<Vec<(f64, f64)>>> {
        self.ask(Condensed { min, range: max - min }, [column.number()]).await
    }
}

#[derive(Serialize, Deserialize)]
struct Condensed {
    min: f64,
    range: f64,
}
statistic!(Condensed, "condensed");

impl Statistic for Condensed {
    /// Each cell's count, and the sums of its places and their squares. One more cell takes the missing values.
    type Partial = Vec<[u64; 3]>;
    type Answer = Vec<(f64, f64)>;

    fn start(&self) -> Self::Partial {
        vec![[0; 3]; CELLS + 1]
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let Self { min, range } = *self;
        let place = move |x: f64| {
            let place = if x.is_nan() { LAST_PLACE + 1.0 } else { ((x - min) / range).clamp(0.0, 1.0) * LAST_PLACE };
            // Adding 2^52 rounds it into the lowest bits.
            (place + (1u64 << 52) as f64).to_bits() as u32
        };
        for place in simd::map(floats(&block.inputs[0]), place) {
            let (cell, within) = (&mut partial[(place >> PLACE_BITS) as usize], u64::from(place % (1 << PLACE_BITS)));
            *cell = [cell[0] + 1, cell[1] + within, cell[2] + within * within];
        }
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.as_flattened_mut().iter_mut().zip(later.as_flattened()).for_each(|(sum, more)| *sum += more);
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Self::Answer> {
        let points = |(cell, sums): (usize, &[u64; 3])| {
            let [count, sum, squares] = sums.map(u128::from);
            let (rows, spread) = (count as f64, ((count * squares - sum * sum) as f64).sqrt());
            let value = |off: f64| ((cell << PLACE_BITS) as f64 + (sum as f64 + off) / rows) / LAST_PLACE;
            [-spread, spread].map(|off| (self.min + value(off) * self.range, rows / 2.0))
        };
        Ok(partial[..CELLS].iter().enumerate().filter(|(_, sums)| sums[0] > 0).flat_map(points).collect())
    }

    fn bytes(&self, _: Option<&Self::Partial>) -> usize {
        CELLS * size_of::<[u64; 3]>()
    }
}
