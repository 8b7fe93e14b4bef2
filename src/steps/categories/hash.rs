use std::sync::Arc;

use arrow::array::{Array, AsArray, Int32Array};
use murmur3::murmur3_32_of_slice;

use super::sparse;
use crate::steps::prelude::*;

const NAME: &str = "{column}_hash";
const NUMBERED: &str = "{column}_hash{i}";

/// Sends each value to one of a fixed number of buckets, as `{column}_hash`. It learns nothing, so it suits ids with
/// millions of levels and levels that keep appearing. The bucket is the unsigned MurmurHash3 x86_32 of the value's
/// UTF-8 text, seeded with the recipe's `seed` + i, modulo `buckets`. Missing stays null.
///
/// ```yaml
/// - hash: {columns: [water], buckets: 16}
/// - hash: {columns: [port], buckets: 64, hashes: 2, sparse: true}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hash {
    /// How many buckets there are.
    #[schemars(range(min = 1, max = 2_147_483_647))]
    buckets: u32,
    /// More than one gives `{column}_hash{i}` from 0, so that levels which collide in one differ in another.
    #[schemars(range(min = 1, max = 100))]
    hashes: u32,
    /// Gives one `{column}_vector` of bucket counts instead.
    sparse: bool,
}

impl Default for Hash {
    fn default() -> Self {
        Self { buckets: 1024, hashes: 1, sparse: false }
    }
}

impl Step for Hash {
    fn signature(&self) -> Signature {
        let signature = Signature::on_categories().encoder();
        match self.hashes {
            _ if self.sparse => signature.adds(sparse::NAME, Kind::Vector),
            1 => signature.adds(NAME, Kind::Categorical),
            _ => signature.may_add(NUMBERED, Kind::Categorical),
        }
    }

    fn columns_made(&self, taken: usize) -> f64 {
        taken as f64 * if self.sparse { 1.0 } else { self.hashes.into() }
    }
}

impl ColumnStep for Hash {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let text = ops::text(&column.node);
        let hashes = (0..self.hashes).map(|i| {
            let bucket = Bucket { seed: (fit.shared.seed as u32).wrapping_add(i), buckets: self.buckets };
            Node::map(bucket, DataType::Int32, [text.clone()])
        });
        if self.sparse {
            sparse::add_counts(column, hashes.collect(), self.buckets as usize, fit);
            return Ok(());
        }
        for (i, hash) in hashes.enumerate() {
            let template = if self.hashes == 1 { NAME } else { NUMBERED };
            let name = fit.name(template, &[("column", &column.name), ("i", &i.to_string())]);
            fit.add([column], name, hash, Kind::Categorical);
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Bucket {
    seed: u32,
    buckets: u32,
}

#[typetag::serde(name = "hash_bucket")]
impl Op for Bucket {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let by_entry = block.memo.by_entry(&block.inputs[0], |values| {
            let text = values.as_string::<i32>();
            let bucket = |row| (murmur3_32_of_slice(text.value(row).as_bytes(), self.seed) % self.buckets) as i32;
            Ok(Arc::new(Int32Array::new((0..text.len()).map(bucket).collect(), text.nulls().cloned())))
        })?;
        // Buckets are far fewer than entries, and the writer finds that out from plain integers.
        crate::arrays::plain(&by_entry)
    }
}
