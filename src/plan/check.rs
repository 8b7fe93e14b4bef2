//! Follows the table's shape through the steps, and refuses only what no data could make right.

use std::collections::{HashMap, HashSet};

use glob::Pattern;
use indexmap::IndexMap;

use super::picker::Picker;
use super::unreadable::Unreadable;
use super::{Planned, edits, split};
use crate::column::{Presence, Role, Selector, Shape, Sketch, require_number};
use crate::error::nearest;
use crate::io::side::SideTable;
use crate::recipe::{Recipe, StepEntry};
use crate::steps::{Make, Setting, Use, fill_template};
use crate::{Error, Result};

pub fn steps<'r>(
    recipe: &'r Recipe,
    tables: &IndexMap<String, SideTable>,
    shape: &mut Shape,
    unreadable: &mut Unreadable,
    errors: &mut Vec<Error>,
) -> Vec<Planned<'r>> {
    let (source, mut split_checked) = (shape.clone(), false);
    let mut planned = Vec::<Planned<'r>>::new();
    for entry in &recipe.steps {
        let signature = entry.step.signature();
        if signature.learns && !std::mem::replace(&mut split_checked, true) {
            errors.extend(split::check(recipe, shape, &source).err());
        }
        let supervised = planned.iter().map(|step| &step.setting).find(|Setting { signature, .. }| {
            signature.needs_target && (signature.may_drop || !signature.makes.is_empty())
        });
        let mut step = Planned {
            setting: Setting {
                keep_source: entry.keep_source.unwrap_or(signature.keeps_source),
                id: entry.id.clone(),
                after_supervised: supervised.map(|setting| setting.id.clone()),
                template: entry.template.clone(),
                named: matches!(entry.columns, Some(Selector::Names(_))),
                folder: entry.at.folder(),
                signature,
            },
            picker: Picker::Nothing,
            takes: Vec::new(),
            makes: Vec::new(),
            entry,
        };
        let mut own = options(entry, &step.setting, recipe, shape, &planned);
        pick(&mut step, shape, &mut own);
        let sure = step.takes.iter().filter(|sketch| step.setting.named || sketch.presence == Presence::Certain);
        own.extend(edits::check_width(&entry.step, sure.count()).err());
        unreadable.meet(&step, shape);
        own.extend(advance(&mut step, shape).err());
        if let Some(name) = &step.setting.signature.side_table {
            let unknown = || format!("there is no `{name}` under `tables`{}", nearest(name, recipe.tables.keys()));
            let side = tables.get(name).ok_or_else(|| Error::recipe(unknown()).in_option("table"));
            own.extend(side.and_then(|side| entry.step.reshape_with(shape, side, &entry.id)).err());
        }
        errors.extend(own.into_iter().map(|error| step.blame(error)));
        planned.push(step);
    }
    if !split_checked {
        errors.extend(split::check(recipe, shape, &source).err());
    }
    planned
}

fn placeholders(template: &str) -> Vec<String> {
    let mut found = Vec::new();
    fill_template(
        template,
        |key| {
            found.push(key.to_owned());
            String::new()
        },
        str::to_owned,
    );
    found
}

/// Checks all but the columns that the step takes.
fn options(
    entry: &StepEntry,
    setting: &Setting,
    recipe: &Recipe,
    shape: &Shape,
    earlier: &[Planned<'_>],
) -> Vec<Error> {
    let (signature, mut errors) = (&setting.signature, Vec::new());
    if signature.needs_target && recipe.target.is_none() {
        errors.push(Error::recipe("it needs a `target` in the recipe"));
    }
    for read in &signature.reads {
        let refusal = match shape.find(&read.name) {
            Ok(sketch) if sketch.role == Role::Target && read.usage == Use::Key => {
                Error::recipe(format!("`{}` is the target, so it cannot group, order or fold rows", read.name))
            }
            Ok(_) => continue,
            Err(unknown) => unknown,
        };
        errors.push(refusal.in_option(read.option));
    }
    match (signature.makes.first(), &entry.template) {
        (None, Some(_)) => errors.push(Error::recipe("it names no columns, so it takes no `name`").in_option("name")),
        (_, Some(template)) if template.is_empty() => errors.push(Error::recipe("`name` is empty").in_option("name")),
        (Some(Make { template: default, .. }), Some(template)) => {
            let known = placeholders(default);
            for unknown in placeholders(template).into_iter().filter(|key| !known.contains(key)) {
                let message =
                    format!("`{{{unknown}}}` is not one of the placeholders in its default name, `{default}`");
                errors.push(Error::recipe(message).in_option("name"));
            }
        }
        _ => {}
    }
    if signature.makes.is_empty() && entry.keep_source.is_some() {
        errors.push(
            Error::recipe("it adds no columns from `columns`, so it takes no `keep_source`").in_option("keep_source"),
        );
    }
    if let Some(Selector::Criteria(criteria)) = &entry.columns {
        errors.extend(criteria.check().err().map(|error| error.in_option("columns")));
        let ids = || earlier.iter().map(|step| step.entry.id.as_str());
        for unknown in criteria.from.iter().filter(|from| !ids().any(|id| id == *from)) {
            let message = format!("no earlier step has the id `{unknown}`{}", nearest(unknown, ids()));
            errors.push(Error::recipe(message).in_option("from").in_option("columns"));
        }
    }
    errors
}

/// Finds the columns that the step may take.
fn pick(step: &mut Planned<'_>, shape: &Shape, errors: &mut Vec<Error>) {
    let (entry, signature) = (step.entry, &step.setting.signature);
    match Picker::new(entry.columns.as_ref(), signature.on) {
        Ok(picker) => step.picker = picker,
        Err(error) => return errors.push(error.in_option("columns")),
    }
    let usable = |sketch: &Sketch| match &sketch.data_type {
        _ if sketch.role == Role::Target && !signature.makes.is_empty() && !signature.looks_back => {
            Err(edits::leak(&sketch.name))
        }
        Some(data_type) if signature.takes_numbers => require_number(&sketch.name, data_type),
        _ => Ok(()),
    };
    let errors_before = errors.len();
    if let Some(Selector::Names(names)) = &entry.columns {
        let mut ranks = HashMap::new();
        for (rank, name) in names.iter().enumerate() {
            let found = shape.find(name).and_then(|sketch| match ranks.insert(sketch.name.clone(), rank) {
                Some(_) => Err(Error::recipe(format!("`{name}` is named twice"))),
                None => usable(&sketch).map(|()| sketch),
            });
            match found {
                Ok(sketch) => step.takes.push(sketch),
                Err(error) => errors.push(error.in_option(rank).in_option("columns")),
            }
        }
        step.picker = Picker::Names(ranks);
    } else {
        step.takes = shape.columns.iter().filter(|sketch| step.picker.could_take(sketch)).cloned().collect();
        let certain = step.takes.iter().filter(|sketch| sketch.presence == Presence::Certain);
        errors
            .extend(certain.filter_map(|sketch| usable(sketch).err()).take(1).map(|error| error.in_option("columns")));
    }
    if step.takes.is_empty()
        && errors.len() == errors_before
        && !entry.optional
        && !matches!(step.picker, Picker::Nothing)
    {
        errors.push(step.picker.found_nothing(signature.instead));
    }
}

/// What one template makes of one source, or of all of them if it has no `{column}`.
fn sketch_made(template: &str, make: &Make, source: Option<&Sketch>, id: &str) -> Sketch {
    let open =
        placeholders(template).iter().any(|key| key != "column" || source.is_none_or(|one| one.exact_name().is_none()));
    let text = |text: &str| if open { Pattern::escape(text) } else { text.to_owned() };
    let placeholder = |key: &str| match source.filter(|_| key == "column") {
        Some(source) => source.exact_name().map_or_else(|| source.name.clone(), text),
        None => "*".to_owned(),
    };
    let mut name = fill_template(template, placeholder, text);
    while open && name.contains("**") {
        name = name.replace("**", "*");
    }
    let sure = make.certain && source.is_none_or(|one| one.presence == Presence::Certain && one.kind.is_some());
    let presence = if open {
        Presence::Family
    } else if sure {
        Presence::Certain
    } else {
        Presence::Possible
    };
    Sketch::made(name, presence, make.kind.or(source.and_then(|one| one.kind)), id)
}

/// Changes the shape as the step may change the table.
fn advance(step: &mut Planned<'_>, shape: &mut Shape) -> Result<()> {
    let Setting { id, signature, template, .. } = &step.setting;
    let mut rewrite = None;
    for make in &signature.makes {
        let template =
            template.as_deref().filter(|_| make.template == signature.makes[0].template).unwrap_or(&make.template);
        if template == "{column}" && make.template == template {
            rewrite = Some(make);
        } else if placeholders(&make.template).iter().any(|key| key == "column") {
            step.makes.extend(step.takes.iter().map(|source| sketch_made(template, make, Some(source), id)));
        } else {
            step.makes.push(sketch_made(template, make, None, id));
        }
    }
    if signature.makes.len() > 1 && signature.may_drop || step.entry.optional {
        step.makes.iter_mut().for_each(|made| made.presence = made.presence.max(Presence::Possible));
    }

    let refusal = step
        .takes
        .iter()
        .find(|sketch| rewrite.is_some() && sketch.role == Role::Id)
        .map(|id| edits::untouchable(&id.name));
    shape.columns.retain_mut(|sketch| {
        if !step.picker.could_take(sketch) || sketch.role != Role::Feature {
            return true;
        }
        if let Some(make) = rewrite {
            let known = sketch.kind.is_some() && sketch.presence != Presence::Family;
            (sketch.data_type, sketch.kind) = (
                None,
                if make.kind.is_none() { sketch.kind } else { make.kind.filter(|_| known || make.kind == sketch.kind) },
            );
            sketch.touched_by.push(id.clone());
        }
        let goes = rewrite.is_none() && !signature.makes.is_empty() && !step.setting.keep_source;
        let unsure = signature.may_drop && !(goes && step.setting.named)
            || goes && sketch.exact_name().and(sketch.kind).is_none();
        if unsure {
            sketch.presence = sketch.presence.max(Presence::Possible);
        }
        unsure || !goes
    });
    let picked: Vec<bool> = shape.columns.iter().map(|sketch| step.picker.could_take(sketch)).collect();
    let refusal = refusal.or(step.entry.step.reshape(shape, &picked, id).err());
    shape.columns.extend(step.makes.iter().cloned());

    let mut names = HashSet::new();
    let mut certain = shape.columns.iter().filter(|sketch| sketch.presence == Presence::Certain);
    let clash = certain.find(|sketch| !names.insert(&sketch.name)).map(|sketch| edits::clash(&sketch.name));
    if clash.is_some() {
        // Report it once.
        let mut names = HashSet::new();
        shape.columns.retain(|sketch| names.insert(sketch.name.clone()));
    }
    refusal.or(clash).map_or(Ok(()), Err)
}
