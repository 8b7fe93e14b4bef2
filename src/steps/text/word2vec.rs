use std::path::PathBuf;

use arrow::array::{Array, AsArray, NullBufferBuilder};
use arrow::datatypes::Float32Type;

use super::terms::{fields_of, struct_of};
use super::tokens::Tokens;
use crate::arrays::{Memo, WordRows};
use crate::graph::Constant;
use crate::io::word_vectors::WordVectors;
use crate::kernels::simd::vectorized;
use crate::steps::prelude::*;

const NAME: &str = "{column}_w2v{i}";

/// Gives the mean of each row's word vectors, as `{column}_w2v{i}` from 1. Words with no vector are left out, and a
/// row with none gets null. The vectors are stored with the fit.
///
/// ```yaml
/// - word2vec: {columns: [note], vectors: vectors.txt}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Word2Vec {
    /// A text file as word2vec, fastText or GloVe write it: on each line a word and its numbers. Words match in any
    /// case.
    vectors: PathBuf,
}

impl Step for Word2Vec {
    fn signature(&self) -> Signature {
        Signature::on(&[Kind::Text]).may_add(NAME, Kind::Numeric)
    }
}

impl TableStep for Word2Vec {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let vectors = WordVectors::read(&fit.path(&self.vectors), fit.stats.resources())?;
        for column in columns {
            fit.learned(&column.name, json!({"words": vectors.words.array().len(), "dimensions": vectors.dimensions}));
            for (i, node) in (1..).zip(means(&Tokens::of(column)?.flat(), &vectors)) {
                let name = fit.name(NAME, &[("column", &column.name), ("i", &i.to_string())]);
                fit.add([column], name, node, Kind::Numeric);
            }
        }
        Ok(())
    }
}

/// A column for each dimension.
fn means(words: &Node, vectors: &WordVectors) -> Vec<Node> {
    let (dimensions, tables) = (vectors.dimensions, [&vectors.words, &vectors.values].map(Constant::clone));
    let all = Node::map_with(Mean { dimensions }, fields_of(dimensions, &DataType::Float64), [words.clone()], tables);
    (0..dimensions).map(|index| ops::field(&all, index)).collect()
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
        let (mut means, mut sums) = (vec![0.0; dimensions * block.rows], vec![0.0; dimensions]);
        let mut present = NullBufferBuilder::new(block.rows);
        for (row, codes) in rows.iter().enumerate() {
            let mut known = 0;
            sums.fill(0.0);
            vectorized! {
                for &code in codes.unwrap_or_default() {
                    let start = positions[code as usize] as usize * dimensions;
                    if let Some(vector) = values.get(start..start + dimensions) {
                        sums.iter_mut().zip(vector).for_each(|(sum, &value)| *sum += f64::from(value));
                        known += 1;
                    }
                }
            }
            present.append(known > 0);
            let divisor = f64::from(known.max(1));
            sums.iter().enumerate().for_each(|(dimension, sum)| means[dimension * block.rows + row] = sum / divisor);
        }
        struct_of(means, present.finish(), block)
    }
}
