//! Binds the fields of many files, by name, into the columns of one table.

use arrow::datatypes::{DataType, Field, TimeUnit};
use indexmap::IndexMap;

use super::convert::Conversion;
use super::missing::Sentinels;
use super::table::Table;
use super::widen::widen;
use super::{ColumnType, Reading, Wanted, logical_type, names};
use crate::error::nearest;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Column {
    pub field: Field,
    /// One for each table.
    pub sources: Vec<Source>,
    pub conversion: Conversion,
    pub is_text: bool,
    /// Why it cannot be read, which matters only if something needs it.
    pub fault: Option<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Field(usize),
    /// One of the file's partition keys.
    Partition(usize),
    Absent,
}

/// A table's fields, then the partition keys that it does not also store.
fn offered(table: &Table) -> impl Iterator<Item = (&str, Source)> {
    let fields = table.fields.iter().zip(0..).map(|(field, index)| (field.name().as_str(), Source::Field(index)));
    let keys = table.file.partition.iter().zip(0..).map(|((key, _), index)| (key.as_str(), Source::Partition(index)));
    fields.chain(keys.filter(|(key, _)| table.fields.find(key).is_none()))
}

/// Every column that any file has, in the narrowest type that holds it in all of them.
pub fn infer(tables: &[Table], reading: &mut Reading) -> Result<Vec<Column>> {
    let any_rows = tables.iter().any(|table| table.rows() > 0);
    let mut sources: IndexMap<&str, Vec<Source>, foldhash::fast::RandomState> = IndexMap::default();
    for (index, table) in tables.iter().enumerate().filter(|(_, table)| table.rows() > 0 || !any_rows) {
        for (name, source) in offered(table) {
            sources.entry(name).or_insert_with(|| vec![Source::Absent; tables.len()])[index] = source;
        }
    }
    let (options, unknown) = reading.options.respelled(&sources.keys().copied().collect::<Vec<_>>());
    Error::all(unknown.into_iter().filter(|_| !sources.is_empty()))?;
    reading.options = options;
    let column = |(name, sources): (&str, Vec<Source>)| {
        let declared = reading.options.types.get(name).copied();
        let data_type = match (declared, common_type(name, tables, &sources)) {
            (None, common) => common?,
            (Some(ColumnType::Timestamp), Ok(common @ DataType::Timestamp(..))) => common,
            (Some(ColumnType::Timestamp), _) => {
                DataType::Timestamp(TimeUnit::Microsecond, reading.options.zone.as_deref().map(Into::into))
            }
            (Some(declared), _) => declared.data_type(),
        };
        Column::new(name, data_type, sources, tables, reading)
    };
    sources.into_iter().map(column).collect()
}

/// The wanted columns, in their fitted types.
pub fn wanted(tables: &[Table], reading: &Reading, wanted: &[Wanted]) -> Result<Vec<Column>> {
    let mut sources = vec![Vec::with_capacity(tables.len()); wanted.len()];
    for table in tables {
        let offered: Vec<_> = offered(table).collect();
        let index = names::Index::new(offered.iter().map(|(name, _)| *name));
        for (want, sources) in wanted.iter().zip(&mut sources) {
            sources.push(index.find(&want.name).map_or(Source::Absent, |found| offered[found].1));
        }
    }
    let mut columns = Vec::new();
    let mut lacking = Vec::new();
    for (want, sources) in wanted.iter().zip(sources) {
        let shows_columns = tables.iter().find(|table| offered(table).next().is_some() || !table.unread.is_empty());
        if let Some(table) = shows_columns.filter(|_| sources.iter().all(|source| *source == Source::Absent)) {
            if want.required {
                let others = offered(table)
                    .map(|(name, _)| name)
                    .chain(table.unread.iter().map(String::as_str))
                    .filter(|name| wanted.iter().all(|w| w.name != *name));
                let (path, name) = (table.file.path.display(), &want.name);
                let hint = if lacking.len() < 10 { nearest(name, others) } else { String::new() };
                lacking.push(Error::data(format!("{path} has no column `{name}`, which the fit needs{hint}")));
            }
            continue;
        }
        let as_fitted = stored(tables, &sources)
            .all(|(_, field)| field.data_type().is_null() || logical_type(field.data_type()) == want.data_type);
        let any_number = want.any_number && want.data_type.is_numeric() && !as_fitted;
        let data_type = if any_number { DataType::Float64 } else { want.data_type.clone() };
        let mut column = Column::new(&want.name, data_type, sources, tables, reading)?;
        column.conversion.may_round |= any_number;
        if want.required || column.fault.is_none() {
            lacking.extend(column.fault.take());
            columns.push(column);
        }
    }
    Error::all(lacking).map(|()| columns)
}

impl Column {
    fn new(name: &str, data_type: DataType, sources: Vec<Source>, tables: &[Table], reading: &Reading) -> Result<Self> {
        let options = &reading.options;
        let lacks = tables.iter().zip(&sources).find(|(table, source)| **source == Source::Absent && table.rows() > 0);
        let fault = lacks.filter(|_| !options.absent_as_missing).map(|(table, _)| {
            Error::data(format!(
                "{} has no column `{name}`, though other files do; to read it as missing there, set `absent_as_missing: true`",
                table.file.path.display()
            ))
        });
        let mut metadata = stored(tables, &sources)
            .find(|(_, field)| logical_type(field.data_type()) == logical_type(&data_type))
            .map(|(_, field)| field.metadata().clone())
            .unwrap_or_default();
        metadata.remove(::parquet::arrow::PARQUET_FIELD_ID_META_KEY);
        let conversion = Conversion {
            to: logical_type(&data_type),
            may_round: options.types.get(name) == Some(&ColumnType::Float) && data_type == DataType::Float64,
            missing: Sentinels::of(name, options),
            spelling: reading.spelling(name)?,
        };
        let is_text = options.types.get(name) == Some(&ColumnType::Text);
        Ok(Self {
            field: Field::new(name, data_type, true).with_metadata(metadata),
            sources,
            conversion,
            is_text,
            fault,
        })
    }
}

/// The files that store the column, with their fields.
fn stored<'a>(tables: &'a [Table], sources: &'a [Source]) -> impl Iterator<Item = (&'a Table, &'a Field)> {
    tables.iter().zip(sources).filter_map(|(table, source)| match source {
        Source::Field(field) => Some((table, table.fields[*field].as_ref())),
        _ => None,
    })
}

fn common_type(name: &str, tables: &[Table], sources: &[Source]) -> Result<DataType> {
    let mut fields = stored(tables, sources);
    let Some((mut widest, first)) = fields.next() else { return Ok(partition_type(tables, sources)) };
    let mut common = first.data_type().clone();
    for (table, field) in fields {
        let Some(wider) = widen(&common, field.data_type()) else {
            return Err(Error::data(format!(
                "column `{name}` is {} in {}, but {common} in {}; `types` can name one type for both",
                field.data_type(),
                table.file.path.display(),
                widest.file.path.display()
            )));
        };
        if wider != common {
            (common, widest) = (wider, table);
        }
    }
    Ok(common)
}

fn partition_type(tables: &[Table], sources: &[Source]) -> DataType {
    let values = tables.iter().zip(sources).filter_map(|(table, source)| match source {
        Source::Partition(key) => table.file.partition[*key].1.as_deref(),
        _ => None,
    });
    fn all_are<'a, T: std::str::FromStr + ToString>(mut values: impl Iterator<Item = &'a str>) -> bool {
        values.all(|text| text.parse::<T>().is_ok_and(|value| value.to_string() == text))
    }
    match values {
        values if values.clone().next().is_none() => DataType::Utf8,
        values if all_are::<i64>(values.clone()) => DataType::Int64,
        values if all_are::<chrono::NaiveDate>(values.clone()) => DataType::Date32,
        _ => DataType::Utf8,
    }
}
