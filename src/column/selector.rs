//! The `columns` option.

use glob::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::{Error, Result};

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

impl Criteria {
    /// Refuses a malformed glob.
    pub fn check(&self) -> Result<()> {
        for (key, globs) in [("match", &self.matching), ("except", &self.except)] {
            for glob in globs.iter() {
                Pattern::new(glob)
                    .map_err(|e| Error::recipe(format!("`{glob}` is not a glob: {}", e.msg)).in_option(key))?;
            }
        }
        Ok(())
    }

    /// `None` stands for a name or kind that is not known yet, and so might match.
    pub fn admits(&self, name: Option<&str>, kind: Option<Kind>, touched_by: &[String]) -> bool {
        let any =
            |globs: &[String], name| globs.iter().any(|glob| Pattern::new(glob).is_ok_and(|glob| glob.matches(name)));
        (self.kind.is_empty() || kind.is_none_or(|kind| self.kind.contains(&kind)))
            && (self.from.is_empty() || self.from.iter().any(|id| touched_by.contains(id)))
            && name
                .is_none_or(|name| (self.matching.is_empty() || any(&self.matching, name)) && !any(&self.except, name))
    }
}
