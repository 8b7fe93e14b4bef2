//! Columns as a recipe sees them: names, kinds and roles.

mod selector;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use selector::{Criteria, OneOrMany, Selector};

/// What a column holds, which decides the steps that take it by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Numeric,
    Categorical,
    Flag,
    Time,
    Text,
    Vector,
    Other,
}
