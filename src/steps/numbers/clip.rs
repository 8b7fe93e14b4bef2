use crate::steps::prelude::*;

/// Limits numbers to a range, so that a few extreme rows cannot dominate a model. Rewrites each column as Float64.
///
/// ```yaml
/// - clip: {columns: [weight], quantiles: [0.01, 0.99]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clip {
    /// Smaller values are raised to this.
    min: Option<f64>,
    /// Larger values are lowered to this.
    max: Option<f64>,
    /// Learns both bounds from the training rows, in place of `min` and `max`.
    quantiles: Option<[Share; 2]>,
}

impl Step for Clip {
    fn signature(&self) -> Signature {
        Signature::on_numbers().rewrites(Kind::Numeric).asks(if self.quantiles.is_some() {
            &["quantiles"]
        } else {
            &[]
        })
    }

    fn check(&self) -> Result<()> {
        match (self.min, self.max, self.quantiles) {
            (None, None, None) => Err(Error::recipe("give `min`, `max` or `quantiles`")),
            (None, None, Some([low, high])) if low > high => {
                Err(Error::recipe("the lower quantile comes first").in_option("quantiles"))
            }
            (Some(_), _, Some(_)) | (_, Some(_), Some(_)) => {
                Err(Error::recipe("give `quantiles` or `min` and `max`, not both").in_option("quantiles"))
            }
            (Some(min), Some(max), _) if min > max => Err(Error::recipe("`min` is above `max`").in_option("min")),
            _ => Ok(()),
        }
    }
}

impl ColumnStep for Clip {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let numbers = column.number()?;
        let [low, high] = match self.quantiles {
            Some(at) => fit
                .stats
                .quantiles_at(&numbers, at.map(|share| share.0))
                .await?
                .map_or([None; 2], |ends| ends.map(Some)),
            None => [self.min, self.max],
        };
        fit.learned(&column.name, json!({"low": low, "high": high}));
        fit.rewrite(column, ops::clamp(&numbers, low, high), Kind::Numeric);
        Ok(())
    }
}
