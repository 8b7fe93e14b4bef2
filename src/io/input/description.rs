//! An opened input as another process can open it again.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::Schema;
use serde::{Deserialize, Serialize};

use super::files::Found;
use super::table::Body;
use super::{Dataset, Reading, Wanted};
use crate::Result;
use crate::io::storage;
use crate::resources::Resources;

#[derive(Serialize, Deserialize)]
pub struct Description {
    rows: usize,
    /// `None` unless it is Parquet files alone: anything else would have to be read in full by each process.
    pub origin: Option<(Vec<Found>, Opening)>,
}

/// How the files were opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    pub(super) reading: Reading,
    pub(super) wanted: Option<Vec<Wanted>>,
}

impl Dataset {
    pub fn description(&self) -> Result<Description> {
        let is_parquet = self.tables.iter().all(|table| matches!(table.body, Body::Parquet(_)));
        let Some(opening) = self.opening.clone().filter(|_| is_parquet) else {
            return Ok(Description { rows: self.rows(), origin: None });
        };
        let mut files: Vec<_> = self.tables.iter().map(|table| table.file.clone()).collect();
        for file in &mut files {
            file.path = storage::absolute(&file.path)?;
        }
        Ok(Description { rows: self.rows(), origin: Some((files, opening)) })
    }

    /// Without an origin, it has the rows but none of the columns. A file that has changed since is an error.
    pub fn described(description: Description, resources: &Resources) -> Result<Self> {
        let Some((files, Opening { reading, wanted })) = description.origin else {
            let rows = RecordBatchOptions::new().with_row_count(Some(description.rows));
            let empty = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &rows)?;
            return Self::from_batches(empty.schema(), vec![empty]);
        };
        Self::load(files, reading, wanted.as_deref(), resources)
    }
}
