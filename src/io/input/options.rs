//! What a recipe or `--option` can say about an input.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use arrow::datatypes::{DataType, TimeUnit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::names::Index;
use crate::error::nearest;
use crate::{Error, Result};

/// The keys of an `input` mapping beside `path`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InputOptions {
    /// The files' format. Left out, it is told from each file's first bytes and name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// The character between cells, or `tab`. Comma, semicolon, tab and bar are found without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// The decimal mark, for numbers such as `1,234` that have two readings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<DecimalMark>,
    /// The character around cells that hold a delimiter or a line end, or `none`. `"` if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// The text encoding, such as `windows-1252` or `gbk`. UTF-8 if left out. A byte order mark overrides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// For a file without a header: `false`, which names the columns `column_1` and so on, or a list of names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<Header>,
    /// How many lines to pass over at the top of each file. The next row is then the header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_rows: Option<usize>,
    /// More spellings of a missing value, and sentinels such as -200: a list, or a list for each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<PerColumn<Literals>>,
    /// How dates are spelled, in strftime's notation, such as `%d/%m/%Y`: one format, or one for each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_format: Option<PerColumn<String>>,
    /// The time zone of written times that state none, such as `Europe/Berlin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// Types for columns, in place of the inferred ones. `text` marks free text for the text steps.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, ColumnType>,
    /// Reads a column that only some files have as missing in the others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent_as_missing: bool,
    /// Which Hive partitions to read, by key: a value, a list, or a window of dates such as `{last: 28, until: 2026-01-31}`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub partitions: BTreeMap<String, PartitionPick>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Format {
    Parquet,
    Csv,
    Tsv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(inline)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of names")]
#[schemars(inline)]
pub enum Header {
    Present(bool),
    Names(Vec<Literal>),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum ColumnType {
    String,
    Text,
    Int,
    Float,
    Bool,
    Date,
    Timestamp,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected one setting, or a mapping from columns to settings")]
#[schemars(inline)]
pub enum PerColumn<T> {
    All(T),
    Each(BTreeMap<String, T>),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, a number or a boolean")]
#[schemars(inline)]
pub enum Literal {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a value or a list of values")]
#[schemars(inline)]
pub enum Literals {
    Many(Vec<Literal>),
    One(Literal),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a value, a list of values, or `last` and `until`")]
#[schemars(inline)]
pub enum PartitionPick {
    Values(Literals),
    Window {
        /// How many days to read. Each of them must be there.
        last: std::num::NonZeroU32,
        /// The last of those days.
        until: Literal,
    },
}

impl InputOptions {
    /// Reads `--option KEY=VALUE` pairs. A value is YAML where the option takes more than a string, and
    /// `types.zip=string` sets one entry of a mapping.
    pub fn from_pairs<S: AsRef<str>>(pairs: &[S]) -> Result<Self> {
        let mut all = serde_json::Map::new();
        let mut options = Self::default();
        for pair in pairs.iter().map(AsRef::as_ref) {
            let wrong = |cause: &dyn Display| Error::recipe(format!("--option {pair}: {cause}"));
            let (path, text) = pair.split_once('=').ok_or_else(|| wrong(&"expected KEY=VALUE"))?;
            let (key, entry) = path.split_once('.').map_or((path, None), |(key, entry)| (key, Some(entry)));
            let is_yaml = !matches!(key, "delimiter" | "decimal" | "quote" | "encoding" | "zone" | "date_format");
            let value = match serde_yaml::from_str::<Value>(text) {
                Err(cause) if is_yaml && text.starts_with(['[', '{']) => return Err(wrong(&cause)),
                Ok(value) if is_yaml && text.starts_with(['[', '{']) => value,
                Ok(value @ (Value::Number(_) | Value::Bool(_))) if is_yaml => value,
                _ if key == "header" => text.split(',').collect(),
                _ => text.into(),
            };
            let repeated = match (entry, all.get_mut(key)) {
                (Some(entry), Some(Value::Object(entries))) => entries.insert(entry.into(), value),
                (Some(entry), _) => all.insert(key.into(), serde_json::json!({ entry: value })),
                (None, _) => all.insert(key.into(), value),
            };
            if repeated.is_some() {
                return Err(wrong(&format!("`{path}` is given twice")));
            }
            options = serde_json::from_value(all.clone().into()).map_err(|cause| wrong(&cause))?;
        }
        Ok(options)
    }
}

impl InputOptions {
    /// The same options with each column spelled as in `columns`, and an error for each that is not among them.
    pub(super) fn respelled(&self, columns: &[&str]) -> (Self, Vec<Error>) {
        fn respell<T>(entries: &mut BTreeMap<String, T>, key: &str, columns: &[&str], errors: &mut Vec<Error>) {
            let index = Index::new(columns.iter().copied().filter(|_| !entries.is_empty()));
            for (name, entry) in std::mem::take(entries) {
                let found = index.find(&name).map(|found| columns[found].to_owned());
                if found.is_none() {
                    let message =
                        format!("`{key}` names the column `{name}`, which the input lacks{}", nearest(&name, columns));
                    errors.push(Error::recipe(message).in_option(&name).in_option(key));
                }
                entries.insert(found.unwrap_or(name), entry);
            }
        }
        let (mut options, mut errors) = (self.clone(), Vec::new());
        respell(&mut options.types, "types", columns, &mut errors);
        if let Some(PerColumn::Each(lists)) = &mut options.missing {
            respell(lists, "missing", columns, &mut errors);
        }
        if let Some(PerColumn::Each(formats)) = &mut options.date_format {
            respell(formats, "date_format", columns, &mut errors);
        }
        (options, errors)
    }
}

impl DecimalMark {
    pub(super) fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

impl ColumnType {
    pub fn data_type(self) -> DataType {
        match self {
            Self::String | Self::Text => DataType::Utf8,
            Self::Int => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Bool => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }
}

impl<T> PerColumn<T> {
    pub(super) fn of(&self, column: &str) -> Option<&T> {
        match self {
            Self::All(setting) => Some(setting),
            Self::Each(settings) => settings.get(column),
        }
    }
}

impl Literals {
    pub(super) fn as_slice(&self) -> &[Literal] {
        match self {
            Self::Many(values) => values,
            Self::One(value) => std::slice::from_ref(value),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}
