use crate::arrays::map_numbers;
use crate::steps::finite;
use crate::steps::prelude::*;

const FLAG: &str = "{column}_outlier";
/// Makes the median absolute deviation of a normal distribution equal its standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;

/// Finds values strictly outside learned bounds, and flags, clips, blanks or removes them. Use it where a few wild
/// values would dominate a linear model. Missing is not an outlier. A column with no spread gets no bounds, with a
/// warning.
///
/// ```yaml
/// - outliers: {columns: [weight, claw_force], method: iqr, action: flag}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Outliers {
    /// The bounds, for a `threshold` t. iqr: Q1 − t·IQR and Q3 + t·IQR. zscore: mean ± t·σ. mad: median ±
    /// t·1.4826·MAD. quantile: the t and 1 − t quantiles.
    method: Method,
    /// By default 1.5 for iqr, 3 for zscore, 3.5 for mad and 0.01 for quantile.
    #[schemars(range(min = 0))]
    threshold: Option<f64>,
    /// `flag` adds `{column}_outlier`; `clip` and `blank` rewrite to the bound or to null; `remove` drops training
    /// rows.
    action: Action,
    /// Also writes the affected training rows, as they were before this step, to `outliers/`.
    export: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    #[default]
    Iqr,
    Zscore,
    Mad,
    Quantile,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Action {
    #[default]
    Flag,
    Clip,
    Blank,
    Remove,
}

impl Step for Outliers {
    fn signature(&self) -> Signature {
        let mut signature =
            Signature::on_numbers().asks(if self.method == Method::Zscore { &["moments"] } else { &["quantiles"] });
        signature.needs_table = self.export;
        match self.action {
            Action::Flag => signature.adds(FLAG, Kind::Flag),
            Action::Clip | Action::Blank => signature.rewrites(Kind::Numeric),
            Action::Remove => Signature { removes_rows: true, ..signature },
        }
    }

    fn check(&self) -> Result<()> {
        if self.method == Method::Quantile && self.threshold.is_some_and(|share| share >= 0.5) {
            return Err(
                Error::recipe("with `method: quantile`, `threshold` is a share under 0.5").in_option("threshold")
            );
        }
        Ok(())
    }
}

impl ColumnStep for Outliers {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let numbers = column.number()?;
        let bounds = self.bounds(&numbers, fit).await?;
        if bounds.is_none() {
            fit.warn(format!("`{}` has no spread, so none of its values counts as an outlier", column.name));
        }
        let [low, high] = [0, 1].map(|end| bounds.map(|bounds| bounds[end]).filter(|bound| bound.is_finite()));
        fit.learned(&column.name, json!({"low": low, "high": high}));
        let outside = ops::outside(&numbers, low, high);
        if self.export {
            fit.export("outliers", &outside, false);
        }
        match self.action {
            Action::Flag => fit.derive(column, FLAG, ops::flag(&outside), Kind::Flag),
            Action::Clip => fit.rewrite(column, ops::clamp(&numbers, low, high), Kind::Numeric),
            Action::Blank => fit.rewrite(column, Node::numbers(Blank { low, high }, [numbers]), Kind::Numeric),
            Action::Remove => fit.keep_rows(ops::not(&outside), false),
        }
        Ok(())
    }
}

impl Outliers {
    async fn bounds(&self, numbers: &Node, fit: &Fit<'_>) -> Result<Option<[f64; 2]>> {
        let (stats, threshold) = (&fit.stats, |default| self.threshold.unwrap_or(default));
        if stats.count_present(numbers).await? == 0 {
            return Ok(None);
        }
        let (inner, spread, reach) = match self.method {
            Method::Quantile => return stats.quantiles_at(numbers, [threshold(0.01), 1.0 - threshold(0.01)]).await,
            Method::Iqr => {
                let quartiles = stats.quantiles_at(numbers, [0.25, 0.75]).await?.unwrap_or_default();
                (quartiles, quartiles[1] - quartiles[0], threshold(1.5))
            }
            Method::Zscore => {
                let all = stats.moments(numbers).await?;
                ([all.mean(); 2], finite(all.variance())?.sqrt(), threshold(3.0))
            }
            Method::Mad => {
                let [centre] = stats.quantiles_at(numbers, [0.5]).await?.unwrap_or_default();
                let distances = Node::numbers(Distance { centre }, [numbers.clone()]);
                let [mad] = stats.quantiles_at(&distances, [0.5]).await?.unwrap_or_default();
                ([centre; 2], mad, threshold(3.5) * MAD_TO_SIGMA)
            }
        };
        Ok((spread > 0.0).then_some([inner[0] - reach * spread, inner[1] + reach * spread]))
    }
}

#[derive(Serialize, Deserialize)]
struct Distance {
    centre: f64,
}

#[typetag::serde(name = "distance_from")]
impl Op for Distance {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let centre = self.centre;
        Ok(map_numbers(block.floats(0), move |x| (x - centre).abs()))
    }
}

#[derive(Serialize, Deserialize)]
struct Blank {
    low: Option<f64>,
    high: Option<f64>,
}

#[typetag::serde(name = "blank")]
impl Op for Blank {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (low, high) = (self.low.unwrap_or(f64::MIN), self.high.unwrap_or(f64::MAX));
        Ok(map_numbers(block.floats(0), move |x| if (x < low) | (x > high) { f64::NAN } else { x }))
    }
}
