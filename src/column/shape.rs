//! What is known of a table before any row is read.

use arrow::datatypes::DataType;
use glob::Pattern;
use serde::Serialize;

use super::{Column, Kind, Role, find_name};
use crate::Result;

#[derive(Clone, Default)]
pub struct Shape {
    pub columns: Vec<Sketch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Certain,
    /// It depends on the data.
    Possible,
    /// Any number of columns, whose names match the sketch's name as a glob.
    Family,
}

/// A column, or a family of them.
#[derive(Clone, Serialize)]
pub struct Sketch {
    pub name: String,
    pub presence: Presence,
    pub kind: Option<Kind>,
    pub role: Role,
    /// Known for input columns that no step has rewritten.
    #[serde(skip)]
    pub data_type: Option<DataType>,
    /// The ids of the steps that made or rewrote it.
    #[serde(skip)]
    pub touched_by: Vec<String>,
}

impl Sketch {
    /// A feature that the step `id` makes.
    pub fn made(name: impl Into<String>, presence: Presence, kind: Option<Kind>, id: &str) -> Self {
        Self {
            name: name.into(),
            presence,
            kind,
            role: Role::Feature,
            data_type: None,
            touched_by: vec![id.to_owned()],
        }
    }

    /// Its name, unless it is a family.
    pub fn exact_name(&self) -> Option<&str> {
        (self.presence != Presence::Family).then_some(&self.name)
    }
}

impl From<&Column> for Sketch {
    fn from(column: &Column) -> Self {
        let Column { name, kind, role, touched_by, .. } = column.clone();
        let data_type = Some(column.node.data_type().clone());
        Self { name, presence: Presence::Certain, kind: Some(kind), role, data_type, touched_by }
    }
}

impl Shape {
    /// The column that a name means. One that only a family could hold comes back as possible, and of no known kind
    /// unless just one family could.
    pub fn find(&self, name: &str) -> Result<Sketch> {
        let named = || self.columns.iter().filter(|sketch| sketch.presence != Presence::Family);
        if let Some(exact) = named().rfind(|sketch| sketch.name == name) {
            return Ok(exact.clone());
        }
        let could_hold = |family: &&Sketch| Pattern::new(&family.name).is_ok_and(|glob| glob.matches(name));
        let mut families = self.columns.iter().filter(|sketch| sketch.presence == Presence::Family).filter(could_hold);
        if let Some(family) = families.next() {
            let kind = family.kind.filter(|_| families.next().is_none());
            return Ok(Sketch { name: name.to_owned(), presence: Presence::Possible, kind, ..family.clone() });
        }
        let position = find_name(name, named().map(|sketch| sketch.name.as_str()))?;
        Ok(named().nth(position).expect("a found name is there").clone())
    }
}
