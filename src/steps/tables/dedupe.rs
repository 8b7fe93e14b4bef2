use super::scope;
use crate::steps::On;
use crate::steps::prelude::*;

/// Keeps the first training row of each set of equal ones. Use it where retries or overlapping exports repeat rows.
/// Rows are compared value by value, and missing values equal each other. Without `columns`, ids and the target count
/// too. Held-out and applied rows all stay.
///
/// ```yaml
/// - dedupe: {columns: [port, season, age]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dedupe {}

impl Step for Dedupe {
    fn signature(&self) -> Signature {
        Signature::new(On::Everything).asks(&["repeated rows"])
    }
}

impl TableStep for Dedupe {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.keep_rows(ops::not(&fit.stats.repeats(&scope::nodes(columns)).await?), false);
        Ok(())
    }
}
