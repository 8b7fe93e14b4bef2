//! A file's bytes. Each read opens the file anew, so any number of columns and files need no descriptors between reads.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use crate::io::input::files::Found;

/// Enough to bring the next page's header along with a page.
const LOOK_AHEAD: usize = 4096;

/// A chunk's last bytes come in one read.
const SHORT_REST: usize = 32 << 10;

#[derive(Debug)]
pub struct FileBytes {
    file: Found,
    whole: Option<Bytes>,
}

impl FileBytes {
    pub fn new(file: Found, keep: bool) -> io::Result<Self> {
        let mut bytes = Self { file, whole: None };
        if keep {
            bytes.whole = Some(bytes.read(0, bytes.file.bytes as usize)?);
        }
        Ok(bytes)
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn read(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let cut_off = || io::Error::other("the file is damaged or cut off");
        if start.saturating_add(length as u64) > self.file.bytes {
            return Err(cut_off());
        }
        if let Some(whole) = &self.whole {
            return Ok(whole.slice(start as usize..start as usize + length));
        }
        let file = File::open(&self.file.path)?;
        let mut buffer = Vec::with_capacity(length);
        while buffer.len() < length {
            let offset = start + buffer.len() as u64;
            match rustix::io::pread(&file, rustix::buffer::spare_capacity(&mut buffer), offset) {
                Ok(0) => break,
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
        self.file.check_unchanged(&file)?;
        buffer.truncate(length);
        if buffer.len() == length { Ok(buffer.into()) } else { Err(cut_off()) }
    }
}

/// Reads the bytes before `end`, a little ahead of what is asked for.
#[derive(Clone)]
pub struct Window {
    bytes: Arc<FileBytes>,
    end: u64,
    /// The last read, and where it started.
    held: Arc<Mutex<(u64, Bytes)>>,
}

impl Window {
    pub fn new(bytes: Arc<FileBytes>, end: u64) -> Self {
        Self { end: end.min(bytes.file.bytes), bytes, held: Arc::default() }
    }

    /// At least `length` bytes from `start`.
    fn at_least(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let mut held = self.held.lock();
        if start < held.0 || start.saturating_add(length as u64) > held.0 + held.1.len() as u64 {
            let rest = (self.end.saturating_sub(start) as usize).saturating_sub(length);
            *held = (start, self.bytes.read(start, length + if rest <= SHORT_REST { rest } else { LOOK_AHEAD })?);
        }
        Ok(held.1.slice((start - held.0) as usize..))
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.bytes.file.bytes
    }
}

impl ChunkReader for Window {
    type T = Onward;

    fn get_read(&self, start: u64) -> Result<Onward> {
        Ok(Onward { window: self.clone(), next: start, ready: Bytes::new() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.at_least(start, length)?.slice(..length))
    }
}

pub struct Onward {
    window: Window,
    next: u64,
    ready: Bytes,
}

impl Read for Onward {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() && self.next < self.window.len() {
            self.ready = self.window.at_least(self.next, 1)?;
            self.next += self.ready.len() as u64;
        }
        let count = into.len().min(self.ready.len());
        self.ready.copy_to_slice(&mut into[..count]);
        Ok(count)
    }
}
