use super::scope;
use crate::column::Shape;
use crate::sql::{self, Expression};
use crate::steps::On;
use crate::steps::prelude::*;

/// Keeps the training rows that meet a condition. Use it for rows that a model should not learn from. Later steps
/// learn nothing from the others, and raise no error for them. The SQL is that of `derive`.
///
/// ```yaml
/// - filter: {where: "weight > 100 AND water IN ('lake', 'river')"}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// An SQL condition. A row for which it is null goes.
    #[serde(rename = "where")]
    condition: String,
    /// Filters held-out and applied rows too.
    #[serde(default)]
    at_apply: bool,
}

impl Filter {
    fn with_expression<T>(&self, work: impl FnOnce(Expression) -> Result<T>) -> Result<T> {
        Expression::parse(&self.condition).and_then(work).map_err(|error| error.in_option("where"))
    }
}

impl Step for Filter {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing)
    }

    fn check(&self) -> Result<()> {
        self.with_expression(|_| Ok(()))
    }

    fn reshape(&self, shape: &mut Shape, _: &[bool], _: &str) -> Result<()> {
        self.with_expression(|expression| match scope::stand_ins(&scope::sketches(&expression, shape)?) {
            Some(inputs) => expression.condition(&inputs).map(drop),
            None => Ok(()),
        })
    }
}

impl TableStep for Filter {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let keep = self.with_expression(|expression| {
            expression.condition(&scope::nodes(&scope::columns(&expression, &fit.table.columns)?))
        })?;
        fit.refuse_faults("where", &keep, sql::FAULT);
        fit.keep_rows(keep, self.at_apply);
        Ok(())
    }
}
