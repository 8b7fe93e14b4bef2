//! Everything that one fit did. The planner applies journals in table order, so timing leaves no trace.

use serde_json::Value;

use super::Check;
use crate::column::{Column, RowSets};
use crate::graph::{Node, NodeId};

#[derive(Default)]
pub struct Journal {
    pub edits: Vec<Edit>,
    pub row_edits: Vec<RowEdit>,
    pub exports: Vec<Export>,
    pub watches: Vec<Watch>,
    pub checks_now: Vec<Check>,
    pub checks_at_apply: Vec<Check>,
    pub target_windows: Vec<TargetWindow>,
    pub warnings: Vec<String>,
    /// Lines for the terminal.
    pub notes: Vec<String>,
    /// What it learned, by column, for people to read.
    pub learned: Vec<(String, Value)>,
    /// Entries for the run folder's JSON files, by file stem.
    pub reports: Vec<(&'static str, Value)>,
    /// For the run's page.
    pub profiles: Vec<crate::steps::profile::Profile>,
    /// The columns that its edits added.
    pub added: Vec<Column>,
}

impl Journal {
    pub fn append(&mut self, later: Self) {
        self.edits.extend(later.edits);
        self.row_edits.extend(later.row_edits);
        self.exports.extend(later.exports);
        self.watches.extend(later.watches);
        self.checks_now.extend(later.checks_now);
        self.checks_at_apply.extend(later.checks_at_apply);
        self.target_windows.extend(later.target_windows);
        self.warnings.extend(later.warnings);
        self.notes.extend(later.notes);
        self.learned.extend(later.learned);
        self.reports.extend(later.reports);
        self.profiles.extend(later.profiles);
        self.added.extend(later.added);
    }
}

#[derive(Clone)]
pub enum Edit {
    Add(Column),
    /// Puts a column in the place of the one with this name.
    Replace(String, Column),
    Drop(String),
    /// Keeps a source that `keep_source: false` would drop.
    Spare(String),
}

impl Edit {
    /// The column that it puts in the table.
    pub fn column(&self) -> Option<&Column> {
        if let Self::Add(column) | Self::Replace(_, column) = self { Some(column) } else { None }
    }
}

pub struct RowEdit {
    /// Boolean: the rows that stay.
    pub keep: Node,
    /// Held-out and applied rows are filtered too.
    pub everywhere: bool,
}

/// Rows for a folder of their own.
pub struct Export {
    pub folder: &'static str,
    /// Boolean.
    pub rows: Node,
    /// They are written with the output's columns, not with those that the step saw.
    pub as_output: bool,
}

/// Counts the live rows in which a node's operation reports a fault, while the output is written.
#[derive(Clone)]
pub struct Watch {
    pub step: String,
    pub column: String,
    pub node: Node,
    pub rows: RowSets,
    /// Completes "3 values of `x` ...".
    pub problem: String,
    /// An error in place of a warning.
    pub fatal: bool,
}

/// A window over the target, which the split has to suit.
pub struct TargetWindow {
    pub time: NodeId,
    pub by: Vec<NodeId>,
}
