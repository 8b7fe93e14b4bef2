//! Earlier rows that are put before an input, for windows to look back on.

use std::collections::HashSet;
use std::path::PathBuf;

use arrow::datatypes::DataType;

use super::bind::{Column, Source};
use super::{Dataset, Reading, Wanted, files};
use crate::Result;
use crate::resources::Resources;

/// What a [`Dataset`] took from its history.
#[derive(Debug, Default)]
pub struct History {
    /// They come first.
    pub rows: usize,
    /// The columns that the input itself lacks.
    pub only: Vec<String>,
}

impl Dataset {
    /// Opens the history of this input, less the input's own files: a folder of all days often holds today too.
    pub fn open_history(&self, paths: &[PathBuf], wanted: &[Wanted], resources: &Resources) -> Result<Self> {
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let own: HashSet<_> = self.files.iter().map(|file| real(&file.path)).collect();
        let mut found = files::list(paths)?;
        found.retain(|file| !own.contains(&real(&file.path)));
        Self::load(found, Reading::clone(&self.reading), Some(wanted), resources)
    }

    /// Its rows after those of `history`. A column that one of them lacks is missing there. `files` stays the input's.
    pub fn after(self, history: Self) -> Self {
        let (rows, earlier, later) = (history.rows(), history.tables.len(), self.tables.len());
        let (mut columns, mut only) = (self.columns, Vec::new());
        columns.iter_mut().for_each(|column| drop(column.sources.splice(..0, vec![Source::Absent; earlier])));
        for mut old in history.columns {
            let Some(column) = columns.iter_mut().find(|column| column.field.name() == old.field.name()) else {
                only.push(old.field.name().clone());
                old.sources.extend(vec![Source::Absent; later]);
                columns.push(old);
                continue;
            };
            column.sources[..earlier].copy_from_slice(&old.sources);
            // A column that is only computed with may have come as other numbers on one side.
            if old.conversion.to == DataType::Float64 && old.conversion.may_round {
                *column = Column { sources: std::mem::take(&mut column.sources), ..old };
            }
        }
        let tables = history.tables.into_iter().chain(self.tables).collect();
        let (files, warnings) = (self.files, [history.warnings, self.warnings].concat());
        let (fetched, history) = (self.fetched.or(history.fetched), History { rows, only });
        Self { files, warnings, history, fetched, ..Self::new(tables, columns, self.reading) }
    }

    pub fn with_warning(mut self, warning: &str) -> Self {
        self.warnings.push(warning.to_owned());
        self
    }

    pub fn history(&self) -> &History {
        &self.history
    }
}
