//! Files by their location, which is a `Path` that holds a local path or an `s3://` URL. A location is plain data: any
//! process can open it, with the `AWS_*` variables of its own environment. A local one starts no network client.

pub mod s3;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use self::s3::{Download, Object, Upload};
use crate::resources::Resources;
use crate::{Error, Result};

/// Threads that each wait for a small request.
const WAITING_THREADS: usize = 32;
const THREAD_BYTES: usize = 64 << 20;

/// Whether a location is a URL, of any scheme.
pub fn is_remote(location: &Path) -> bool {
    s3::split_scheme(location).is_some()
}

/// As a process with another working directory would have to name it.
pub fn absolute(location: &Path) -> Result<PathBuf> {
    if is_remote(location) {
        return Ok(location.to_owned());
    }
    std::path::absolute(location).map_err(|cause| Error::io("find", location, cause))
}

/// The resources for a little work on each of many files: more threads, if they mostly wait for a server.
pub fn side_by_side<'a>(resources: &Resources, mut locations: impl Iterator<Item = &'a Path>) -> Resources {
    let affordable = WAITING_THREADS.min(resources.memory.limit() / THREAD_BYTES);
    let least = if locations.any(is_remote) { affordable } else { 1 };
    Resources { threads: resources.threads.max(least), ..resources.clone() }
}

pub fn is_file(location: &Path) -> Result<bool> {
    Object::at(location)?.map_or_else(|| Ok(location.is_file()), |object| Ok(object.head().wait()?.is_some()))
}

/// A whole file, or `None` if there is none.
pub fn read(location: &Path) -> Result<Option<Bytes>> {
    if let Some(object) = Object::at(location)? {
        return Ok(object.get().wait()?.map(|(bytes, _)| bytes));
    }
    match fs::read(location) {
        Ok(bytes) => Ok(Some(bytes.into())),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(_) if location.is_dir() => Ok(None),
        Err(cause) => Err(Error::io("read", location, cause)),
    }
}

/// Hands `take` each of `ranges`, which are in the order of their starts.
pub fn read_ranges(location: &Path, ranges: &[Range<u64>], mut take: impl FnMut(&[u8])) -> Result<()> {
    if let Some(object) = Object::at(location)? {
        let pending = object.ranges(ranges, None, 256 << 10);
        return pending.into_iter().try_for_each(|bytes| bytes.wait().map(|bytes| take(&bytes)));
    }
    let mut read = || {
        let (file, mut buffer) = (File::open(location)?, Vec::new());
        ranges.iter().try_for_each(|range| {
            buffer.resize((range.end - range.start) as usize, 0);
            file.read_exact_at(&mut buffer, range.start).map(|()| take(&buffer))
        })
    };
    read().map_err(|cause| Error::io("read", location, cause))
}

/// A file from start to end. Pass the stream's errors through [`blame`].
pub fn open(location: &Path) -> Result<Box<dyn Read + Send>> {
    let Some(object) = Object::at(location)? else {
        return Ok(Box::new(File::open(location).map_err(|cause| Error::io("read", location, cause))?));
    };
    let entry = object.head().wait()?.ok_or_else(|| Error::io("read", location, "there is no such object"))?;
    Ok(Box::new(Download::new(object, entry.size, entry.e_tag)))
}

/// The server's failure that a stream's error carries, which is no fault of the data, or else `otherwise` of it.
pub fn blame(cause: io::Error, otherwise: impl FnOnce(io::Error) -> Error) -> Error {
    cause.downcast().unwrap_or_else(otherwise)
}

/// Creates a folder and those above it. S3 has none to create.
pub fn create_folder(location: &Path) -> Result<()> {
    if is_remote(location) {
        return Ok(());
    }
    fs::create_dir_all(location).map_err(|cause| Error::io("create", location, cause))
}

/// Writes a whole file into a folder that exists.
pub fn write(location: &Path, bytes: &[u8]) -> Result<()> {
    let failed = |cause| blame(cause, |cause| Error::io("write", location, cause));
    let Some(object) = Object::at(location)? else { return fs::write(location, bytes).map_err(failed) };
    let mut upload = Upload::new(object);
    upload.write_all(bytes).map_err(failed)?;
    upload.finish()
}

/// A file that is written from start to end. On S3 it appears whole, at [`finish`](Self::finish), or not at all.
pub enum Writer {
    Local(BufWriter<File>),
    Remote(Box<Upload>),
}

impl Writer {
    pub fn create(location: &Path) -> Result<Self> {
        if let Some(object) = Object::at(location)? {
            return Ok(Self::Remote(Box::new(Upload::new(object))));
        }
        let file = File::create(location).map_err(|cause| Error::io("write", location, cause))?;
        Ok(Self::Local(BufWriter::with_capacity(1 << 18, file)))
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Remote(upload) => upload.finish().map_err(io::Error::other),
            Self::Local(buffered) => {
                let _file = buffered.into_inner()?;
                // This starts writing to the disk now, while other files are computed, so a final sync has little to do.
                #[cfg(target_os = "linux")]
                let _ = rustix::fs::fadvise(&_file, 0, None, rustix::fs::Advice::DontNeed);
                Ok(())
            }
        }
    }

    fn stream(&mut self) -> &mut dyn Write {
        match self {
            Self::Local(file) => file,
            Self::Remote(upload) => upload,
        }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream().flush()
    }
}
