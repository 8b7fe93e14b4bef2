use itertools::Itertools;

use crate::column::MOST_COLUMNS;
use crate::steps::prelude::*;

const NAME: &str = "{a}_x_{b}";

/// Joins categories into one, so that a linear model can learn what holds only for a combination. Values are joined
/// with `|`; a `|` or `\` inside a value gets a `\` before it; a missing part is `__missing__`.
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
}

impl TableStep for Cross {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let size = self.size.unwrap_or(columns.len()).max(2);
        if columns.len() < size {
            return Err(
                Error::recipe(format!("it needs {size} columns, and has {}", columns.len())).in_option("columns")
            );
        }
        if (0..size).map(|i| (columns.len() - i) as f64 / (i + 1) as f64).product::<f64>() > MOST_COLUMNS as f64 {
            return Err(
                Error::recipe(format!("it would make more than the limit of {MOST_COLUMNS} columns")).in_option("size")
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
