//! Validates a part of a recipe against its JSON Schema, and puts what is wrong in plain words.

use itertools::Itertools;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::coerce::{alternatives, choices, coerce, types};
use super::loader::Report;
use super::tree::{Body, Node};
use crate::error::nearest;

pub struct Validator {
    schema: Value,
    compiled: jsonschema::Validator,
}

impl Validator {
    pub fn new(schema: Value) -> Self {
        let options = jsonschema::draft7::options().should_validate_formats(false);
        Self { compiled: options.build(&schema).expect("a generated schema is valid"), schema }
    }

    /// Coerces `node`, and gives it as JSON if it is then valid. Messages call it `subject`.
    pub fn accept(&self, node: &mut Node, subject: &str, report: &mut Report) -> Option<Value> {
        coerce(node, &self.schema);
        let json = node.to_json();
        if self.compiled.is_valid(&json) {
            return (!node.holds_broken()).then_some(json);
        }
        let errors: Vec<_> = self.compiled.iter_errors(&json).collect();
        Explainer { schema: &self.schema, root: node, subject, report }.explain_all(&errors);
        None
    }
}

struct Explainer<'a> {
    schema: &'a Value,
    root: &'a Node,
    subject: &'a str,
    report: &'a mut Report,
}

impl Explainer<'_> {
    fn explain_all(&mut self, errors: &[ValidationError]) {
        errors.iter().for_each(|error| self.explain(error));
    }

    fn explain(&mut self, error: &ValidationError) {
        let unescape = |part: &str| part.replace("~1", "/").replace("~0", "~");
        let path: Vec<String> = error.instance_path().as_str().split('/').skip(1).map(unescape).collect();
        let node = self.root.find(&path);
        if matches!(node.body, Body::Broken) {
            return;
        }
        let pointer = error.schema_path().as_str().rsplit_once('/').map_or("", |(parent, _keyword)| parent);
        let schema = self.schema.pointer(pointer).unwrap_or(&Value::Null);
        let subject = self.name(&path);
        let rule = match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                for key in unexpected {
                    self.report.at(node.find(&[key]).key_spot(), || unknown_key(&subject, key, schema));
                }
                return;
            }
            Kind::Required { property } => {
                let wanted = property.as_str().unwrap_or_default();
                if !is_misspelled(wanted, node, schema) {
                    self.report.at(&node.at, || format!("{subject} needs `{wanted}`"));
                }
                return;
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let plausible = context.iter().filter(|branch| !is_another_form(branch, error));
                match plausible.min_by_key(|branch| branch.len()) {
                    Some(branch) => return self.explain_all(branch),
                    None => format!("be {}", describe(schema)),
                }
            }
            Kind::Type { .. } | Kind::Enum { .. } | Kind::Constant { .. } => format!("be {}", describe(schema)),
            Kind::Minimum { limit } => format!("be at least {limit}"),
            Kind::Maximum { limit } => format!("be at most {limit}"),
            Kind::ExclusiveMinimum { limit } => format!("be more than {limit}"),
            Kind::ExclusiveMaximum { limit } => format!("be less than {limit}"),
            Kind::MinItems { limit } | Kind::MinProperties { limit } => format!("have at least {}", entries(*limit)),
            Kind::MaxItems { limit } | Kind::MaxProperties { limit } => format!("have at most {}", entries(*limit)),
            Kind::MinLength { limit } => format!("have at least {}", characters(*limit)),
            Kind::MaxLength { limit } => format!("have at most {}", characters(*limit)),
            Kind::Pattern { pattern } => format!("match `{pattern}`"),
            Kind::UniqueItems => return self.report.at(&node.at, || format!("{subject} lists a value twice")),
            _ => return self.report.at(&node.at, || format!("{subject} cannot be {}", found(node))),
        };
        self.report.at(&node.at, || format!("{subject} must {rule}, not {}{}", found(node), hint(node, schema)));
    }

    fn name(&self, path: &[String]) -> String {
        match path.split_last() {
            None => self.subject.to_owned(),
            Some((_, parent)) if matches!(self.root.find(parent).body, Body::List(_)) => {
                format!("each item of {}", self.name(parent))
            }
            Some((key, _)) => format!("`{key}`"),
        }
    }
}

/// Whether a branch of `choice` failed because it is for another sort of value altogether.
fn is_another_form(branch: &[ValidationError], choice: &ValidationError) -> bool {
    let here = |error: &&ValidationError| error.instance_path().as_str() == choice.instance_path().as_str();
    branch.iter().filter(here).any(|error| match error.kind() {
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().all(|branch| is_another_form(branch, choice))
        }
        kind => matches!(kind, Kind::Type { .. } | Kind::Enum { .. } | Kind::Constant { .. }),
    })
}

/// Whether an unknown key, which has its own message, is likely meant for `wanted`.
fn is_misspelled(wanted: &str, node: &Node, schema: &Value) -> bool {
    let Body::Map(entries) = &node.body else { return false };
    let mut unknown = entries.keys().filter(|key| schema["properties"].get(key).is_none());
    unknown.any(|key| strsim::normalized_damerau_levenshtein(&key.to_lowercase(), wanted) >= 0.5)
}

fn unknown_key(subject: &str, key: &str, schema: &Value) -> String {
    let known = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    let hint = if key.contains([':', '=']) { "; write `key: value`, with a space".into() } else { nearest(key, known) };
    format!("{subject} takes no `{key}`{hint}")
}

/// What `schema` takes, as in "`mean`, `median` or a number".
fn describe(schema: &Value) -> String {
    let mut forms: Vec<String> = alternatives(schema).into_iter().flat_map(forms).unique().collect();
    let last = forms.pop().unwrap_or_else(|| "left out".into());
    if forms.is_empty() { last } else { format!("{} or {last}", forms.join(", ")) }
}

fn forms(schema: &Value) -> Vec<String> {
    if let Some(values) = choices(schema) {
        let spelled = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |word| format!("`{word}`"));
        return values.iter().filter(|value| !value.is_null()).map(spelled).collect();
    }
    let form = |name| match name {
        "string" => Some("text".into()),
        "integer" => Some("a whole number".into()),
        "number" => Some("a number".into()),
        "boolean" => Some("true or false".into()),
        "array" => Some("a list".into()),
        "object" => Some(match schema["required"][0].as_str() {
            Some(key) => format!("a mapping with `{key}`"),
            None => "a mapping".into(),
        }),
        _ => None,
    };
    types(schema).into_iter().filter_map(form).collect()
}

pub fn found(node: &Node) -> String {
    match &node.body {
        Body::Scalar { text, .. } if text.is_empty() => "empty".into(),
        Body::Scalar { text, .. } => format!("`{text}`"),
        Body::List(items) => format!("a list of {}", items.len()),
        Body::Map(entries) if entries.is_empty() => "an empty mapping".into(),
        Body::Map(_) | Body::Broken => "a mapping".into(),
    }
}

fn hint(node: &Node, schema: &Value) -> String {
    let Body::Scalar { value: Value::String(text), .. } = &node.body else { return String::new() };
    let schemas = alternatives(schema);
    let is_numeric = |schema: &&Value| types(schema).iter().any(|name| ["number", "integer"].contains(name));
    if text.parse::<f64>().is_ok_and(f64::is_finite) && schemas.iter().any(is_numeric) {
        return "; write it without quotes or leading zeros".into();
    }
    let words = schemas.into_iter().filter_map(choices).flatten().filter_map(Value::as_str);
    // The message lists every choice, so only a close one is worth pointing at.
    nearest(text, words.filter(|word| strsim::normalized_damerau_levenshtein(&text.to_lowercase(), word) >= 0.5))
}

fn entries(count: u64) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

fn characters(count: u64) -> String {
    format!("{count} character{}", if count == 1 { "" } else { "s" })
}
