//! The outputs that this process is writing, for a signal handler to give up.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Place;

pub(super) struct Open {
    pub places: Vec<Arc<dyn Place>>,
    pub has_published: bool,
}

/// Locked while a publication begins, swaps or ends, so that none is given up half-way through one of those.
pub(super) static OPEN: Mutex<Open> = Mutex::new(Open { places: Vec::new(), has_published: false });

/// Removes all that is staged, and blocks every publication for good: the caller must end the process. Returns false,
/// and does neither, if an output has been replaced already.
pub fn abandon_all() -> bool {
    let open = OPEN.lock();
    if open.has_published {
        return false;
    }
    open.places.iter().for_each(|place| place.abandon());
    std::mem::forget(open);
    true
}
