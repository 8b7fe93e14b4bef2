use super::{power, rank};
use crate::arrays::map_numbers;
use crate::kernels::logs;
use crate::steps::prelude::*;

/// Rewrites skewed numbers so that their bulk is spread out and their tail drawn in, as linear models and distances
/// need. A value outside the function's domain becomes null, and is counted.
///
/// ```yaml
/// - transform: {columns: [weight, claw_force], function: yeo_johnson}
/// - transform: {columns: [carapace_width], function: normal}
/// - transform: {columns: [age], function: log1p}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transform {
    /// box_cox, for positive values, and yeo_johnson, for any, learn the maximum-likelihood λ in [−5, 5], and do not
    /// standardise. rank maps to [0, 1] and normal to a standard normal, as scikit-learn's `QuantileTransformer` does
    /// with 1,000 quantiles.
    function: Function,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Function {
    Log,
    Log1p,
    Log10,
    Sqrt,
    BoxCox,
    YeoJohnson,
    Rank,
    Normal,
}

impl Step for Transform {
    fn signature(&self) -> Signature {
        Signature::on_numbers().rewrites(Kind::Numeric).asks(match self.function {
            Function::BoxCox | Function::YeoJohnson => &["moments", "histogram"],
            Function::Rank | Function::Normal => &["quantiles"],
            _ => &[],
        })
    }
}

impl ColumnStep for Transform {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let (numbers, function) = (column.number()?, self.function);
        let (node, problem) = match function {
            Function::Log => (ops::logarithm(&numbers, false), "are not above 0"),
            Function::Log1p => (ops::logarithm(&numbers, true), "are not above -1"),
            Function::Log10 => (Node::numbers(Log10, [numbers]), "are not above 0"),
            Function::Sqrt => (Node::numbers(SquareRoot, [numbers]), "are negative"),
            Function::BoxCox => (power::fitted(column, false, fit).await?, "are not above 0, or are too large"),
            Function::YeoJohnson => (power::fitted(column, true, fit).await?, "are too large"),
            Function::Rank | Function::Normal => (
                rank::fitted(&numbers, function == Function::Normal, fit).await?,
                "had no training value to rank among",
            ),
        };
        fit.warn_of_faults(&column.name, &node, format!("{problem}, and became null"));
        fit.rewrite(column, node, Kind::Numeric);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Log10;

#[typetag::serde(name = "log10")]
impl Op for Log10 {
    #[expect(clippy::redundant_closure, reason = "only a closure is sure to be inlined")]
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(map_numbers(
            block.floats(0),
            #[inline(always)]
            |x| logs::log10(x),
        ))
    }
}

#[derive(Serialize, Deserialize)]
struct SquareRoot;

#[typetag::serde(name = "square_root")]
impl Op for SquareRoot {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(map_numbers(block.floats(0), f64::sqrt))
    }
}
