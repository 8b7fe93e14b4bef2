use serde_json::Value;

use super::{by_group, regression};
use crate::arrays::{Memo, floats, from_json, is_number, number_array, to_json, to_numbers};
use crate::graph::ops::{Codes, MISSING_LEVEL};
use crate::stats::LevelLimits;
use crate::steps::prelude::*;

const INDICATOR: &str = "{column}_was_missing";

/// Fills missing values, and drops columns that have too many. Most models need it first. A column with no value at
/// all is dropped, with a warning.
///
/// ```yaml
/// - impute: {columns: [weight, carapace_width, carapace_length], numeric: regression}
/// - impute: {columns: [claw_force, season], by: [water], categorical: mode}
/// - impute: {drop_above: 0.6, numeric: median, categorical: category, indicator: true}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Impute {
    /// Drops columns whose missing share is greater.
    drop_above: Option<Share>,
    /// What fills numbers. The mode and a constant keep the type; the others give Float64. `regression` is least squares
    /// on the other numeric columns that the step keeps, each filled with its mean, and takes up to 200 columns.
    numeric: NumberFill,
    /// What fills categories. `category` is the level `__missing__`.
    categorical: LevelFill,
    /// Takes the median, mean or mode of the row's group in these columns, and of the whole column where the group is
    /// unseen or has no value. A column that comes from the target is never filled by group, since that would leak.
    by: OneOrMany<String>,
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
    Regression,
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
        let mut signature = Signature::on(&[Kind::Numeric, Kind::Categorical])
            .rewrites(None)
            .may_drop()
            .asks(match self.numeric {
                NumberFill::Median => &["moments", "quantiles"],
                NumberFill::Mode => &["moments", "levels"],
                NumberFill::Regression => &["moments", "co-moments"],
                _ => &["moments"],
            })
            .keys("by", self.by.iter());
        signature.needs_table = matches!(self.numeric, NumberFill::Regression);
        if self.indicator { signature.may_add(INDICATOR, Kind::Flag) } else { signature }
    }

    fn check(&self) -> Result<()> {
        if !self.by.is_empty() && matches!(self.numeric, NumberFill::Regression) {
            return Err(Error::recipe("`by` goes with a median, mean or mode, not with `regression`").in_option("by"));
        }
        Ok(())
    }
}

impl ColumnStep for Impute {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let (rows, present) = (fit.stats.count().await?, fit.stats.count_present(&column.node).await?);
        let missing = (rows - present) as f64 / rows as f64;
        if self.drops(missing) {
            if self.drop_above.is_none_or(|limit| missing <= limit.0) {
                fit.warn(format!("`{}` has no value at all, and was dropped", column.name));
            }
            fit.learned(&column.name, json!({"missing": missing, "dropped": true}));
            fit.drop(column);
            return Ok(());
        }
        let numeric = is_numeric(column);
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

fn is_numeric(column: &Column) -> bool {
    column.kind != Kind::Categorical && is_number(column.node.data_type())
}

impl Impute {
    fn drops(&self, missing: f64) -> bool {
        missing == 1.0 || self.drop_above.is_some_and(|limit| missing > limit.0)
    }

    async fn groups(&self, column: &Column, fit: &Fit<'_>) -> Result<Option<Codes>> {
        if self.by.is_empty() {
            return Ok(None);
        }
        if column.node.taint().any() {
            fit.warn(format!(
                "`{}` comes from the target, so it was filled from the whole column: a group's fill would show rows their own targets",
                column.name
            ));
            return Ok(None);
        }
        let key = fit.group_key(&self.by)?;
        Ok(Some(fit.stats.levels(&key).await?.codes(&key)))
    }

    async fn by_regression(&self, column: &Column, fit: &Fit<'_>) -> Result<(Node, Value)> {
        let mut columns: Vec<&Column> = fit.selected.iter().filter(|column| is_numeric(column)).collect();
        if columns.len() > regression::MOST_COLUMNS {
            let message =
                format!("`regression` takes at most {} columns, not {}", regression::MOST_COLUMNS, columns.len());
            return Err(Error::recipe(message).in_option("columns"));
        }
        let rows = fit.stats.count().await?;
        let mut present =
            in_order(columns.iter().map(|column| fit.stats.count_present(&column.node))).await?.into_iter();
        columns.retain(|_| present.next().is_some_and(|present| !self.drops((rows - present) as f64 / rows as f64)));
        let own = columns.iter().position(|other| other.name == column.name).expect("a filled column is kept");
        let (filled, weights) = regression::filled(&columns, own, fit).await?;
        fit.warn_of_faults(&column.name, &filled, "have a prediction that is too large, and stay null");
        Ok((filled, weights))
    }

    async fn by_mode(&self, column: &Column, fit: &Fit<'_>) -> Result<(Node, Value)> {
        let commonest = LevelLimits { min_count: 0, max_levels: Some(1) };
        let mode = fit.stats.levels_within(&column.node, commonest).await?.values.array().clone();
        let Some(groups) = self.groups(column, fit).await? else { return keeping_type(&column.node, mode) };
        let modes = by_group::modes(&column.node, &groups, &fit.stats).await?;
        keeping_type(&by_group::filled(&column.node, &groups, modes), mode)
    }

    async fn fill_numbers(&self, column: &Column, fit: &Fit<'_>) -> Result<Option<(Node, Value)>> {
        let value = match self.numeric {
            NumberFill::None => return Ok(None),
            NumberFill::Mode => return self.by_mode(column, fit).await.map(Some),
            NumberFill::Regression => return self.by_regression(column, fit).await.map(Some),
            NumberFill::Constant(value) => {
                let data_type = column.node.data_type();
                let unfit = || format!("its type, {data_type}, cannot hold {value}; cast it to float first");
                let value =
                    from_json(&value.into(), data_type).ok_or_else(|| Error::recipe(unfit()).in_option("numeric"))?;
                return keeping_type(&column.node, value).map(Some);
            }
            NumberFill::Median => fit.stats.quantiles_at(&column.node, [0.5]).await?.map_or(0.0, |[median]| median),
            NumberFill::Mean => crate::steps::finite(fit.stats.moments(&column.node).await?.mean())?,
        };
        let mut node = column.node.clone();
        if let Some(groups) = self.groups(column, fit).await? {
            let fills = match self.numeric {
                NumberFill::Median => fit.stats.group_medians(&node, &groups).await?,
                _ => fit.stats.group_means(&node, &groups).await?,
            };
            node = by_group::filled(&node, &groups, number_array(fills));
        }
        Ok(Some((ops::fill_number(&node, value), value.into())))
    }

    async fn fill_levels(&self, column: &Column, fit: &Fit<'_>) -> Result<Option<(Node, Value)>> {
        let level = match &self.categorical {
            LevelFill::None => return Ok(None),
            LevelFill::Mode => return self.by_mode(column, fit).await.map(Some),
            LevelFill::Category => &MISSING_LEVEL.into(),
            LevelFill::Constant(level) => level,
        };
        if let Some(value) = from_json(level, column.node.data_type()) {
            return keeping_type(&column.node, value).map(Some);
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

fn keeping_type(column: &Node, value: ArrayRef) -> Result<(Node, Value)> {
    let shown = to_json(&value, 0);
    if *column.data_type() == DataType::Float64 {
        return Ok((ops::fill_number(column, floats(&to_numbers(&value, &mut Memo::default())?)[0]), shown));
    }
    Ok((ops::fill(column, value), shown))
}
