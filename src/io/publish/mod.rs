//! Publishes an output folder whole or not at all, and never over files that featmill did not write.

mod contents;
mod hold;
mod open;
mod site;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Result};
use contents::Contents;
use hold::Hold;
use open::OPEN;
pub use open::abandon_all;
use site::Site;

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
}

/// An output that is being written. Dropped without [`commit`](Self::commit), it leaves the previous one as it was.
#[derive(Debug)]
pub struct Publication {
    site: Site,
    command: Command,
    _hold: Hold,
}

impl Publication {
    /// Holds `output` until this is committed or dropped. `inputs` are the files, folders and globs that are read.
    pub fn begin(output: &Path, command: Command, inputs: &[PathBuf]) -> Result<Self> {
        let site = Site::find(output)?;
        site.refuse_inputs(inputs)?;
        let publication = {
            let mut open = OPEN.lock();
            let hold = Hold::take(&site.lock, output)?;
            open.sites.push(site.clone());
            Self { _hold: hold, site, command }
        };
        publication.stage()?;
        Ok(publication)
    }

    fn stage(&self) -> Result<()> {
        let _open = OPEN.lock();
        self.site.clear_leftovers()?;
        self.check(&self.site.output)?;
        self.site.create_staging()
    }

    /// The staging folder, which becomes the output.
    pub fn dir(&self) -> &Path {
        &self.site.staging
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.dir().join(&relative);
        fs::create_dir_all(path.parent().unwrap_or(self.dir()))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|cause| Error::io("write", &self.site.shown.join(relative), cause))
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
        let mut staged = Contents::list(self.dir())?;
        staged.files.insert(self.command.manifest().into());
        let mut whole = Map::from_iter([("command".into(), Value::Null)]);
        whole.extend(manifest);
        whole.insert("command".into(), self.command.name().into());
        whole.insert("files".into(), staged.files.iter().map(|file| file.to_string_lossy()).collect());
        self.write_json(self.command.manifest(), &whole)?;
        staged.sync(self.dir())?;

        self.check(&self.site.output)?;
        let mut open = OPEN.lock();
        self.site.swap()?;
        // The previous output, which is about to be removed, may have gained a file since that check.
        if let Err(refusal) = self.check(self.dir()) {
            self.site.swap()?;
            return Err(refusal);
        }
        open.has_published = true;
        self.site.sync_parent()
    }

    fn check(&self, previous: &Path) -> Result<()> {
        match contents::objection(previous, self.command)? {
            Some(reason) => Err(self.site.refusal(reason)),
            None => Ok(()),
        }
    }
}

impl Drop for Publication {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        open.sites.retain(|site| site.output != self.site.output);
        // What cannot be removed now is met again, and reported, by the next run.
        let _ = self.site.clear_leftovers();
    }
}
