//! `${name}` in values.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::loader::{MAX_NESTING, Report};
use super::tree::{Body, Node, Source, Spot};
use super::yaml;
use crate::error::nearest;

/// What the JSON Schema takes for a value that holds a variable.
pub const PATTERN: &str = r"\$\{[^}]+\}";

#[derive(Default)]
pub struct Variables {
    values: IndexMap<String, Node>,
    unused: IndexSet<String>,
}

impl Variables {
    /// A default may use the variables above it, and those given on the command line.
    pub fn new(defaults: Option<Node>, given: &[(String, String)], report: &mut Report) -> Self {
        let mut this = Self::default();
        for (name, text) in given {
            if let Some(value) = report.ok(Source::new(Path::new("--var"), text)).map(|source| typed(&source, text)) {
                this.values.insert(name.clone(), value);
                this.unused.insert(name.clone());
            }
        }
        let Some(defaults) = defaults.filter(|node| !node.is_null()) else { return this };
        let Body::Map(defaults) = defaults.body else {
            if !defaults.holds_broken() {
                report.at(&defaults.at, || "`vars` must be a mapping of names to default values");
            }
            return this;
        };
        for (name, mut value) in defaults {
            this.unused.shift_remove(&name);
            if this.values.contains_key(&name) {
                continue;
            }
            if value.is_null() {
                report.at(value.key_spot(), || format!("the variable `{name}` is required; give --var {name}=VALUE"));
                value.body = Body::Broken;
            }
            this.fill(&mut value, report);
            if value.depth() > MAX_NESTING {
                report.at(&value.at, yaml::too_deep);
                value.body = Body::Broken;
            }
            this.values.insert(name, value);
        }
        this
    }

    pub fn unused(&self) -> Vec<String> {
        self.unused.iter().cloned().collect()
    }

    pub fn fill(&mut self, node: &mut Node, report: &mut Report) {
        if let Body::Scalar { value: Value::String(text), .. } = &node.body
            && text.contains("${")
        {
            node.body = self.expand(text, &node.at, report).unwrap_or(Body::Broken);
        } else {
            node.children_mut().for_each(|child| self.fill(child, report));
        }
    }

    fn expand(&mut self, text: &str, at: &Spot, report: &mut Report) -> Option<Body> {
        if let Some((name, "")) = text.strip_prefix("${").and_then(reference) {
            let mut value = self.look_up(name, at, report)?.clone();
            move_to(&mut value, at);
            return Some(value.body);
        }
        let (mut filled, mut rest, mut whole) = (String::new(), text, true);
        while let Some((before, after)) = rest.split_once("${") {
            filled.push_str(before);
            rest = after;
            match reference(after) {
                _ if before.ends_with('$') => filled.push('{'),
                None => filled.push_str("${"),
                Some((name, after)) => {
                    rest = after;
                    let value = self.look_up(name, at, report);
                    match value.and_then(Node::text) {
                        Some(text) => filled.push_str(text),
                        None if value.is_none() => whole = false,
                        None => {
                            report.at(at, || format!("`{name}` is not a single value, so it cannot be part of a text"));
                            whole = false;
                        }
                    }
                }
            }
        }
        whole.then(|| Body::string(filled + rest))
    }

    fn look_up(&mut self, name: &str, at: &Spot, report: &mut Report) -> Option<&Node> {
        self.unused.shift_remove(name);
        let Some(value) = self.values.get(name) else {
            let hint = || nearest(name, self.values.keys());
            report.at(at, || format!("the variable `{name}` is not set under `vars` or by --var{}", hint()));
            return None;
        };
        if report.is_exhausted() {
            return None;
        }
        report.expand(value.weight()).map_err(|message| report.at(at, || message)).ok()?;
        (!value.holds_broken()).then_some(value)
    }
}

/// Splits what follows `${` into a name and the text after its `}`. A regular expression's `${1}` is no variable.
fn reference(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| !(c.is_alphanumeric() || "_-.".contains(c)))?);
    name.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some((name, rest.strip_prefix('}')?))
}

/// A value from the command line is YAML if it is one plain scalar, or starts with a bracket or a quote.
/// Anything else, such as `a: b` or `*.csv`, is the text as typed.
fn typed(source: &std::sync::Arc<Source>, text: &str) -> Node {
    let parsed = yaml::parse(source, &mut Report::default()).ok().filter(|node| match &node.body {
        _ if node.holds_broken() || text.is_empty() => false,
        Body::Scalar { text: spelled, .. } => spelled == text || text.starts_with(['"', '\'']),
        _ => text.starts_with(['[', '{']),
    });
    parsed.unwrap_or_else(|| Node::new(Body::string(text.to_owned()), source.spot(0..0)))
}

/// A fault in a variable's value is shown where it is used, since that is what makes it a fault.
fn move_to(node: &mut Node, at: &Spot) {
    (node.at, node.key_at) = (at.clone(), None);
    node.children_mut().for_each(|child| move_to(child, at));
}
