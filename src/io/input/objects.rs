//! Turns an S3 object, prefix or glob into a list of files, by the rules for local ones.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use hashbrown::HashSet;

use super::files::{Found, GLOB_MARKS, is_hidden, unreadable};
use crate::Result;
use crate::io::publish;
use crate::io::storage::s3::{Object, ObjectMeta};

/// `None` if there is nothing at all, not even a hidden file.
pub fn list(object: &Object) -> Result<Option<Vec<Found>>> {
    let own = if object.key().is_empty() { None } else { object.head().wait()? };
    let alone = |entry| vec![Found::in_bucket(object, entry, &object.location())];
    // Some servers show a folder as an empty object.
    if own.as_ref().is_some_and(|entry| entry.size > 0) {
        return Ok(own.map(alone));
    }
    let is_visible = |below: &Path| !below.iter().any(is_hidden);
    if let Some(found) = below(object, &object.prefix(), is_visible)?.or(own.map(alone)) {
        return Ok(Some(found));
    }
    // Only now is it a pattern, since a name may have brackets.
    let Some(literal) = object.key().find(GLOB_MARKS).map(|mark| &object.key()[..mark]) else { return Ok(None) };
    let rest = &object.key()[folder_of(literal).len()..];
    let pattern = Pattern::new(rest).map_err(|cause| unreadable(&object.location(), cause))?;
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let asks_for_hidden = !is_visible(rest.as_ref());
    let is_picked = |path: &Path| {
        let mut above = path.ancestors().filter(|start| !start.as_os_str().is_empty());
        let Some(matched) = above.find(|start| pattern.matches_path_with(start, options)) else { return false };
        is_visible(if asks_for_hidden { path.strip_prefix(matched).unwrap_or(path) } else { path })
    };
    Ok(below(object, literal, is_picked)?.filter(|found| !found.is_empty()))
}

/// Up to and with the last `/`.
fn folder_of(key: &str) -> &str {
    &key[..key.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The objects whose keys start with `prefix`, and whose paths from its folder are picked.
fn below(bucket: &Object, prefix: &str, is_picked: impl Fn(&Path) -> bool) -> Result<Option<Vec<Found>>> {
    let (folder, entries) = (folder_of(prefix), bucket.list(prefix)?);
    if entries.is_empty() {
        return Ok(None);
    }
    let root = bucket.location_of(folder.trim_end_matches('/'));
    let torn: HashSet<PathBuf> = publish::torn_among(&entries).into_iter().map(|key| bucket.location_of(key)).collect();
    publish::refuse_torn(&root)?;
    let is_wanted =
        |entry: &ObjectMeta| entry.location.as_ref().strip_prefix(folder).is_some_and(|it| is_picked(it.as_ref()));
    let describe = |entry| {
        let mut file = Found::in_bucket(bucket, entry, &root);
        file.torn_output = file.path.ancestors().find(|folder| torn.contains(*folder)).map(Path::to_owned);
        file
    };
    Ok(Some(entries.into_iter().filter(is_wanted).map(describe).collect()))
}
