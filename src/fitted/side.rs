//! Side tables. A fit keeps their columns' names and types, and each `apply` is given their values anew.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::new_empty_array;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Fitted;
use crate::error::nearest;
use crate::graph::Constant;
use crate::io::input::{Dataset, Reading, Wanted};
use crate::io::side::SideTable;
use crate::resources::Resources;
use crate::{Error, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredSide {
    reading: Reading,
    /// The columns that `apply` needs, each with the position of the empty table that holds its place.
    columns: IndexMap<String, usize>,
}

/// Empties the tables that came from side tables, and says which those are.
pub fn set_aside(tables: &mut [Constant], readings: &IndexMap<String, Reading>) -> IndexMap<String, StoredSide> {
    let unread = |reading: &Reading| StoredSide { reading: reading.clone(), columns: IndexMap::new() };
    let mut sides: IndexMap<_, _> = readings.iter().map(|(name, reading)| (name.clone(), unread(reading))).collect();
    for (position, table) in tables.iter_mut().enumerate() {
        if let Some(origin) = table.origin() {
            sides[&origin.table].columns.insert(origin.column.clone(), position);
            empty(table);
        }
    }
    sides
}

fn empty(table: &mut Constant) {
    *table = Constant::new(new_empty_array(table.array().data_type()));
}

impl Fitted {
    /// As it was before any [`Self::bind_tables`].
    pub fn without_side_tables(&self) -> Self {
        let mut fitted = self.clone();
        fitted.tables.iter_mut().filter(|table| table.origin().is_some()).for_each(empty);
        fitted
    }

    /// The side tables that it still needs.
    pub fn lacking_tables(&self) -> impl Iterator<Item = &String> {
        let is_lacking = |&position: &usize| self.tables.get(position).is_none_or(|table| table.origin().is_none());
        self.side_tables.iter().filter(move |(_, side)| side.columns.values().any(is_lacking)).map(|(name, _)| name)
    }

    /// Reads the side tables that it needs, from paths by name. Returns the warnings of reading them.
    pub fn bind_tables(&mut self, given: &[(String, PathBuf)], resources: &Resources) -> Result<Vec<String>> {
        if let Some((name, _)) = given.iter().find(|(name, _)| !self.side_tables.contains_key(name)) {
            let hint = nearest(name, self.side_tables.keys());
            return Err(Error::recipe(format!("the recipe joins no table `{name}`{hint}")));
        }
        let mut warnings = Vec::new();
        for (name, StoredSide { reading, columns }) in &self.side_tables {
            let paths: Vec<_> = given.iter().filter(|(table, _)| table == name).map(|(_, path)| path.clone()).collect();
            if paths.is_empty() || columns.is_empty() {
                continue;
            }
            let wanted = |(column, &position): (&String, &usize)| {
                let table = self.tables.get(position).ok_or_else(|| Error::data("the fit lacks one of its tables"))?;
                let data_type = table.array().data_type().clone();
                Ok(Wanted { name: column.clone(), data_type, any_number: false, required: true })
            };
            let wanted = columns.iter().map(wanted).collect::<Result<Vec<_>>>()?;
            let dataset = Arc::new(Dataset::open_as(&paths, reading, &wanted, resources)?);
            warnings.extend(dataset.warnings());
            let read = SideTable { name: name.clone(), dataset }.read(&Vec::from_iter(0..wanted.len()), resources)?;
            columns.values().zip(read).for_each(|(&position, values)| self.tables[position] = values);
        }
        Ok(warnings)
    }

    pub fn require_tables(&self) -> Result<()> {
        Error::all(self.lacking_tables().map(|name| {
            Error::recipe(format!("the recipe joins the table `{name}`; give it with `--table {name}=PATH`"))
        }))
    }
}
