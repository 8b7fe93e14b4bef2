//! Findings about one column.

use itertools::Itertools;
use serde_json::json;

use super::super::column::FEWEST_JUDGED;
use super::super::groups::short;
use super::super::numbers::FAR;
use super::super::{ColumnProfile, Numbers, Profile};
use super::FindingKind::*;
use super::{Finding, counted, percent, step, yaml};
use crate::column::{Kind, Role};

const SPARSE_ABOVE: f64 = 0.5;
const LEAK_FROM: f64 = 0.95;
const DRIFT_FROM: f64 = 0.25;
const SKEWED_FROM: f64 = 2.0;
/// From the 1st to the 99th percentile, in interquartile ranges. A normal distribution has 3.4.
const HEAVY_FROM: f64 = 5.5;
/// In interquartile ranges beyond a quartile.
const STRAY_FROM: f64 = 6.0;
/// With fewer different values a column is a scale or a count, whose shape needs no mending.
const FEWEST_VALUES_SHAPED: usize = 20;

pub fn findings(name: &str, column: &ColumnProfile, profile: &Profile) -> Vec<Finding> {
    if column.role == Role::Id {
        return Vec::new();
    }
    let subject = Subject { name, column, profile };
    // Nothing else about such a column is worth saying.
    if let Some(finding) = subject.unusable() {
        return vec![finding];
    }
    let values = column.numbers().and_then(|numbers| subject.sentinel(numbers).or_else(|| subject.shape(numbers)));
    [subject.leak(), subject.drift(), subject.gaps(), subject.spelling(), values].into_iter().flatten().collect()
}

struct Subject<'a> {
    name: &'a str,
    column: &'a ColumnProfile,
    profile: &'a Profile,
}

impl Subject<'_> {
    fn step(&self, name: &str, options: &str) -> String {
        step(name, &[self.name], options)
    }

    fn is_target(&self) -> bool {
        self.column.role == Role::Target
    }

    fn unusable(&self) -> Option<Finding> {
        let Self { name, column, .. } = *self;
        let evidence = json!({"count": column.count, "distinct": column.distinct});
        let drop = if self.is_target() { "target: ANOTHER_COLUMN".to_owned() } else { self.step("drop", "") };
        let (kind, sentence, suggestion) = if column.count == 0 {
            (Empty, format!("`{name}` has no value in any row."), drop)
        } else if column.distinct == Some(1) && column.count > 1 && (column.missing == 0 || self.is_target()) {
            (Constant, format!("`{name}` has the same value in every row, so it tells a model nothing."), drop)
        } else if self.is_target() {
            return None;
        } else if column.is_free_text() {
            let words = column.levels()?.mean_words?;
            let sentence = format!("`{name}` reads like free text, about {words:.0} words a row, not like categories.");
            (FreeText, sentence, format!("- vectorize: {{columns: [{}]}}", yaml(name)))
        } else if column.is_id_like() {
            let (values, rows) = (counted(column.distinct? as u64, "different value"), counted(column.count, "row"));
            let sentence = format!("`{name}` looks like an id: {values} in {rows}. A model could only memorise it.");
            (IdLike, sentence, format!("ids: [{}]", yaml(name)))
        } else {
            return None;
        };
        Some(kind.found(&[name], sentence, evidence, suggestion))
    }

    fn leak(&self) -> Option<Finding> {
        let (name, target) = (self.name, &self.profile.target.as_ref()?.column);
        let association = self.column.association.filter(|&association| association >= LEAK_FROM)?;
        let sentence = format!(
            "`{name}` alone predicts `{target}` almost perfectly (association {association:.2}). \
             Check that it is known before the target is."
        );
        let evidence = json!({"association": association, "sample_rows": self.profile.sample_rows});
        Some(Leak.found(&[name], sentence, evidence, self.step("drop", "")))
    }

    fn drift(&self) -> Option<Finding> {
        let (name, other, against) = (self.name, self.profile.against.as_ref()?, self.column.against.as_ref()?);
        let judged = other.rows.min(self.profile.rows) >= FEWEST_JUDGED;
        (judged && against.psi >= DRIFT_FROM + 3.0 * against.psi_by_chance).then(|| {
            let sentence = format!(
                "`{name}` is distributed differently in {}: its PSI is {:.2}, and {DRIFT_FROM} is a large shift.",
                other.name, against.psi
            );
            let evidence = json!({"psi": against.psi, "psi_by_chance": against.psi_by_chance});
            Drift.found(&[name], sentence, evidence, self.step("check", &format!(", max_psi: {DRIFT_FROM}")))
        })
    }

    fn gaps(&self) -> Option<Finding> {
        let Self { name, column, profile } = *self;
        let share = Some(column.missing as f64 / profile.rows as f64).filter(|&share| share > 0.0)?;
        let sentence = format!("`{name}` is missing in {} ({}).", counted(column.missing, "row"), percent(share));
        let evidence = json!({"missing": column.missing, "share": share});
        let fillable = matches!(column.kind, Kind::Numeric | Kind::Categorical);
        let (kind, suggestion) = if self.is_target() || !fillable && share <= SPARSE_ABOVE {
            let condition = format!("\"{}\" IS NOT NULL", name.replace('"', "\"\""));
            (Missing, format!("- filter: {{where: {}}}", json!(condition)))
        } else if !fillable {
            (Sparse, self.step("drop", ""))
        } else if share > SPARSE_ABOVE {
            (Sparse, self.step("impute", &format!(", drop_above: {SPARSE_ABOVE}")))
        } else {
            (Missing, self.step("impute", if column.kind == Kind::Numeric { ", indicator: true" } else { "" }))
        };
        Some(kind.found(&[name], sentence, evidence, suggestion))
    }

    fn spelling(&self) -> Option<Finding> {
        let (name, variants) = (self.name, &self.column.levels()?.variants);
        let example = variants.first().filter(|_| self.column.kind == Kind::Categorical)?;
        let example = example.iter().take(4).map(|level| &level.value).join(", ");
        let sentence = format!("`{name}` has levels that differ only in case or spaces, such as {example}.");
        let evidence = json!({"sets": variants.len(), "examples": variants[..variants.len().min(5)]});
        Some(Spelling.found(&[name], sentence, evidence, self.step("clean_text", "")))
    }

    fn sentinel(&self, numbers: &Numbers) -> Option<Finding> {
        let (name, (value, rows)) = (self.name, numbers.sentinel?);
        let share = rows as f64 / self.column.count as f64;
        let sentence = format!(
            "`{name}` is {value} in {} ({}), apart from its other values. That is likely a code for \"missing\".",
            counted(rows, "row"),
            percent(share)
        );
        let evidence = json!({"value": value, "rows": rows, "share": share});
        Some(Sentinel.found(&[name], sentence, evidence, format!("input: {{missing: {{{}: [{value}]}}}}", yaml(name))))
    }

    /// Skew, heavy tails or stray values: the first that explains the column's far-out rows.
    fn shape(&self, numbers: &Numbers) -> Option<Finding> {
        let Self { name, column, .. } = *self;
        if column.count < FEWEST_JUDGED || column.distinct? < FEWEST_VALUES_SHAPED {
            return None;
        }
        let (&Numbers { skewness, kurtosis, min, max, far_out, .. }, target) = (numbers, self.is_target());
        let [q01, q05, q25, median, q75, q95, q99] = numbers.percentiles();
        let (iqr, above, below) = (q75 - q25, q95 - median, median - q05);
        let evidence = json!({"skewness": skewness, "kurtosis": kurtosis, "far_out": far_out, "min": min, "max": max});
        let (extreme, beyond) = if max - q75 >= q25 - min { (max, max - q75) } else { (min, q25 - min) };
        let far = format!("{} over {FAR} interquartile ranges beyond a quartile", counted(far_out, "value"));

        let lopsided = if skewness > 0.0 { above > 2.0 * below } else { below > 2.0 * above };
        let (kind, sentence, suggestion) = if skewness.abs() >= if target { 1.0 } else { SKEWED_FROM } && lopsided {
            let (side, extreme) = if skewness > 0.0 { ("right", max) } else { ("left", min) };
            let sentence = format!(
                "`{name}` is skewed to the {side} (skewness {skewness:.1}): its median is {}, but it reaches {}.",
                short(median),
                short(extreme)
            );
            let suggestion = match (target, skewness > 0.0 && min >= 0.0) {
                (true, true) => format!("target: {{column: {}, transform: log1p}}", yaml(name)),
                (true, false) => return None,
                (false, true) => self.step("transform", ", function: log1p"),
                (false, false) => self.step("transform", ", function: yeo_johnson"),
            };
            (Skew, sentence, suggestion)
        } else if target || far_out == 0 {
            return None;
        } else if far_out >= 5 && kurtosis > 2.0 && q99 - q01 >= HEAVY_FROM * iqr {
            let sentence = format!("`{name}` has heavy tails (kurtosis {kurtosis:.1}), with {far}.");
            (HeavyTails, sentence, self.step("clip", ", quantiles: [0.01, 0.99]"))
        } else if beyond > STRAY_FROM * iqr {
            let sentence = format!("`{name}` has {far}; the farthest is {}.", short(extreme));
            (Outliers, sentence, self.step("outliers", &format!(", threshold: {FAR}, action: clip")))
        } else {
            return None;
        };
        Some(kind.found(&[name], sentence, evidence, suggestion))
    }
}
