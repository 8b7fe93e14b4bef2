use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{Array, AsArray, Float32Array, StringArray};
use arrow::datatypes::Float32Type;
use itertools::Itertools;

use super::tokens::Tokens;
use crate::arrays::{Memo, WordRows, code_array, codes, list_array};
use crate::graph::Constant;
use crate::io::word_vectors::WordVectors;
use crate::kernels::simd::vectorized;
use crate::kernels::skip_gram::{BREAK, SkipGram};
use crate::stats::Frequency;
use crate::steps::learned::outputs::{add_numbered, by_rows, several};
use crate::steps::prelude::*;

const NAME: &str = "{column}_w2v{i}";
/// Unless `epochs` is given, it reads about this many words, in 5 to 50 passes.
const USUAL_READINGS: u64 = 3_000_000;
/// The report gives the neighbours of the words of these ranks. The very commonest mean little.
const RANKS_SHOWN: [usize; 12] = [5, 10, 15, 20, 30, 40, 50, 65, 80, 100, 150, 200];
const NEIGHBOURS_SHOWN: usize = 6;

/// Gives the mean of each row's word vectors, as `{column}_w2v{i}` from 1. It trains them by skip-gram, or reads them
/// from a file, and stores them with the fit. Words with no vector are left out, and a row with none gets null.
///
/// ```yaml
/// - word2vec: {columns: [note], dimensions: 4, epochs: 2, min_count: 1}
/// - word2vec: {columns: [remark], vectors: vectors.txt}
/// ```
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Word2Vec {
    /// The numbers in a vector; 50 by default.
    #[schemars(range(min = 1, max = 1000))]
    dimensions: Option<usize>,
    /// How far a word's neighbours reach on each side; 5 by default.
    #[schemars(range(min = 1, max = 100))]
    window: Option<usize>,
    /// The passes over the text. By default from 5, for a long one, to 50.
    #[schemars(range(min = 1, max = 1000))]
    epochs: Option<usize>,
    /// Words that occur fewer times get no vector; 5 by default.
    #[schemars(range(min = 1))]
    min_count: Option<u64>,
    /// The most rows that it learns from; 1,000,000 by default.
    #[schemars(range(min = 1))]
    sample: Option<u64>,
    /// In place of training, a text file as word2vec, fastText or GloVe write it: on each line a word and its numbers.
    /// Words match in any case.
    vectors: Option<PathBuf>,
}

impl Step for Word2Vec {
    fn signature(&self) -> Signature {
        let asks: &[&str] = if self.vectors.is_none() { &["words", "sample"] } else { &[] };
        Signature::on(&[Kind::Text]).may_add(NAME, Kind::Numeric).asks(asks)
    }

    fn check(&self) -> Result<()> {
        if self.vectors.is_some() && *self != (Self { vectors: self.vectors.clone(), ..Self::default() }) {
            return Err(
                Error::recipe("with `vectors` nothing is trained, so it takes no other option").in_option("vectors")
            );
        }
        Ok(())
    }
}

impl TableStep for Word2Vec {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let words: Vec<Node> = columns.iter().map(|column| Tokens::of(column).map(|it| it.words)).try_collect()?;
        let mut facts = json!({});
        let vectors = match &self.vectors {
            Some(path) => WordVectors::read(&fit.path(path), fit.stats.resources())?,
            None => self.train(&words, fit, &mut facts).await?,
        };
        let (dimensions, tables) = (vectors.dimensions, [vectors.words, vectors.values]);
        (facts["words"], facts["dimensions"]) = (json!(tables[0].array().len()), json!(dimensions));
        fit.learned(&columns[0].name, facts);
        for (column, words) in columns.iter().zip(words) {
            let means = Node::map_with(Mean { dimensions }, several(dimensions), [words], tables.clone());
            add_numbered(fit, std::slice::from_ref(column), NAME, &means);
        }
        Ok(())
    }
}

impl Word2Vec {
    async fn train(&self, columns: &[Node], fit: &Fit<'_>, facts: &mut serde_json::Value) -> Result<WordVectors> {
        let stats = fit.stats.sample(self.sample.unwrap_or(1_000_000), fit.salt("sample")).await?;
        let (least, dimensions) = (self.min_count.unwrap_or(5), self.dimensions.unwrap_or(50));
        let known = stats.words(columns, Frequency { rows: 1, total: least }).await?;
        if known.terms.is_empty() {
            return Err(Error::data(format!("no word occurs as often as `min_count`, which is {least}")));
        }
        let ranked = known.terms.iter().flatten().zip(known.frequencies.iter().map(|word| word.total));
        let (words, counts): (Vec<_>, Vec<_>) = ranked.sorted_by_key(|&(_, count)| Reverse(count)).unzip();
        let (table, total) = (Constant::new(Arc::new(StringArray::from(words.clone()))), counts.iter().sum::<u64>());

        let (resources, lists) = (stats.resources(), DataType::new_list(DataType::Int32, true));
        let held = resources.memory.reserve("the text of word2vec, which `sample` would make shorter");
        held.resize(8 * (total + known.rows) as usize)?;
        let ranks = |words: &Node| Node::map_with(Ranks, lists.clone(), [words.clone()], [table.clone()]);
        let mut text: Vec<u32> = Vec::new();
        for rows in stats.collect(&columns.iter().map(ranks).collect_vec()).await? {
            text.extend_from_slice(bytemuck::cast_slice(codes(rows.as_list::<i32>().values())));
        }
        let epochs = self.epochs.unwrap_or((USUAL_READINGS / total).clamp(5, 50) as usize);
        let (window, salt) = (self.window.unwrap_or(5), fit.salt("vectors"));
        let values = SkipGram { text: &text, counts: &counts, dimensions, window, epochs, salt, resources }.train()?;
        *facts = json!({"rows": stats.count().await?, "nearest": nearest(&words, &values, dimensions)});
        Ok(WordVectors { words: table, values: Constant::new(Arc::new(Float32Array::from(values))), dimensions })
    }
}

/// Some common words, each with those whose vectors point most nearly its way.
fn nearest(words: &[&str], values: &[f32], dimensions: usize) -> Vec<serde_json::Value> {
    let vectors = values.chunks_exact(dimensions).take(20_000).collect_vec();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let lengths = vectors.iter().map(|vector| dot(vector, vector).sqrt()).collect_vec();
    let neighbours = |rank: usize| {
        let others = (0..vectors.len()).filter(|&other| other != rank);
        let scored = others.map(|other| (dot(vectors[rank], vectors[other]) / lengths[other], other));
        let best = scored.k_smallest_by(NEIGHBOURS_SHOWN, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        json!({"word": words[rank], "nearest": best.map(|(_, other)| words[other]).collect_vec()})
    };
    RANKS_SHOWN.into_iter().filter(|&rank| rank < vectors.len()).map(neighbours).collect()
}

/// The positions in its table of each row's known words, and then a [`BREAK`].
#[derive(Serialize, Deserialize)]
struct Ranks;

#[typetag::serde(name = "word_ranks")]
impl Op for Ranks {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, known) = (WordRows::of(&block.inputs[0]), &block.tables[0]);
        let positions = known.index()?.find(rows.entries, &mut Memo::default())?;
        let (mut ranks, mut ends, count) = (Vec::with_capacity(rows.total() + block.rows), vec![], known.array().len());
        for row in rows.iter() {
            let own = row.unwrap_or_default().iter().map(|&code| positions[code as usize]);
            ranks.extend(own.filter(|&rank| (rank as usize) < count).chain(row.map(|_| BREAK.cast_signed())));
            ends.push(ranks.len());
        }
        list_array(&ends, code_array(ranks), None)
    }
}

#[derive(Serialize, Deserialize)]
struct Mean {
    dimensions: usize,
}

#[typetag::serde(name = "mean_word_vector")]
impl Op for Mean {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, dimensions) = (WordRows::of(&block.inputs[0]), self.dimensions);
        let positions = block.tables[0].index()?.find(rows.entries, &mut Memo::default())?;
        let values = &block.tables[1].array().as_primitive::<Float32Type>().values()[..];
        by_rows(dimensions, rows.iter(), |codes, sums| {
            vectorized! {
                let mut known = 0.0;
                for &code in codes {
                    let start = positions[code as usize] as usize * dimensions;
                    if let Some(vector) = values.get(start..start + dimensions) {
                        sums.iter_mut().zip(vector).for_each(|(sum, &value)| *sum += f64::from(value));
                        known += 1.0;
                    }
                }
                sums.iter_mut().for_each(|sum| *sum /= known);
            }
        })
    }
}
