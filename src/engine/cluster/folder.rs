//! The folder on shared storage through which a command's jobs, tables and results travel.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::{Deref, Range};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::io::storage::{self, s3::Object};
use crate::{Error, Result};

/// Locked by the owner for as long as it lives.
const LEASE: &str = "lease";

/// On a file system or on S3. A file in it is whole or absent.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Folder(PathBuf);

fn unique() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

impl Folder {
    pub fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (path, draft) = (self.0.join(name), self.0.join(unique()));
        if storage::is_remote(&path) {
            return storage::write(&path, bytes);
        }
        let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, &path));
        written.map_err(|cause| Error::io("write", &path, cause))
    }

    pub fn store(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.put(name, &postcard::to_vec(value).map_err(|cause| Error::io("write", &self.0.join(name), cause))?)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.0.join(name);
        let bytes = storage::read(&path)?.ok_or_else(|| Error::io("read", &path, "it is gone"))?;
        postcard::from_bytes(&bytes).map_err(|cause| Error::io("read", &path, cause))
    }

    pub fn read_range(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        storage::read_ranges(&self.0.join(name), &[range], |read| bytes.extend_from_slice(read)).map(|()| bytes)
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        storage::is_file(&self.0.join(name))
    }

    /// What cannot be removed now goes with the folder.
    pub fn discard(&self, names: impl IntoIterator<Item = String>) {
        match Object::at(&self.0) {
            Ok(Some(prefix)) => _ = prefix.delete(names),
            _ => names.into_iter().for_each(|name| _ = fs::remove_file(self.0.join(name))),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

/// A process's hold on its [`Folder`].
pub struct OwnFolder {
    folder: Folder,
    lease: OnceLock<File>,
}

/// Not every file system shows a lock to other machines, so each machine clears only its own leftovers.
fn prefix() -> String {
    format!("featmill-cluster-{}@", rustix::system::uname().nodename().to_string_lossy())
}

impl OwnFolder {
    pub fn within(parent: &Path) -> Self {
        let parent = storage::absolute(parent).unwrap_or_else(|_| parent.to_owned());
        Self { folder: Folder(parent.join(prefix() + &unique())), lease: OnceLock::new() }
    }

    /// On a file system, it also clears what killed processes left beside it.
    pub fn create(&self) -> Result<()> {
        if storage::is_remote(self.path()) {
            return self.put(LEASE, b"held");
        }
        let (path, parent) = (self.path(), self.path().parent().unwrap_or(self.path()));
        let create = || -> io::Result<File> {
            fs::create_dir_all(parent)?;
            clear_abandoned(parent)?;
            DirBuilder::new().mode(0o770).create(path)?;
            // It gets its name only once it is locked. Without locks it gets none, and is never taken as abandoned.
            let draft = path.join(unique());
            let lease = File::create(&draft)?;
            if lease.try_lock().is_ok() {
                fs::rename(draft, path.join(LEASE))?;
            }
            Ok(lease)
        };
        _ = self.lease.set(create().map_err(|cause| Error::io("create a folder in", parent, cause))?);
        Ok(())
    }

    pub fn remove(&self) {
        if let Ok(Some(prefix)) = Object::at(self.path()) {
            let entries = prefix.list(&prefix.prefix()).unwrap_or_default();
            return self.discard(entries.iter().filter_map(|entry| Some(entry.location.filename()?.to_owned())));
        }
        // A unit that is still running can add a file in the meantime.
        _ = (0..3).any(|_| fs::remove_dir_all(self.path()).is_ok());
    }
}

fn clear_abandoned(parent: &Path) -> io::Result<()> {
    let prefix = prefix();
    for entry in fs::read_dir(parent)?.flatten() {
        let lease = || File::options().write(true).open(entry.path().join(LEASE));
        if entry.file_name().to_string_lossy().starts_with(&prefix) && lease().is_ok_and(|it| it.try_lock().is_ok()) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

impl Drop for OwnFolder {
    fn drop(&mut self) {
        self.remove();
    }
}

impl Deref for OwnFolder {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}
