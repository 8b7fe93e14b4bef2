use std::collections::HashSet;

use crate::column::{Presence, Role, Shape};
use crate::steps::prelude::*;

/// Removes all features but these. Ids and the target stay. Use it when new input columns must not reach the model.
///
/// ```yaml
/// - keep: {columns: [weight, season]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keep {}

impl Step for Keep {
    fn signature(&self) -> Signature {
        Signature::named()
    }

    fn reshape(&self, shape: &mut Shape, picked: &[bool], _: &str) -> Result<()> {
        let mut picked = picked.iter();
        shape.columns.retain(|sketch| {
            picked.next() == Some(&true) || sketch.role != Role::Feature || sketch.presence == Presence::Family
        });
        Ok(())
    }
}

impl TableStep for Keep {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let kept: HashSet<_> = columns.iter().map(|column| &column.name).collect();
        let others =
            fit.table.columns.iter().filter(|column| column.role == Role::Feature && !kept.contains(&column.name));
        others.for_each(|column| fit.drop(column));
        Ok(())
    }
}
