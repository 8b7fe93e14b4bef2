//! A file with no name, so that it vanishes with the process however that ends.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow::buffer::Buffer;
use parking_lot::Mutex;

use crate::{Error, Result};

/// Space is handed out in whole pages, so that extents of about one size can take each other's place.
const PAGE: usize = 4096;

#[derive(Debug)]
pub struct SpillFile {
    folder: PathBuf,
    file: OnceLock<Result<File>>,
    space: Mutex<Space>,
}

#[derive(Debug, Default)]
struct Space {
    end: u64,
    /// The offsets of extents that were given back, by their number of pages.
    free: HashMap<usize, Vec<u64>>,
}

/// Bytes in a [`SpillFile`].
#[derive(Debug)]
pub struct Extent {
    owner: Arc<SpillFile>,
    offset: u64,
    length: usize,
}

impl SpillFile {
    /// The file is made when it is first written to.
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { folder, file: OnceLock::new(), space: Mutex::default() })
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        Error::io("spill to", &self.folder, cause)
    }

    fn file(&self) -> Result<&File> {
        let create = || tempfile::tempfile_in(&self.folder).map_err(|cause| self.failure(cause));
        self.file.get_or_init(create).as_ref().map_err(Clone::clone)
    }

    /// How many bytes its disk has left.
    pub fn room(&self) -> usize {
        rustix::fs::statvfs(&self.folder).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize) as usize)
    }

    pub fn write(self: &Arc<Self>, bytes: &[u8]) -> Result<Extent> {
        let pages = bytes.len().div_ceil(PAGE);
        let offset = {
            let Space { end, free } = &mut *self.space.lock();
            let reused = free.get_mut(&pages).and_then(Vec::pop);
            reused.unwrap_or_else(|| std::mem::replace(end, *end + (pages * PAGE) as u64))
        };
        let extent = Extent { owner: Arc::clone(self), offset, length: bytes.len() };
        self.file()?.write_all_at(bytes, offset).map_err(|cause| self.failure(cause))?;
        Ok(extent)
    }
}

impl Extent {
    /// Aligned for any number.
    pub fn read(&self) -> Result<Buffer> {
        let mut words = vec![0u128; self.length.div_ceil(16)];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..self.length];
        self.owner.file()?.read_exact_at(bytes, self.offset).map_err(|cause| self.owner.failure(cause))?;
        Ok(Buffer::from_vec(words).slice_with_length(0, self.length))
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.owner.space.lock().free.entry(self.length.div_ceil(PAGE)).or_default().push(self.offset);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn space_that_was_given_back_is_used_again() {
        let folder = tempfile::tempdir().unwrap();
        let file = SpillFile::new(folder.path().into());
        let (first, second) = (file.write(&[1; 5000]).unwrap(), file.write(&[2; 10]).unwrap());
        drop(first);
        let third = file.write(&[3; 8000]).unwrap();
        assert_eq!((third.offset, file.space.lock().end), (0, 3 * PAGE as u64));
        assert_eq!((&second.read().unwrap()[..], &third.read().unwrap()[..]), (&[2; 10][..], &[3; 8000][..]));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
