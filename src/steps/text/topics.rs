use std::sync::OnceLock;

use arrow::array::Array;
use itertools::Itertools;

use super::terms::{idf, tf_idf};
use super::tokens::Tokens;
use super::vocabulary::TermLimits;
use crate::arrays::{floats, vector_rows};
use crate::kernels::linalg::{Matrix, add_scaled};
use crate::kernels::simd::vectorized;
use crate::kernels::topics::{Document, Lda, TopicChances, lsa};
use crate::stats::Stats;
use crate::steps::learned::outputs::{add_numbered, by_rows, rounded, several, table};
use crate::steps::prelude::*;

const NAME: &str = "{column}_topic{i}";
const MOST_TOPICS: usize = 1000;
const USUAL_TERMS: usize = 50_000;
const TERMS_SHOWN: usize = 12;
/// Unless `epochs` is given, LDA reads about this many texts, in 2 to 30 passes.
const USUAL_READINGS: usize = 300_000;

/// Says what each text is about in a few dense columns, `{column}_topic{i}` from 1. The report gives each topic's top
/// terms. See [Projections and learned features](learned.md).
///
/// ```yaml
/// - topics: {columns: [note], method: lda, count: 3}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Topics {
    /// lsa: scores on the singular vectors of TF-IDF. lda: shares of the text, which sum to 1.
    method: Method,
    /// How many topics.
    #[schemars(range(min = 1, max = MOST_TOPICS))]
    count: usize,
    /// As `vectorize` has it.
    #[schemars(with = "Option<f64>", range(min = 0))]
    min_df: Option<serde_json::Number>,
    /// As `vectorize` has it.
    #[schemars(with = "Option<f64>", range(min = 0))]
    max_df: Option<serde_json::Number>,
    /// Keeps this many terms, those with the highest total counts.
    #[schemars(range(min = 1))]
    max_terms: usize,
    /// For lda: the passes over the sample. By default from 2, for a large one, to 30.
    #[schemars(range(min = 1, max = 1000))]
    epochs: Option<usize>,
    /// The most rows that it learns from.
    #[schemars(range(min = 1))]
    sample: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    Lsa,
    Lda,
}

impl Default for Topics {
    fn default() -> Self {
        let (min_df, max_df, epochs) = Default::default();
        Self { method: Method::Lsa, count: 10, min_df, max_df, max_terms: USUAL_TERMS, epochs, sample: 200_000 }
    }
}

impl Step for Topics {
    fn signature(&self) -> Signature {
        Signature::on(&[Kind::Text]).may_add(NAME, Kind::Numeric).asks(&["words", "n-grams", "sample"])
    }

    fn check(&self) -> Result<()> {
        if self.epochs.is_some() && self.method == Method::Lsa {
            return Err(Error::recipe("`epochs` is for lda").in_option("epochs"));
        }
        self.limits().map(drop)
    }
}

impl ColumnStep for Topics {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let tokens = Tokens::of(column)?;
        let stats = fit.stats.only(&tokens.words.present()).sample(self.sample, fit.salt("sample")).await?;
        let vocabulary = tokens.vocabulary(self.limits()?, &stats).await?;
        let terms = &vocabulary.terms;
        if terms.is_empty() {
            return Err(Error::data("it has no terms: it holds no words, or `min_df` and `max_df` leave none"));
        }
        let mut vectors = tokens.counts(vocabulary.table());
        if self.method == Method::Lsa {
            vectors = tf_idf(&vectors, idf(vocabulary.frequencies.iter().map(|term| term.rows), vocabulary.rows));
        }
        let held = stats.resources().memory.reserve("the texts of topics, which `sample` would make fewer");
        held.resize(16 * vocabulary.frequencies.iter().map(|term| term.rows as usize).sum::<usize>())?;
        let sample = stats.collect(std::slice::from_ref(&vectors)).await?.remove(0);
        let documents = (0..sample.len()).filter_map(vector_rows(&sample)).filter(|it| !it.0.is_empty()).collect_vec();
        let (shares, weights) = self.learn(&documents, terms.len(), fit.salt("topics"), &stats)?;
        let count = shares.len();
        if count < self.count {
            fit.warn(format!("`count` is {}, but the texts of `{}` allow only {count}", self.count, column.name));
        }
        let place = Place { method: self.method, count, chances: OnceLock::new() };
        let all = Node::map_with(place, several(count), [vectors], [table(weights.transposed().values)]);
        let names = add_numbered(fit, std::slice::from_ref(column), NAME, &all);
        for ((name, share), weights) in names.iter().zip(shares).zip(weights.rows()) {
            let heaviest = |a: &usize, b: &usize| weights[*b].abs().total_cmp(&weights[*a].abs()).then(a.cmp(b));
            let top = (0..terms.len()).k_smallest_by(TERMS_SHOWN, heaviest);
            let top: serde_json::Map<_, _> =
                top.map(|at| (terms.value(at).into(), rounded(weights[at]).into())).collect();
            fit.learned(name, json!({"share": rounded(share), "rows": vocabulary.rows, "top_terms": top}));
        }
        Ok(())
    }
}

impl Topics {
    fn limits(&self) -> Result<TermLimits> {
        TermLimits::new(&self.min_df, &self.max_df, Some(self.max_terms))
    }

    /// Each topic's share of the whole, and a row of its weights.
    fn learn(&self, documents: &[Document<'_>], terms: usize, salt: u64, stats: &Stats) -> Result<(Vec<f64>, Matrix)> {
        let (count, resources) = (self.count.min(terms), stats.resources());
        if self.method == Method::Lda {
            let epochs = self.epochs.unwrap_or((USUAL_READINGS / documents.len()).clamp(2, 30));
            return Lda { terms, count, epochs, salt, resources }.fit(documents);
        }
        let mut axes = lsa(documents, terms, count, salt, resources)?;
        axes.truncate(axes.rank().min(count));
        // Each text has unit length.
        Ok((axes.values.iter().map(|squares| squares / documents.len() as f64).collect(), axes.vectors))
    }
}

/// Its table has `count` weights for each term.
#[derive(Serialize, Deserialize)]
struct Place {
    method: Method,
    count: usize,
    #[serde(skip)]
    chances: OnceLock<TopicChances>,
}

#[typetag::serde(name = "topics")]
impl Op for Place {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (weights, count) = (floats(block.tables[0].array()), self.count);
        let documents = (0..block.rows).map(vector_rows(&block.inputs[0]));
        if self.method == Method::Lda {
            let mut reader = self.chances.get_or_init(|| TopicChances::new(weights, count)).reader();
            return by_rows(count, documents, |document, shares| {
                shares.iter_mut().zip(reader.shares(document)).for_each(|(place, share)| *place = share);
            });
        }
        by_rows(count, documents, |(terms, values), scores| {
            vectorized! {
                for (&term, &value) in terms.iter().zip(values) {
                    add_scaled(scores, value.into(), &weights[term as usize * count..][..count]);
                }
            }
        })
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
