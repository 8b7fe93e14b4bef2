//! Columns as a recipe sees them: names, kinds and roles.

mod selector;
mod shape;
mod table;

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use selector::{Criteria, OneOrMany, Selector};
pub use shape::{Presence, Shape, Sketch};
pub use table::{RowSets, Table};

use crate::arrays::is_number;
use crate::error::nearest;
use crate::graph::Node;
use crate::{Error, Result};

/// The most columns that a table may have at any step.
pub const MOST_COLUMNS: usize = 100_000;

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

impl Kind {
    /// The kind of an input column of this logical type.
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Flag,
            DataType::Utf8 => Self::Categorical,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Self::Time,
            number if is_number(number) => Self::Numeric,
            _ => Self::Other,
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Feature,
    Id,
    Target,
}

/// A name for a node.
#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub node: Node,
    pub kind: Kind,
    pub role: Role,
    /// The type and metadata that it is written with, where they do not follow from the node.
    pub declared: Option<FieldRef>,
    /// The ids of the steps that made or rewrote it.
    pub touched_by: Vec<String>,
    /// The ids of all steps on the way to it.
    pub lineage: Vec<String>,
    /// The columns that the step which made it read.
    pub made_from: Vec<String>,
}

impl Column {
    /// A feature with no history.
    pub fn new(name: impl Into<String>, node: Node, kind: Kind) -> Self {
        let (touched_by, lineage, made_from) = Default::default();
        Self { name: name.into(), node, kind, role: Role::Feature, declared: None, touched_by, lineage, made_from }
    }

    /// Declares it a column of vectors with indices in `0..size`.
    pub fn sized(self, size: usize) -> Self {
        Self { declared: Some(crate::arrays::vector_field(size)), ..self }
    }

    /// Its values as numbers, or a recipe error if they are not.
    pub fn number(&self) -> Result<Node> {
        require_number(&self.name, self.node.data_type())?;
        Ok(self.node.number())
    }

    /// A number from the recipe as this column would hold it: a Float32's 0.1 is not the recipe's.
    pub fn held(&self, value: f64) -> f64 {
        let narrow = f64::from(value as f32);
        if *self.node.data_type() == DataType::Float32 && narrow.is_finite() { narrow } else { value }
    }

    /// How it appears in the output.
    pub fn field(&self) -> FieldRef {
        let plain = || Field::new("", self.node.data_type().clone(), true);
        Arc::new(self.declared.as_deref().cloned().unwrap_or_else(plain).with_name(&self.name).with_nullable(true))
    }
}

pub fn require_number(name: &str, data_type: &DataType) -> Result<()> {
    let holds = if *data_type == DataType::Utf8 { "strings".to_owned() } else { data_type.to_string() };
    let refusal = || Error::recipe(format!("`{name}` holds {holds}, not numbers; encode or cast it first"));
    is_number(data_type).then_some(()).ok_or_else(refusal)
}

/// The position of `wanted` among `names`, or of the only one that differs just in case or surrounding spaces.
pub fn find_name<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    if let Some(exact) = names.clone().position(|name| name == wanted) {
        return Ok(exact);
    }
    let loosely = |name: &str| name.trim().to_lowercase();
    let loose = loosely(wanted);
    match names.clone().enumerate().filter(|(_, name)| loosely(name) == loose).collect::<Vec<_>>()[..] {
        [(only, _)] => Ok(only),
        _ => Err(Error::recipe(format!("there is no column `{wanted}`{}", nearest(wanted, names)))),
    }
}
