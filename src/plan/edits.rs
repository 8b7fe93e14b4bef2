//! Applies what a step did to the table, under the rules that hold for every step: ids and the target are untouched,
//! no name is taken twice, and no feature depends on its own row's target.

use std::collections::{HashMap, HashSet};

use crate::column::{Column, MOST_COLUMNS, Role};
use crate::steps::{AnyStep, Edit};
use crate::{Error, Result};

/// Sorts as the table does, so that columns which were fitted apart can be put together again.
pub type Place = Vec<usize>;

pub struct Placed {
    pub place: Place,
    pub column: Column,
}

pub fn leak(name: &str) -> Error {
    Error::recipe(format!(
        "`{name}` would show rows their own target; only `target_encode`, `woe`, `lag` and `rolling` may make features from it, \
         and only `transform` under `target` may rewrite it"
    ))
}

pub fn untouchable(name: &str) -> Error {
    Error::recipe(format!("`{name}` is an id or the target, which no step may rewrite")).in_option("columns")
}

pub fn clash(name: &str) -> Error {
    Error::recipe(format!("the name `{name}` is taken; choose another with `name`")).in_option("name")
}

/// `unwanted` names the sources that go unless they were rewritten or spared. New columns are placed under `under`.
pub fn apply(columns: &mut Vec<Placed>, edits: Vec<Edit>, unwanted: &[Column], under: &[usize]) -> Result<()> {
    let positions: HashMap<String, usize> = columns.iter().map(|placed| placed.column.name.clone()).zip(0..).collect();
    let position =
        |name: &str| positions.get(name).copied().ok_or_else(|| Error::recipe(format!("there is no column `{name}`")));
    let features = unwanted.iter().filter(|column| column.role == Role::Feature);
    let mut gone: HashSet<usize> = features.map(|column| position(&column.name)).collect::<Result<_>>()?;
    for (index, edit) in edits.into_iter().enumerate() {
        if let Edit::Replace(name, new) = &edit {
            let old = &columns[position(name)?].column;
            if old.role != Role::Feature && old.node.id() != new.node.id() {
                return Err(untouchable(name));
            }
        }
        match edit {
            Edit::Add(new) | Edit::Replace(_, new) if new.role == Role::Feature && new.node.taint().own_target => {
                return Err(leak(&new.name));
            }
            Edit::Add(column) => columns.push(Placed { place: [under, &[index]].concat(), column }),
            Edit::Replace(name, column) => {
                gone.remove(&position(&name)?);
                columns[position(&name)?].column = column;
            }
            Edit::Drop(name) => _ = gone.insert(position(&name)?),
            Edit::Spare(name) => _ = gone.remove(&position(&name)?),
        }
    }
    let mut positions = 0..;
    columns.retain(|_| positions.next().is_some_and(|position| !gone.contains(&position)));
    Ok(())
}

/// Refuses a step that would make too many columns from the `taken` ones.
pub fn check_width(step: &AnyStep, taken: usize) -> Result<()> {
    let made = step.columns_made(taken);
    if made > MOST_COLUMNS as f64 {
        let made = if made < 1e15 { made.to_string() } else { "over 10^15".to_owned() };
        return Err(Error::recipe(format!("it would make {made} columns, and the limit is {MOST_COLUMNS}")));
    }
    Ok(())
}

/// Checks the whole table's names after a step.
pub fn check_names<'a>(names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name) {
            return Err(clash(name));
        }
    }
    if seen.len() > MOST_COLUMNS {
        return Err(Error::recipe(format!("it would leave {} columns, and the limit is {MOST_COLUMNS}", seen.len())));
    }
    Ok(())
}
