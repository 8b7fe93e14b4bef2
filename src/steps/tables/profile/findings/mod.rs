//! What deserves attention in a profile, each with the recipe line that would answer it.

mod columns;
mod table;

use serde::Serialize;
use serde_json::Value;

use super::Profile;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    /// Empty if it concerns the whole table.
    pub columns: Vec<String>,
    /// Names are in backticks.
    pub sentence: String,
    /// The figures behind it, by name.
    pub evidence: Value,
    /// One line of YAML: an entry of `steps` if it starts with `- `, or else a key of the recipe.
    pub suggestion: String,
}

/// Within a severity, findings come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Leak,
    /// A column that the other data set lacks, or holds in another type.
    Unmatched,
    Drift,
    /// Its evidence has the `value`.
    Sentinel,
    TooManyColumns,
    Imbalance,
    IdLike,
    FreeText,
    /// Levels that differ only in case or spaces.
    Spelling,
    Empty,
    Constant,
    /// Missing in most rows.
    Sparse,
    Collinear,
    Outliers,
    Skew,
    HeavyTails,
    /// Missing in some rows.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It would mislead a model, or its score.
    High,
    /// It wastes a column or weakens a model.
    Medium,
    Low,
}

impl FindingKind {
    fn severity(self) -> Severity {
        match self {
            Self::Leak | Self::Unmatched | Self::Drift | Self::Sentinel | Self::TooManyColumns => Severity::High,
            Self::Outliers | Self::Skew | Self::HeavyTails | Self::Missing => Severity::Low,
            _ => Severity::Medium,
        }
    }

    fn found(self, columns: &[&str], sentence: String, evidence: Value, suggestion: String) -> Finding {
        let columns = columns.iter().map(|&name| name.to_owned()).collect();
        Finding { kind: self, severity: self.severity(), columns, sentence, evidence, suggestion }
    }
}

pub(super) fn all(profile: &Profile) -> Vec<Finding> {
    let by_column = profile.columns.iter().flat_map(|(name, column)| columns::findings(name, column, profile));
    let mut findings: Vec<_> = by_column.chain(table::findings(profile)).collect();
    findings.sort_by_key(|finding| (finding.severity, finding.kind));
    findings
}

/// A name as YAML reads it back, also inside brackets.
fn yaml(name: &str) -> String {
    let word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let reserved = ["true", "false", "null", "inf", "nan"].contains(&name.to_lowercase().as_str());
    if word && !reserved { name.to_owned() } else { Value::from(name).to_string() }
}

/// An entry of `steps`. `options` is empty, or starts with a comma.
fn step(step: &str, columns: &[&str], options: &str) -> String {
    let names: Vec<_> = columns.iter().map(|name| yaml(name)).collect();
    format!("- {step}: {{columns: [{}]{options}}}", names.join(", "))
}

/// Never rounded to none or all unless it is.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".to_owned(),
        100.0 => "100%".to_owned(),
        small if 0.0 < small && small < 0.1 => "under 0.1%".to_owned(),
        large if 99.9 < large && large < 100.0 => "over 99.9%".to_owned(),
        middling @ 10.0..=99.0 => format!("{middling:.0}%"),
        other => format!("{other:.1}%"),
    }
}

/// As in "1 row" and "12,500 rows".
fn counted(count: u64, noun: &str) -> String {
    crate::error::counted(indicatif::HumanCount(count), noun)
}
