//! An output's place on the disk, and the hidden siblings through which it is replaced.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use super::contents::sync;
use crate::{Error, Result};

const MAX_LINKS: usize = 40;

/// The siblings start with a dot, so that a table of partitions stays readable while one is written.
#[derive(Clone, Debug)]
pub struct Site {
    /// As the user wrote it.
    pub shown: PathBuf,
    /// With links resolved: the folder is replaced, and a link to it stays.
    pub output: PathBuf,
    pub staging: PathBuf,
    pub lock: PathBuf,
    /// Where the previous output waits on a file system that cannot exchange two folders.
    pub aside: PathBuf,
}

impl Site {
    pub fn find(shown: &Path) -> Result<Self> {
        if shown.as_os_str().is_empty() {
            return Err(Error::recipe("the output's path is empty"));
        }
        let output = resolve(shown).map_err(|cause| Error::io("create", shown, cause))?;
        let sibling = |role: &str| {
            let parts = [".".as_ref(), output.file_name().unwrap_or_default(), ".featmill-".as_ref(), role.as_ref()];
            output.with_file_name(OsString::from_iter(parts))
        };
        let (staging, lock, aside) = (sibling("new"), sibling("lock"), sibling("old"));
        let site = Self { shown: shown.to_owned(), output, staging, lock, aside };
        site.refuse_unmovable()?;
        Ok(site)
    }

    fn parent(&self) -> &Path {
        self.output.parent().unwrap_or(&self.output)
    }

    pub fn refusal(&self, reason: impl Display) -> Error {
        super::refusal(&self.shown, reason)
    }

    fn refuse_unmovable(&self) -> Result<()> {
        let Ok(existing) = fs::metadata(&self.output) else { return Ok(()) };
        if !existing.is_dir() {
            Err(self.refusal("it is a file"))
        } else if std::env::current_dir().is_ok_and(|working| working.starts_with(&self.output)) {
            Err(self.refusal("it is, or holds, the working directory"))
        } else if fs::metadata(self.parent()).is_ok_and(|parent| parent.dev() != existing.dev()) {
            Err(self.refusal("it is a mount point, and only a folder inside one can be swapped"))
        } else {
            Ok(())
        }
    }

    pub fn refuse_inputs(&self, inputs: &[PathBuf]) -> Result<()> {
        if !self.output.exists() {
            return Ok(());
        }
        // A glob goes by the part of it that exists.
        let real = |input: &Path| input.ancestors().find_map(|path| path.canonicalize().ok());
        match inputs.iter().find(|input| real(input).is_some_and(|input| input.starts_with(&self.output))) {
            Some(input) => Err(self.refusal(format!("it holds the input {}", input.display()))),
            None => Ok(()),
        }
    }

    /// Puts back a previous output that a swap left aside, and removes what is staged.
    pub fn clear_leftovers(&self) -> Result<()> {
        let is_vacant = || fs::read_dir(&self.output).map_or(true, |mut entries| entries.next().is_none());
        if self.aside.exists() && is_vacant() {
            fs::rename(&self.aside, &self.output).map_err(|cause| Error::io("restore", &self.shown, cause))?;
        }
        [&self.aside, &self.staging].into_iter().try_for_each(|leftover| match fs::remove_dir_all(leftover) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("remove", leftover, cause)),
            _ => Ok(()),
        })
    }

    /// The new folder takes the permissions of the one that it replaces, so a private output stays private.
    pub fn create_staging(&self) -> Result<()> {
        let create = || {
            fs::create_dir(&self.staging)?;
            let fresh = fs::metadata(&self.staging)?.permissions();
            match fs::metadata(&self.output).map(|previous| previous.permissions()) {
                Ok(kept) if kept != fresh => fs::set_permissions(&self.staging, kept),
                _ => Ok(()),
            }
        };
        create().map_err(|cause| Error::io("write beside", &self.shown, cause))
    }

    /// Makes the staging folder the output, and the previous output, if there is one, the staging folder.
    pub fn swap(&self) -> Result<()> {
        let swapped = if self.output.exists() {
            match renameat_with(CWD, &self.staging, CWD, &self.output, RenameFlags::EXCHANGE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => self.swap_by_renames(),
                exchanged => exchanged.map_err(io::Error::from),
            }
        } else {
            fs::rename(&self.staging, &self.output)
        };
        swapped.map_err(|cause| Error::io("replace", &self.shown, cause))
    }

    /// The output is absent for an instant, but never partial. [`Self::clear_leftovers`] mends a stop at any point.
    pub fn swap_by_renames(&self) -> io::Result<()> {
        fs::rename(&self.output, &self.aside)?;
        fs::rename(&self.staging, &self.output)?;
        fs::rename(&self.aside, &self.staging)
    }

    pub fn sync_parent(&self) -> Result<()> {
        sync(self.parent())
    }
}

/// The real path of a folder that need not exist yet. Creates the folders above it.
fn resolve(shown: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(shown)?;
    for _ in 0..MAX_LINKS {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { break };
        fs::create_dir_all(parent)?;
        let parent = parent.canonicalize()?;
        match fs::read_link(parent.join(name)) {
            Ok(target) => path = parent.join(target),
            Err(_) => return Ok(parent.join(name)),
        }
    }
    path.canonicalize()
}
