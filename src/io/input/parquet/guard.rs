//! The `parquet` crate can panic on a damaged file. That is the file's fault, and reported as such.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::errors::{ParquetError, Result};

thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });

/// Runs `read`, and turns its error or panic into words.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T, String> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                usual(info);
            }
        }));
    });
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(false);
    outcome.map_err(|_| "the file is damaged".to_owned())?.map_err(|cause| plain_words(&cause))
}

pub fn plain_words(error: &ParquetError) -> String {
    match error {
        ParquetError::General(cause) => cause.clone(),
        ParquetError::External(cause) => cause.to_string(),
        other => other.to_string(),
    }
}
