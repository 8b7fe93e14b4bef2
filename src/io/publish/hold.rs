//! One run at a time for each output.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind, Result};

pub fn held(output: &Path) -> Error {
    Error::new(ErrorKind::Held, format!("another run is writing {}; try again when it ends", output.display()))
}

/// A lock on a file, which the system releases when the process dies.
#[derive(Debug)]
pub struct Hold {
    path: PathBuf,
    _locked: File,
}

impl Hold {
    pub fn take(path: &Path, output: &Path) -> Result<Self> {
        let failed = |cause| Error::io("write beside", output, cause);
        loop {
            let file = File::options().append(true).create(true).open(path).map_err(failed)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                Err(TryLockError::WouldBlock) => return Err(held(output)),
            }
            // The last holder may have removed the file since it was opened; a lock on that one keeps nobody out.
            let locked = file.metadata().map_err(failed)?;
            match fs::metadata(path) {
                Ok(named) if named.ino() == locked.ino() => return Ok(Self { path: path.to_owned(), _locked: file }),
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => return Err(failed(cause)),
                _ => {}
            }
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // Removed while it is still locked. One that stays behind is simply locked again.
        let _ = fs::remove_file(&self.path);
    }
}
