use std::sync::Arc;

use arrow::array::{Array, Int64Array};
use rapidfuzz::distance::levenshtein;

use super::terms::idf;
use super::tokens::{Tokens, text};
use crate::arrays::{LevelIndex, Memo, WordRows, floats, number_array, text_rows};
use crate::stats::Frequency;
use crate::steps::prelude::*;
use crate::steps::word_for;

const NAME: &str = "{a}_{method}_{b}";
/// Counting edits takes time as the product of the two lengths.
const MOST_CELLS: usize = 100_000 * 100_000;

/// Compares two texts of each row, such as a query and a title, as `{a}_{method}_{b}`. It is null where either is
/// missing, or where a lack of words leaves it undefined.
///
/// ```yaml
/// - similarity: {columns: [note, remark], method: cosine, weights: tfidf}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Similarity {
    /// cosine: of the tokens' counts. jaccard: of their sets. levenshtein: the number of characters to insert, delete
    /// or change.
    method: Method,
    /// For cosine: count, or tfidf, with one idf from both columns. Tokens that training lacked then weigh nothing.
    weights: Weights,
    /// Gives 1 − similarity, for cosine and jaccard.
    distance: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    #[default]
    Cosine,
    Jaccard,
    Levenshtein,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Weights {
    #[default]
    Count,
    Tfidf,
}

impl Step for Similarity {
    fn signature(&self) -> Signature {
        let asks: &[&str] = if self.weights == Weights::Tfidf { &["words"] } else { &[] };
        Signature::named().may_add(NAME, Kind::Numeric).asks(asks)
    }

    fn check(&self) -> Result<()> {
        if self.weights == Weights::Tfidf && self.method != Method::Cosine {
            return Err(Error::recipe("`weights` is for cosine").in_option("weights"));
        }
        if self.distance && self.method == Method::Levenshtein {
            return Err(Error::recipe("levenshtein is a distance already").in_option("distance"));
        }
        Ok(())
    }
}

impl TableStep for Similarity {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let [a, b] = columns else {
            return Err(Error::recipe(format!("it compares two columns, not {}", columns.len())).in_option("columns"));
        };
        let name = fit.name(NAME, &[("a", &a.name), ("method", &word_for(&self.method)), ("b", &b.name)]);
        let node = if self.method == Method::Levenshtein {
            let edits = Node::map(Edits, DataType::Int64, [text(a)?, text(b)?]);
            fit.refuse_faults(&name, &edits, "have texts whose lengths multiply to more than the limit of 10^10");
            edits
        } else {
            let (words, mut tables) = ([Tokens::of(a)?.flat(), Tokens::of(b)?.flat()], Vec::new());
            if self.weights == Weights::Tfidf {
                let known = fit.stats.words(&words, Frequency { rows: 1, total: 1 }).await?;
                tables = vec![known.table(), idf(known.frequencies.iter().map(|word| word.rows), known.rows)];
            }
            let overlap = Overlap { of_sets: self.method == Method::Jaccard, distance: self.distance };
            Node::numbers_with(overlap, words, tables)
        };
        fit.add(columns, name, node, Kind::Numeric);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Edits;

#[typetag::serde(name = "levenshtein")]
impl Op for Edits {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (a, b) = (text_rows(&block.inputs[0]), text_rows(&block.inputs[1]));
        let edits = |row| match (a(row)?, b(row)?) {
            (a, b) if a == b => Some(0),
            (a, b) if a.chars().count() * b.chars().count() > MOST_CELLS => None,
            (a, b) if a.is_ascii() && b.is_ascii() => Some(levenshtein::distance(a.bytes(), b.bytes()) as i64),
            (a, b) => Some(levenshtein::distance(a.chars(), b.chars()) as i64),
        };
        Ok(Arc::new((0..block.rows).map(edits).collect::<Int64Array>()))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// Its tables, if it has any, are words and their weights.
#[derive(Serialize, Deserialize)]
struct Overlap {
    of_sets: bool,
    distance: bool,
}

#[typetag::serde(name = "word_overlap")]
impl Op for Overlap {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (a, b) = (WordRows::of(&block.inputs[0]), WordRows::of(&block.inputs[1]));
        // Words are numbered as `a` has them, and those that only `b` has come after.
        let (in_a, shared) = (LevelIndex::new(a.entries)?.find(b.entries, &mut Memo::default())?, a.entries.len());
        let number = |(code, at): (usize, i32)| if (at as usize) < shared { at as usize } else { shared + code };
        let numbers: Vec<usize> = in_a.into_iter().enumerate().map(number).collect();
        let mut weights = vec![1.0; shared + numbers.len()];
        if let [words, idf] = block.tables {
            let (index, idf) = (words.index()?, floats(idf.array()));
            let found = [index.find(a.entries, &mut Memo::default())?, index.find(b.entries, &mut Memo::default())?];
            weights = found.concat().into_iter().map(|at| idf.get(at as usize).copied().unwrap_or(0.0)).collect();
        }
        let mut counts = vec![[0.0; 2]; weights.len()];
        let mut compare = |a: &[i32], b: &[i32]| {
            let words =
                a.iter().map(|&code| (code as usize, 0)).chain(b.iter().map(|&code| (numbers[code as usize], 1)));
            words.clone().for_each(|(word, side)| counts[word][side] += weights[word]);
            let (mut both, mut first, mut second) = (0.0, 0.0, 0.0);
            for (word, _) in words {
                let [x, y] = std::mem::take(&mut counts[word]).map(|x| if self.of_sets { x.min(1.0) } else { x });
                (both, first, second) = (both + x * y, first + x * x, second + y * y);
            }
            let ratio = both / if self.of_sets { first + second - both } else { f64::sqrt(first * second) };
            let ratio = ratio.clamp(0.0, 1.0);
            if self.distance { 1.0 - ratio } else { ratio }
        };
        Ok(number_array(
            a.iter().zip(b.iter()).map(|(a, b)| a.zip(b).map_or(f64::NAN, |(a, b)| compare(a, b))).collect(),
        ))
    }
}
