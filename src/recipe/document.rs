//! The recipe's top level.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::loader::Loader;
use super::tree::{Locator, Node, Source};
use super::validate::Validator;
use super::{OutputSpec, Recipe, SplitSpec, TargetSpec, schema};
use crate::column::OneOrMany;
use crate::io::input::{InputOptions, InputSpec};
use crate::{Error, Result};

const VERSION: u32 = 1;

/// Turns rows into model-ready features. Paths are relative to this file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Document {
    /// The recipe format: 1.
    #[schemars(range(min = 1))]
    version: Option<u32>,
    /// Shown in reports. The file's stem if left out.
    name: Option<String>,
    /// Defaults for `${name}` in any value. `--var name=value` overrides; a null default makes it required.
    #[expect(dead_code, reason = "read before the rest, and declared for the schema")]
    vars: Option<IndexMap<String, Value>>,
    /// Drives everything random. 0 if left out.
    seed: Option<u64>,
    /// A file, folder or glob, a list of those, or a mapping with `path` and options.
    input: Input,
    /// Named side inputs for `join`, each written like `input`.
    tables: Option<IndexMap<String, Input>>,
    /// The column to predict.
    target: Option<Short<String, TargetSpec>>,
    /// Columns that are carried through untouched.
    ids: Option<Vec<String>>,
    /// Holds rows out. They are transformed as `apply` would, and never learned from.
    split: Option<SplitSpec>,
    /// What to do, in order. With none, the input is just converted.
    #[expect(dead_code, reason = "read one by one, and declared for the schema")]
    steps: Option<Vec<Value>>,
    /// The run folder.
    output: Option<Short<NonEmptyPath, OutputSpec>>,
}

/// A mapping, or just the value of its main key.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Short<S, L> {
    Short(S),
    Long(L),
}

#[derive(Deserialize, JsonSchema)]
struct NonEmptyPath(#[schemars(length(min = 1))] PathBuf);

/// Kept as JSON until it is resolved, so that an error in one of its options keeps its own words.
#[derive(Deserialize)]
struct Input(Value);

impl JsonSchema for Input {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Input".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let path = generator.subschema_for::<NonEmptyPath>();
        let list = json!({"type": "array", "items": path, "minItems": 1});
        let mut long = InputOptions::json_schema(generator).to_value();
        long["properties"]["path"] =
            json!({"description": "A file, folder or glob, or a list of those.", "anyOf": [path, list]});
        long["required"] = json!(["path"]);
        long["description"] = json!("Where the rows are, and how to read them.");
        json_schema!({"anyOf": [path, list, long]})
    }
}

impl Input {
    fn resolve(self, folder: &Path) -> Result<InputSpec> {
        let (paths, options) = match self.0 {
            Value::Object(mut options) => {
                let paths = options.shift_remove("path").unwrap_or_default();
                (paths, parse_options(options.into(), serde_json::from_value)?)
            }
            paths => (paths, InputOptions::default()),
        };
        let paths: OneOrMany<PathBuf> = from_json(paths)?;
        Ok(InputSpec { paths: paths.iter().map(|path| resolve(folder, path)).collect(), options })
    }
}

fn resolve(folder: &Path, path: &Path) -> PathBuf {
    if crate::io::storage::is_remote(path) { path.to_owned() } else { super::tree::join(folder, path) }
}

pub fn from_json<T: DeserializeOwned>(value: Value) -> Result<T> {
    parse_options(value, serde_json::from_value)
}

/// Parses what has passed its schema, which may still hold a value that its type refuses, such as a duration.
/// The option to blame is the one that fails in the same way on its own.
pub fn parse_options<T>(options: Value, parse: impl Fn(Value) -> serde_json::Result<T>) -> Result<T> {
    parse(options.clone()).map_err(|cause| {
        let message = cause.to_string();
        let Value::Object(options) = options else { return Error::recipe(message) };
        let fails_alone =
            |key: &&String| parse(json!({*key: options[*key]})).is_err_and(|cause| cause.to_string() == message);
        match options.keys().find(fails_alone) {
            Some(key) => Error::recipe(format!("`{key}`: {message}")).in_option(key),
            None => Error::recipe(message),
        }
    })
}

impl Loader {
    /// The recipe without its steps.
    pub fn document(&mut self, mut root: Node, source: &Source) -> Option<Recipe> {
        let json = Validator::new(schema::document()).accept(&mut root, "a recipe", &mut self.report)?;
        let at = Locator::new(root);
        let recipe = from_json(json).and_then(|document: Document| document.resolve(source, at.clone()));
        self.report.ok(recipe.map_err(|error| at.locate(error)))
    }
}

impl Document {
    fn resolve(self, source: &Source, at: Locator) -> Result<Recipe> {
        let folder = source.folder();
        let mut errors = Vec::new();
        if let Some(version) = self.version.filter(|&version| version > VERSION) {
            let message = format!("this featmill reads recipes of version {VERSION}, not {version}");
            errors.push(Error::recipe(message).in_option("version"));
        }
        let mut open = |input: Input, option: &[&str]| {
            let blame = |error| option.iter().rev().fold(error, Error::in_option);
            input.resolve(folder).map_err(|error| errors.push(blame(error))).unwrap_or_default()
        };
        let input = open(self.input, &["input"]);
        let mut tables = IndexMap::new();
        for (name, table) in self.tables.unwrap_or_default() {
            let table = open(table, &["tables", &name]);
            tables.insert(name, table);
        }
        let target = self.target.map(|target| match target {
            Short::Short(column) => TargetSpec { column, ..TargetSpec::default() },
            Short::Long(target) => target,
        });
        let output = self.output.map(|output| match output {
            Short::Short(NonEmptyPath(path)) => OutputSpec { path: resolve(folder, &path), ..OutputSpec::default() },
            Short::Long(output) => OutputSpec { path: resolve(folder, &output.path), ..output },
        });
        let ids = self.ids.unwrap_or_default();
        errors.extend(target.iter().filter_map(|target| Some(target.check().err()?.in_option("target"))));
        errors.extend(self.split.iter().filter_map(|it| Some(it.check(target.is_some()).err()?.in_option("split"))));
        errors.extend(check_ids(&ids, target.as_ref()).err().map(|error| error.in_option("ids")));
        Error::all(errors)?;
        let stem = || source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Recipe {
            name: self.name.unwrap_or_else(stem),
            seed: self.seed.unwrap_or(0),
            input,
            tables,
            target,
            ids,
            split: self.split,
            steps: Vec::new(),
            output,
            unused_vars: Vec::new(),
            at,
        })
    }
}

fn check_ids(ids: &[String], target: Option<&TargetSpec>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for (index, id) in ids.iter().enumerate() {
        let is_target = target.is_some_and(|target| target.column == *id);
        if is_target || !seen.insert(id) {
            let fault = if is_target { "cannot be both an id and the target" } else { "is listed twice" };
            return Err(Error::recipe(format!("`{id}` {fault}")).in_option(index));
        }
    }
    Ok(())
}
