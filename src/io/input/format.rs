//! Tells a file's format.

use std::fs::File;
use std::io::Read;

use super::Format;
use super::files::{Found, unreadable};
use crate::Result;
use crate::io::storage::s3::Object;

const TELLING_BYTES: u64 = 32;

/// Formats that people try, and that would otherwise be refused as text in an unknown encoding.
const OTHERS: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a zip archive or an Excel workbook"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"version https://git-lfs", "a Git LFS pointer"),
];

fn first_bytes(file: &Found) -> Result<Vec<u8>> {
    if let Some(object) = Object::at(&file.path)? {
        return Ok(object.range(0..file.bytes.min(TELLING_BYTES), file.version.as_deref()).wait()?.into());
    }
    let mut start = Vec::new();
    let read = File::open(&file.path).and_then(|file| file.take(TELLING_BYTES).read_to_end(&mut start));
    read.map(|_| start).map_err(|cause| unreadable(&file.path, cause))
}

pub fn is_parquet(file: &Found, stated: Option<Format>) -> Result<bool> {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if stated.map_or_else(|| has_ending(&[".parquet", ".parq", ".pq"]), |format| format == Format::Parquet) {
        return Ok(true);
    }
    let start = first_bytes(file)?;
    let other = OTHERS.iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, other)| *other);
    let is_json = stated.is_none() && has_ending(&[".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz"]);
    if let Some(other) = other.or(is_json.then_some("JSON")) {
        return Err(unreadable(
            &file.path,
            format!("it is {other}; featmill reads Parquet, and CSV or TSV that is plain, gzip or zstd"),
        ));
    }
    // A header may start with these letters too, but goes on as text.
    Ok(matches!(start[..], [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace()))
}
