use super::matching::{Matching, compared_as, take_rows};
use crate::column::{Presence, Shape, Sketch, find_name};
use crate::io::input::logical_type;
use crate::io::side::SideTable;
use crate::steps::On;
use crate::steps::prelude::*;

/// Adds the columns of a side table from the recipe's `tables`, by key. Use it for what is known of a shop, a user or a
/// day. Every row stays, and one with no match or a missing key gets nulls. A key that the side table repeats is a
/// data error. The side table's keys and taken columns must fit in memory. They are not stored with the fit: give
/// `apply` the current ones with `--table NAME=PATH`.
///
/// ```yaml
/// - join: {table: ports, on: port, columns: [berths]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// Its name under `tables`.
    table: String,
    /// The key columns, which both tables have.
    on: OneOrMany<String>,
    /// The side table's columns to add; by default all but the keys and `as_of`.
    columns: Option<OneOrMany<String>>,
    /// A time column that both tables have. Each row takes its key's latest row at or before its own time.
    as_of: Option<String>,
}

impl Join {
    /// The keys and then the time, each with the option that names it.
    fn matched_on(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.on.iter().map(|name| ("on", name)).chain(self.as_of.iter().map(|name| ("as_of", name)))
    }

    /// The positions, in the side table, of the columns that are matched on and of those that are added.
    fn positions(&self, side: &SideTable) -> Result<(Vec<usize>, Vec<usize>)> {
        let fields = side.dataset.schema().fields();
        let find = |(option, name): (&str, &String)| {
            let found = find_name(name, fields.iter().map(|field| field.name().as_str()));
            found.map_err(|error| error.context(format!("in the table `{}`", self.table)).in_option(option))
        };
        let keys = self.matched_on().map(find).collect::<Result<Vec<_>>>()?;
        let added = match &self.columns {
            Some(names) => names.iter().map(|name| find(("columns", name))).collect::<Result<_>>()?,
            None => (0..fields.len()).filter(|position| !keys.contains(position)).collect(),
        };
        Ok((keys, added))
    }
}

impl Step for Join {
    fn signature(&self) -> Signature {
        let signature = Signature::new(On::Nothing).keys("on", self.on.iter()).keys("as_of", &self.as_of);
        Signature { side_table: Some(self.table.clone()), ..signature }
    }

    fn check(&self) -> Result<()> {
        let keyless = || Error::recipe("`on` needs a column, unless there is `as_of`").in_option("on");
        self.matched_on().next().map(drop).ok_or_else(keyless)
    }

    fn reshape_with(&self, shape: &mut Shape, side: &SideTable, id: &str) -> Result<()> {
        let ((keys, added), schema) = (self.positions(side)?, side.dataset.schema());
        let mut errors = Vec::new();
        for ((option, name), key) in self.matched_on().zip(keys) {
            let own = shape.find(name).ok().and_then(|sketch| sketch.data_type);
            let theirs = logical_type(schema.field(key).data_type());
            errors.extend(own.and_then(|own| compared_as(option, name, &own, &theirs).err()));
        }
        for position in added {
            let (name, data_type) = (schema.field(position).name(), logical_type(schema.field(position).data_type()));
            if shape.columns.iter().any(|sketch| sketch.presence == Presence::Certain && sketch.name == *name) {
                let message = format!("both tables have `{name}`; leave it out of `columns`, or `rename` it first");
                errors.push(Error::recipe(message).in_option("columns"));
                continue;
            }
            let sketch = Sketch::made(name, Presence::Certain, Some(side.kind(position)), id);
            shape.columns.push(Sketch { data_type: Some(data_type), ..sketch });
        }
        Error::all(errors)
    }
}

impl TableStep for Join {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let side = &fit.shared.tables[&self.table];
        let (keys, added) = self.positions(side)?;
        side.dataset.warnings().into_iter().for_each(|warning| fit.warn(warning));
        let mut theirs = side.read(&[&keys[..], &added].concat(), fit.stats.resources())?;
        let values = theirs.split_off(keys.len());

        let (mut own, mut types) = (Vec::new(), Vec::new());
        for ((option, name), theirs) in self.matched_on().zip(&theirs) {
            let key = fit.key(name)?;
            types.push(compared_as(option, name, key.data_type(), theirs.array().data_type())?);
            own.push(key);
        }
        let names = self.matched_on().map(|(_, name)| name.clone()).collect();
        let rows = Matching::new(&fit.setting.id, &self.table, names, types, self.as_of.is_some()).node(own, theirs)?;
        let sources = self.matched_on().map(|(_, name)| fit.table.find(name)).collect::<Result<Vec<_>>>()?;
        for (position, values) in added.into_iter().zip(values) {
            let name = side.dataset.schema().field(position).name().clone();
            fit.add(sources.iter().copied(), name, take_rows(&rows, values), side.kind(position));
        }
        Ok(())
    }
}
