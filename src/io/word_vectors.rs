//! Word vectors in the text format of word2vec and fastText, or of GloVe, which lacks their first line of sizes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{Float32Array, StringArray};
use indexmap::IndexSet;
use itertools::Itertools;

use crate::graph::Constant;
use crate::resources::Resources;
use crate::{Error, Result};

const MOST_DIMENSIONS: usize = 10_000;
/// About what a word takes in the set of those seen.
const WORD_BYTES: usize = 64;

pub struct WordVectors {
    /// Distinct, lower-cased strings.
    pub words: Constant,
    /// Float32: each word's vector in turn.
    pub values: Constant,
    pub dimensions: usize,
}

impl WordVectors {
    /// Of words that differ only in case, the lower-case one counts, or else the first.
    pub fn read(path: &Path, resources: &Resources) -> Result<Self> {
        let unreadable = |cause| Error::recipe(format!("cannot read {}: {cause}", path.display())).in_option("vectors");
        let lines = BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n');
        let held = resources.memory.reserve("word vectors");
        let (mut words, mut values, mut vector) = (IndexSet::new(), Vec::new(), Vec::new());
        let (mut promised, mut dimensions, mut listed) = (None, None, 0);
        for (number, line) in (1..).zip(lines) {
            let fault = |what: String| Error::data(format!("{}:{number}: {what}", path.display()));
            let line = line.map_err(unreadable)?;
            let line =
                str::from_utf8(&line).map_err(|_| fault("this is not UTF-8; save the vectors as text".into()))?;
            let mut fields = line.trim_start_matches('\u{feff}').split_ascii_whitespace();
            let Some(word) = fields.next() else { continue };
            let sizes =
                || Some((word.parse::<usize>().ok()?, fields.clone().exactly_one().ok()?.parse::<usize>().ok()?));
            if let Some((count, size)) = dimensions.is_none().then(sizes).flatten() {
                (promised, dimensions) = (Some(count), Some(size));
                continue;
            }
            let found = fields.clone().count();
            let size = *dimensions.get_or_insert(found);
            if !(1..=MOST_DIMENSIONS).contains(&size) {
                return Err(fault(format!("a vector has {size} numbers; it takes 1 to {MOST_DIMENSIONS}")));
            }
            // GloVe has a few words with spaces in them, which no token matches.
            let is_phrase = found > size && fields.clone().next().is_some_and(|next| next.parse::<f32>().is_err());
            listed += 1;
            if is_phrase {
                continue;
            }
            if found != size {
                return Err(fault(format!("`{word}` has {found} numbers, and should have {size}")));
            }
            vector.clear();
            for field in fields {
                let value = field.parse::<f32>().ok().filter(|value| value.is_finite());
                vector.push(value.ok_or_else(|| fault(format!("`{field}` is not a finite number")))?);
            }
            let (number, is_new) = words.insert_full(word.to_lowercase());
            if is_new {
                values.extend_from_slice(&vector);
            } else if words[number] == word {
                values[number * size..][..size].copy_from_slice(&vector);
            }
            let bytes = 4 * values.capacity() + WORD_BYTES * words.capacity();
            if bytes > held.size() {
                held.resize(bytes)?;
            }
        }
        if let Some(count) = promised.filter(|&count| count != listed) {
            return Err(Error::data(format!("{} promises {count} vectors, and has {listed}", path.display())));
        }
        let dimensions = dimensions.filter(|_| listed > 0);
        let dimensions = dimensions.ok_or_else(|| Error::data(format!("{} holds no vectors", path.display())))?;
        let words = Constant::new(Arc::new(StringArray::from_iter_values(words)));
        Ok(Self { words, values: Constant::new(Arc::new(Float32Array::from(values))), dimensions })
    }
}
