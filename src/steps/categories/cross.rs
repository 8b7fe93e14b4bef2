use itertools::Itertools;

use crate::graph::ops::is_cross;
use crate::stats::Levels;
use crate::steps::combinations;
use crate::steps::prelude::*;

const NAME: &str = "{a}_x_{b}";
const RARE_UNDER: u32 = 5;

/// Joins categories into one, so that a linear model can learn what holds only for a combination. Values are joined
/// with `|`; a `|` or `\` inside a value gets a `\` before it; a missing part is `__missing__`. The step that encodes the
/// result warns if most of its levels are rare.
///
/// ```yaml
/// - cross: {columns: [season, water]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cross {
    /// Makes a column for each combination of this many, in place of one from them all.
    #[schemars(range(min = 2))]
    size: Option<usize>,
}

impl Step for Cross {
    fn signature(&self) -> Signature {
        Signature::named().may_add(NAME, Kind::Categorical)
    }

    fn columns_made(&self, taken: usize) -> f64 {
        combinations(taken, self.size.unwrap_or(taken))
    }
}

impl TableStep for Cross {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let size = self.size.unwrap_or(columns.len()).max(2);
        if columns.len() < size {
            return Err(
                Error::recipe(format!("it needs {size} columns, and has {}", columns.len())).in_option("columns")
            );
        }
        for group in columns.iter().combinations(size) {
            let rest = group[1..].iter().map(|column| &column.name).join("_x_");
            let node = ops::cross(group.iter().map(|column| column.node.clone()).collect());
            fit.add(
                group.iter().copied(),
                fit.name(NAME, &[("a", &group[0].name), ("b", &rest)]),
                node,
                Kind::Categorical,
            );
        }
        Ok(())
    }
}

/// For encoders, which count the levels anyway, so that `cross` itself needs no pass.
pub fn warn_if_mostly_rare(column: &Column, levels: &Levels, fit: &Fit<'_>) {
    if !is_cross(&column.node) {
        return;
    }
    let common = levels.counts.iter().filter(|&&count| count >= RARE_UNDER).count();
    // Levels that a limit left out are known to be rare only if one that it kept is.
    if common < levels.counts.len() && 2 * common < levels.distinct {
        let (name, rare, all) = (&column.name, levels.distinct - common, levels.distinct);
        fit.warn(format!(
            "{rare} of the {all} crossed levels of `{name}` are rare, with under {RARE_UNDER} rows; try `group_rare` or a coarser cross"
        ));
    }
}
