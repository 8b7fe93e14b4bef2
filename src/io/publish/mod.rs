//! Publishes an output folder whole or not at all, and never over files that featmill did not write.

mod contents;
mod folder;
mod hold;
mod lease;
mod open;
mod prefix;
mod site;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::storage::{self, s3::Object};
use crate::{Error, Result};
use folder::Folder;
use open::OPEN;
pub use open::abandon_all;
use prefix::Prefix;
pub use prefix::{refuse_torn, torn, torn_among};

const SUCCESS: &str = "_SUCCESS";

/// The command that writes an output. It replaces only its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Run,
    Apply,
    Profile,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Apply => "apply",
            Self::Profile => "profile",
        }
    }

    /// `apply` writes beside its part files, where readers skip only names that start with `_` or `.`.
    pub fn manifest(self) -> &'static str {
        if self == Self::Apply { "_manifest.json" } else { "manifest.json" }
    }

    fn objection_to(self, writer: &str) -> Option<String> {
        (writer != self.name()).then(|| format!("it is the output of `{writer}`, not of `{}`", self.name()))
    }
}

fn refusal(output: &Path, reason: impl Display) -> Error {
    Error::recipe(format!("will not replace {}: {reason}; choose another output folder", output.display()))
}

/// An output that this process holds.
trait Place: Debug + Send + Sync {
    fn staging(&self) -> &Path;

    /// Clears what earlier runs left, and refuses an output that may not be replaced.
    fn prepare(&self) -> Result<()>;

    fn staged(&self) -> Result<BTreeSet<PathBuf>>;

    /// Makes what is staged the output.
    fn publish(&self) -> Result<()>;

    /// Removes what is staged. What cannot be removed now is met again by the next run.
    fn clear(&self);

    /// Likewise, and gives up the hold, for a process that ends without dropping anything.
    fn abandon(&self);
}

/// An output that is being written. Dropped without [`commit`](Self::commit), it leaves the previous one as it was.
#[derive(Debug)]
pub struct Publication {
    place: Arc<dyn Place>,
    command: Command,
}

impl Publication {
    /// Holds `output` until this is committed or dropped. `inputs` are the files, folders and globs that are read.
    pub fn begin(output: &Path, command: Command, inputs: &[PathBuf]) -> Result<Self> {
        let publication = {
            let mut open = OPEN.lock();
            let place: Arc<dyn Place> = match Object::at(output)? {
                Some(object) => Arc::new(Prefix::hold(object, command, inputs)?),
                None => Arc::new(Folder::hold(output, command, inputs)?),
            };
            open.places.push(Arc::clone(&place));
            Self { place, command }
        };
        let open = OPEN.lock();
        let prepared = publication.place.prepare();
        drop(open);
        prepared.map(|()| publication)
    }

    /// The staging folder, which becomes the output.
    pub fn dir(&self) -> &Path {
        self.place.staging()
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.dir().join(relative);
        storage::create_folder(path.parent().unwrap_or(self.dir()))?;
        storage::write(&path, bytes.as_ref())
    }

    pub fn write_json(&self, relative: impl AsRef<Path>, value: &impl Serialize) -> Result<()> {
        let mut json =
            serde_json::to_vec_pretty(value).map_err(|cause| Error::io("write", relative.as_ref(), cause))?;
        json.push(b'\n');
        self.write(relative, json)
    }

    /// Makes the staging folder the output. `command` and `files` are added to the manifest.
    pub fn commit(self, manifest: Map<String, Value>) -> Result<()> {
        self.write(SUCCESS, "")?;
        let mut staged = self.place.staged()?;
        staged.insert(self.command.manifest().into());
        let mut whole = Map::from_iter([("command".into(), Value::Null)]);
        whole.extend(manifest);
        whole.insert("command".into(), self.command.name().into());
        whole.insert("files".into(), staged.iter().map(|file| file.to_string_lossy()).collect());
        self.write_json(self.command.manifest(), &whole)?;
        self.place.publish()
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        open.places.retain(|place| !Arc::ptr_eq(place, &self.place));
        self.place.clear();
    }
}
