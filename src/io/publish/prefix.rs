//! An output on S3, which renames nothing. Files are staged in its `_featmill/`, and copied into place while it has no
//! `_SUCCESS`. A journal lets the next run finish that, if this one is stopped.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::lease::{HOLD, Lease};
use super::open::OPEN;
use super::{Command, Place, SUCCESS, contents, refusal};
use crate::io::storage::s3::{Object, ObjectMeta, Pending};
use crate::{Error, ErrorKind, Result};

const OWN: &str = "_featmill/";
const JOURNAL: &str = "_featmill/journal.json";
const COPIES_AT_ONCE: usize = 32;
/// An interrupted run waits no longer for the server.
const FAREWELL: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Prefix {
    output: Object,
    command: Command,
    /// This run's alone, so that a run which has lost its hold cannot write among another's files.
    staging: String,
    staging_location: PathBuf,
    lease: Arc<Lease>,
    /// The staged copy is the only whole one.
    is_torn: Arc<AtomicBool>,
}

/// Written before the output is touched.
#[derive(Serialize, Deserialize)]
struct Journal {
    command: String,
    staging: String,
    files: BTreeSet<String>,
    /// The files that were there, all featmill's.
    previous: BTreeSet<String>,
}

/// By name within the output.
type Listing = BTreeMap<String, ObjectMeta>;

impl Prefix {
    pub fn hold(output: Object, command: Command, inputs: &[PathBuf]) -> Result<Self> {
        let shown = output.location();
        if let Some(input) = inputs.iter().find(|input| output.holds(input)) {
            return Err(refusal(&shown, format!("it holds the input {}", input.display())));
        }
        if !output.key().is_empty() && output.head().wait()?.is_some_and(|entry| entry.size > 0) {
            return Err(refusal(&shown, "it is a file"));
        }
        let holder = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        let staging = format!("{OWN}{holder}/");
        let (staging_location, lease) = (output.join(&staging)?.location(), Lease::take(&output, &holder)?.into());
        Ok(Self { output, command, staging, staging_location, lease, is_torn: Default::default() })
    }

    /// The objects whose names start with `start`.
    fn list(&self, start: &str) -> Result<Listing> {
        let prefix = self.output.prefix();
        let named = |entry: ObjectMeta| Some((entry.location.as_ref().strip_prefix(&prefix)?.to_owned(), entry));
        Ok(self.output.list(&format!("{prefix}{start}"))?.into_iter().filter_map(named).collect())
    }

    /// Refuses an output that may not be replaced. Gives the journal of one that is torn.
    fn check(&self, listing: &Listing) -> Result<Option<Journal>> {
        let is_torn = listing.contains_key(JOURNAL) && !listing.contains_key(SUCCESS);
        let journal = if is_torn { self.output.join(JOURNAL)?.get().wait()? } else { None };
        let journal = journal.and_then(|(bytes, _)| serde_json::from_slice::<Journal>(&bytes).ok());
        let is_noted =
            |name: &str| journal.as_ref().is_some_and(|it| it.files.contains(name) || it.previous.contains(name));
        let stranger = |written: &BTreeSet<PathBuf>| {
            Ok(in_place(listing).find(|name| !written.contains(Path::new(name)) && !is_noted(name)).map(PathBuf::from))
        };
        let objection = match journal.as_ref().and_then(|journal| self.command.objection_to(&journal.command)) {
            None => contents::objection(&self.output.location(), self.command, stranger)?,
            objection => objection,
        };
        objection.map_or(Ok(journal), |reason| Err(refusal(&self.output.location(), reason)))
    }

    /// Copies a staged output into place. `_SUCCESS` is a copy too: whoever takes the hold over removes what was staged,
    /// and after that a run that was only slow can add nothing.
    fn place(&self, journal: &Journal, listing: &Listing) -> Result<()> {
        let copy = |name: &str| match self.output.join(name) {
            Ok(target) => target.copy_from(&listing[&format!("{}{name}", journal.staging)]),
            Err(error) => Pending::done(Err(error)),
        };
        for names in &journal.files.iter().filter(|name| *name != SUCCESS).chunks(COPIES_AT_ONCE) {
            names.map(|name| copy(name)).collect_vec().into_iter().try_for_each(Pending::wait)?;
        }
        self.lease.renew()?;
        self.output.delete(journal.previous.difference(&journal.files))?;
        copy(SUCCESS).wait()
    }

    fn replace(&self, journal: &Journal, listing: &Listing) -> Result<()> {
        self.lease.renew()?;
        self.output.join(JOURNAL)?.put(serde_json::json!(journal).to_string().into()).wait()?;
        self.is_torn.store(true, Ordering::SeqCst);
        let placed = self.output.delete([SUCCESS]).and_then(|()| self.place(journal, listing));
        let advice = format!(
            "publishing stopped part-way, and the next run into {} finishes it",
            self.output.location().display()
        );
        placed.map_err(|error| error.context(advice))?;
        self.is_torn.store(false, Ordering::SeqCst);
        // What is not removed now is removed by the next run.
        _ = self.lease.renew().and_then(|()| self.output.delete([JOURNAL]));
        Ok(())
    }
}

fn in_place(listing: &Listing) -> impl Iterator<Item = &String> {
    listing.keys().filter(|name| !name.starts_with(OWN))
}

impl Place for Prefix {
    fn staging(&self) -> &Path {
        &self.staging_location
    }

    fn prepare(&self) -> Result<()> {
        let listing = self.list("")?;
        let mut kept = vec![HOLD];
        if let Some(journal) = self.check(&listing)? {
            let is_staged = |name: &str| listing.contains_key(&format!("{}{name}", journal.staging));
            if is_staged(SUCCESS) && journal.files.iter().all(|name| is_staged(name)) {
                self.place(&journal, &listing)?;
            } else {
                // It alone says that the files in place are featmill's.
                kept.push(JOURNAL);
            }
        }
        self.output.delete(listing.keys().filter(|name| name.starts_with(OWN) && !kept.contains(&name.as_str())))
    }

    fn staged(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(self.list(&self.staging)?.keys().map(|name| name[self.staging.len()..].into()).collect())
    }

    fn publish(&self) -> Result<()> {
        let listing = self.list("")?;
        // A run that took the hold over may have removed staged files, and its own are no reason for a refusal.
        self.lease.renew()?;
        self.check(&listing)?;
        let journal = Journal {
            command: self.command.name().to_owned(),
            staging: self.staging.clone(),
            files: listing.keys().filter_map(|name| Some(name.strip_prefix(&self.staging)?.to_owned())).collect(),
            previous: in_place(&listing).cloned().collect(),
        };
        if !journal.files.contains(SUCCESS) {
            return Err(Error::io("publish", &self.output.location(), "the server does not list the staged files"));
        }
        let mut open = OPEN.lock();
        self.replace(&journal, &listing)?;
        open.has_published = true;
        Ok(())
    }

    fn clear(&self) {
        if !self.is_torn.load(Ordering::SeqCst) {
            _ = self.list(&self.staging).and_then(|staged| self.output.delete(staged.keys()));
        }
        _ = self.lease.release();
    }

    fn abandon(&self) {
        let (prefix, (done, ended)) = (self.clone(), std::sync::mpsc::channel::<()>());
        _ = std::thread::Builder::new().spawn(move || {
            prefix.clear();
            drop(done);
        });
        _ = ended.recv_timeout(FAREWELL);
    }
}

/// The keys of the listed outputs that are torn: part old and part new.
pub fn torn_among(entries: &[ObjectMeta]) -> Vec<&str> {
    let folders_with = |name: &'static str| {
        let folders = entries.iter().filter_map(move |entry| entry.location.as_ref().strip_suffix(name));
        folders.map(|folder| folder.trim_end_matches('/')).collect::<HashSet<_>>()
    };
    folders_with(JOURNAL).difference(&folders_with(SUCCESS)).copied().collect()
}

/// Fails if `folder` is a torn output, or lies directly in one, as `features/` and `fitted/` do.
pub fn refuse_torn(folder: &Path) -> Result<()> {
    for folder in folder.ancestors().take(2) {
        let Some(output) = Object::at(folder)? else { break };
        // The keys need not be allowed to look there.
        let has = |name| output.join(name).and_then(|object| object.head().wait()).map(|entry| entry.is_some());
        if has(JOURNAL) == Ok(true) && !has(SUCCESS)? {
            return Err(torn(folder));
        }
    }
    Ok(())
}

pub fn torn(output: &Path) -> Error {
    let message = format!("{} is not whole: a run is publishing it, or was stopped while it did", output.display());
    Error::new(ErrorKind::Io, message)
}
