//! Turns files, folders and globs into a list of files.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hashbrown::HashSet;

use super::{objects, partitions};
use crate::io::storage::s3::{Object, ObjectMeta};
use crate::{Error, Result};

pub const GLOB_MARKS: [char; 3] = ['*', '?', '['];

/// A file of the input, as it was when it was listed.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Found {
    pub path: PathBuf,
    pub bytes: u64,
    /// The `key=value` folders above it.
    pub partition: Vec<(String, Option<String>)>,
    modified: Option<SystemTime>,
    /// An object's ETag.
    pub version: Option<String>,
    /// The output that it belongs to, if that was part old and part new.
    pub torn_output: Option<PathBuf>,
}

impl Found {
    fn new(path: PathBuf, root: &Path, metadata: &Metadata) -> Self {
        let partition = partitions::keys(&path, root);
        Self { path, bytes: metadata.len(), partition, modified: metadata.modified().ok(), ..Self::default() }
    }

    pub fn in_bucket(bucket: &Object, entry: ObjectMeta, root: &Path) -> Self {
        let path = bucket.location_of(entry.location.as_ref());
        Self {
            partition: partitions::keys(&path, root),
            path,
            bytes: entry.size,
            version: entry.e_tag,
            ..Self::default()
        }
    }

    /// Fails unless `file` is still the file that was listed. Asked after a read, it vouches for what was read.
    pub fn check_unchanged(&self, file: &fs::File) -> std::io::Result<()> {
        let now = file.metadata()?;
        if (now.len(), now.modified().ok()) != (self.bytes, self.modified) {
            return Err(std::io::Error::other("it changed while it was being read"));
        }
        Ok(())
    }
}

fn inode(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read {}: {cause}", path.display()))
}

/// The files of each path in turn, those of a folder or glob in path order.
pub fn list(paths: &[PathBuf]) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for path in paths {
        let first = found.len();
        let exists = match Object::at(path)? {
            Some(object) => objects::list(&object)?.map(|files| found.extend(files)).is_some(),
            None => list_local(path, &mut found).map(|()| found.len() > first || path.exists())?,
        };
        if found.len() == first {
            return Err(unreadable(path, if exists { "the folder has no data files" } else { "no file matches" }));
        }
        found[first..].sort_by(|a, b| a.path.cmp(&b.path));
    }
    if found.is_empty() {
        return Err(Error::recipe("the input names no file"));
    }
    Ok(found)
}

fn list_local(path: &Path, found: &mut Vec<Found>) -> Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_dir() && !metadata.is_file() => {
            Err(unreadable(path, "it is a pipe or a device; save the data to a file first"))
        }
        Ok(_) => walk(path, path, &mut Vec::new(), found),
        Err(_) if is_glob(path) => expand(path, found),
        Err(cause) => Err(unreadable(path, cause)),
    }
}

/// Whether the paths are all there, and hold no data: what a job leaves that had no rows to write. A Parquet file of no
/// bytes is not that, but a failed write.
pub fn holds_nothing(paths: &[PathBuf]) -> bool {
    let mut found = Vec::new();
    let is_there = |path: &PathBuf| match Object::at(path) {
        Ok(Some(object)) => objects::list(&object).ok().flatten().map(|files| found.extend(files)).is_some(),
        _ => walk(path, path, &mut Vec::new(), &mut found).is_ok() && (path.is_dir() || path.is_file()),
    };
    paths.iter().all(is_there)
        && found.iter().all(|file| file.bytes == 0 && file.path.extension().is_none_or(|it| it != "parquet"))
}

fn is_glob(path: &Path) -> bool {
    path.to_string_lossy().contains(GLOB_MARKS)
}

pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"_") && !name.contains(&b'=')
}

fn expand(pattern: &Path, found: &mut Vec<Found>) -> Result<()> {
    // The part that exists is no pattern, even if a folder's name has brackets.
    let root = pattern.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(root).unwrap_or(pattern);
    let escaped = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(rest);
    let asks_for_hidden = rest.iter().any(is_hidden);
    let first = found.len();
    for path in glob::glob(&escaped.to_string_lossy()).map_err(|cause| unreadable(pattern, cause))? {
        let path = path.map_err(|cause| unreadable(cause.path(), cause.error()))?;
        let below = path.strip_prefix(root.strip_prefix(".").unwrap_or(root)).or(path.strip_prefix(root));
        if asks_for_hidden || !below.is_ok_and(|below| below.iter().any(is_hidden)) {
            walk(&path, root, &mut Vec::new(), found)?;
        }
    }
    // `**` matches a folder and the files in it.
    let mut seen = HashSet::new();
    let matched: Vec<_> = found.drain(first..).filter(|file| seen.insert(file.path.clone())).collect();
    found.extend(matched);
    Ok(())
}

fn walk(path: &Path, root: &Path, above: &mut Vec<(u64, u64)>, found: &mut Vec<Found>) -> Result<()> {
    let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
    if metadata.is_file() {
        found.push(Found::new(path.to_owned(), root, &metadata));
    } else if metadata.is_dir() && !above.contains(&inode(&metadata)) {
        above.push(inode(&metadata));
        for entry in fs::read_dir(path).map_err(|cause| unreadable(path, cause))? {
            let entry = entry.map_err(|cause| unreadable(path, cause))?;
            if !is_hidden(&entry.file_name()) {
                walk(&entry.path(), root, above, found)?;
            }
        }
        above.pop();
    }
    Ok(())
}
