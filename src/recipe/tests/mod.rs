//! The loader, over steps of its own, so that these tests do not move with the real ones.

mod accepted;
mod messages;
mod mutations;

use std::path::Path;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Loader, PartialRecipe, Recipe, Source};
use crate::steps::{AnyStep, REGISTRY, Registration};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Bin {
    #[schemars(range(min = 2))]
    bins: u32,
    method: Option<Method>,
    edges: Vec<f64>,
    labels: Option<Vec<String>>,
    range: Option<[f64; 2]>,
    address: Option<std::net::Ipv4Addr>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(dead_code)]
enum Method {
    /// Equal counts.
    Quantile,
    Uniform,
    Constant(f64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code)]
struct Derive {
    columns: IndexMap<String, String>,
}

fn parse_as<T: DeserializeOwned>(options: Value) -> serde_json::Result<AnyStep> {
    serde_json::from_value::<T>(options)?;
    (REGISTRY.iter().find(|step| step.name == "keep").unwrap().parse)(json!({}))
}

static STEPS: &[Registration] = &[
    Registration { name: "bin", type_name: || "", schema: Bin::json_schema, parse: parse_as::<Bin> },
    Registration { name: "derive", type_name: || "", schema: Derive::json_schema, parse: parse_as::<Derive> },
];

fn load_with(text: &str, vars: &[(&str, &str)]) -> PartialRecipe {
    let vars: Vec<_> = vars.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Loader::new(STEPS).load(Source::new(Path::new("recipes/main.yaml"), text), &vars)
}

fn load(text: &str) -> Recipe {
    load_with(text, &[]).whole().unwrap_or_else(|error| panic!("{error}"))
}

/// Writes the files to a new folder, and loads the first.
fn load_files(files: &[(&str, &[u8])]) -> PartialRecipe {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    Loader::new(STEPS).load(Source::read(&folder.path().join(files[0].0)), &[])
}
