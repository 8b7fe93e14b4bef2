//! The recipe's JSON Schema, generated from the option structs.
//!
//! The loader validates each part against its exact schema, once variables are filled in and values coerced. The
//! published schema is those same parts, widened to take a recipe as it is written.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::coerce::{alternatives, single_item, takes_any_text};
use super::document::Document;
use super::steps::Shared;
use super::vars;
use crate::steps::{REGISTRY, Registration};

/// Draft 7 is the one that editors know best.
fn generate(schema: fn(&mut SchemaGenerator) -> Schema) -> Value {
    let mut generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = schema(&mut generator);
    generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
    schema.to_value()
}

/// The top level, with any value for a step.
pub fn document() -> Value {
    generate(Document::json_schema)
}

fn shared_options() -> Map<String, Value> {
    generate(Shared::json_schema)["properties"].as_object().cloned().unwrap_or_default()
}

/// Adds the `shared` options that a step's `schema` does not declare itself, and names them.
fn add_shared(schema: &mut Value, shared: Map<String, Value>) -> Vec<String> {
    let added: Map<_, _> = shared.into_iter().filter(|(key, _)| schema["properties"].get(key).is_none()).collect();
    for (key, option) in &added {
        schema["properties"][key] = option.clone();
    }
    added.into_iter().map(|(key, _)| key).collect()
}

/// All of a step's options, and the names of those that are not its own.
pub fn step(registration: &Registration) -> (Value, Vec<String>) {
    let mut schema = generate(registration.schema);
    let shared = add_shared(&mut schema, shared_options());
    (schema, shared)
}

/// The JSON Schema of a recipe.
pub fn json_schema() -> Value {
    published(REGISTRY)
}

pub fn published(registry: &[Registration]) -> Value {
    let mut definitions: Map<_, _> = shared_options().into_iter().map(|(key, option)| (key, widen(option))).collect();
    let references: Map<_, _> = definitions.keys().map(|key| (key.clone(), reference(key))).collect();
    let include = "Splices in this file, a list of steps. The path is relative to the file that names it.";
    let mut steps = Map::from_iter([("include".into(), json!({"description": include, "type": "string"}))]);
    let mut bare = Vec::new();
    for registration in registry {
        let mut options = generate(registration.schema);
        widen_parts(&mut options);
        add_shared(&mut options, references.clone());
        if options["required"].as_array().is_none_or(Vec::is_empty) {
            options["type"] = json!(["object", "null"]);
            bare.push(registration.name);
        }
        steps.insert(registration.name.into(), or_else(options, vec![reference("variable")]));
    }
    let named = json!({
        "type": "object", "properties": steps, "additionalProperties": false, "minProperties": 1, "maxProperties": 1
    });
    definitions.insert("step".into(), json!({"anyOf": [named, {"enum": bare}, reference("variable")]}));
    definitions.insert("variable".into(), json!({"type": "string", "pattern": vars::PATTERN}));

    let mut document = document();
    widen_parts(&mut document);
    let list = json!({"type": ["array", "null"], "items": reference("step")});
    document["properties"]["steps"]["anyOf"] = json!([list, reference("variable")]);
    let mut root = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "featmill recipe"});
    for (key, value) in document.as_object().into_iter().flatten() {
        root[key] = value.clone();
    }
    root["definitions"] = definitions.into();
    root
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// Makes the schema of a value also take a variable, and what the loader would coerce.
fn widen(mut schema: Value) -> Value {
    if ["type", "anyOf", "oneOf", "enum", "const"].iter().all(|keyword| schema.get(keyword).is_none()) {
        return schema;
    }
    let forms = alternatives(&schema);
    let is_scalar = |item: &&Value| !["object", "array"].iter().any(|name| item["type"] == *name);
    let items = forms.iter().filter_map(|form| single_item(form)).flat_map(alternatives).filter(is_scalar);
    let mut others: Vec<Value> = items.filter(|item| !forms.contains(item)).cloned().collect();
    let takes_text = forms.iter().copied().chain(&others).any(takes_any_text);
    others.push(if takes_text { json!({"type": ["number", "boolean"]}) } else { reference("variable") });
    widen_parts(&mut schema);
    or_else(schema, others)
}

/// Widens the schemas of the values inside a value.
fn widen_parts(schema: &mut Value) {
    let widen_in_place = |part: &mut Value| *part = widen(part.take());
    for (keyword, part) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), part) {
            ("anyOf" | "oneOf" | "allOf", Value::Array(forms)) => forms.iter_mut().for_each(widen_parts),
            ("properties", Value::Object(parts)) => parts.values_mut().for_each(widen_in_place),
            ("items", Value::Array(parts)) => parts.iter_mut().for_each(widen_in_place),
            ("items" | "additionalProperties", part) => widen_in_place(part),
            _ => {}
        }
    }
}

/// `schema` or one of `others`, with its description and default on the outside, where editors look.
fn or_else(mut schema: Value, others: Vec<Value>) -> Value {
    let mut outer = json!({});
    for keyword in ["description", "default"] {
        if let Some(note) = schema.as_object_mut().and_then(|keywords| keywords.shift_remove(keyword)) {
            outer[keyword] = note;
        }
    }
    outer["anyOf"] = std::iter::once(schema).chain(others).collect();
    outer
}
