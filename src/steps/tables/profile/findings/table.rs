//! Findings about several columns, or about the whole table.

use itertools::Itertools;
use serde_json::json;

use super::super::Profile;
use super::FindingKind::*;
use super::{Finding, counted, percent, step};
use crate::column::Role;

const COLLINEAR_ABOVE: f64 = 0.95;
/// The rarest class's share, as a part of the share that equal classes would have.
const IMBALANCED_BELOW: f64 = 0.4;
const LEAST_ROWS_PER_FEATURE: u64 = 5;
const NAMES_SHOWN: usize = 6;

pub fn findings(profile: &Profile) -> Vec<Finding> {
    let single = [imbalance(profile), too_many_columns(profile), unmatched(profile)];
    single.into_iter().flatten().chain(collinear(profile)).collect()
}

/// As in "`a`, `b` and `c`".
fn listed(names: &[&str]) -> String {
    let mut parts = names.iter().take(NAMES_SHOWN).map(|name| format!("`{name}`")).collect_vec();
    parts.extend((names.len() > NAMES_SHOWN).then(|| format!("{} more", names.len() - NAMES_SHOWN)));
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

fn imbalance(profile: &Profile) -> Option<Finding> {
    let target = profile.target.as_ref()?;
    let (class, &rows) = target.classes.iter().zip(&target.counts).min_by_key(|(_, rows)| **rows)?;
    let share = f64::from(rows) / target.counts.iter().map(|&rows| f64::from(rows)).sum::<f64>();
    (share * (target.classes.len() as f64) < IMBALANCED_BELOW).then(|| {
        let sentence = format!(
            "The classes of `{}` are imbalanced: `{class}` has {} ({}), so accuracy would flatter a model.",
            target.column,
            counted(rows.into(), "row"),
            percent(share)
        );
        let evidence = json!({"class": class, "rows": rows, "share": share});
        Imbalance.found(&[&target.column], sentence, evidence, "split: {holdout: 0.2, stratify: true}".to_owned())
    })
}

fn too_many_columns(profile: &Profile) -> Option<Finding> {
    let features = profile.columns.values().filter(|column| column.role == Role::Feature).count() as u64;
    (features > 1 && profile.rows < LEAST_ROWS_PER_FEATURE * features).then(|| {
        let sentence = format!(
            "There are {} for only {}, so a model can fit noise.",
            counted(features, "feature"),
            counted(profile.rows, "row")
        );
        let kept = (profile.rows / (2 * LEAST_ROWS_PER_FEATURE)).max(1);
        let method = if profile.target.is_some() { "mrmr" } else { "coverage" };
        let evidence = json!({"features": features, "rows": profile.rows});
        TooManyColumns.found(&[], sentence, evidence, format!("- select: {{method: {method}, k: {kept}}}"))
    })
}

/// New data need not have the target.
fn unmatched(profile: &Profile) -> Option<Finding> {
    let other = profile.against.as_ref()?;
    let names = other.unmatched.iter().filter(|&name| profile.columns[name].role == Role::Feature);
    let names = Some(names.map(String::as_str).collect_vec()).filter(|names| !names.is_empty())?;
    let verb = if names.len() == 1 { "is" } else { "are" };
    let sentence = format!("{} {verb} absent from {}, or of another type there.", listed(&names), other.name);
    Some(Unmatched.found(&names, sentence, json!({"columns": names.len()}), step("drop", &names, "")))
}

/// One finding for each set of columns that strong correlations connect.
fn collinear(profile: &Profile) -> Vec<Finding> {
    let (relations, mut findings) = (&profile.relations, Vec::new());
    let mut taken = vec![false; relations.columns.len()];
    for first in 0..taken.len() {
        let (mut set, mut visited, mut strongest) = (vec![first], 0, 0f64);
        if std::mem::replace(&mut taken[first], true) {
            continue;
        }
        while let Some(&member) = set.get(visited) {
            for (other, taken) in taken.iter_mut().enumerate().skip(first + 1).filter(|(other, _)| *other != member) {
                let r = relations.sure_correlation(member, other).map_or(0.0, f64::abs);
                if r > COLLINEAR_ABOVE {
                    strongest = strongest.max(r);
                    set.extend((!std::mem::replace(taken, true)).then_some(other));
                }
            }
            visited += 1;
        }
        if set.len() > 1 {
            let name = |member: usize| profile.name(relations.columns[member]);
            let names = set.into_iter().sorted().map(name).collect_vec();
            let bound = if names.len() > 2 { "up to " } else { "" };
            let sentence = format!("{} say nearly the same thing (|r| {bound}{strongest:.3}).", listed(&names));
            let evidence = json!({"correlation": strongest, "sample_rows": profile.sample_rows});
            findings.push(Collinear.found(&names, sentence, evidence, step("decorrelate", &names, "")));
        }
    }
    findings
}
