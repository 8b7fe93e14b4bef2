use indexmap::IndexMap;

use crate::arrays::from_json;
use crate::graph::Constant;
use crate::graph::ops::Codes;
use crate::steps::On;
use crate::steps::prelude::*;

/// Keeps a random share of the training rows, the same for the same `seed`. Use it to try a recipe quickly, or to thin
/// out a class that swamps the others. Held-out and applied rows all stay.
///
/// ```yaml
/// - sample: {fraction: {false: 0.25}}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// Each row's chance to stay, or a mapping from classes of the target to theirs. Rows of a class that is not
    /// listed, or of none, all stay.
    fraction: Fraction,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Fraction {
    All(Share),
    ByClass(IndexMap<String, Share>),
}

impl Step for Sample {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing).supervised(matches!(self.fraction, Fraction::ByClass(_)))
    }
}

impl TableStep for Sample {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let draws = ops::draw(fit.salt("sample"));
        let drawn = |share: Share| ops::outside(&draws, Some(share.0), None);
        match &self.fraction {
            Fraction::All(share) => fit.keep_rows(drawn(*share), false),
            Fraction::ByClass(shares) => {
                for (class, share) in shares {
                    let members = members(class, fit).await.map_err(|e| e.in_option(class).in_option("fraction"))?;
                    fit.keep_rows(ops::any_of(vec![ops::not(&members), drawn(*share)]), false);
                }
            }
        }
        Ok(())
    }
}

/// Boolean. A class that no row has is refused, since a misspelt one would thin nothing out.
async fn members(class: &str, fit: &Fit<'_>) -> Result<Node> {
    let Column { name, node, .. } = &fit.target()?.column;
    let unknown = || Error::recipe(format!("no row has the class `{class}` of `{name}`"));
    let level = Constant::new(from_json(&class.into(), node.data_type()).ok_or_else(unknown)?);
    let members = Codes::of_levels(node, &level).within(0..1);
    let everywhere = fit.stats.over(Default::default());
    if everywhere.only(&members).count().await? == 0 && everywhere.input_rows() > 0 {
        return Err(unknown());
    }
    Ok(members)
}
