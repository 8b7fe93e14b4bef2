//! Lock files: what a recipe read, learned and wrote, as digests. Every later release must verify what this writes.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::format::{check_format, layout};
use crate::{Error, Result};

/// Raise it when a digest comes to mean something else.
const FORMAT: u64 = 1;

/// Only names, types, row counts and digests are compared. The rest tells a reader how far things moved.
#[derive(Serialize, Deserialize)]
pub struct Lock {
    pub input_rows: u64,
    /// By name.
    pub inputs: Vec<LockedColumn>,
    /// In the recipe's order.
    pub steps: Vec<LockedStep>,
    pub learned: Vec<Learned>,
    pub folders: Vec<LockedFolder>,
    /// Those of `features/`, in its order.
    pub outputs: Vec<LockedColumn>,
}

#[derive(Serialize, Deserialize)]
pub struct LockedColumn {
    pub column: String,
    #[serde(rename = "type")]
    pub data_type: DataType,
    pub digest: String,
    /// How many values are missing and, of numbers, their mean and range.
    #[serde(flatten)]
    pub figures: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub struct LockedStep {
    pub step: String,
    pub digest: String,
}

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub step: String,
    pub column: String,
    pub facts: Value,
}

#[derive(Serialize, Deserialize)]
pub struct LockedFolder {
    pub folder: String,
    pub rows: u64,
    pub digest: String,
}

impl Lock {
    /// `NAME.lock` beside `NAME.yaml`.
    pub fn path(recipe: &Path) -> PathBuf {
        if recipe.extension().is_some_and(|it| it == "yaml" || it == "yml") {
            recipe.with_extension("lock")
        } else {
            recipe.with_added_extension("lock")
        }
    }

    pub fn text(&self) -> String {
        let mut document = Map::from_iter([("format".to_owned(), FORMAT.into())]);
        if let Value::Object(own) = serde_json::json!(self) {
            document.extend(own);
        }
        layout(&document)
    }

    /// Replaces the file whole, unless it is some other program's.
    pub fn save(&self, path: &Path) -> Result<()> {
        if std::fs::read(path)
            .is_ok_and(|held| !held.is_empty() && memchr::memmem::find(&held, b"\"input_rows\"").is_none())
        {
            return Err(Error::recipe(format!(
                "will not replace {}: it is no lock file of featmill's",
                path.display()
            )));
        }
        let write = || {
            let beside = std::path::absolute(path)?.with_file_name("");
            let mut file =
                tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(beside)?;
            file.write_all(self.text().as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| Error::io("write", path, cause))
    }

    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::recipe(format!("there is no {}; write it with `featmill lock`", path.display())));
        }
        let damaged = |cause: serde_json::Error| {
            Error::data(format!("{} is damaged: {cause}; write it again with `featmill lock`", path.display()))
        };
        let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        let document = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(damaged)?;
        check_format(&document, FORMAT, path)?;
        serde_json::from_value(Value::Object(document)).map_err(damaged)
    }
}
