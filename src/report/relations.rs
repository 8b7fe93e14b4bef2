//! What the charts of several columns need: correlations, some rows, and their projections.

use arrow::array::Array;
use itertools::Itertools;
use serde_json::{Value, json};

use super::profile::cut;
use super::{drawn, projections};
use crate::arrays::spell;
use crate::steps::profile::{ColumnProfile, Profile, Sampled, short};

const MOST_MEASURES: usize = 40;
const MOST_FACTORS: usize = 16;
const MOST_FACTOR_LEVELS: usize = 8;

pub fn charts(profile: &Profile) -> Value {
    let (relations, rows) = (&profile.relations, profile.plotted_rows().collect_vec());
    let shown = shown(profile);
    let measure = |&index: &usize| {
        let (position, r) = (relations.columns[index], |&other| relations.correlation(index, other));
        let values = profile.columns[position].sample.numbers().unwrap_or_default();
        json!({
            "column": position,
            "values": drawn(rows.iter().map(|&row| values[row])),
            "correlations": shown.iter().map(|other| r(other).map(|r| (1000.0 * r).round() / 1000.0)).collect_vec(),
        })
    };
    let by_association = |a: &(usize, &ColumnProfile), b: &(usize, &ColumnProfile)| {
        b.1.association.unwrap_or(0.0).total_cmp(&a.1.association.unwrap_or(0.0))
    };
    let factors = profile.columns.values().enumerate().sorted_by(by_association).filter_map(|(position, column)| {
        column.distinct.filter(|distinct| (2..=MOST_FACTOR_LEVELS).contains(distinct))?;
        let labels = rows.iter().map(|&row| label(&column.sample, row)).collect_vec();
        let levels = labels.iter().flatten().sorted().dedup().collect_vec();
        let codes = labels.iter().map(|label| levels.binary_search(&label.as_ref()?).ok()).collect_vec();
        Some(json!({"column": position, "levels": levels, "codes": codes}))
    });
    json!({
        "points": rows.len(),
        "measured": relations.columns.len(),
        "measures": shown.iter().map(measure).collect_vec(),
        "factors": factors.take(MOST_FACTORS).collect_vec(),
        "target": profile.target.as_ref().map(|target| drawn(rows.iter().map(|&row| target.sample[row]))),
        "projections": projections::charts(profile, &rows),
    })
}

/// Among the related columns, those most tied to the target or to another.
fn shown(profile: &Profile) -> Vec<usize> {
    let (relations, count) = (&profile.relations, profile.relations.columns.len());
    if count <= MOST_MEASURES {
        return (0..count).collect();
    }
    let strongest = |index: usize| {
        let others = (0..count).filter(|&other| other != index).filter_map(|other| relations.correlation(index, other));
        others.fold(0.0, |most, r| r.abs().max(most))
    };
    let ranked = |score: &dyn Fn(usize) -> Option<f64>| {
        let scored = (0..count).filter_map(|index| Some((index, score(index)?)));
        scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(index, _)| index)
    };
    let predictive = ranked(&|index| profile.columns[relations.columns[index]].association).take(MOST_MEASURES / 2);
    predictive.chain(ranked(&|index| Some(strongest(index)))).unique().take(MOST_MEASURES).sorted().collect()
}

fn label(sample: &Sampled, row: usize) -> Option<String> {
    match sample {
        Sampled::Levels(values) => values.is_valid(row).then(|| cut(&spell(values, row))),
        _ => Some(sample.numbers()?[row]).filter(|x| !x.is_nan()).map(short),
    }
}
