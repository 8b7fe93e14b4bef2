//! What a method chose and why, and the cut that turns scores into a choice.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::costs::Costs;
use crate::steps::prelude::*;

/// The terminal explains this many dropped columns of a step.
const MOST_TOLD: usize = 20;

/// What a method found out about one candidate.
#[derive(Clone, Default)]
pub struct Mark {
    pub score: Option<f64>,
    /// The logarithm of a test's p-value.
    pub log_p: Option<f64>,
    /// A kept column that says much the same.
    pub repeats: Option<usize>,
    /// Why it goes, if it does.
    pub why: String,
    /// The weight of evidence of each of its levels.
    pub levels: Option<Value>,
}

impl Mark {
    /// An undefined score is 0.
    pub fn scored(score: f64) -> Self {
        Self { score: Some(if score.is_finite() { score + 0.0 } else { 0.0 }), ..Self::default() }
    }

    pub fn tested(score: f64, log_p: f64) -> Self {
        Self { log_p: Some(if log_p.is_nan() { 0.0 } else { log_p.min(0.0) + 0.0 }), ..Self::scored(score) }
    }

    pub fn value(&self) -> f64 {
        self.score.unwrap_or(f64::MIN)
    }
}

pub struct Choice {
    /// Best first.
    pub selected: Vec<usize>,
    /// One for each candidate.
    pub marks: Vec<Mark>,
    pub warnings: Vec<String>,
    /// About the method as a whole.
    pub facts: Map<String, Value>,
}

/// To three digits.
pub fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    let is_plain = short == 0.0 || (1e-4..1e9).contains(&short.abs());
    if is_plain { format!("{}", short + 0.0) } else { format!("{number:.2e}") }
}

/// The candidates from the highest score down, with ties in their own order.
pub fn ranked(marks: &[Mark]) -> Vec<usize> {
    (0..marks.len()).sorted_by(|&a, &b| marks[b].value().total_cmp(&marks[a].value())).collect()
}

/// Which of the scored candidates stay.
pub struct Cut<'a> {
    pub k: Option<usize>,
    pub threshold: Option<f64>,
    pub p_value: Option<f64>,
    pub costs: &'a Costs,
}

impl Cut<'_> {
    pub fn by_score(&self, marks: Vec<Mark>) -> Choice {
        self.in_order(ranked(&marks).chunks(1), marks)
    }

    pub fn by_p_value(&self, marks: Vec<Mark>) -> Choice {
        let log_p = |column: usize| marks[column].log_p.unwrap_or_default();
        let order = (0..marks.len()).sorted_by(|&a, &b| log_p(a).total_cmp(&log_p(b))).collect_vec();
        self.in_order(order.chunks(1), marks)
    }

    /// Walks `units`, whose columns stay or go together and are judged by the first. One that does not fit within `k`
    /// or the cost is passed over for later ones.
    pub fn in_order<'u>(&self, units: impl IntoIterator<Item = &'u [usize]>, marks: Vec<Mark>) -> Choice {
        let mut choice = Choice { marks, ..Choice::new(0) };
        for unit in units {
            match self.objection(&choice.marks[unit[0]], unit, &choice.selected) {
                None => choice.selected.extend(unit),
                Some(why) => {
                    for &column in unit {
                        let mark = &mut choice.marks[column];
                        mark.why = format!("scores {}; {why}", rounded(mark.value()));
                    }
                }
            }
        }
        choice
    }

    fn objection(&self, mark: &Mark, unit: &[usize], kept: &[usize]) -> Option<String> {
        if let Some(least) = self.threshold.filter(|&least| mark.value() < least) {
            return Some(format!("the threshold is {least}"));
        }
        if let Some((most, log_p)) = self.p_value.zip(mark.log_p).filter(|&(most, log_p)| log_p > libm::log(most)) {
            return Some(format!("its p-value, {}, is above {}", rounded(libm::exp(log_p)), rounded(most)));
        }
        if let Some(k) = self.k.filter(|&k| kept.len() + unit.len() > k) {
            return Some(format!(
                "{} the best {k}",
                if unit.len() > 1 { "its group does not fit in" } else { "not among" }
            ));
        }
        (!self.costs.allow(kept.iter().chain(unit))).then(|| self.costs.refusal())
    }
}

impl Choice {
    pub fn new(columns: usize) -> Self {
        Self { selected: Vec::new(), marks: vec![Mark::default(); columns], warnings: Vec::new(), facts: Map::new() }
    }

    pub fn note(&mut self, fact: &str, value: impl Serialize) {
        self.facts.insert(fact.to_owned(), json!(value));
    }

    /// Drops the losers, and says why in `selection.json`, in `fitted.json` and on the terminal.
    pub fn publish(self, method: impl Serialize, columns: &[Column], fit: &Fit<'_>) {
        let mut kept = vec![false; columns.len()];
        self.selected.iter().for_each(|&column| kept[column] = true);
        let losers = ranked(&self.marks).into_iter().filter(|&column| !kept[column]).collect_vec();
        let (mut scores, mut p_values, mut dropped, mut repeats) = (Map::new(), Map::new(), Map::new(), Map::new());
        for &column in self.selected.iter().chain(&losers) {
            let (name, mark) = (&columns[column].name, &self.marks[column]);
            let mut facts = Map::from_iter([("kept".to_owned(), kept[column].into())]);
            let mut record = |all: &mut Map<_, _>, fact: &str, value: Option<Value>| {
                all.extend(value.clone().map(|value| (name.clone(), value)));
                facts.extend(value.map(|value| (fact.to_owned(), value)));
            };
            let twin = mark.repeats.map(|twin| columns[twin].name.as_str());
            let why = twin.map_or_else(|| mark.why.clone(), |twin| format!("repeats `{twin}`; {}", mark.why));
            record(&mut scores, "score", mark.score.map(Value::from));
            record(&mut p_values, "p_value", mark.log_p.map(|log_p| libm::exp(log_p).into()));
            record(&mut repeats, "repeats", twin.map(Value::from));
            record(&mut dropped, "why", (!kept[column]).then(|| why.into()));
            facts.extend(mark.levels.clone().map(|levels| ("levels".to_owned(), levels)));
            fit.learned(name, facts.into());
        }
        losers.iter().for_each(|&column| fit.drop(&columns[column]));
        tell_dropped(&dropped, "selection.json", fit);
        self.warnings.iter().for_each(|warning| fit.warn(warning));
        if self.selected.is_empty() {
            fit.warn(format_args!("it keeps none of its {} candidates", columns.len()));
        }

        let selected = self.selected.iter().map(|&column| &columns[column].name).collect_vec();
        let mut entry =
            Map::from_iter([("method".to_owned(), json!(method)), ("selected".to_owned(), json!(selected))]);
        entry.extend([("scores".to_owned(), scores.into()), ("dropped".to_owned(), dropped.into())]);
        let optional = [("repeats", repeats), ("p_values", p_values)].into_iter().filter(|(_, all)| !all.is_empty());
        entry.extend(optional.map(|(key, all)| (key.to_owned(), all.into())).chain(self.facts));
        fit.report("selection", entry.into());
    }
}

/// `reasons` has a text for each dropped column, and `file` has them all.
pub fn tell_dropped(reasons: &Map<String, Value>, file: &str, fit: &Fit<'_>) {
    for (name, why) in reasons.iter().take(MOST_TOLD) {
        fit.tell(format_args!("dropped `{name}`: {}", why.as_str().unwrap_or_default()));
    }
    if reasons.len() > MOST_TOLD {
        fit.tell(format_args!("and {} more; {file} says why", reasons.len() - MOST_TOLD));
    }
}
