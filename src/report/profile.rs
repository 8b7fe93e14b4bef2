//! A profile's part of the page: its findings, and a panel for each column.

use arrow::datatypes::{DataType, TimeUnit};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Section, drawn, grouped, relations};
use crate::column::{Kind, Role};
use crate::kernels::random::thinned;
use crate::steps::Task;
use crate::steps::profile::{ColumnProfile, Details, Finding, FindingKind, Profile, percent, short};

const RUN_CHART_ROWS: usize = 120;
const LEAVES: usize = 100;
const LONGEST_LABEL: usize = 120;

pub fn section(step: &str, profile: &Profile) -> Section {
    let mut marks = vec![Vec::new(); profile.columns.len()];
    for finding in &profile.findings {
        for position in finding.columns.iter().filter_map(|name| profile.columns.get_index_of(name)) {
            marks[position].push(json!({"title": title(finding.kind), "severity": finding.severity}));
        }
    }
    let panel = |((name, column), marks): ((&String, &ColumnProfile), Vec<Value>)| {
        let role = (column.role != Role::Feature).then_some(column.role);
        json!({"name": name, "kind": column.kind, "role": role, "marks": marks, "facts": facts(column, profile)})
    };
    let kind = |same: &[Finding]| {
        let item = |finding: &Finding| json!({"parts": parts(finding, profile), "suggestion": finding.suggestion});
        json!({"title": title(same[0].kind), "severity": same[0].severity, "list": same.iter().map(item).collect_vec()})
    };
    let kinds = profile.columns.values().map(|column| column.kind.to_string()).sorted().dedup_with_count();
    let cells = profile.rows as f64 * profile.columns.len() as f64;
    let missing = profile.columns.values().map(|column| column.missing as f64).sum::<f64>() / cells;
    let related = relations::charts(profile);
    let text = json!({
        "step": step,
        "rows": profile.rows,
        "sample_rows": profile.sample_rows,
        "kinds": kinds.map(|(count, kind)| format!("{count} {kind}")).join(", "),
        "missing": percent(missing),
        "target": profile.target,
        "against": profile.against,
        "finding_count": profile.findings.len(),
        "findings": profile.findings.chunk_by(|a, b| a.kind == b.kind).map(kind).collect_vec(),
        "related": profile.relations.columns.len(),
        "columns": profile.columns.iter().zip(marks).map(panel).collect_vec(),
    });
    let charts = json!({
        "rows": profile.rows,
        "sample_rows": profile.sample_rows,
        "target": profile.target,
        "against": profile.against,
        "related": related,
        "columns": profile.columns.iter().map(|(name, column)| charts(name, column, profile)).collect_vec(),
    });
    Section { text, charts }
}

fn title(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Leak => "Likely leak",
        FindingKind::Unmatched => "Unmatched",
        FindingKind::Drift => "Shifted",
        FindingKind::Sentinel => "Likely sentinel",
        FindingKind::TooManyColumns => "Too many columns",
        FindingKind::Imbalance => "Imbalanced",
        FindingKind::IdLike => "Id-like",
        FindingKind::FreeText => "Free text",
        FindingKind::Spelling => "Uneven spelling",
        FindingKind::Empty => "Empty",
        FindingKind::Constant => "Constant",
        FindingKind::Sparse => "Sparse",
        FindingKind::Collinear => "Collinear",
        FindingKind::Outliers => "Outliers",
        FindingKind::Skew => "Skewed",
        FindingKind::HeavyTails => "Heavy tails",
        FindingKind::Missing => "Missing values",
    }
}

/// The sentence as plain text and names, each name with its column's position. Only known names count, since a name may
/// itself hold a backtick.
fn parts(finding: &Finding, profile: &Profile) -> Vec<Value> {
    let of_target = profile.target.iter().flat_map(|target| target.classes.iter().chain([&target.column]));
    let names = finding.columns.iter().chain(of_target).map(|name| (name, format!("`{name}`"))).collect_vec();
    let (mut parts, mut rest) = (Vec::new(), finding.sentence.as_str());
    let next = |rest: &str| {
        let found = names.iter().filter_map(|(name, quoted)| Some((rest.find(quoted)?, *name)));
        found.min_by_key(|(start, name)| (*start, std::cmp::Reverse(name.len())))
    };
    while let Some((start, name)) = next(rest) {
        parts.push(json!({"text": rest[..start], "name": name, "column": profile.columns.get_index_of(name)}));
        rest = &rest[start + name.len() + 2..];
    }
    parts.push(json!({"text": rest}));
    parts
}

fn facts(column: &ColumnProfile, profile: &Profile) -> Vec<(&'static str, String)> {
    let share = |rows: u64| match rows {
        0 => "0".to_owned(),
        _ => format!("{} ({})", grouped(rows), percent(rows as f64 / profile.rows as f64)),
    };
    let mut facts = vec![("Missing", share(column.missing))];
    facts.extend(column.distinct.map(|distinct| ("Distinct", grouped(distinct as u64))));
    let mut figures = Vec::new();
    match &column.details {
        Details::Numbers(numbers) => {
            facts.extend((numbers.zeros > 0).then(|| ("Zeros", share(numbers.zeros))));
            let [_, _, q25, median, q75, ..] = numbers.percentiles();
            figures.extend([("Mean", numbers.mean), ("Std", numbers.std), ("Min", numbers.min), ("25%", q25)]);
            figures.extend([("Median", median), ("75%", q75), ("Max", numbers.max)]);
            figures.extend([("Skewness", numbers.skewness), ("Kurtosis", numbers.kurtosis)].map(hundredths));
        }
        Details::Times { min, max, .. } => facts.extend([("First", min.clone()), ("Last", max.clone())]),
        Details::Levels(levels) => {
            figures.extend(levels.mean_words.filter(|&words| words >= 3.0).map(|words| ("Words", words.round())));
        }
        Details::Nothing {} => facts.push(("Type", column.data_type.to_string())),
    }
    figures.extend(column.association.map(|association| hundredths(("Association", association))));
    figures.extend(column.against.as_ref().map(|against| hundredths(("PSI", against.psi))));
    facts.extend(figures.into_iter().filter(|(_, x)| x.is_finite()).map(|(label, x)| (label, short(x))));
    facts
}

fn hundredths((label, x): (&str, f64)) -> (&str, f64) {
    (label, (100.0 * x).round() / 100.0)
}

fn charts(name: &str, column: &ColumnProfile, profile: &Profile) -> Value {
    let mut charts = json!({
        "name": name,
        "count": column.count,
        "distinct": column.distinct,
        "association": column.association,
        "against": column.against,
        "unique": column.is_id_like() || column.is_free_text() || column.kind == Kind::Text,
    });
    if let Some(groups) = &column.groups {
        charts["groups"] = json!(groups);
        for (index, group) in groups.list.iter().enumerate() {
            charts["groups"][index]["label"] = cut(&group.label).into();
        }
    }
    let in_order = || {
        let values = column.sample.numbers().unwrap_or_default();
        thinned(values.len(), RUN_CHART_ROWS).map(|row| values[row])
    };
    match &column.details {
        Details::Numbers(numbers) => {
            let sorted = column.sample.sorted();
            let leaves = LEAVES.min(sorted.len());
            charts["histogram"] = json!(numbers.close_up.as_ref().unwrap_or(&numbers.histogram));
            charts["whole"] = (numbers.close_up.is_some() && sorted.iter().all(|x| x.fract() == 0.0)).into();
            charts["percentiles"] = json!(numbers.percentiles());
            charts["range"] = json!([numbers.min, numbers.max]);
            charts["ranked"] = drawn((0..leaves).map(|leaf| sorted[(2 * leaf + 1) * sorted.len() / (2 * leaves)]));
            charts["run"] = drawn(in_order());
            let task = profile.target.as_ref().filter(|target| target.column == name).map(|target| target.task);
            charts["regression_target"] = (task == Some(Task::Regression)).into();
        }
        Details::Times { histogram: Some(histogram), .. } => {
            let scale = milliseconds(&column.data_type);
            let edges = histogram.edges.iter().map(|edge| edge * scale).collect_vec();
            charts["times"] = json!({"edges": edges, "counts": histogram.counts});
            charts["run"] = in_order().map(|time| time * scale).collect();
        }
        Details::Levels(levels) => {
            let label = |value: &Value| value.as_str().map_or_else(|| value.to_string(), cut);
            charts["top"] = levels.top.iter().map(|level| json!([label(&level.value), level.count])).collect();
        }
        _ => {}
    }
    charts
}

pub fn cut(label: &str) -> String {
    label.char_indices().nth(LONGEST_LABEL).map_or_else(|| label.to_owned(), |(end, _)| format!("{}…", &label[..end]))
}

/// In one unit of a time type.
fn milliseconds(data_type: &DataType) -> f64 {
    match data_type {
        DataType::Date32 => 86_400_000.0,
        DataType::Timestamp(TimeUnit::Second, _) => 1e3,
        DataType::Timestamp(TimeUnit::Microsecond, _) => 1e-3,
        DataType::Timestamp(TimeUnit::Nanosecond, _) => 1e-6,
        _ => 1.0,
    }
}
