//! The steps that a recipe can name.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use crate::Result;

/// A step with its options.
pub struct AnyStep;

impl AnyStep {
    /// Refuses options that no data could make right. Errors blame an option with `in_option`.
    pub fn check(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Registration {
    pub name: &'static str,
    /// The schema of the step's own options: always an inline object schema with the struct's doc comment.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// Takes the step's own options. A shared key, such as `columns`, is among them only if `schema` declares it.
    pub parse: fn(serde_json::Value) -> serde_json::Result<AnyStep>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Keep {}

pub static REGISTRY: &[Registration] = &[Registration {
    name: "keep",
    schema: Keep::json_schema,
    parse: |options| serde_json::from_value::<Keep>(options).map(|_| AnyStep),
}];
