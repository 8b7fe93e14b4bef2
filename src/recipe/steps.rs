//! The recipe's `steps`: their short forms, includes, shared options and ids.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::{from_json, parse_options};
use super::loader::Loader;
use super::tree::{Body, Locator, Node, Source, Spot};
use super::validate::{Validator, found};
use super::{StepEntry, schema, yaml};
use crate::column::Selector;
use crate::error::nearest;
use crate::steps::Registration;
use crate::{Error, Result};

const INCLUDE: &str = "include";
const MAX_INCLUDE_DEPTH: usize = 16;
/// What opening a file counts for against the limit on a recipe's expanded size.
const INCLUDE_WEIGHT: usize = 4096;

/// The options that every step takes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Shared {
    /// The columns to work on: a name, a list of names, or a mapping of `kind`, `match`, `from` and `except`.
    // An empty `columns:` is refused, since it would widen the step to its default columns unnoticed.
    #[schemars(with = "Selector", skip_serializing_if = "Option::is_none")]
    columns: Option<Selector>,
    /// A label for `from`, reports and errors. By default the step's name, then `name_2`, and so on.
    #[schemars(length(min = 1))]
    id: Option<String>,
    /// The output's name, as a template over the placeholders in its default, such as "{column}_z".
    #[schemars(length(min = 1))]
    name: Option<String>,
    /// For a step that adds columns: whether the columns that it reads stay.
    keep_source: Option<bool>,
    /// Lets the step find no columns.
    optional: bool,
}

/// A step whose name is known, and its options. `None` stands for a broken one.
type Written = Option<(&'static Registration, Node)>;

impl Loader {
    /// Reports on all the steps, and gives those before the first broken one.
    pub fn steps(&mut self, list: Node, source: &Source) -> Vec<StepEntry> {
        let mut written = Vec::new();
        let mut files = vec![source.path.canonicalize().unwrap_or_default()];
        self.splice(list, "`steps`", source, &mut files, &mut written);
        let ids = self.ids(&written);
        let entries: Vec<_> = written.into_iter().zip(ids).map(|(step, id)| self.entry(step?, id)).collect();
        entries.into_iter().map_while(|entry| entry).collect()
    }

    /// `files` are those being included, outermost first.
    fn splice(&mut self, list: Node, subject: &str, source: &Source, files: &mut Vec<PathBuf>, out: &mut Vec<Written>) {
        let items = match list.body {
            Body::List(items) => items,
            _ if list.is_null() => return,
            Body::Broken => return out.push(None),
            _ => {
                self.report.at(&list.at, || format!("{subject} must be a list of steps, each starting with `- `"));
                return out.push(None);
            }
        };
        for item in items {
            match self.name_and_options(item) {
                Some((name, _)) if name == INCLUDE && self.report.is_exhausted() => out.push(None),
                Some((name, file)) if name == INCLUDE => {
                    let included = self.include(&file, source, files);
                    match self.report.ok(included.map_err(|error| error.at(Some(file.at.place())))) {
                        Some((list, source)) => {
                            self.splice(list, "an included file", &source, files, out);
                            files.pop();
                        }
                        None => out.push(None),
                    }
                }
                Some((name, options)) => out.push(self.look_up(&name, options.key_spot()).map(|step| (step, options))),
                None => out.push(None),
            }
        }
    }

    fn name_and_options(&mut self, item: Node) -> Option<(String, Node)> {
        let no_options = |at| Node::new(Body::Map(IndexMap::new()), at);
        match item.body {
            Body::Scalar { value: Value::String(name), .. } => return Some((name, no_options(item.at))),
            Body::Map(entries) if !entries.is_empty() => {
                let mut entries = entries.into_iter();
                let (name, options) = entries.next()?;
                let Some((extra, node)) = entries.next() else {
                    return Some((
                        name,
                        if options.is_null() { no_options(options.key_spot().clone()) } else { options },
                    ));
                };
                let advice = if extra == INCLUDE || self.registry.iter().any(|step| step.name == extra) {
                    "start it with `- ` to make it a step of its own".into()
                } else {
                    format!("indent it further to make it an option of `{name}`")
                };
                self.report.at(node.key_spot(), || format!("wrong indent: `{extra}` is level with `{name}`; {advice}"));
            }
            Body::Broken => {}
            _ => self.report.at(&item.at, || format!("a step is a name with its options, not {}", found(&item))),
        }
        None
    }

    fn look_up(&mut self, name: &str, at: &Spot) -> Option<&'static Registration> {
        let step = self.registry.iter().find(|step| step.name == name);
        if step.is_none() {
            let known = self.registry.iter().map(|step| step.name).chain([INCLUDE]);
            self.report.at(at, || match name.split_once([':', ' ']) {
                Some((_, rest)) if rest.starts_with("- ") => {
                    "wrong indent: each step's `- ` starts in one column".into()
                }
                Some((step, _)) if known.clone().any(|name| name == step) => format!("`{step}` needs `: ` after it"),
                _ => format!("there is no step `{name}`{}", nearest(name, known)),
            });
        }
        step
    }

    /// Reads an included file, and adds it to `files`.
    fn include(&mut self, file: &Node, from: &Source, files: &mut Vec<PathBuf>) -> Result<(Node, Arc<Source>)> {
        let name = file.text().ok_or_else(|| Error::recipe("`include` takes the path of one file"))?;
        if files.len() > MAX_INCLUDE_DEPTH {
            return Err(Error::recipe(format!("includes go deeper than the limit of {MAX_INCLUDE_DEPTH} files")));
        }
        let source = Source::read(&super::tree::join(from.folder(), name.as_ref()))?;
        let real = source.path.canonicalize().unwrap_or_else(|_| source.path.clone());
        if files.contains(&real) {
            return Err(Error::recipe(format!("{} ends up including itself", source.path.display())));
        }
        self.report.expand(source.text.len().max(INCLUDE_WEIGHT)).map_err(Error::recipe)?;
        let mut list = yaml::parse(&source, &mut self.report)?;
        self.variables.fill(&mut list, &mut self.report);
        files.push(real);
        Ok((list, source))
    }

    /// Each step's id, or `None` where it repeats an earlier one. A default never takes an id that is given.
    fn ids(&mut self, written: &[Written]) -> Vec<Option<String>> {
        let given: Vec<_> = written.iter().map(|step| step.as_ref()?.1.get("id")).collect();
        let mut first_use = HashMap::new();
        for (index, node) in given.iter().enumerate() {
            if let Some((node, id)) = node.and_then(|node| Some((node, node.text()?))) {
                first_use.entry(id).or_insert((index, &node.at));
            }
        }
        let mut counts = HashMap::new();
        let mut id_of = |index: usize| {
            let name = written[index].as_ref()?.0.name;
            let Some((node, id)) = given[index].and_then(|node| Some((node, node.text()?))) else {
                let count = counts.entry(name).or_insert(0);
                let mut defaults = std::iter::repeat_with(|| {
                    *count += 1;
                    if *count == 1 { name.to_owned() } else { format!("{name}_{count}") }
                });
                return defaults.find(|id| !first_use.contains_key(id.as_str()));
            };
            let (first, at) = first_use[id];
            if first != index {
                let earlier = || format!("{}:{}", at.source.path.display(), at.place().line);
                self.report.at(&node.at, || format!("the step at {} has the id `{id}` already", earlier()));
            }
            (first == index).then(|| id.to_owned())
        };
        (0..written.len()).map(&mut id_of).collect()
    }

    fn entry(&mut self, (step, mut node): (&'static Registration, Node), id: Option<String>) -> Option<StepEntry> {
        let (validator, shared_keys) = self.validators.entry(step.name).or_insert_with(|| {
            let (schema, shared_keys) = schema::step(step);
            (Validator::new(schema), shared_keys)
        });
        let options = validator.accept(&mut node, &format!("`{}`", step.name), &mut self.report)?;
        let (shared, own): (Map<_, _>, Map<_, _>) =
            options.as_object()?.clone().into_iter().partition(|(key, _)| shared_keys.contains(key));
        let at = Locator::new(node);
        let parsed = parse_options(own.into(), step.parse).and_then(|parsed| {
            parsed.check()?;
            Ok((parsed, from_json::<Shared>(shared.into())?))
        });
        let (parsed, shared) = self.report.ok(parsed.map_err(|error| at.locate(error)))?;
        Some(StepEntry {
            name: step.name,
            id: id?,
            columns: shared.columns,
            template: shared.name,
            keep_source: shared.keep_source,
            optional: shared.optional,
            options,
            step: Arc::new(parsed),
            at,
        })
    }
}
