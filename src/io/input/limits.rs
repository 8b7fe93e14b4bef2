//! The limits that the manual states.

use crate::{Error, Result};

/// Columns in one file.
pub const MAX_COLUMNS: usize = 100_000;

/// Bytes in one row of a CSV file, and so in one cell.
pub const MAX_ROW_BYTES: usize = 64 << 20;

const MAX_WARNINGS: usize = 50;

pub(super) fn check_columns(columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(Error::data(format!("it has {columns} columns, and the limit is {MAX_COLUMNS}")));
    }
    Ok(())
}

/// Thousands of files with one quirk should not bury the rest of a run's messages.
pub(super) fn few_warnings(mut warnings: Vec<String>) -> Vec<String> {
    let more = warnings.len().saturating_sub(MAX_WARNINGS);
    if more > 0 {
        warnings.truncate(MAX_WARNINGS);
        warnings.push(format!("the input has {}", crate::error::counted(more, "more warning")));
    }
    warnings
}

/// The start of a user's text, quoted for a message.
pub(super) fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{start}{}`", if text.chars().nth(60).is_some() { "..." } else { "" })
}
