//! The recipe's `target`, `split` and `output`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::io::output::Codec;
use crate::steps::Task;

use crate::{Error, Result};

/// The column to predict.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetSpec {
    /// Its name.
    pub column: String,
    /// Told from the values unless given. Integers with 3 to 20 values need it.
    pub task: Option<Task>,
    /// The class that counts as 1. Not needed for 0/1, false/true or no/yes.
    #[schemars(extend("type" = ["string", "number", "boolean", "null"]))]
    pub positive: Option<Value>,
    /// Rewrites a regression target before any step.
    pub transform: Option<TargetTransform>,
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
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    pub holdout: Option<f64>,
    /// Holds out that share of each class of the target.
    pub stratify: bool,
    /// Rows that share a value of this column stay on one side.
    pub group: Option<String>,
    /// The latest rows by this column are held out.
    pub time: Option<String>,
    /// With `time`, in place of `holdout`: rows later than this are held out.
    #[schemars(extend("type" = ["string", "number", "null"]))]
    pub after: Option<Value>,
}

impl TargetSpec {
    pub(super) fn check(&self) -> Result<()> {
        refuse([
            (
                self.transform.is_some() && self.task.is_some_and(|task| task != Task::Regression),
                "transform",
                "`transform` is for a regression target",
            ),
            (
                self.positive.is_some() && self.task.is_some_and(|task| task != Task::Binary),
                "positive",
                "`positive` is for a binary target",
            ),
        ])
    }
}

impl SplitSpec {
    pub(super) fn check(&self, has_target: bool) -> Result<()> {
        let (holdout, after) = (self.holdout.is_some(), self.after.is_some());
        let (group, time) = (self.group.is_some(), self.time.is_some());
        refuse([
            (!holdout && !after, "holdout", "`split` needs `holdout`, or `time` with `after`"),
            (holdout && after, "after", "`split` takes `holdout` or `after`, not both"),
            (after && !time, "after", "`after` needs `time`, the column to compare it with"),
            (group && time, "time", "`split` takes `group` or `time`, not both"),
            (self.stratify && (group || time), "stratify", "`stratify` cannot be combined with `group` or `time`"),
            (self.stratify && !has_target, "stratify", "`stratify` needs a `target`"),
        ])
    }
}

/// Takes rules as: whether it is broken, the option to blame, the message.
fn refuse<const N: usize>(rules: [(bool, &str, &str); N]) -> Result<()> {
    Error::all(rules.iter().filter(|rule| rule.0).map(|(_, key, message)| Error::recipe(message).in_option(key)))
}

/// Where the run folder goes.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputSpec {
    /// The folder.
    #[schemars(length(min = 1))]
    pub path: PathBuf,
    /// One codec for all columns. By default each is compressed only where that pays.
    pub compression: Option<Codec>,
    /// How many rows each part file holds.
    #[schemars(range(min = 1))]
    pub rows_per_file: Option<usize>,
}
