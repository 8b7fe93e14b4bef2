//! Cuts text between rows, so that threads can tokenise the parts. On the way it refuses the quotes that a tokeniser
//! would pass over in silence, joining rows or dropping characters.

use super::text::{Text, line_ends};
use super::tokeniser::Quoting;
use super::{Dialect, quotes};
use crate::io::input::limits::MAX_ROW_BYTES;
use crate::{Error, Result};

/// The last chunk has at least this much text, and so all the notes below the last row.
pub const TAIL_BYTES: usize = 64 << 10;

/// Whole rows, ending with a line end.
pub struct Chunk {
    pub text: String,
    pub line: usize,
    pub lines: usize,
    pub quoting: Quoting,
    pub is_last: bool,
    pub lacks_line_end: bool,
}

enum Cut {
    At {
        length: usize,
        quoting: Quoting,
    },
    /// The text runs out within a row, and within the quote that opens here, if any.
    Unfinished(Option<usize>),
    /// The quote that opens here closes before its cell ends.
    Stray(usize),
}

/// The next `size` bytes or so. `None` after the last.
pub fn next(text: &mut Text, dialect: Dialect, size: usize) -> Result<Option<Chunk>> {
    let mut ahead = 2 * TAIL_BYTES;
    loop {
        text.fill(size + ahead)?;
        let pending = text.pending.as_bytes();
        if pending.is_empty() {
            return Ok(None);
        }
        let fault = |at: usize, what: &str| {
            let line = text.line_at(at);
            Error::data(format!(
                "line {line}: {what}; if quotes are ordinary characters in this file, set `quote: none`"
            ))
        };
        let is_too_long = |length: usize| length > size + MAX_ROW_BYTES;
        let too_long = || format!("is longer than the limit of {} MiB for a row or a cell", MAX_ROW_BYTES >> 20);
        match cut(pending, dialect, if text.is_through { pending.len() - 1 } else { size }) {
            Cut::At { length, quoting }
                if !is_too_long(length) && (text.is_through || length + TAIL_BYTES <= pending.len()) =>
            {
                let (line, is_last) = (text.line, text.is_through);
                let lacks_line_end = is_last && text.lacks_last_line_end;
                return Ok(Some(Chunk {
                    text: text.take(length),
                    line,
                    lines: text.line - line,
                    quoting,
                    is_last,
                    lacks_line_end,
                }));
            }
            Cut::Stray(open) => {
                return Err(fault(
                    open,
                    "a quoted cell goes on after its closing quote (a quote within one is written twice)",
                ));
            }
            Cut::Unfinished(Some(open)) if text.is_through => {
                return Err(fault(open, "a quote opens and never closes, so the file may be cut off"));
            }
            Cut::Unfinished(Some(open)) if is_too_long(pending.len()) => {
                return Err(fault(open, &format!("a quoted cell {}", too_long())));
            }
            Cut::At { length, .. } if !is_too_long(length) => ahead = length - size + 2 * TAIL_BYTES,
            _ if is_too_long(pending.len()) => {
                return Err(Error::data(format!("line {} {}", text.line_at(size), too_long())));
            }
            _ => ahead = (2 * ahead).min(MAX_ROW_BYTES + TAIL_BYTES),
        }
    }
}

/// Whether the quotes of some rows make sense in a dialect.
pub fn has_stray_quote(text: &[u8], dialect: Dialect) -> bool {
    !text.is_empty() && matches!(cut(text, dialect, text.len() - 1), Cut::Stray(_))
}

/// Finds the first line end from `target` on that is outside quotes.
fn cut(text: &[u8], dialect: Dialect, target: usize) -> Cut {
    let line_end = |from: usize| line_ends(&text[from..]).next().map(|at| from + at);
    let mut end = line_end(target);
    let mut quoting = Quoting::default();
    let is_edge =
        |byte: Option<&u8>| byte.is_none_or(|&byte| byte == dialect.delimiter || byte == b'\n' || byte == b'\r');
    let is_solid = |byte: &&u8| !dialect.is_padding(**byte);
    let may_matter = |&quote: &u8| end.is_none_or(|end| !quotes::are_needless(quote, dialect.delimiter, &text[..=end]));
    if let Some(quote) = dialect.quote.filter(may_matter) {
        quoting.matters = true;
        let mut quotes = quotes::positions(quote, text);
        while let Some(open) = quotes.next().filter(|&open| end.is_none_or(|end| open < end)) {
            if !is_edge(text[..open].iter().rfind(is_solid)) {
                quoting.within_unquoted = true;
                continue;
            }
            let close = loop {
                match quotes.next() {
                    Some(first) if text.get(first + 1) == Some(&quote) => quoting.doubled = quotes.next().is_some(),
                    Some(close) => break close,
                    None => return Cut::Unfinished(Some(open)),
                }
            };
            if !is_edge(text[close + 1..].iter().find(is_solid)) {
                return Cut::Stray(open);
            }
            if end.is_some_and(|end| end < close) {
                end = line_end(close);
            }
        }
    }
    end.map_or(Cut::Unfinished(None), |end| Cut::At { length: end + 1, quoting })
}
