//! The pieces of Parquet objects that were asked for last, which an input's readers share. Threads that work in one row
//! group then fetch it once, and so do all passes over an input that is small enough.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt, Shared};
use parking_lot::Mutex;

use crate::Result;
use crate::io::storage::s3::Pending;
use crate::resources::{Evict, Reservation, Resources};

const MOST_KEPT: usize = 1 << 30;
const MOST_AHEAD: usize = 16 << 20;
/// What an entry takes beside its bytes.
const ENTRY_BYTES: usize = 256;

pub type Piece = Shared<BoxFuture<'static, Result<Bytes>>>;

/// A hash of an object's location, and an offset in it.
pub type Spot = (u128, u64);

#[derive(Debug)]
pub struct Fetched {
    pub pieces: Arc<Shelf>,
    /// The starts of pages, which outlast the pieces: a reader that begins late in a long chunk needs only these.
    pub headers: Arc<Shelf>,
    threads: usize,
}

impl Fetched {
    pub fn new(resources: &Resources) -> Self {
        let room = MOST_KEPT.min(resources.memory.limit() / 8);
        Self {
            pieces: Shelf::new(room, resources),
            headers: Shelf::new(room / 16, resources),
            threads: resources.threads,
        }
    }

    /// How many bytes each of a thread's columns may ask for ahead, so that they are still here when they are read.
    pub fn allowance(&self, columns: usize) -> usize {
        MOST_AHEAD.min(self.pieces.room / (2 * self.threads * columns.max(1)))
    }
}

/// The oldest entry makes room for the newest.
#[derive(Debug)]
pub struct Shelf {
    room: usize,
    entries: Mutex<Entries>,
}

#[derive(Debug)]
struct Entries {
    by_spot: HashMap<Spot, Piece>,
    /// With their sizes.
    order: VecDeque<(Spot, usize)>,
    held: Reservation,
}

impl Shelf {
    fn new(room: usize, resources: &Resources) -> Arc<Self> {
        let held = resources.memory.reserve("bytes from S3");
        let shelf = Arc::new(Self {
            room,
            entries: Mutex::new(Entries { by_spot: HashMap::new(), order: VecDeque::new(), held }),
        });
        resources.memory.add_cache(Arc::downgrade(&shelf) as Weak<dyn Evict>);
        shelf
    }

    pub fn get(&self, spot: Spot) -> Option<Piece> {
        self.entries.lock().by_spot.get(&spot).cloned()
    }

    /// The piece at `spot`, which is asked for unless it is here or on its way.
    pub fn get_or(&self, spot: Spot, bytes: usize, ask: impl FnOnce() -> Pending<Bytes>) -> Piece {
        let (mut entries, bytes) = (self.entries.lock(), bytes + ENTRY_BYTES);
        if let Some(piece) = entries.by_spot.get_mut(&spot) {
            if matches!(piece.peek(), Some(Err(_))) {
                *piece = ask().0.shared();
            }
            return piece.clone();
        }
        let piece = ask().0.shared();
        while entries.held.size() + bytes > self.room || !entries.held.try_grow(bytes) {
            if !entries.drop_oldest() {
                return piece;
            }
        }
        entries.order.push_back((spot, bytes));
        entries.by_spot.insert(spot, piece.clone());
        piece
    }
}

impl Entries {
    fn drop_oldest(&mut self) -> bool {
        let Some((spot, bytes)) = self.order.pop_front() else { return false };
        self.by_spot.remove(&spot);
        self.held.shrink(bytes);
        true
    }
}

impl Evict for Shelf {
    fn evict(&self) -> bool {
        self.entries.lock().drop_oldest()
    }
}
