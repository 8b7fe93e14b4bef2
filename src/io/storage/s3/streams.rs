//! Objects as streams, with several requests under way.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use bytes::{Buf, Bytes};
use object_store::multipart::{MultipartStore, PartId};
use object_store::{Error as StoreError, ObjectStoreExt};

use super::{Object, Pending};
use crate::io::storage::blame;
use crate::{Error, Result};

const RANGE_BYTES: u64 = 4 << 20;
const RANGES_AHEAD: usize = 6;
const PART_BYTES: usize = 8 << 20;
const PARTS_AHEAD: usize = 2;
const MOST_PARTS: usize = 10_000;

/// One version of an object, from start to end.
pub struct Download {
    object: Object,
    size: u64,
    version: Option<String>,
    asked: u64,
    coming: VecDeque<Pending<Bytes>>,
    ready: Bytes,
}

impl Download {
    pub fn new(object: Object, size: u64, version: Option<String>) -> Self {
        Self { object, size, version, asked: 0, coming: VecDeque::new(), ready: Bytes::new() }
    }
}

impl Read for Download {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            while self.coming.len() < RANGES_AHEAD && self.asked < self.size {
                let range = self.asked..self.size.min(self.asked + RANGE_BYTES);
                self.asked = range.end;
                self.coming.push_back(self.object.range(range, self.version.as_deref()));
            }
            self.ready = self.coming.pop_front().map_or(Ok(Bytes::new()), Pending::wait).map_err(io::Error::other)?;
        }
        let count = into.len().min(self.ready.len());
        self.ready.copy_to_slice(&mut into[..count]);
        Ok(count)
    }
}

/// A new object: one request if it is small, and a multipart upload otherwise.
pub struct Upload {
    object: Object,
    buffer: Vec<u8>,
    size: u64,
    id: Option<String>,
    going: VecDeque<Pending<PartId>>,
    sent: Vec<PartId>,
}

impl Upload {
    pub fn new(object: Object) -> Self {
        Self { object, buffer: Vec::new(), size: 0, id: None, going: VecDeque::new(), sent: Vec::new() }
    }

    pub(super) fn fill_from(mut self, mut source: impl Read) -> Result<()> {
        let location = self.object.location();
        io::copy(&mut source, &mut self).map_err(|cause| blame(cause, |cause| Error::io("write", &location, cause)))?;
        self.finish()
    }

    fn send_part(&mut self) -> Result<()> {
        let id = match &self.id {
            Some(id) => id.clone(),
            None => {
                let begin = self.object.start("write", |store, key| async move { store.create_multipart(&key).await });
                self.id.insert(begin.wait()?).clone()
            }
        };
        self.wait_until(PARTS_AHEAD - 1)?;
        let (number, bytes) = (self.sent.len() + self.going.len(), Bytes::from(std::mem::take(&mut self.buffer)));
        if number == MOST_PARTS {
            let (path, limit) = (self.object.location(), bytesize::ByteSize((MOST_PARTS * PART_BYTES) as u64));
            return Err(Error::recipe(format!("{} passes the limit of {limit}; set `rows_per_file`", path.display())));
        }
        self.going.push_back(self.object.start("write", move |store, key| {
            let (id, bytes) = (id.clone(), bytes.clone());
            async move { store.put_part(&key, &id, number, bytes.into()).await }
        }));
        Ok(())
    }

    fn wait_until(&mut self, going: usize) -> Result<()> {
        while self.going.len() > going {
            self.sent.extend(self.going.pop_front().map(Pending::wait).transpose()?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let Some(id) = self.id.clone() else { return self.object.put(std::mem::take(&mut self.buffer).into()).wait() };
        self.send_part()?;
        self.wait_until(0)?;
        let (parts, size) = (std::mem::take(&mut self.sent), self.size);
        let complete = self.object.start("write", move |store, key| {
            let (id, parts) = (id.clone(), parts.clone());
            async move {
                match store.complete_multipart(&key, &id, parts).await {
                    // An earlier try did it, and its answer was lost.
                    Err(StoreError::NotFound { .. }) if store.head(&key).await?.size == size => Ok(()),
                    completed => completed.map(drop),
                }
            }
        });
        complete.wait().map(|()| self.id = None)
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Not sent as soon as it is full, so that the last part is never empty.
        if self.buffer.len() == PART_BYTES && !bytes.is_empty() {
            self.send_part().map_err(io::Error::other)?;
            self.buffer.reserve_exact(PART_BYTES);
        }
        let count = bytes.len().min(PART_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    /// The parts of an unfinished upload are paid for, though no listing shows them.
    fn drop(&mut self) {
        self.going.clear();
        let Some(id) = self.id.take() else { return };
        let abort = self.object.start("write", move |store, key| {
            let id = id.clone();
            async move { store.abort_multipart(&key, &id).await }
        });
        _ = abort.wait();
    }
}
