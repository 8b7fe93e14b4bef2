use arrow::array::{Array, AsArray};
use itertools::Itertools;
use serde_json::Number;

use super::terms::{dense, idf, ones, tf_idf};
use super::tokens::Tokens;
use super::vocabulary::TermLimits;
use crate::steps::Edit;
use crate::steps::categories::spelling::spell_levels;
use crate::steps::prelude::*;

const VECTOR: &str = "{column}_vector";
const DENSE: &str = "{column}_{term}";
const MOST_BUCKETS: u32 = 1 << 26;
const MOST_DENSE: usize = 10_000;
/// The report names this many of the commonest terms.
const SHOWN: usize = 20;

/// Turns text or tokens into a sparse vector with an entry for each term, in byte order. Terms that training lacked
/// are left out, and missing text gives null. `features.json` lists the terms; see [Text](text.md) for loading one.
///
/// ```yaml
/// - tokenize: {columns: [note], ngrams: [1, 2]}
/// - vectorize: {columns: [note_tokens], method: tfidf, min_df: 2}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Vectorize {
    /// tfidf (the default): counts times ln((1 + n)/(1 + df)) + 1, with rows of unit length, as scikit-learn has it.
    /// count: how often the term occurs. set: 1 where it does.
    method: Option<Method>,
    /// Keeps the terms that at least this many training rows hold. With a decimal point it is a share of the rows.
    #[schemars(with = "Option<f64>", range(min = 0))]
    min_df: Option<Number>,
    /// Keeps the terms that at most this many training rows hold. With a decimal point it is a share of the rows.
    #[schemars(with = "Option<f64>", range(min = 0))]
    max_df: Option<Number>,
    /// Keeps this many terms, those with the highest total counts.
    #[schemars(range(min = 1))]
    max_terms: Option<usize>,
    /// Hashes tokens into this many entries, in place of learning a vocabulary.
    #[schemars(range(min = 1, max = MOST_BUCKETS))]
    buckets: Option<u32>,
    /// Gives a column `{column}_{term}` for each term, of at most 10,000, in place of the vector.
    dense: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    Set,
    Count,
    Tfidf,
}

impl Vectorize {
    fn method(&self) -> Method {
        self.method.unwrap_or(Method::Tfidf)
    }

    fn limits(&self) -> Result<TermLimits> {
        TermLimits::new(&self.min_df, &self.max_df, self.max_terms)
    }

    fn dense_type(&self) -> (DataType, Kind) {
        match self.method() {
            Method::Set => (DataType::Int8, Kind::Flag),
            Method::Count => (DataType::Int64, Kind::Numeric),
            Method::Tfidf => (DataType::Float64, Kind::Numeric),
        }
    }

    /// The vectors of counts, their size and, for TF-IDF, their weights.
    async fn count(&self, column: &Column, fit: &Fit<'_>) -> Result<(Node, usize, Option<crate::graph::Constant>)> {
        let (tokens, weighs) = (Tokens::of(column)?, self.method() == Method::Tfidf);
        if let Some(buckets) = self.buckets {
            let (counts, size) = (tokens.hashed(buckets), buckets as usize);
            let used = if weighs { Some(fit.stats.occupancy(&counts, size).await?) } else { None };
            return Ok((counts, size, used.map(|used| idf(used.counts.iter().map(|&rows| rows.into()), used.rows))));
        }
        let vocabulary = tokens.vocabulary(self.limits()?, &fit.stats).await?;
        let (terms, frequencies) = (&vocabulary.terms, &vocabulary.frequencies);
        if terms.is_empty() {
            fit.warn(format!("`{}` has no terms: it holds no words, or `min_df` and `max_df` leave none", column.name));
        }
        let top = (0..terms.len()).k_smallest_by_key(SHOWN, |&term| (std::cmp::Reverse(frequencies[term].rows), term));
        let (shown, rows): (Vec<_>, Vec<_>) = top.map(|term| (terms.value(term), frequencies[term].rows)).unzip();
        fit.learned(&column.name, json!({"terms": terms.len(), "levels": shown, "counts": rows}));
        let weights = weighs.then(|| idf(frequencies.iter().map(|term| term.rows), vocabulary.rows));
        Ok((tokens.counts(vocabulary.table()), terms.len(), weights))
    }
}

impl Step for Vectorize {
    fn signature(&self) -> Signature {
        let on = Signature::on(&[Kind::Text]).encoder();
        let signature = if self.dense { on.may_add(DENSE, self.dense_type().1) } else { on.adds(VECTOR, Kind::Vector) };
        signature.asks(match (self.buckets, self.method()) {
            (None, _) => &["words", "n-grams"],
            (Some(_), Method::Tfidf) => &["occupancy"],
            (Some(_), _) => &[],
        })
    }

    fn check(&self) -> Result<()> {
        let TermLimits { min_df, max_df, max_terms } = self.limits()?;
        if self.buckets.is_some() && (min_df.is_some() || max_df.is_some() || max_terms.is_some()) {
            let message = "`buckets` learns no vocabulary for `min_df`, `max_df` or `max_terms` to limit";
            return Err(Error::recipe(message).in_option("buckets"));
        }
        Ok(())
    }
}

impl ColumnStep for Vectorize {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let (counts, size, weights) = self.count(column, fit).await?;
        let vectors = match weights {
            Some(weights) => tf_idf(&counts, weights),
            None if self.method() == Method::Set => ones(&counts),
            None => counts,
        };
        if !self.dense {
            let name = fit.name(VECTOR, &[("column", &column.name)]);
            fit.edit(Edit::Add(fit.made([column], name, vectors, Kind::Vector).sized(size)));
            return Ok(());
        }
        if size > MOST_DENSE {
            let message = format!("`dense` would make {size} columns, and the limit is {MOST_DENSE}; set `max_terms`");
            return Err(Error::recipe(message).in_option("dense"));
        }
        let terms = vectors.terms();
        let term =
            |at: usize| terms.as_ref().map_or_else(|| at.to_string(), |all| all.as_string::<i32>().value(at).into());
        let (names, (data_type, kind)) = (spell_levels(&(0..size).map(term).collect_vec()), self.dense_type());
        for (node, term) in dense(&vectors, size, &data_type).into_iter().zip(names) {
            fit.add([column], fit.name(DENSE, &[("column", &column.name), ("term", &term)]), node, kind);
        }
        Ok(())
    }
}
