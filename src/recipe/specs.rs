//! The recipe's `target`, `split` and `output`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The column to predict.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetSpec {
    /// Its name.
    pub column: String,
    /// Told from the values unless given. Integers with 3 to 20 values need it.
    pub task: Option<Task>,
    /// The class that counts as 1. Not needed for 0/1, false/true or no/yes.
    pub positive: Option<Value>,
    /// Rewrites a regression target before any step.
    pub transform: Option<TargetTransform>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Binary,
    Multiclass,
    Regression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetTransform {
    Log,
    Log1p,
}

/// Holds rows out. They are transformed as `apply` would, and never learned from.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SplitSpec {
    /// The share of the rows to hold out, between 0 and 1.
    pub holdout: Option<f64>,
    /// Holds out that share of each class of the target.
    pub stratify: bool,
    /// Rows that share a value of this column stay on one side.
    pub group: Option<String>,
    /// The latest rows by this column are held out.
    pub time: Option<String>,
    /// With `time`, in place of `holdout`: rows later than this are held out.
    pub after: Option<Value>,
}

/// Where the run folder goes.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputSpec {
    /// The folder.
    pub path: PathBuf,
    /// One codec for all columns. By default each is compressed only where that pays.
    pub compression: Option<Codec>,
    /// How many rows each part file holds.
    #[schemars(range(min = 1))]
    pub rows_per_file: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    #[serde(alias = "uncompressed")]
    None,
    Snappy,
    Zstd,
    Gzip,
    Lz4,
    Brotli,
}
