//! A value's place among the training quantiles, as scikit-learn's `QuantileTransformer` finds it.

use crate::arrays::{floats, map_numbers, number_array};
use crate::graph::Constant;
use crate::kernels::bins::bin;
use crate::kernels::logs::normal_quantile;
use crate::kernels::simd;
use crate::steps::prelude::*;

const QUANTILES: u64 = 1000;
/// The normal's tails end at this share, and values this near an end of the range count as at it.
const EDGE: f64 = 1e-7;

pub async fn fitted(numbers: &Node, normal: bool, fit: &Fit<'_>) -> Result<Node> {
    let parts = fit.stats.count().await?.clamp(2, QUANTILES) - 1;
    let quantiles = fit.stats.even_quantiles(numbers, parts).await?;
    Ok(Node::numbers_with(Ranked { normal }, [numbers.clone()], [Constant::new(number_array(quantiles))]))
}

#[derive(Serialize, Deserialize)]
struct Ranked {
    normal: bool,
}

/// The values from one quantile up to the next.
#[derive(Clone, Copy)]
struct Stretch {
    start: f64,
    half_width: f64,
    /// The position of `start` itself: the middle one, if several quantiles have that value.
    tied: f64,
}

fn stretches(quantiles: &[f64]) -> Vec<Stretch> {
    let stretch = |(index, &start): (usize, &f64)| Stretch {
        half_width: quantiles.get(index + 1).map_or(1.0, |next| next / 2.0 - start / 2.0),
        tied: (quantiles.partition_point(|&other| other < start) + index) as f64 / 2.0,
        start,
    };
    quantiles.iter().enumerate().map(stretch).collect()
}

#[typetag::serde(name = "rank")]
impl Op for Ranked {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (values, quantiles) = (block.floats(0), floats(block.tables[0].array()));
        let &[min, .., max] = quantiles else { return Ok(number_array(vec![f64::NAN; block.rows])) };
        let stretches = block.memo.get(&[], || Ok(stretches(quantiles)))?;
        let (stretches, parts) = (&stretches[..], (quantiles.len() - 1) as f64);
        // A column of tiny values would lie within a fixed margin altogether.
        let margin = if self.normal { EDGE * (max - min).min(1.0) } else { 0.0 };
        let share = move |x: f64, index: i32| {
            let Stretch { start, half_width, tied } = stretches[(index as usize).min(stretches.len() - 1)];
            let between = f64::from(index) + (x * 0.5 - start * 0.5) / half_width;
            let inside = (if x == start { tied } else { between }) / parts;
            let capped = if x >= max - margin { 1.0 } else { inside };
            if x <= min + margin { 0.0 } else { capped }
        };
        let shares = simd::zip(values, &bin(values, &quantiles[1..], 0), share);
        Ok(match self.normal {
            true => map_numbers(
                &shares,
                #[inline(always)]
                |share| normal_quantile(share.clamp(EDGE, 1.0 - EDGE)),
            ),
            false => map_numbers(&shares, |share| share),
        })
    }
}
