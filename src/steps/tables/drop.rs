use crate::column::{Presence, Shape};
use crate::steps::prelude::*;

/// Removes columns. Use it for what a model must not see. An input that nothing else uses is then never read.
///
/// ```yaml
/// - drop: {columns: [tag_depth]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drop {}

impl Step for Drop {
    fn signature(&self) -> Signature {
        Signature::named()
    }

    fn reshape(&self, shape: &mut Shape, picked: &[bool], _: &str) -> Result<()> {
        let mut picked = picked.iter();
        shape.columns.retain_mut(|sketch| {
            if picked.next() != Some(&true) {
                return true;
            }
            // Part of a family may stay, and so may a column whose kind is not known yet.
            sketch.presence = sketch.presence.max(Presence::Possible);
            sketch.presence == Presence::Family || sketch.kind.is_none()
        });
        Ok(())
    }
}

impl TableStep for Drop {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        columns.iter().for_each(|column| fit.drop(column));
        Ok(())
    }
}
