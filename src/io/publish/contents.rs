//! What a folder holds, and whether featmill wrote all of it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Command;
use crate::io::storage;
use crate::{Error, Result};

const SYNC_THREADS: usize = 16;

/// Paths are relative to the folder. A link counts as a file, and is not followed.
#[derive(Default)]
pub struct Contents {
    pub files: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Contents {
    pub fn list(root: &Path) -> Result<Self> {
        let mut contents = Self::default();
        contents.walk(root, &mut |_| true)?;
        Ok(contents)
    }

    /// Stops at the first file that is not `expected`, and gives it.
    pub fn walk(&mut self, root: &Path, expected: &mut dyn FnMut(&Path) -> bool) -> Result<Option<PathBuf>> {
        let mut waiting = vec![PathBuf::new()];
        while let Some(folder) = waiting.pop() {
            let failed = |cause| Error::io("list", &root.join(&folder), cause);
            for entry in fs::read_dir(root.join(&folder)).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let path = folder.join(entry.file_name());
                if entry.file_type().map_err(failed)?.is_dir() {
                    waiting.push(path);
                } else if expected(&path) {
                    self.files.insert(path);
                } else {
                    return Ok(Some(path));
                }
            }
            self.folders.push(folder);
        }
        Ok(None)
    }

    /// Syncs that wait together share the file system's journal commit.
    pub fn sync(&self, root: &Path) -> Result<()> {
        let paths: Vec<_> = self.files.iter().chain(&self.folders).map(|path| root.join(path)).collect();
        std::thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS));
            let threads: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().try_for_each(|path| sync(path)))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
        })
    }
}

pub fn sync(path: &Path) -> Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        // Some file systems cannot sync a folder.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) && path.is_dir() => {
            Ok(())
        }
        result => result.map_err(|cause| Error::io("sync", path, cause)),
    }
}

#[derive(Deserialize)]
struct Manifest {
    command: String,
    files: BTreeSet<PathBuf>,
}

fn read_manifest(path: &Path) -> Result<Option<Manifest>> {
    if !storage::is_file(path)? {
        return Ok(None);
    }
    match serde_json::from_reader(io::BufReader::new(storage::open(path)?)) {
        Err(cause) if cause.is_io() => Err(storage::blame(cause.into(), |cause| Error::io("read", path, cause))),
        parsed => Ok(parsed.ok()),
    }
}

/// Why `command` must not replace `folder`, if it must not. `stranger` finds a file there that is not among those given.
pub fn objection(
    folder: &Path,
    command: Command,
    stranger: impl FnOnce(&BTreeSet<PathBuf>) -> Result<Option<PathBuf>>,
) -> Result<Option<String>> {
    let mut written = BTreeSet::new();
    for name in [Command::Run, Command::Apply].map(Command::manifest) {
        let Some(manifest) = read_manifest(&folder.join(name))? else { continue };
        if let Some(objection) = command.objection_to(&manifest.command) {
            return Ok(Some(objection));
        }
        written = manifest.files;
    }
    let foreign = stranger(&written)?;
    Ok(foreign.map(|file| format!("it holds {}, which no manifest there lists as featmill's", file.display())))
}
