use indexmap::IndexMap;

use super::scope;
use crate::column::{Presence, Shape};
use crate::steps::prelude::*;
use crate::steps::{Edit, On};

/// Gives columns new names, all at once, so that two can swap. Use it for names that SQL or a model would stumble on.
/// `apply` still reads the old names.
///
/// ```yaml
/// - rename: {columns: {weight: weight_g, lat: latitude}}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    /// Each column, with its new name.
    #[schemars(extend("minProperties" = 1))]
    columns: IndexMap<String, String>,
}

impl Step for Rename {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing)
    }

    fn check(&self) -> Result<()> {
        let Some((old, _)) = self.columns.iter().find(|(_, new)| new.is_empty()) else { return Ok(()) };
        Err(Error::recipe(format!("the new name of `{old}` is empty")).in_option(old).in_option("columns"))
    }

    fn reshape(&self, shape: &mut Shape, _: &[bool], _: &str) -> Result<()> {
        let positions = scope::positions(self.columns.keys(), shape)?;
        for (&position, new) in positions.iter().zip(self.columns.values()) {
            shape.columns[position].name.clone_from(new);
        }
        let is_taken = |new: &String| {
            shape.columns.iter().filter(|other| other.presence == Presence::Certain && other.name == *new).count() > 1
        };
        let Some((old, new)) = self.columns.iter().find(|(_, new)| is_taken(new)) else { return Ok(()) };
        Err(Error::recipe(format!("the name `{new}` is taken; drop or rename that column"))
            .in_option(old)
            .in_option("columns"))
    }
}

impl TableStep for Rename {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        for (old, new) in &self.columns {
            let column = fit.table.find(old).map_err(|error| error.in_option(old).in_option("columns"))?;
            let mut renamed = Column { name: new.clone(), ..column.clone() };
            renamed.lineage.push(fit.setting.id.clone());
            fit.edit(Edit::Replace(column.name.clone(), renamed));
        }
        Ok(())
    }
}
