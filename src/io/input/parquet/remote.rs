//! A Parquet object's bytes. A column chunk comes in pieces, none of which has a byte of another column.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use super::fetched::{Fetched, Piece};
use crate::io::input::files::Found;
use crate::io::storage::s3::{Object, Pending};
use crate::{Error, Result};

const PIECE_BYTES: u64 = 1 << 20;
/// Most page headers are shorter.
const HEADER_BYTES: usize = 128;

#[derive(Debug)]
pub struct Remote {
    object: Object,
    version: Option<String>,
    id: u128,
    fetched: Arc<Fetched>,
    /// The `parquet` crate keeps only the words of an error, and a server's failure must not pass for a damaged file.
    failure: Mutex<Option<Error>>,
}

/// The piece of `chunk` that holds `offset`.
fn piece_at(chunk: &Range<u64>, offset: u64) -> Range<u64> {
    let start = offset - (offset - chunk.start) % PIECE_BYTES;
    start..chunk.end.min(start + PIECE_BYTES)
}

pub fn pieces(chunk: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    chunk.clone().step_by(PIECE_BYTES as usize).map(move |offset| piece_at(&chunk, offset))
}

impl Remote {
    /// `None` for a local file.
    pub fn of(file: &Found, fetched: Option<&Arc<Fetched>>) -> Result<Option<Self>> {
        Ok(Object::at(&file.path)?.zip(fetched).map(|(object, fetched)| Self {
            object,
            version: file.version.clone(),
            id: xxh3_128(file.path.as_os_str().as_encoded_bytes()),
            fetched: Arc::clone(fetched),
            failure: Mutex::default(),
        }))
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.lock().clone()
    }

    fn wait(&self, request: Pending<Bytes>) -> io::Result<Bytes> {
        request.wait().map_err(|error| io::Error::other(self.failure.lock().insert(error).clone()))
    }

    /// Bytes that are read once.
    pub fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.wait(self.object.range(range, self.version.as_deref()))
    }

    /// Starts to fetch one of a chunk's [`pieces`].
    pub fn ask(&self, piece: Range<u64>) -> Piece {
        let (spot, bytes) = ((self.id, piece.start), (piece.end - piece.start) as usize);
        self.fetched.pieces.get_or(spot, bytes, || self.object.range(piece, self.version.as_deref()))
    }

    /// From the start of `range`, which is within `chunk`, to the end of the piece that it ends in.
    pub fn read_onward(&self, chunk: &Range<u64>, range: Range<u64>) -> io::Result<Bytes> {
        let (first, last) = (piece_at(chunk, range.start), piece_at(chunk, range.end.max(range.start + 1) - 1));
        let asked: Vec<_> = pieces(first.start..last.end).map(|piece| self.ask(piece)).collect();
        let mut parts =
            asked.into_iter().map(|piece| self.wait(Pending(piece.boxed()))).collect::<io::Result<Vec<_>>>()?;
        parts[0] = parts[0].slice((range.start - first.start) as usize..);
        Ok(if parts.len() == 1 { parts.remove(0) } else { parts.concat().into() })
    }

    /// The first bytes of the page at `start`. Those of a long chunk are remembered.
    pub fn header(
        &self,
        chunk: &Range<u64>,
        start: u64,
        read: impl FnOnce() -> io::Result<Bytes>,
    ) -> io::Result<Bytes> {
        if chunk.end - chunk.start <= PIECE_BYTES {
            return read();
        }
        let (headers, spot) = (&self.fetched.headers, (self.id, start));
        if let Some(known) = headers.get(spot) {
            return self.wait(Pending(known.boxed()));
        }
        let bytes = read()?;
        let header = Bytes::copy_from_slice(&bytes[..bytes.len().min(HEADER_BYTES)]);
        drop(headers.get_or(spot, HEADER_BYTES, || Pending::done(Ok(header))));
        Ok(bytes)
    }
}
