//! The `columns` option.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;

/// A list, or a single value that stands for a list of one.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline, description = "")]
pub enum OneOrMany<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(values) => values,
            Self::One(value) => std::slice::from_ref(value),
        }
    }
}

/// A name, a list of names, or a mapping whose keys all have to hold.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Selector {
    Names(OneOrMany<String>),
    Criteria(Criteria),
}

/// Picks features, in table order.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Criteria {
    /// Any of these kinds.
    pub kind: OneOrMany<Kind>,
    /// Any of these globs.
    #[serde(rename = "match")]
    pub matching: OneOrMany<String>,
    /// Made or rewritten by a step with one of these ids.
    pub from: OneOrMany<String>,
    /// None of these globs.
    pub except: OneOrMany<String>,
}
