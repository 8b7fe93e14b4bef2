use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::rules::Limit;
use crate::arrays::{Memo, floats, from_json, is_number, join, spell, to_numbers};
use crate::column::Shape;
use crate::graph::Constant;
use crate::graph::ops::Codes;
use crate::sql::Expression;
use crate::stats::LevelLimits;
use crate::steps::prelude::*;
use crate::steps::{self, On};

const PSI_BINS: usize = 10;
const MOST_PSI_LEVELS: usize = 10_000;

/// States what the data must be like. Use it so that a broken feed stops the pipeline before it reaches a model: a
/// failure is a data error with counts and examples, and nothing is published. Each rule holds for each column, over the
/// rows that earlier steps have left. `apply` needs the checked columns, unless they come from the target.
///
/// ```yaml
/// - check: {columns: [crab_id], not_null: true, unique: true}
/// - check: {columns: [weight], min: 0, max_missing: 0.5, max_psi: 0.25, severity: warn}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// No value may be missing.
    #[serde(default)]
    not_null: bool,
    /// No value may occur twice. Missing ones may.
    #[serde(default)]
    unique: bool,
    /// The least number or time allowed. Unless `columns` names them, columns of other types are passed over.
    #[schemars(extend("type" = ["number", "string", "null"]))]
    min: Option<Value>,
    /// Likewise, the greatest.
    #[schemars(extend("type" = ["number", "string", "null"]))]
    max: Option<Value>,
    /// The only values allowed, besides missing ones.
    allowed: Option<Vec<Value>>,
    /// The greatest share of missing values.
    max_missing: Option<Share>,
    /// The fewest rows.
    min_rows: Option<u64>,
    /// Measures accuracy against a trusted column, over the rows where both have a value.
    agrees_with: Option<Agreement>,
    /// The greatest population stability index of applied rows against the training rows: over deciles, or over the
    /// 10,000 most frequent levels and the rest, with missing as one more. Shares are floored at 0.0001.
    #[schemars(range(min = 0))]
    max_psi: Option<f64>,
    /// A smaller batch is not judged by `max_psi`, with a warning.
    #[serde(default = "usual_psi_rows")]
    #[schemars(range(min = 1))]
    psi_min_rows: u64,
    /// What a failure is.
    #[serde(default)]
    severity: Severity,
    /// The commands that check.
    #[serde(default)]
    at: At,
}

fn usual_psi_rows() -> u64 {
    500
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Agreement {
    /// The trusted column.
    column: String,
    /// The least share of rows in which the two must be equal.
    share: Share,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    #[default]
    Error,
    Warn,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum At {
    Run,
    Apply,
    #[default]
    Both,
}

impl Step for Check {
    fn signature(&self) -> Signature {
        Signature::new(if self.judges_columns() { On::Features } else { On::Everything })
            .reads("agrees_with", self.agrees_with.iter().map(|agreement| &agreement.column))
            .asks(if self.max_psi.is_some() { &["quantiles or levels", "counts"] } else { &[] })
    }

    fn check(&self) -> Result<()> {
        if !self.judges_columns() && self.min_rows.is_none() {
            return Err(Error::recipe("`check` needs a rule, such as `not_null: true` or `min_rows: 1000`"));
        }
        if self.max_psi.is_some() && self.at == At::Run {
            return Err(Error::recipe("`max_psi` judges applied rows, so `at` cannot be `run`").in_option("at"));
        }
        match [&self.min, &self.max].map(|bound| bound.as_ref().and_then(Value::as_f64)) {
            [Some(min), Some(max)] if min > max => Err(Error::recipe("`min` is above `max`").in_option("min")),
            _ => Ok(()),
        }
    }

    fn reshape(&self, shape: &mut Shape, picked: &[bool], _: &str) -> Result<()> {
        let known = shape.columns.iter().zip(picked).filter(|(_, picked)| **picked);
        let known = known.filter_map(|(sketch, _)| Some((&sketch.name, sketch.data_type.clone()?)));
        known.into_iter().try_for_each(|(name, of)| self.bounds(name, &Node::source(name, of), false).map(drop))
    }
}

impl TableStep for Check {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let check = |column: Option<&Column>, (limit, inputs): (Limit, Vec<Node>)| steps::Check {
            step: fit.setting.id.clone(),
            column: column.map(|column| column.name.clone()),
            rule: Arc::new(limit),
            rows: fit.table.rows.kept_elsewhere.clone(),
            fatal: self.severity == Severity::Error,
            inputs,
        };
        let mut checks = Vec::from_iter(self.min_rows.map(|rows| check(None, (Limit::MinRows(rows), Vec::new()))));
        for column in columns {
            checks.extend(self.limits(column, fit)?.into_iter().map(|limit| check(Some(column), limit)));
        }
        if self.at != At::Apply {
            fit.check_now(&checks);
        }
        if let Some(most) = self.max_psi {
            let limits = in_order(columns.iter().map(|column| self.psi_limit(most, column, fit))).await?;
            checks.extend(columns.iter().zip(limits).map(|(column, limit)| check(Some(column), limit)));
        }
        if self.at != At::Run {
            fit.check_at_apply(checks);
        }
        Ok(())
    }
}

type Limits = Vec<(Limit, Vec<Node>)>;

impl Check {
    fn judges_columns(&self) -> bool {
        let given = [self.min.is_some(), self.max.is_some(), self.allowed.is_some(), self.agrees_with.is_some()];
        self.not_null || self.unique || self.max_missing.is_some() || self.max_psi.is_some() || given.contains(&true)
    }

    /// All that need nothing learned.
    fn limits(&self, Column { name, node, .. }: &Column, fit: &Fit<'_>) -> Result<Limits> {
        let mut limits = self.bounds(name, node, fit.setting.named)?;
        if let Some(most) = self.not_null.then_some(0.0).or(self.max_missing.map(|share| share.0)) {
            let as_read = if node.data_type().is_numeric() { node.number() } else { node.clone() };
            limits.push((Limit::MaxMissing(most), vec![as_read.present()]));
        }
        limits.extend(self.unique.then(|| (Limit::Unique, vec![node.clone()])));
        if let Some(allowed) = &self.allowed {
            // A value that the column's type cannot hold matches no row.
            let held = allowed.iter().filter_map(|value| from_json(value, node.data_type()));
            let levels = Constant::new(join(&held.unique_by(|level| spell(level, 0)).collect_vec(), node.data_type())?);
            let codes = Codes::of_levels(node, &levels);
            let others = codes.within(codes.size - 1..codes.size);
            limits.push((Limit::Never("outside `allowed`".to_owned()), vec![others, node.clone()]));
        }
        if let Some(Agreement { column, share }) = &self.agrees_with {
            let trusted = fit.table.find(column)?;
            let equal = Expression::parse("a = b")?.condition(&[node.clone(), trusted.node.clone()]);
            let equal = equal.map_err(|error| error.context(format!("`{name}`")).in_option("agrees_with"))?;
            let both = ops::all_of(vec![node.present(), trusted.node.present()]);
            let limit = Limit::Agrees { with: trusted.name.clone(), share: share.0 };
            limits.extend((trusted.name != *name).then(|| (limit, vec![both, equal, node.clone()])));
        }
        Ok(limits)
    }

    fn bounds(&self, name: &str, node: &Node, named: bool) -> Result<Limits> {
        let (mut limits, is_time) = (Vec::new(), Kind::of(node.data_type()) == Kind::Time);
        for (option, given) in [("min", &self.min), ("max", &self.max)] {
            let Some(given) = given else { continue };
            let read = match given {
                Value::String(_) if is_time => from_json(given, node.data_type()),
                // Rounded as the column's values were.
                Value::Number(_) if *node.data_type() == DataType::Float32 => from_json(given, node.data_type()),
                Value::Number(_) if is_number(node.data_type()) => from_json(given, &DataType::Float64),
                _ if !named => continue,
                _ => None,
            };
            let unfit = || Error::recipe(format!("`{name}` holds {}, which {given} cannot bound", node.data_type()));
            let read = read.ok_or_else(|| unfit().in_option(option))?;
            let bound = Some(floats(&to_numbers(&read, &mut Memo::default())?)[0]);
            let (side, outside) = match option {
                "min" => ("below", ops::outside(node, bound, None)),
                _ => ("above", ops::outside(node, None, bound)),
            };
            let shown = if is_time { node.clone() } else { node.number() };
            limits.push((Limit::Never(format!("{side} the `{option}` of {given}")), vec![outside, shown]));
        }
        Ok(limits)
    }

    async fn psi_limit(&self, most: f64, column: &Column, fit: &Fit<'_>) -> Result<(Limit, Vec<Node>)> {
        let Column { node, kind, .. } = column;
        let codes = if matches!(kind, Kind::Numeric | Kind::Time) {
            ops::bin_codes(node, fit.stats.quantile_cuts(node, PSI_BINS).await?)
        } else {
            let limits = LevelLimits { min_count: 0, max_levels: Some(MOST_PSI_LEVELS) };
            fit.stats.levels_within(node, limits).await?.codes(node)
        };
        let counts = fit.stats.counts(&codes).await?.to_vec();
        Ok((Limit::MaxPsi { most, least_rows: self.psi_min_rows, counts }, vec![codes.node]))
    }
}
