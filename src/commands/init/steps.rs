//! The steps that suit a profile and a model.

use arrow::datatypes::DataType;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::draft::Draft;
use super::{Advice, Model};
use crate::column::{Kind, Role};
use crate::steps::Task;
use crate::steps::profile::ColumnProfile;
use crate::steps::profile::FindingKind::*;

/// A column with more levels would give too many flags.
const MOST_FLAGS: usize = 30;
/// Target encoding makes a column for each class.
const MOST_ENCODED_CLASSES: usize = 10;
const ROWS_PER_SELECTED: u64 = 10;

/// The input's features that no step has taken away yet.
struct Left<'a> {
    columns: IndexMap<&'a str, &'a ColumnProfile>,
    draft: &'a mut Draft,
}

impl<'a> Left<'a> {
    fn which(&self, test: impl Fn(&ColumnProfile) -> bool) -> Vec<&'a str> {
        self.columns.iter().filter(|(_, column)| test(column)).map(|(name, _)| *name).collect()
    }

    fn has(&self, kinds: &[Kind]) -> bool {
        self.columns.values().any(|column| kinds.contains(&column.kind))
    }

    /// Writes a step on those of `names` that are left, and tells whether there were any.
    fn on(&mut self, names: &[&str], step: &str, options: Value, why: &str) -> bool {
        let names = names.iter().filter(|name| self.columns.contains_key(**name)).collect_vec();
        let options = options.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()));
        if !names.is_empty() {
            self.draft.step(step, [("columns", json!(names))].into_iter().chain(options).collect(), why);
        }
        !names.is_empty()
    }

    /// Likewise, for a step after which they are gone.
    fn take(&mut self, names: &[&str], step: &str, options: Value, why: &str) -> bool {
        let any = self.on(names, step, options, why);
        let names: std::collections::HashSet<_> = names.iter().collect();
        self.columns.retain(|name, _| !names.contains(name));
        any
    }

    /// Never the last features, since a recipe that leaves none is of no use.
    fn drop(&mut self, names: &[&str], why: &str) {
        if self.columns.keys().any(|name| !names.contains(name)) {
            self.take(names, "drop", json!({}), why);
        }
    }
}

impl Advice<'_> {
    pub(super) fn steps(&self, draft: &mut Draft) {
        draft.step("profile", json!({}), "Describes the training rows in report.html. It changes nothing.");
        let (ids, mut texts) = (self.found(IdLike), self.found(FreeText));
        let columns = self.profile.columns.iter().map(|(name, column)| (name.as_str(), column));
        let features = columns.filter(|(name, column)| column.role == Role::Feature && !ids.contains(name));
        let left = &mut Left { columns: features.collect(), draft };

        left.drop(
            &[self.found(Empty), self.found(Constant)].concat(),
            "These have the same value in every row, or none.",
        );
        left.drop(&self.found(Sparse), "These are missing in most rows.");
        left.drop(
            &left.which(|it| matches!(it.kind, Kind::Other | Kind::Vector)),
            "No step encodes values of these types.",
        );
        let why = "Each of these alone predicts the target almost perfectly, which is usually a leak. Keep any that is \
                   known before the target is.";
        left.drop(&self.found(Leak), why);
        // Only as the last features can these be left, and no step can learn from them.
        left.columns.retain(|_, column| column.count > 0);

        texts.extend(left.which(|column| column.kind == Kind::Text));
        texts.retain(|name| left.columns.shift_remove(name).is_some());
        self.clean(left);
        self.encode(left);
        if !texts.is_empty() {
            self.text(&texts, left.draft);
        }
    }

    fn clean(&self, left: &mut Left<'_>) {
        for finding in self.findings(Spelling) {
            left.draft
                .comment("  ", &format!("{} If they mean the same, merge them with `clean_text`.", finding.sentence));
        }
        let is_date = |column: &ColumnProfile| matches!(column.data_type, DataType::Date32 | DataType::Date64);
        let why = "A model cannot read a point in time, but it can learn daily and seasonal habits.";
        let parts = |parts: &[&str]| json!({"parts": parts, "keep_source": false});
        left.on(&left.which(is_date), "time_parts", parts(&["month", "weekday"]), why);
        let instants = left.which(|column| column.kind == Kind::Time && !is_date(column));
        left.on(&instants, "time_parts", parts(&["month", "weekday", "hour"]), why);

        // Trees and bins go by order alone, so shape means nothing to them.
        if self.model == Model::Linear {
            let is_count = |name: &&str| {
                self.profile.columns[*name].numbers().is_some_and(|it| it.min >= 0.0 && it.skewness > 0.0)
            };
            let (counts, others): (Vec<_>, Vec<_>) = self.found(Skew).into_iter().partition(is_count);
            left.on(
                &counts,
                "transform",
                json!({"function": "log1p"}),
                "These are skewed to the right, so a few rows would decide their weights.",
            );
            left.on(
                &others,
                "transform",
                json!({"function": "yeo_johnson"}),
                "These are skewed in a way that a logarithm cannot mend.",
            );
            left.on(&self.found(HeavyTails), "clip", json!({"quantiles": [0.01, 0.99]}), "These have heavy tails.");
            left.on(
                &self.found(Outliers),
                "outliers",
                json!({"threshold": 3, "action": "clip"}),
                "These have a few values far from all others.",
            );
        }
        let flags = left.which(|column| column.kind == Kind::Flag && column.missing > 0);
        left.on(&flags, "impute", json!({"numeric": "mode"}), "A missing flag takes the commoner value.");
        if left.has(&[Kind::Numeric, Kind::Categorical, Kind::Time]) {
            // A level of its own says that a category was missing, so a second flag would only repeat it.
            let gaps = left.which(|column| column.kind == Kind::Numeric && column.missing > 0);
            let gaps = gaps.into_iter().chain(self.found(Sentinel)).unique().collect_vec();
            left.on(
                &gaps,
                "impute",
                json!({"numeric": "median", "indicator": true}),
                "These have gaps. A flag keeps that fact, which may be telling.",
            );
            left.draft.step(
                "impute",
                json!({}),
                "Fills any gap, in new data too: a number with its median, a category with a level of its own.",
            );
        }
    }

    fn encode(&self, left: &mut Left<'_>) {
        let mut has_numbers = left.has(&[Kind::Numeric]);
        if self.model != Model::Tree && has_numbers && self.findings(Collinear).next().is_some() {
            self.findings(Collinear).take(5).for_each(|finding| left.draft.comment("  ", &finding.sentence));
            left.draft.step("decorrelate", json!({"columns": {"kind": "numeric"}}), "Keeps the first of such columns.");
        }
        let wide =
            left.which(|it| it.kind == Kind::Categorical && it.distinct.is_some_and(|levels| levels > MOST_FLAGS));
        let few_classes = self.profile.target.as_ref().is_some_and(|it| it.classes.len() <= MOST_ENCODED_CLASSES);
        if self.model == Model::Linear && few_classes {
            let why = "These have too many levels for a flag each, so each level becomes its mean target. It is learned \
                       out of fold, so no row sees its own.";
            has_numbers |= left.take(&wide, "target_encode", json!({}), why);
        } else if self.model != Model::Tree {
            let why = "These have many levels, so only the commonest get a flag, and the rest share one.";
            left.take(&wide, "one_hot", json!({"max_levels": MOST_FLAGS}), why);
        }
        let binned = self.model == Model::Bayes && has_numbers;
        if binned {
            left.draft.step(
                "bin",
                json!({"method": "quantile", "bins": 5}),
                "Naive Bayes counts cases, so numbers become ranges.",
            );
        }
        if binned || left.has(&[Kind::Categorical, Kind::Time]) {
            match self.model {
                Model::Tree => {
                    left.draft.step("ordinal", json!({}), "A code for each level, which a tree can split on.")
                }
                _ => left.draft.step("one_hot", json!({}), "A flag for each level."),
            }
        }
        if self.model == Model::Linear && has_numbers {
            left.draft.step(
                "scale",
                json!({"method": "standard"}),
                "On one scale, so that a penalty treats all weights alike.",
            );
        }
        let k = self.profile.rows / ROWS_PER_SELECTED;
        let supervised = self.task().is_some_and(|task| task == Task::Regression || few_classes);
        if let Some(finding) =
            self.findings(TooManyColumns).next().filter(|_| supervised && k > 1 && !left.columns.is_empty())
        {
            let options = json!({"columns": {"kind": ["numeric", "flag"]}, "method": "mrmr", "k": k});
            left.draft.step("select", options, &format!("{} Keeps those that add the most.", finding.sentence));
        }
    }

    /// Last, so that no step scales or bins what it makes.
    fn text(&self, texts: &[&str], draft: &mut Draft) {
        let tokens = texts.iter().map(|name| format!("{name}_tokens")).collect_vec();
        draft.step(
            "tokenize",
            json!({"columns": texts}),
            "Splits free text into lower-case words. Add `ngrams: [1, 2]` for pairs too.",
        );
        let (options, why) = match self.model {
            Model::Linear => {
                (json!({"columns": tokens, "method": "tfidf", "min_df": 2}), "A sparse vector of the words' weights.")
            }
            Model::Tree => (
                json!({"columns": tokens, "method": "count", "max_terms": 200, "dense": true}),
                "A count for each common word.",
            ),
            Model::Bayes => (
                json!({"columns": tokens, "method": "set", "max_terms": 1000, "dense": true}),
                "A flag for each common word.",
            ),
        };
        draft.step("vectorize", options, why);
    }
}
