use arrow::buffer::BooleanBuffer;

use super::across::{fold, fold_beside};
use crate::arrays::{map_numbers, present};
use crate::graph::ops::Operation;
use crate::kernels::simd;
use crate::steps::prelude::*;

/// Rewrites each row to unit norm over its present values, so that only its proportions count. Use it for counts or
/// spectra whose total says nothing. An all-zero row stays.
///
/// ```yaml
/// - normalize: {columns: [carapace_width, carapace_length, weight], norm: l1}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Normalize {
    /// What becomes 1. l1: the sum of the magnitudes. l2: the sum of the squares. max: the largest magnitude.
    norm: Norm,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Norm {
    L1,
    #[default]
    L2,
    Max,
}

impl Step for Normalize {
    fn signature(&self) -> Signature {
        Signature::on_numbers().rewrites(Kind::Numeric)
    }
}

impl TableStep for Normalize {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let norm = Node::numbers(self.norm, columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?);
        fit.warn_of_faults(&columns[0].name, &norm, "are in rows too large to normalize, which became null");
        for column in columns {
            fit.rewrite(column, Operation::Divide.of(&column.node, &norm), Kind::Numeric);
        }
        Ok(())
    }
}

/// A power of two that brings `size` near 1, so that scaling by it is exact.
#[inline(always)]
fn scale_for(size: f64) -> f64 {
    f64::from_bits((2046 - (size.to_bits() >> 52).clamp(1, 2045)) << 52)
}

/// Each row's norm, or 1 in place of 0.
#[typetag::serde(name = "row_norm")]
impl Op for Norm {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let largest = || fold(block.inputs, 0.0, |most, x| if x.abs() > most { x.abs() } else { most });
        let norms = match self {
            Self::L1 => fold(block.inputs, 0.0, |sum, x| sum + x.abs()),
            Self::Max => largest(),
            Self::L2 => {
                // Squares of the values as they are could overflow or vanish.
                let scales = simd::map(&largest(), scale_for);
                let squares = fold_beside(block.inputs, &scales, 0.0, |sum, x, scale| sum + (x * scale) * (x * scale));
                simd::zip(&squares, &scales, |squares, scale| squares.sqrt() / scale)
            }
        };
        Ok(map_numbers(&norms, |norm| if norm == 0.0 { 1.0 } else { norm }))
    }

    fn faults(&self, _: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        Some(!present(result)?.inner())
    }
}
