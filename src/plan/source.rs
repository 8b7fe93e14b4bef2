//! The input as the first step sees it.

use indexmap::IndexMap;

use crate::column::{Column, Kind, Role, RowSets, Table, find_name};
use crate::graph::{Node, Taint, ops};
use crate::io::input::{Dataset, logical_type};
use crate::io::side::SideTable;
use crate::recipe::{Recipe, TargetSpec, TargetTransform};
use crate::resources::Resources;
use crate::steps::{Journal, Target, Task, Watch};
use crate::{Error, Result};

pub fn bind(recipe: &Recipe, dataset: &Dataset, errors: &mut Vec<Error>) -> (Table, Option<Target>, Journal) {
    let column = |(position, field): (usize, &arrow::datatypes::FieldRef)| {
        let data_type = logical_type(field.data_type());
        let kind = if dataset.is_text(position) { Kind::Text } else { Kind::of(&data_type) };
        Column {
            declared: Some(field.clone()),
            ..Column::new(field.name(), Node::source(field.name(), data_type), kind)
        }
    };
    let mut columns: Vec<Column> = dataset.schema().fields().iter().enumerate().map(column).collect();
    let mut claim = |name: &str, role| -> Result<usize> {
        let position = find_name(name, columns.iter().map(|column| column.name.as_str()))?;
        match std::mem::replace(&mut columns[position].role, role) {
            Role::Id if role == Role::Target => {
                Err(Error::recipe(format!("`{name}` cannot be both an id and the target")))
            }
            _ => Ok(position),
        }
    };
    for (index, name) in recipe.ids.iter().enumerate() {
        errors
            .extend(claim(name, Role::Id).err().map(|error| recipe.at.locate(error.in_option(index).in_option("ids"))));
    }
    let mut journal = Journal::default();
    let position =
        recipe.target.as_ref().map(|spec| claim(&spec.column, Role::Target).map_err(|e| e.in_option("column")));
    let target = recipe
        .target
        .as_ref()
        .zip(position)
        .map(|(spec, position)| target(spec, &mut columns[position?], &mut journal));
    let target = target.transpose().unwrap_or_else(|error| {
        errors.push(recipe.at.locate(error.in_option("target")));
        None
    });
    (Table { columns, rows: RowSets::default() }, target, journal)
}

/// Opens the side tables that some step joins.
pub fn side_tables(recipe: &Recipe, resources: &Resources) -> Result<IndexMap<String, SideTable>> {
    let joined: Vec<String> = recipe.steps.iter().filter_map(|entry| entry.step.signature().side_table).collect();
    let open = |(name, spec): (&String, _)| {
        let dataset = Dataset::open(spec, resources).map_err(|error| error.context(format!("the table `{name}`")))?;
        Ok((name.clone(), SideTable { name: name.clone(), dataset: dataset.into() }))
    };
    recipe.tables.iter().filter(|(name, _)| joined.contains(name)).map(open).collect()
}

fn target(spec: &TargetSpec, column: &mut Column, journal: &mut Journal) -> Result<Target> {
    column.node = column.node.clone().with_taint(Taint { own_target: true, ..Taint::default() });
    let mut task = spec.task;
    if let Some(transform) = spec.transform {
        if *task.get_or_insert(Task::Regression) != Task::Regression {
            return Err(Error::recipe("only a regression target can be transformed").in_option("transform"));
        }
        let numbers = column.number().map_err(|error| error.in_option("transform"))?;
        column.node = ops::logarithm(&numbers, transform == TargetTransform::Log1p);
        (column.declared, column.kind) = (None, Kind::Numeric);
        journal.watches.push(Watch {
            step: "target".to_owned(),
            column: column.name.clone(),
            node: column.node.clone(),
            rows: RowSets::default(),
            problem: "have no logarithm, and became null".to_owned(),
            fatal: false,
        });
    }
    if task == Some(Task::Regression) {
        column.number().map_err(|error| error.in_option("task"))?;
    }
    Ok(Target { column: column.clone(), task, positive: spec.positive.clone() })
}
