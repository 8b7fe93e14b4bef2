//! Reads values as they were meant, where the schema leaves one reading: a scalar for a list of one, a number for a name.

use serde_json::Value;

use super::tree::{Body, Node};

/// The schemas that `schema` offers a choice of, or itself.
pub fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema.get("anyOf").or(schema.get("oneOf")).and_then(Value::as_array) {
        Some(choices) if schema.get("type").is_none() => choices.iter().flat_map(alternatives).collect(),
        _ => vec![schema],
    }
}

/// The JSON types that `schema` names.
pub fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        name => name.as_str().into_iter().collect(),
    }
}

/// The values that `schema` is limited to, if it is.
pub fn choices(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}

pub fn takes_any_text(schema: &Value) -> bool {
    types(schema).contains(&"string") && choices(schema).is_none()
}

/// The schema of the items, if `schema` takes a list of one.
pub fn single_item(schema: &Value) -> Option<&Value> {
    let fits = types(schema).contains(&"array") && schema["minItems"].as_u64().is_none_or(|least| least <= 1);
    fits.then(|| schema.get("items").unwrap_or(&Value::Bool(true))).filter(|items| !items.is_array())
}

fn takes_type_of(schema: &Value, value: &Value) -> bool {
    let named = types(schema);
    named.is_empty()
        || named.iter().any(|&name| match value {
            Value::Null => name == "null",
            Value::Bool(_) => name == "boolean",
            Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
            _ => name == "string",
        })
}

pub fn coerce(node: &mut Node, schema: &Value) {
    coerce_to_any(node, &alternatives(schema), false);
}

fn coerce_to_any(node: &mut Node, schemas: &[&Value], in_list: bool) {
    match &mut node.body {
        Body::Map(entries) => {
            for (key, child) in entries {
                let inner = schemas.iter().filter_map(|schema| {
                    schema["properties"].get(key).or(schema.get("additionalProperties").filter(|rest| **rest != false))
                });
                coerce_to_any(child, &inner.flat_map(alternatives).collect::<Vec<_>>(), false);
            }
        }
        Body::List(items) => {
            for (index, child) in items.iter_mut().enumerate() {
                let inner = schemas.iter().filter_map(|schema| schema.get("items"));
                let inner = inner.map(|items| items.get(index).unwrap_or(items));
                coerce_to_any(child, &inner.flat_map(alternatives).collect::<Vec<_>>(), true);
            }
        }
        Body::Scalar { value, text } => {
            if let Some(meant) = scalar(value, text, schemas, in_list) {
                *value = meant;
            } else if !value.is_null() {
                let items: Vec<_> =
                    schemas.iter().filter_map(|list| single_item(list)).flat_map(alternatives).collect();
                if let Some(meant) = scalar(value, text, &items, true) {
                    *value = meant;
                    node.body = Body::List(vec![node.clone()]);
                }
            }
        }
        Body::Broken => {}
    }
}

/// The value in a type that one of `schemas` takes. Text is the spelling, so the name `1.50` keeps its zero.
fn scalar(value: &Value, text: &str, schemas: &[&Value], in_list: bool) -> Option<Value> {
    let taken = |value: &Value| schemas.iter().any(|schema| takes_type_of(schema, value));
    let whole = value.as_f64().filter(|x| x.fract() == 0.0 && x.abs() < 9e15).map(|x| Value::from(x as i64));
    // `[NULL]` lists a word; `key: null` leaves a value out.
    let is_word = !value.is_null() || (in_list && !text.is_empty());
    let as_text = || (is_word && schemas.iter().any(|schema| takes_any_text(schema))).then(|| text.into());
    Some(value.clone()).filter(taken).or(whole.filter(taken)).or_else(as_text)
}
