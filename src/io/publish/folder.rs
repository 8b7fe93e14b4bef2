//! An output on a disk, which is exchanged for its staging folder in one step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::contents::{self, Contents};
use super::hold::Hold;
use super::open::OPEN;
use super::site::Site;
use super::{Command, Place};
use crate::{Error, Result};

/// A thread that is still writing may add a file to a folder while that is being removed.
const ATTEMPTS: usize = 5;

#[derive(Debug)]
pub struct Folder {
    site: Site,
    command: Command,
    _hold: Hold,
}

impl Folder {
    pub fn hold(output: &Path, command: Command, inputs: &[PathBuf]) -> Result<Self> {
        let site = Site::find(output)?;
        site.refuse_inputs(inputs)?;
        Ok(Self { _hold: Hold::take(&site.lock, output)?, site, command })
    }

    fn check(&self, previous: &Path) -> Result<()> {
        if !previous.try_exists().map_err(|cause| Error::io("read", previous, cause))? {
            return Ok(());
        }
        let stranger = |written: &BTreeSet<_>| Contents::default().walk(previous, &mut |file| written.contains(file));
        contents::objection(previous, self.command, stranger)?.map_or(Ok(()), |reason| Err(self.site.refusal(reason)))
    }
}

impl Place for Folder {
    fn staging(&self) -> &Path {
        &self.site.staging
    }

    fn prepare(&self) -> Result<()> {
        self.site.clear_leftovers()?;
        self.check(&self.site.output)?;
        self.site.create_staging()
    }

    fn staged(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(Contents::list(self.staging())?.files)
    }

    fn publish(&self) -> Result<()> {
        Contents::list(self.staging())?.sync(self.staging())?;
        self.check(&self.site.output)?;
        let mut open = OPEN.lock();
        self.site.swap()?;
        // The previous output, which is about to be removed, may have gained a file since that check.
        if let Err(refusal) = self.check(self.staging()) {
            self.site.swap()?;
            return Err(refusal);
        }
        open.has_published = true;
        self.site.sync_parent()
    }

    fn clear(&self) {
        _ = self.site.clear_leftovers();
    }

    fn abandon(&self) {
        _ = (0..ATTEMPTS).find(|_| self.site.clear_leftovers().is_ok());
        _ = std::fs::remove_file(&self.site.lock);
    }
}
