//! YAML text to a tree of nodes.
//!
//! The text is read twice. The first pass finds its shape and the types of its scalars. The second asks for each scalar
//! as text, which the parser lends straight from the source: that gives both its spelling and its position.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::loader::{MAX_NESTING, Report};
use super::syntax;
use super::tree::{Body, NODE_WEIGHT, Node, Source, Spot};
use crate::Result;

const SEARCH_BYTES: usize = 1024;

/// Faults that leave the rest readable go to `report`.
pub fn parse(source: &Arc<Source>, report: &mut Report) -> Result<Node> {
    syntax::check_brackets(source)?;
    let parser = || serde_yaml::Deserializer::from_str(&source.text);
    let start = source.spot(0..0);
    let read = Survey { report, depth: 0 }.deserialize(parser()).and_then(|shape| match shape {
        Shape::Scalar(Some(Value::Null)) => Ok(Body::Scalar { value: Value::Null, text: String::new() }),
        shape => Ok(Build { shape, near: &start, report }.deserialize(parser())?.body),
    });
    let mut root = Node::new(read.map_err(|error| syntax::explain(&error, source))?, start);
    let first = root.children_mut().next().map(|first| first.key_spot().clone());
    root.at = first.unwrap_or(root.at);
    Ok(root)
}

pub fn too_deep() -> String {
    format!("this is nested deeper than the limit of {MAX_NESTING} levels")
}

enum Shape {
    /// `None` for a string, or a number that JSON cannot hold.
    Scalar(Option<Value>),
    List(Vec<Shape>),
    Map(Vec<Shape>),
}

struct Survey<'a> {
    report: &'a mut Report,
    depth: usize,
}

impl Survey<'_> {
    fn count<E: de::Error>(&mut self, text: &str) -> Result<(), E> {
        if self.depth > MAX_NESTING {
            return Err(E::custom(syntax::marked(too_deep())));
        }
        self.report.expand(NODE_WEIGHT + text.len()).map_err(|message| E::custom(syntax::marked(message)))
    }

    fn scalar<E: de::Error>(mut self, value: Option<Value>, text: &str) -> Result<Shape, E> {
        self.count(text).map(|()| Shape::Scalar(value))
    }

    fn child(&mut self) -> Survey<'_> {
        Survey { report: self.report, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Survey<'_> {
    type Value = Shape;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Shape, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident($($argument:ident: $type:ty)?) => $value:expr;)*) => {$(
        fn $method<E: de::Error>(self $(, $argument: $type)?) -> Result<Shape, E> {
            self.scalar($value, "")
        }
    )*};
}

impl<'de> Visitor<'de> for Survey<'_> {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    visit_scalars! {
        visit_unit() => Some(Value::Null);
        visit_none() => Some(Value::Null);
        visit_bool(value: bool) => Some(value.into());
        visit_i64(value: i64) => Some(value.into());
        visit_u64(value: u64) => Some(value.into());
        visit_f64(value: f64) => Number::from_f64(value).map(Value::Number);
        visit_i128(_value: i128) => None;
        visit_u128(_value: u128) => None;
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Shape, E> {
        self.scalar(None, text)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Shape, A::Error> {
        Err(de::Error::custom(syntax::marked(syntax::TAG)))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Shape, A::Error> {
        self.count("")?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self.child())? {
            items.push(item);
        }
        Ok(Shape::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Shape, A::Error> {
        self.count("")?;
        let mut values = Vec::new();
        while let Some(key) = access.next_key_seed(self.child())? {
            if !matches!(key, Shape::Scalar(_)) {
                return Err(de::Error::custom(syntax::marked("a key must be a name; write a variable as \"${name}\"")));
            }
            values.push(access.next_value_seed(self.child())?);
        }
        Ok(Shape::Map(values))
    }
}

struct Build<'a> {
    shape: Shape,
    /// What was written just before. A value that the parser cannot lend, such as a folded one, is sought from here.
    near: &'a Spot,
    report: &'a mut Report,
}

impl Build<'_> {
    fn scalar(self, text: &str, at: Spot) -> Node {
        match self.shape {
            Shape::Scalar(Some(value)) => Node::new(Body::Scalar { value, text: text.to_owned() }, at),
            _ => Node::new(Body::string(text.to_owned()), at),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Build<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.shape {
            Shape::Scalar(_) => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Build<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        let (source, from) = (&self.near.source, self.near.bytes.end);
        let ahead = &source.text[from..source.text.floor_char_boundary(from + SEARCH_BYTES)];
        let first_word = text.split_whitespace().next().and_then(|word| Some((from + ahead.find(word)?, word.len())));
        let at = first_word.map_or_else(|| self.near.clone(), |(start, length)| source.spot(start..start + length));
        Ok(self.scalar(text, at))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Node, E> {
        let source = &self.near.source;
        let start = text.as_ptr().addr().wrapping_sub(source.text.as_ptr().addr());
        if text.is_empty() || !source.text.is_char_boundary(start) {
            return self.visit_str(text);
        }
        let at = source.spot(start..start + text.len());
        let quoted = source.text[..start].ends_with(['"', '\'']);
        if let Some(message) = syntax::mistyped(text).filter(|_| !quoted) {
            self.report.at(&at, || message);
            return Ok(Node::new(Body::Broken, at));
        }
        Ok(self.scalar(text, at))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let Shape::List(shapes) = self.shape else { return Err(de::Error::custom("unexpected list")) };
        let mut items: Vec<Node> = Vec::new();
        for shape in shapes {
            let near = items.last().map_or(self.near, |last| &last.at);
            items.extend(access.next_element_seed(Build { shape, near, report: self.report })?);
        }
        let at = items.first().map_or(self.near, |first| &first.at).clone();
        Ok(Node::new(Body::List(items), at))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let Shape::Map(shapes) = self.shape else { return Err(de::Error::custom("unexpected mapping")) };
        let (report, mut first, mut broken) = (self.report, None, false);
        let mut entries: IndexMap<String, Node> = IndexMap::new();
        for shape in shapes {
            let key = Build { shape: Shape::Scalar(None), near: self.near, report };
            let Some(key) = access.next_key_seed(key)? else { break };
            let mut value = access.next_value_seed(Build { shape, near: &key.at, report })?;
            if matches!(value.body, Body::List(_) | Body::Map(_)) {
                value.at = key.at.clone();
            }
            value.key_at = Some(key.at.clone());
            first.get_or_insert_with(|| key.at.clone());
            let Some(name) = key.text() else {
                broken = true;
                continue;
            };
            if let Some(earlier) = entries.get_mut(name) {
                let line = || earlier.key_spot().place().line;
                report.at(&key.at, || format!("`{name}` is given twice; the first is on line {}", line()));
                earlier.body = Body::Broken;
            } else {
                entries.insert(name.to_owned(), value);
            }
        }
        let body = if broken { Body::Broken } else { merge(entries, report) };
        Ok(Node::new(body, first.unwrap_or_else(|| self.near.clone())))
    }
}

/// Puts the entries of `<<` in its place. A mapping's own keys win, and then the earlier of those merged.
fn merge(entries: IndexMap<String, Node>, report: &mut Report) -> Body {
    if !entries.contains_key("<<") {
        return Body::Map(entries);
    }
    let mut merged = IndexMap::new();
    for (key, node) in entries {
        if key != "<<" {
            merged.insert(key, node);
            continue;
        }
        let at = node.key_spot().clone();
        for part in if let Body::List(parts) = node.body { parts } else { vec![node] } {
            let Body::Map(inherited) = part.body else {
                report.at(&at, || "`<<` takes a mapping or a list of mappings, as in `<<: *anchor`");
                return Body::Broken;
            };
            for (key, node) in inherited {
                merged.entry(key).or_insert(node);
            }
        }
    }
    Body::Map(merged)
}
