//! The `fitted/` folder. Every later release must open what this writes.

use std::path::Path;

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_128;

use super::Fitted;
use super::tables::StoredTable;
use crate::io::{publish, storage};
use crate::resources::Resources;
use crate::{Error, Result};

/// Raise it, with a migration, when a stored operation changes its fields or its meaning.
const FORMAT: u64 = 1;
const FILE: &str = "fitted.json";

pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}

/// Of a document's content, whatever its white space and line ends.
fn content_digest(document: &Map<String, Value>) -> String {
    digest(&serde_json::to_vec(document).expect("a JSON value serialises"))
}

impl Fitted {
    /// Writes `fitted.json` and the large tables into a folder.
    pub fn save(&self, folder: &Path, resources: &Resources) -> Result<()> {
        storage::create_folder(folder)?;
        let tables =
            resources.map(self.tables.len(), |index| StoredTable::save(self.tables[index].array(), index, folder));
        let tables = tables.into_iter().collect::<Result<Vec<_>>>()?;
        let mut document = Map::from_iter([("format".to_owned(), FORMAT.into())]);
        if let Value::Object(own) = serde_json::to_value(self).map_err(Error::data)? {
            document.extend(own);
        }
        document.insert("tables".to_owned(), serde_json::to_value(tables).map_err(Error::data)?);
        document.insert("digest".to_owned(), content_digest(&document).into());
        storage::write(&folder.join(FILE), layout(&document).as_bytes())
    }

    /// Opens a run folder, or a copy of its `fitted/`.
    pub fn load(run: &Path) -> Result<Self> {
        Self::load_with(run, &Resources::new(Some(1), None, None))
    }

    /// Likewise, reading its tables side by side.
    pub fn load_with(run: &Path, resources: &Resources) -> Result<Self> {
        publish::refuse_torn(run)?;
        let folder = Self::folder(run)?;
        let path = folder.join(FILE);
        let damaged = |cause: &dyn std::fmt::Display| Error::data(format!("{} is damaged: {cause}", path.display()));
        let text = storage::read(&path)?.ok_or_else(|| Error::io("read", &path, "it has just been removed"))?;
        let mut document: Map<String, Value> = serde_json::from_slice(&text).map_err(|cause| damaged(&cause))?;
        check_format(&document, FORMAT, &path)?;
        if document.shift_remove("digest") != Some(content_digest(&document).into()) {
            return Err(damaged(&"it does not match its digest; to change it, run the recipe again"));
        }
        let tables: Vec<StoredTable> =
            serde_json::from_value(document.remove("tables").unwrap_or_default()).map_err(|e| damaged(&e))?;
        let unknown = |cause| {
            Error::data(format!("cannot read {}, which a newer featmill may have written: {cause}", path.display()))
        };
        let fitted: Self = serde_json::from_value(document.into()).map_err(unknown)?;
        let loaded = resources.map(tables.len(), |index| tables[index].load(&folder));
        Ok(Self { tables: loaded.into_iter().collect::<Result<_>>()?, ..fitted })
    }

    /// The folder that holds `fitted.json`: `run/fitted`, or `run` itself.
    pub fn folder(run: &Path) -> Result<std::path::PathBuf> {
        for folder in [run.join("fitted"), run.to_owned()] {
            if storage::is_file(&folder.join(FILE))? {
                return Ok(folder);
            }
        }
        Err(Error::data(format!(
            "{} is neither a run folder nor a copy of its fitted/: it has no {FILE}",
            run.display()
        )))
    }
}

/// Refuses a document whose format is newer than `known`.
pub fn check_format(document: &Map<String, Value>, known: u64, path: &Path) -> Result<()> {
    let fault = match document.get("format").and_then(Value::as_u64) {
        Some(format) if format == known => return Ok(()),
        Some(newer) if newer > known => {
            format!("has format {newer}, and this featmill reads up to {known}; upgrade featmill")
        }
        _ => "is damaged: it names no format".to_owned(),
    };
    Err(Error::data(format!("{} {fault}", path.display())))
}

/// A line for each item of a list, so that a diff shows which node or table moved.
pub fn layout(document: &Map<String, Value>) -> String {
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Array(items) if !items.is_empty() => {
            format!("  \"{key}\": [\n    {}\n  ]", itertools::join(items, ",\n    "))
        }
        value => format!("  \"{key}\": {value}"),
    };
    format!("{{\n{}\n}}\n", itertools::join(document.iter().map(entry), ",\n"))
}

/// A field with its metadata in key order, which Arrow's own form leaves to chance.
pub mod field {
    use std::collections::BTreeMap;

    use arrow::datatypes::{DataType, Field, FieldRef};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Stored {
        name: String,
        #[serde(rename = "type")]
        data_type: DataType,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        metadata: BTreeMap<String, String>,
    }

    pub fn serialize<S: Serializer>(field: &FieldRef, serializer: S) -> Result<S::Ok, S::Error> {
        let metadata = field.metadata().clone().into_iter().collect();
        Stored { name: field.name().clone(), data_type: field.data_type().clone(), metadata }.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FieldRef, D::Error> {
        let Stored { name, data_type, metadata } = Stored::deserialize(deserializer)?;
        Ok(Field::new(name, data_type, true).with_metadata(metadata).into())
    }
}
