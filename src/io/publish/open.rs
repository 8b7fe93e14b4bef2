//! The outputs that this process is writing, for a signal handler to give up.

use parking_lot::Mutex;

use super::site::Site;

pub struct Open {
    pub sites: Vec<Site>,
    pub has_published: bool,
}

/// Locked while a publication begins, swaps or ends, so that none is given up half-way through one of those.
pub static OPEN: Mutex<Open> = Mutex::new(Open { sites: Vec::new(), has_published: false });

/// A thread that is still writing may add a file to a folder while that is being removed.
const ATTEMPTS: usize = 5;

/// Removes all that is staged, and blocks every publication for good: the caller must end the process. Returns false,
/// and does neither, if an output has been replaced already.
pub fn abandon_all() -> bool {
    let open = OPEN.lock();
    if open.has_published {
        return false;
    }
    for site in &open.sites {
        _ = (0..ATTEMPTS).find(|_| site.clear_leftovers().is_ok());
        _ = std::fs::remove_file(&site.lock);
    }
    std::mem::forget(open);
    true
}
