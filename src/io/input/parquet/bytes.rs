//! A file's bytes. Each read opens the file anew, so any number of columns and files need no descriptors between reads.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use super::remote::Remote;
use crate::Error;
use crate::io::input::files::{Found, unreadable};

/// Enough to bring the next page's header along with a page.
const LOOK_AHEAD: usize = 4096;

/// A chunk's last bytes come in one read.
const SHORT_REST: usize = 32 << 10;

fn cut_off() -> io::Error {
    io::Error::other("the file is damaged or cut off")
}

#[derive(Debug)]
pub struct FileBytes {
    file: Found,
    remote: Option<Remote>,
    whole: Option<Bytes>,
}

impl FileBytes {
    pub fn new(file: Found, remote: Option<Remote>, keep: bool) -> crate::Result<Self> {
        let mut bytes = Self { file, remote, whole: None };
        if keep {
            bytes.whole = Some(bytes.read(0, bytes.file.bytes as usize).map_err(|cause| bytes.blame(cause))?);
        }
        Ok(bytes)
    }

    pub fn length(&self) -> u64 {
        self.file.bytes
    }

    /// If reading needs a server.
    pub fn remote(&self) -> Option<&Remote> {
        self.remote.as_ref().filter(|_| self.whole.is_none())
    }

    /// Why reading failed: the server's failure if there was one, and else `cause`, which is the file's fault.
    pub fn blame(&self, cause: impl std::fmt::Display) -> Error {
        self.remote.as_ref().and_then(Remote::failure).unwrap_or_else(|| unreadable(&self.file.path, cause))
    }

    pub fn read(&self, start: u64, length: usize) -> io::Result<Bytes> {
        if start.saturating_add(length as u64) > self.file.bytes {
            return Err(cut_off());
        }
        if let Some(whole) = &self.whole {
            return Ok(whole.slice(start as usize..start as usize + length));
        }
        if let Some(remote) = &self.remote {
            return remote.read(start..start + length as u64);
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

/// Reads a column chunk, a little ahead of what is asked for.
#[derive(Clone)]
pub struct Window {
    bytes: Arc<FileBytes>,
    chunk: Range<u64>,
    /// The last read, and where it started.
    held: Arc<Mutex<(u64, Bytes)>>,
}

impl Window {
    pub fn new(bytes: Arc<FileBytes>, chunk: Range<u64>) -> Self {
        Self { bytes, chunk, held: Arc::default() }
    }

    /// At least `length` bytes from `start`.
    fn at_least(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let mut held = self.held.lock();
        if start < held.0 || start.saturating_add(length as u64) > held.0 + held.1.len() as u64 {
            let end = start.saturating_add(length as u64);
            let is_inside = self.chunk.contains(&start) && end <= self.chunk.end;
            let rest = self.chunk.end.saturating_sub(end) as usize;
            let bytes = match self.bytes.remote().filter(|_| is_inside) {
                Some(remote) => remote.read_onward(&self.chunk, start..end),
                None => self.bytes.read(start, length + if rest <= SHORT_REST { rest } else { LOOK_AHEAD }),
            };
            *held = (start, bytes?);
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
        let header = |remote: &Remote| remote.header(&self.chunk, start, || self.at_least(start, 1));
        let ready = self.bytes.remote().map(header).transpose()?.unwrap_or_default();
        Ok(Onward { window: self.clone(), next: start + ready.len() as u64, ready })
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
