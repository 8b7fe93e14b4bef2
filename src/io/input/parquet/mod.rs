//! Parquet files. The `parquet` crate reads footers and pages; the commonest pages are decoded here, straight into
//! blocks, and all others by the crate's Arrow reader.

mod bytes;
mod fetched;
mod fields;
mod flat;
mod footer_repair;
mod general;
mod guard;
mod hybrid;
mod int96;
mod pages;
mod remote;
mod spread;
mod strings;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, FieldRef, Fields};

use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    ColumnChunkMetaData, FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy,
};
use parquet::file::serialized_reader::SerializedPageReader;

use self::bytes::{FileBytes, Window};
pub use self::fetched::Fetched;
use self::flat::FlatReader;
use self::general::GeneralReader;
use self::guard::guarded;
use self::remote::Remote;
use super::files::Found;
use super::table::{Body, Table};
use super::{limits, logical_type, names};
use crate::Result;

/// Files up to this size may be read once and kept.
pub const SMALL_FILE: u64 = 64 << 10;

/// One request for an object's last bytes brings most footers.
const USUAL_FOOTER: u64 = 16 << 10;

/// A file's parsed footer, shared by all its readers.
#[derive(Clone, Debug)]
pub struct Footer(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    bytes: Arc<FileBytes>,
    metadata: ParquetMetaData,
    /// Where each field's leaf columns start, and where the last one's end.
    first_leaves: Vec<usize>,
}

pub fn open(file: &Found, may_keep: bool, fetched: Option<&Arc<Fetched>>) -> Result<Table> {
    let bytes =
        Arc::new(FileBytes::new(file.clone(), Remote::of(file, fetched)?, may_keep && file.bytes <= SMALL_FILE)?);
    let read = guarded(|| {
        let footer = Footer::read(Arc::clone(&bytes), file.bytes)?;
        let fields = fields::read(&footer)?;
        let group_rows = footer.0.metadata.row_groups().iter().map(|group| usize::try_from(group.num_rows()));
        Ok((fields, group_rows.collect::<Result<_, _>>()?, footer))
    });
    let (fields, group_rows, footer) = read.map_err(|cause| bytes.blame(cause))?;
    limits::check_columns(fields.len()).map_err(|error| error.context(file.path.display()))?;
    let mut warnings = Vec::new();
    let mut names: Vec<_> = fields.iter().map(|field| field.name().clone()).collect();
    names::make_distinct(&mut names, &file.path, &mut warnings);
    let renamed = || fields.iter().zip(names).map(|(field, name)| Field::clone(field).with_name(name)).collect();
    let fields: Fields = if warnings.is_empty() { fields.clone() } else { renamed() };
    Ok(Table { file: file.clone(), fields, unread: Vec::new(), group_rows, body: Body::Parquet(footer), warnings })
}

impl Footer {
    fn read(bytes: Arc<FileBytes>, length: u64) -> ParquetResult<Self> {
        let metadata = parse_footer(&bytes, length)
            .map_err(|cause| damaged(format!("it is not a whole Parquet file ({})", guard::plain_words(&cause))))?;
        let schema = metadata.file_metadata().schema_descr();
        let roots: Vec<_> = (0..schema.num_columns()).map(|leaf| schema.get_column_root_idx(leaf)).collect();
        let fields = schema.root_schema().get_fields().len();
        let first_leaves = (0..=fields).map(|field| roots.partition_point(|&root| root < field)).collect();
        Ok(Self(Arc::new(Parsed { bytes, metadata, first_leaves })))
    }

    fn leaves(&self, field: usize) -> Range<usize> {
        self.0.first_leaves[field]..self.0.first_leaves[field + 1]
    }

    fn group_rows(&self, group: usize) -> usize {
        self.0.metadata.row_group(group).num_rows() as usize
    }

    fn chunk(&self, group: usize, leaf: usize) -> &ColumnChunkMetaData {
        self.0.metadata.row_group(group).column(leaf)
    }

    fn pages(&self, group: usize, chunk: &ColumnChunkMetaData) -> ParquetResult<SerializedPageReader<Window>> {
        // Some writers spell "no dictionary" as offset 0, where no page can be.
        if chunk.dictionary_page_offset() == Some(0) {
            return self.pages(group, &chunk.clone().into_builder().set_dictionary_page_offset(None).build()?);
        }
        let window = Window::new(Arc::clone(&self.0.bytes), self.extent(chunk));
        SerializedPageReader::new(Arc::new(window), chunk, self.group_rows(group), None)
    }

    /// A chunk's bytes, as far as they are in the file.
    fn extent(&self, chunk: &ColumnChunkMetaData) -> Range<u64> {
        let start = chunk.dictionary_page_offset().filter(|&offset| offset != 0).unwrap_or(chunk.data_page_offset());
        let within = |offset: i64| (offset.max(0) as u64).min(self.0.bytes.length());
        within(start)..within(start.saturating_add(chunk.compressed_size().max(0)))
    }

    /// What a server must send of one field in one row group, each piece with the share of its chunk that it spans.
    pub fn pieces(&self, group: usize, field: usize) -> impl Iterator<Item = (Range<u64>, Range<f64>)> {
        self.leaves(field).filter(|_| self.0.bytes.remote().is_some()).flat_map(move |leaf| {
            let Range { start, end } = self.extent(self.chunk(group, leaf));
            let share = move |offset: u64| (offset - start) as f64 / (end - start) as f64;
            remote::pieces(start..end).map(move |piece| (piece.clone(), share(piece.start)..share(piece.end)))
        })
    }

    /// Starts to fetch one of [`Self::pieces`].
    pub fn ask(&self, piece: Range<u64>) {
        drop(self.0.bytes.remote().map(|remote| remote.ask(piece)));
    }
}

fn parse_footer(bytes: &FileBytes, length: u64) -> ParquetResult<ParquetMetaData> {
    let before = |end: u64, count: usize| end.checked_sub(count as u64).ok_or_else(|| damaged("it is too short"));
    let tail_start = before(length, FOOTER_SIZE)?;
    let last_start = if bytes.remote().is_some() { length.saturating_sub(USUAL_FOOTER) } else { tail_start };
    let last = bytes.read(last_start, (length - last_start) as usize)?;
    let tail = FooterTail::try_from(&last[last.len() - FOOTER_SIZE..])?;
    if tail.is_encrypted_footer() {
        return Err(damaged("its footer is encrypted"));
    }
    let start = before(tail_start, tail.metadata_length())?;
    let footer = match start.checked_sub(last_start) {
        Some(skipped) => last.slice(skipped as usize..last.len() - FOOTER_SIZE),
        None => bytes.read(start, tail.metadata_length())?,
    };
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let decode = |footer: &[u8]| ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options));
    decode(&footer).or_else(|cause| decode(&footer_repair::renumber_foreign_lists(&footer).ok_or(cause)?))
}

fn damaged(cause: impl Into<String>) -> ParquetError {
    ParquetError::General(cause.into())
}

/// Reads one field of one row group.
pub struct ChunkReader {
    chunk: Chunk,
    row: usize,
    decoder: Decoder,
}

struct Chunk {
    footer: Footer,
    group: usize,
    index: usize,
    field: FieldRef,
}

enum Decoder {
    Unopened,
    Flat(Box<FlatReader>),
    General(GeneralReader),
}

impl ChunkReader {
    pub fn new(footer: &Footer, group: usize, index: usize, field: &FieldRef, row: usize) -> Self {
        let chunk = Chunk { footer: footer.clone(), group, index, field: Arc::clone(field) };
        Self { chunk, row, decoder: Decoder::Unopened }
    }

    /// At least one row and at most `rows`.
    pub fn read(&mut self, rows: usize) -> Result<ArrayRef> {
        let piece = guarded(|| self.decode(rows)).map_err(|cause| {
            self.decoder = Decoder::Unopened;
            self.chunk.footer.0.bytes.blame(format!("column `{}`: {cause}", self.chunk.field.name()))
        })?;
        self.row += piece.len();
        Ok(piece)
    }

    fn decode(&mut self, rows: usize) -> ParquetResult<ArrayRef> {
        loop {
            let flat = match &mut self.decoder {
                Decoder::General(reader) => return reader.read(rows),
                Decoder::Flat(reader) => match reader.read(rows) {
                    // An encoding that only the general reader knows can start at any page.
                    Err(ParquetError::NYI(_)) => None,
                    read => return read,
                },
                Decoder::Unopened => {
                    FlatReader::new(&self.chunk, logical_type(self.chunk.field.data_type()), self.row)?
                }
            };
            self.decoder = match flat {
                Some(reader) => Decoder::Flat(Box::new(reader)),
                None => Decoder::General(GeneralReader::new(&self.chunk, self.row)?),
            };
        }
    }
}
