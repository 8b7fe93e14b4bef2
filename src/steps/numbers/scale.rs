use crate::steps::finite;
use crate::steps::prelude::*;

/// Puts numbers on a common scale, as linear models and distances need. Trees do not. A zero divisor becomes 1, and a
/// constant column centres to exactly 0.
///
/// ```yaml
/// - scale: {method: standard}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scale {
    /// standard: (x − mean)/σ, with the population's σ. mean: (x − mean)/(max − min). minmax: (x − min)/(max − min).
    /// maxabs: x/max|x|. robust: (x − median)/IQR.
    method: Method,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    #[default]
    Standard,
    Mean,
    Minmax,
    Maxabs,
    Robust,
}

impl Step for Scale {
    fn signature(&self) -> Signature {
        let asks = if self.method == Method::Robust { "quantiles" } else { "moments" };
        Signature::on_numbers().rewrites(Kind::Numeric).asks(&[asks])
    }
}

impl ColumnStep for Scale {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let numbers = column.number()?;
        let (centre, divisor) = if self.method == Method::Robust {
            let [q1, median, q3] = fit.stats.quantiles_at(&numbers, [0.25, 0.5, 0.75]).await?.unwrap_or_default();
            (median, q3 - q1)
        } else {
            let all = fit.stats.moments(&numbers).await?;
            match self.method {
                _ if all.count == 0 => (0.0, 1.0),
                Method::Mean => (all.mean(), all.max - all.min),
                Method::Minmax => (all.min, all.max - all.min),
                Method::Maxabs => (0.0, all.max.max(-all.min)),
                _ => (all.mean(), all.variance().sqrt()),
            }
        };
        let (centre, divisor) = (finite(centre)?, if divisor == 0.0 { 1.0 } else { finite(divisor)? });
        fit.learned(&column.name, json!({"centre": centre, "divisor": divisor}));
        let scaled = ops::scaled(&numbers, centre, divisor);
        fit.warn_of_faults(&column.name, &scaled, "are too large to scale, and became null");
        fit.rewrite(column, scaled, Kind::Numeric);
        Ok(())
    }
}
