//! A recipe's values, each with the spot where it was written.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::error::Place;
use crate::{Error, Result};

const MAX_FILE_BYTES: usize = 4 << 20;

/// One file, with `\n` for its line ends.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Arc<Self>> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::recipe(format!("cannot read {}: {cause}", path.display())))?;
        check_size(path, bytes.len())?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(path, &text)?;
        match source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            Some(at) => Err(source.spot(at..at).error("this is not UTF-8 text; save the recipe as UTF-8")),
            None => Ok(source),
        }
    }

    pub fn new(path: &Path, text: &str) -> Result<Arc<Self>> {
        check_size(path, text.len())?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Arc::new(Self { path: path.to_owned(), text, line_starts }))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn spot(self: &Arc<Self>, bytes: Range<usize>) -> Spot {
        Spot { source: self.clone(), bytes }
    }
}

/// `folder.join(path)` without `dir/../`, unless `dir` is a link, whose `..` is somewhere else.
pub fn join(mut folder: &Path, mut path: &Path) -> PathBuf {
    while let Ok(rest) = path.strip_prefix("..")
        && let Some(above) = folder.parent().filter(|_| folder.file_name().is_some())
        && folder.symlink_metadata().is_ok_and(|entry| entry.is_dir())
        && !rest.as_os_str().is_empty()
    {
        (folder, path) = (above, rest);
    }
    folder.join(path)
}

fn check_size(path: &Path, bytes: usize) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Error::recipe(format!("{} is larger than a recipe's limit of {limit} MiB", path.display())));
    }
    Ok(())
}

#[derive(Clone)]
pub struct Spot {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Spot {
    pub fn place(&self) -> Place {
        let Source { path, text, line_starts } = &*self.source;
        let line = line_starts.partition_point(|&start| start <= self.bytes.start);
        let start = line_starts[line - 1];
        let end = line_starts.get(line).map_or(text.len(), |next| next - 1);
        Place {
            file: path.display().to_string(),
            line,
            column: text[start..self.bytes.start].chars().count() + 1,
            width: text[self.bytes.start..self.bytes.end.min(end)].chars().count(),
            // Control characters would shift the underline, or act on the terminal.
            source_line: text[start..end].replace(char::is_control, " "),
        }
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::recipe(message).at(Some(self.place()))
    }
}

#[derive(Clone)]
pub struct Node {
    pub body: Body,
    /// A list or mapping is at its key, or else at its first entry.
    pub at: Spot,
    pub key_at: Option<Spot>,
}

#[derive(Clone)]
pub enum Body {
    /// `text` is its spelling: `1.50` for the number 1.5.
    Scalar {
        value: Value,
        text: String,
    },
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
    /// Its fault has been reported, so nothing more is said of it.
    Broken,
}

impl Body {
    pub fn string(text: String) -> Self {
        Self::Scalar { value: Value::String(text.clone()), text }
    }
}

/// What a value counts for, beside its text, against the limit on a recipe's expanded size.
pub const NODE_WEIGHT: usize = 16;

impl Node {
    pub fn new(body: Body, at: Spot) -> Self {
        Self { body, at, key_at: None }
    }

    pub fn key_spot(&self) -> &Spot {
        self.key_at.as_ref().unwrap_or(&self.at)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.body, Body::Scalar { value: Value::Null, .. })
    }

    pub fn text(&self) -> Option<&str> {
        match &self.body {
            Body::Scalar { value, text } if !value.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.body {
            Body::Map(entries) => entries.get(key),
            Body::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Takes an entry out of a mapping.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Body::Map(entries) = &mut self.body else { return None };
        entries.shift_remove(key)
    }

    /// The deepest part of `path` that was written.
    pub fn find<S: AsRef<str>>(&self, path: &[S]) -> &Node {
        match path.split_first().and_then(|(key, rest)| Some((self.get(key.as_ref())?, rest))) {
            Some((child, rest)) => child.find(rest),
            None => self,
        }
    }

    fn children(&self) -> Box<dyn Iterator<Item = &Node> + '_> {
        match &self.body {
            Body::List(items) => Box::new(items.iter()),
            Body::Map(entries) => Box::new(entries.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    pub fn children_mut(&mut self) -> Box<dyn Iterator<Item = &mut Node> + '_> {
        match &mut self.body {
            Body::List(items) => Box::new(items.iter_mut()),
            Body::Map(entries) => Box::new(entries.values_mut()),
            _ => Box::new(std::iter::empty()),
        }
    }

    pub fn holds_broken(&self) -> bool {
        matches!(self.body, Body::Broken) || self.children().any(Node::holds_broken)
    }

    pub fn depth(&self) -> usize {
        self.children().map(|child| child.depth() + 1).max().unwrap_or(0)
    }

    pub fn weight(&self) -> usize {
        let text = match &self.body {
            Body::Map(entries) => entries.keys().map(String::len).sum(),
            _ => self.text().map_or(0, str::len),
        };
        NODE_WEIGHT + text + self.children().map(Node::weight).sum::<usize>()
    }

    pub fn to_json(&self) -> Value {
        match &self.body {
            Body::Scalar { value, .. } => value.clone(),
            Body::List(items) => items.iter().map(Node::to_json).collect(),
            Body::Map(entries) => entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect(),
            Body::Broken => Value::Null,
        }
    }
}

/// Finds where a part of the recipe, and anything under it, was written.
#[derive(Clone, Default)]
pub struct Locator(Option<Arc<Node>>);

impl Locator {
    pub(super) fn new(node: Node) -> Self {
        Self(Some(Arc::new(node)))
    }

    /// The place of the deepest part of `path` that was written. List items go by their index.
    pub fn place<S: AsRef<str>>(&self, path: &[S]) -> Option<Place> {
        Some(self.0.as_ref()?.find(path).at.place())
    }

    /// That of the file that it was written in.
    pub fn folder(&self) -> PathBuf {
        self.0.as_ref().map(|node| node.at.source.folder().to_owned()).unwrap_or_default()
    }

    /// Gives each problem that has no place that of its `option`.
    pub fn locate(&self, mut error: Error) -> Error {
        for problem in error.problems.iter_mut().filter(|problem| problem.place.is_none()) {
            problem.place = self.place(&problem.option);
        }
        error
    }
}
