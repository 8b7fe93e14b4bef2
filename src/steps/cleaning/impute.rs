use serde_json::Value;

use crate::arrays::{Memo, floats, from_json, is_number, to_json, to_numbers};
use crate::graph::ops::MISSING_LEVEL;
use crate::stats::LevelLimits;
use crate::steps::prelude::*;

const INDICATOR: &str = "{column}_was_missing";

/// Fills missing values, and drops columns that have too many. Most models need it first. A column with no value at
/// all is dropped, with a warning.
///
/// ```yaml
/// - impute: {drop_above: 0.6, numeric: median, categorical: category, indicator: true}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Impute {
    /// Drops columns whose missing share is greater.
    drop_above: Option<Share>,
    /// What fills numbers. The median and the mean give Float64; the mode and a constant keep the type.
    numeric: NumberFill,
    /// What fills categories. `category` is the level `__missing__`.
    categorical: LevelFill,
    /// Adds the flag `{column}_was_missing` for each kept column that had a missing value at fit.
    indicator: bool,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NumberFill {
    #[default]
    Median,
    Mean,
    Mode,
    None,
    Constant(f64),
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum LevelFill {
    #[default]
    Category,
    Mode,
    None,
    Constant(Value),
}

impl Step for Impute {
    fn signature(&self) -> Signature {
        let signature =
            Signature::on(&[Kind::Numeric, Kind::Categorical]).rewrites(None).may_drop().asks(match self.numeric {
                NumberFill::Median => &["moments", "quantiles"],
                NumberFill::Mode => &["moments", "levels"],
                _ => &["moments"],
            });
        if self.indicator { signature.may_add(INDICATOR, Kind::Flag) } else { signature }
    }
}

impl ColumnStep for Impute {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let (rows, present) = (fit.stats.count().await?, fit.stats.count_present(&column.node).await?);
        let missing = (rows - present) as f64 / rows as f64;
        if present == 0 || self.drop_above.is_some_and(|limit| missing > limit.0) {
            if self.drop_above.is_none_or(|limit| missing <= limit.0) {
                fit.warn(format!("`{}` has no value at all, and was dropped", column.name));
            }
            fit.learned(&column.name, json!({"missing": missing, "dropped": true}));
            fit.drop(column);
            return Ok(());
        }
        let numeric = column.kind != Kind::Categorical && is_number(column.node.data_type());
        let filled =
            if numeric { self.fill_numbers(column, fit).await? } else { self.fill_levels(column, fit).await? };
        fit.learned(&column.name, json!({"missing": missing, "fill": filled.as_ref().map(|(_, value)| value)}));
        if let Some((node, _)) = filled {
            let kind = match node.data_type() {
                same if same == column.node.data_type() => column.kind,
                other => Kind::of(other),
            };
            fit.rewrite(column, node, kind);
        }
        if self.indicator && present < rows {
            let values = if numeric { column.node.number() } else { column.node.clone() };
            fit.derive(column, INDICATOR, ops::flag(&ops::not(&values.present())), Kind::Flag);
        }
        Ok(())
    }
}

impl Impute {
    async fn fill_numbers(&self, column: &Column, fit: &Fit<'_>) -> Result<Option<(Node, Value)>> {
        let value = match self.numeric {
            NumberFill::None => return Ok(None),
            NumberFill::Mode => return keeping_type(column, mode(column, fit).await?).map(Some),
            NumberFill::Constant(value) => {
                let data_type = column.node.data_type();
                let unfit = || format!("its type, {data_type}, cannot hold {value}; cast it to float first");
                let value =
                    from_json(&value.into(), data_type).ok_or_else(|| Error::recipe(unfit()).in_option("numeric"))?;
                return keeping_type(column, value).map(Some);
            }
            NumberFill::Median => fit.stats.quantiles_at(&column.node, [0.5]).await?.map_or(0.0, |[median]| median),
            NumberFill::Mean => crate::steps::finite(fit.stats.moments(&column.node).await?.mean())?,
        };
        Ok(Some((ops::fill_number(&column.node, value), value.into())))
    }

    async fn fill_levels(&self, column: &Column, fit: &Fit<'_>) -> Result<Option<(Node, Value)>> {
        let level = match &self.categorical {
            LevelFill::None => return Ok(None),
            LevelFill::Mode => return keeping_type(column, mode(column, fit).await?).map(Some),
            LevelFill::Category => &MISSING_LEVEL.into(),
            LevelFill::Constant(level) => level,
        };
        if let Some(value) = from_json(level, column.node.data_type()) {
            return keeping_type(column, value).map(Some);
        }
        // Integer levels become strings, so that a word can stand among them.
        let value = from_json(level, &DataType::Utf8).filter(|_| column.kind == Kind::Categorical);
        let unfit = || Error::recipe(format!("a {} column cannot be filled with {level}", column.kind));
        Ok(Some((
            ops::fill(&ops::text(&column.node), value.ok_or_else(|| unfit().in_option("categorical"))?),
            level.clone(),
        )))
    }
}

async fn mode(column: &Column, fit: &Fit<'_>) -> Result<ArrayRef> {
    let commonest = LevelLimits { min_count: 0, max_levels: Some(1) };
    Ok(fit.stats.levels_within(&column.node, commonest).await?.values.array().clone())
}

fn keeping_type(column: &Column, value: ArrayRef) -> Result<(Node, Value)> {
    let shown = to_json(&value, 0);
    if *column.node.data_type() == DataType::Float64 {
        return Ok((ops::fill_number(&column.node, floats(&to_numbers(&value, &mut Memo::default())?)[0]), shown));
    }
    Ok((ops::fill(&column.node, value), shown))
}
