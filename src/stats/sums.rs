//! Sums per code, exact enough that their order cannot matter.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::arrays::{codes, floats};
use crate::graph::Node;
use crate::graph::ops::Codes;
use crate::kernels::exact::{ExactSum, Wide};
use crate::{Error, Result};

impl Stats {
    /// The sum of a column's present values for each code.
    pub async fn sums(&self, column: &Node, by: &Codes) -> Result<Arc<Vec<Wide>>> {
        self.ask(Sums { size: by.size, squared: false }, [by.node.clone(), column.number()]).await
    }

    /// Likewise of their squares, precise enough to subtract the square of a large mean from.
    pub async fn square_sums(&self, column: &Node, by: &Codes) -> Result<Arc<Vec<Wide>>> {
        self.ask(Sums { size: by.size, squared: true }, [by.node.clone(), column.number()]).await
    }
}

#[derive(Serialize, Deserialize)]
struct Sums {
    size: usize,
    squared: bool,
}
statistic!(Sums, "sums");

impl Statistic for Sums {
    type Partial = Vec<ExactSum>;
    type Answer = Vec<Wide>;
    const REMEMBERED: bool = false;

    fn start(&self) -> Self::Partial {
        vec![ExactSum::default(); self.size]
    }

    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        for (&code, &x) in codes(&block.inputs[0]).iter().zip(floats(&block.inputs[1])).filter(|(_, x)| !x.is_nan()) {
            let sum = &mut partial[code as usize];
            if !self.squared {
                sum.add(x);
            } else if x.abs() < 1e140 {
                let square = Wide::product(x, x);
                sum.add(square.high);
                sum.add(square.low);
            } else {
                return Err(Error::data(format!("{x:e} is too large to square; clip or transform it first")));
            }
        }
        Ok(())
    }

    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()> {
        partial.iter_mut().zip(later).for_each(|(sum, more)| sum.merge(more));
        Ok(())
    }

    fn finish(&self, partial: Self::Partial) -> Result<Self::Answer> {
        Ok(partial.iter().map(ExactSum::value).collect())
    }

    fn bytes(&self, _: Option<&Self::Partial>) -> usize {
        self.size * size_of::<ExactSum>()
    }
}
