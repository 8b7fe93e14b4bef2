//! Tokens as sparse vectors: counts by term or by bucket, and their weights.

use arrow::array::{Array, Float64Array};
use arrow::buffer::ScalarBuffer;
use murmur3::murmur3_32_of_slice;

use super::tokens::{Grams, Tokens};
use super::trie::LazyTrie;
use crate::arrays::{
    VectorBuilder, WordRows, floats, number_array, results, results_type, revalued, vector_rows, vector_type,
};
use crate::graph::Constant;
use crate::kernels::random::mix;
use crate::kernels::text::Walk;
use crate::steps::prelude::*;

impl Tokens {
    /// Vectors of how often each of a vocabulary's terms occurs. Other tokens are left out.
    pub fn counts(&self, terms: Constant) -> Node {
        let op = TermCounts { grams: self.grams, trie: LazyTrie::default() };
        Node::map_with(op, vector_type(), [self.words.clone()], [terms])
    }

    /// Vectors of how many tokens hash to each bucket.
    pub fn hashed(&self, buckets: u32) -> Node {
        Node::map(BucketCounts { grams: self.grams, buckets }, vector_type(), [self.words.clone()])
    }
}

/// `found` lists a row's indices, in any order.
#[inline(always)]
fn count_rows(rows: &WordRows<'_>, grams: Grams, mut found: impl FnMut(&[i32], &mut Vec<i32>)) -> Result<ArrayRef> {
    let entries = rows.total() * (grams.longest - grams.shortest + 1);
    let (mut vectors, mut indices) = (VectorBuilder::with_capacity(rows.iter().size_hint().0, entries), Vec::new());
    for row in rows.iter() {
        let Some(row) = row else {
            vectors.missing_row();
            continue;
        };
        indices.clear();
        found(row, &mut indices);
        vectors.push_counts(&mut indices);
        vectors.end_row();
    }
    vectors.finish()
}

#[derive(Serialize, Deserialize)]
struct TermCounts {
    grams: Grams,
    #[serde(skip)]
    trie: LazyTrie,
}

#[typetag::serde(name = "term_counts")]
impl Op for TermCounts {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, terms) = (WordRows::of(&block.inputs[0]), block.tables[0].array().len() as u32);
        let mut search = self.trie.search(block.tables, self.grams, &rows)?;
        count_rows(&rows, self.grams, |row, indices| {
            search.start(row);
            for length in 1..=self.grams.longest {
                if length > 1 {
                    search.lengthen();
                }
                if length >= self.grams.shortest {
                    indices.extend(search.walk.nodes().map(|node| node as i32));
                }
            }
            if indices.iter().fold(0, |most, &node| most.max(node as u32)) >= terms {
                indices.retain(|&node| (node as u32) < terms);
            }
        })
    }

    fn terms(&self, node: &Node) -> Option<ArrayRef> {
        Some(node.tables()[0].array().clone())
    }
}

#[derive(Serialize, Deserialize)]
struct BucketCounts {
    grams: Grams,
    buckets: u32,
}

/// The hash of an n-gram from that of its prefix, in the high half, and that of its last word.
#[inline(always)]
fn longer(both: u64) -> u32 {
    mix(both) as u32
}

#[typetag::serde(name = "bucket_counts")]
impl Op for BucketCounts {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let rows = WordRows::of(&block.inputs[0]);
        // An n-gram that comes spelled out gets the same bucket as one that is put together here.
        let hash = |token: &str| {
            let words = token.split(' ').map(|word| murmur3_32_of_slice(word.as_bytes(), 0));
            words.reduce(|prefix, word| longer(u64::from(prefix) << 32 | u64::from(word))).unwrap_or(0)
        };
        let hashes: Vec<u32> = rows.texts().iter().flatten().map(hash).collect();
        let mut walk = Walk::default();
        count_rows(&rows, self.grams, |row, indices| {
            let words = bytemuck::cast_slice(row);
            walk.start(words, |word| Some(hashes[word as usize]));
            for length in 1..=self.grams.longest {
                if length > 1 {
                    walk.extend(words, self.grams.skip);
                    walk.follow_all(|pair| longer(pair >> 32 << 32 | u64::from(hashes[pair as u32 as usize])));
                }
                if length >= self.grams.shortest {
                    indices.extend(walk.nodes().map(|hash| (hash % self.buckets) as i32));
                }
            }
        })
    }
}

/// scikit-learn's smooth inverse document frequencies, of terms that these numbers of `rows` rows hold.
pub fn idf(holding: impl Iterator<Item = u64>, rows: u64) -> Constant {
    let weight = |holding: u64| libm::log((1 + rows) as f64 / (1 + holding) as f64) + 1.0;
    // Most terms are rare, and so share a few values.
    let rare: Vec<f64> = (0..256).map(weight).collect();
    let weight = |holding: u64| rare.get(holding as usize).copied().unwrap_or_else(|| weight(holding));
    Constant::new(number_array(holding.map(weight).collect()))
}

/// Counts times their terms' weights, with each row then scaled to unit length.
pub fn tf_idf(counts: &Node, idf: Constant) -> Node {
    Node::map_with(TfIdf, vector_type(), [counts.clone()], [idf])
}

#[derive(Serialize, Deserialize)]
struct TfIdf;

#[typetag::serde(name = "tf_idf")]
impl Op for TfIdf {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (idf, mut weighted) = (floats(block.tables[0].array()), Vec::new());
        revalued(&block.inputs[0], |indices, counts, values| {
            let mut squares = 0.0;
            weighted.clear();
            weighted.extend(indices.iter().zip(counts).map(|(&index, &count)| {
                let weight = f64::from(count) * idf[index as usize];
                squares += weight * weight;
                weight
            }));
            let scale = f64::sqrt(squares).recip();
            values.extend(weighted.iter().map(|weight| (weight * scale) as f32));
        })
    }

    fn terms(&self, node: &Node) -> Option<ArrayRef> {
        node.inputs()[0].terms()
    }
}

/// One in place of each count.
pub fn ones(counts: &Node) -> Node {
    Node::map(Ones, vector_type(), [counts.clone()])
}

#[derive(Serialize, Deserialize)]
struct Ones;

#[typetag::serde(name = "term_set")]
impl Op for Ones {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        revalued(&block.inputs[0], |indices, _, values| values.resize(values.len() + indices.len(), 1.0))
    }

    fn terms(&self, node: &Node) -> Option<ArrayRef> {
        node.inputs()[0].terms()
    }
}

/// A column of `data_type` for each index of vectors.
pub fn dense(vectors: &Node, size: usize, data_type: &DataType) -> Vec<Node> {
    let all = Node::map(Dense, results_type(std::iter::repeat_n(data_type.clone(), size)), [vectors.clone()]);
    (0..size).map(|index| ops::field(&all, index)).collect()
}

#[derive(Serialize, Deserialize)]
struct Dense;

#[typetag::serde(name = "dense_vector")]
impl Op for Dense {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let DataType::Struct(fields) = block.data_type else { unreachable!("`dense` declares a struct") };
        let (vector, mut numbers) = (vector_rows(&block.inputs[0]), vec![0.0; fields.len() * block.rows]);
        for row in 0..block.rows {
            let (indices, values) = vector(row).unwrap_or_default();
            indices.iter().zip(values).for_each(|(&at, &value)| numbers[at as usize * block.rows + row] = value.into());
        }
        let (all, nulls) = (ScalarBuffer::from(numbers), block.inputs[0].nulls());
        let column = |index: usize| {
            let numbers = Float64Array::new(all.slice(index * block.rows, block.rows), nulls.cloned());
            arrow::compute::cast(&numbers, fields[index].data_type())
        };
        results((0..fields.len()).map(column).collect::<Result<_, _>>()?)
    }
}
