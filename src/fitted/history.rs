//! What `apply` reads of `--history`: the columns that feed windows, and nothing else.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Replay;
use crate::column::find_name;
use crate::graph::ops::{not, outside, position};
use crate::graph::{Definition, Node, Rows};
use crate::io::input::Dataset;
use crate::resources::Resources;
use crate::{Error, Result};

impl Replay<'_> {
    /// Opens the input, after its history if it has one. A target that feeds a window may be in either.
    pub fn open(&self, input: &[PathBuf], history: &[PathBuf], resources: &Resources) -> Result<Dataset> {
        let windows = self.nodes.iter().filter(|node| matches!(node.definition(), Definition::Window(_)));
        let fed: HashSet<&str> = Node::walk(windows).into_iter().filter_map(Node::source_name).collect();
        let mut wanted = self.wanted();
        let names = || wanted.iter().map(|want| want.name.as_str());
        let target = self.fitted.target.as_ref().and_then(|target| find_name(&target.column, names()).ok());
        let target = target.map(|target| wanted[target].name.clone()).filter(|name| fed.contains(name.as_str()));
        let filtered_by = self.fitted.rows.map(|rows| &self.nodes[rows]).filter(|rows| !rows.has_window());
        let filtered_by: Vec<_> = Node::walk(filtered_by).into_iter().filter_map(Node::source_name).collect();
        for want in wanted.iter_mut().filter(|want| Some(&want.name) == target.as_ref()) {
            want.required = filtered_by.contains(&want.name.as_str());
        }

        let dataset = Dataset::open_as(input, &self.fitted.reading, &wanted, resources)?;
        let lacks = |name: &str| dataset.schema().index_of(name).is_err();
        if history.is_empty() {
            let Some(name) = target.filter(|name| lacks(name)) else { return Ok(dataset) };
            return Err(Error::data(format!(
                "the fit looks back on the target `{name}`, which the input lacks; give earlier rows that have it with --history"
            )));
        }
        if fed.is_empty() {
            return Ok(dataset.with_warning("--history was not read, since no output looks back on earlier rows"));
        }
        wanted.retain(|want| fed.contains(want.name.as_str()));
        wanted.iter_mut().for_each(|want| want.required = Some(&want.name) != target.as_ref() || lacks(&want.name));
        let earlier = dataset.open_history(history, &wanted, resources).map_err(|error| error.context("--history"))?;
        Ok(dataset.after(earlier))
    }
}

/// The rows that follow the history.
pub(super) fn applied(dataset: &Dataset) -> Rows {
    let first = dataset.history().rows;
    Rows((first > 0).then(|| not(&outside(&position().number(), Some(first as f64), None))))
}
