//! Says what is wrong with text that is not YAML, in terms of the slips that people make.

use std::fmt::Display;
use std::sync::Arc;

use super::tree::Source;
use super::yaml::too_deep;
use crate::{Error, Result};

const CURLY_QUOTES: [char; 6] = ['“', '”', '‘', '’', '„', '‚'];
const CURLY: &str = "YAML does not take curly quotes as quotes; use straight ones, \" or '";
const ODD_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{3000}'];
const ODD_SPACE: &str = "this line has a non-breaking or wide space, which YAML reads as text; use ordinary spaces";
pub const TAG: &str = "YAML reads `!` as a tag; put a value that starts with it in quotes";
const MARK: char = '\0';

/// Sets off a message of ours from the path and position that the parser puts around it.
pub fn marked(message: impl Display) -> String {
    format!("{MARK}{message}{MARK}")
}

/// The fault in an unquoted scalar that is valid YAML, but cannot be what was meant.
pub fn mistyped(text: &str) -> Option<&'static str> {
    if text.starts_with(CURLY_QUOTES) {
        Some(CURLY)
    } else {
        (text.starts_with(ODD_SPACES) || odd_separator(text).is_some()).then_some(ODD_SPACE)
    }
}

/// Where a space that YAML does not take for one follows a `:`.
fn odd_separator(text: &str) -> Option<usize> {
    text.match_indices(ODD_SPACES).map(|(at, _)| at).find(|&at| text[..at].ends_with(':'))
}

/// The parser's time grows with the square of the number of open brackets, so an absurd number never reaches it.
pub fn check_brackets(source: &Arc<Source>) -> Result<()> {
    let mut open = 0_usize;
    for (at, bracket) in source.text.match_indices(['[', '{', ']', '}']) {
        open = if matches!(bracket, "[" | "{") { open + 1 } else { open.saturating_sub(1) };
        if open > 1000 {
            return Err(source.spot(at..at).error(too_deep()));
        }
    }
    Ok(())
}

pub fn explain(error: &serde_yaml::Error, source: &Arc<Source>) -> Error {
    let (said, text) = (error.to_string(), &source.text);
    let at = text.floor_char_boundary(error.location().map_or(0, |location| location.index()));
    let here = |at: usize, message: &str| source.spot(at..at).error(message);
    if let Some(ours) = said.rsplit(MARK).nth(1) {
        return here(at, ours);
    }
    let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = text[line_start..].lines().next().unwrap_or("");
    let before = &text[line_start..at];
    let indent = line.len() - line.trim_start().len();
    let says = |words: &str| said.contains(words);

    if let Some(tab) = line[..indent].find('\t').or(text[at..].starts_with('\t').then_some(before.len())) {
        return here(line_start + tab, "YAML does not allow a tab here; indent with spaces");
    }
    for (characters, message) in [(&CURLY_QUOTES[..], CURLY), (&ODD_SPACES[..], ODD_SPACE)] {
        if let Some(offset) = line.find(characters) {
            return here(line_start + offset, message);
        }
    }
    // The parser takes such a line for text, and stumbles only on the next.
    let previous_line = text[..line_start].trim_end().rfind('\n').map_or(0, |end| end + 1);
    if let Some(offset) = odd_separator(&text[previous_line..line_start]) {
        return here(previous_line + offset, ODD_SPACE);
    }
    let in_brackets = says("flow mapping") || says("flow sequence") || says("flow node");
    let misindented = "wrong indent: entries of one list or mapping start in the same column, each item with `- `";
    let message = if says("repetition limit") {
        "aliases expand the recipe past the limit of 100 repeats of its size"
    } else if says("more than one document") {
        return here(text.rfind("\n---").map_or(0, |end| end + 1), "a recipe is one YAML document; remove this `---`");
    } else if says("unknown anchor") || says("scanning an alias") {
        "no anchor (`&name`) above has this name; put a glob that starts with `*` in quotes"
    } else if line.starts_with("```") {
        "this line is a Markdown fence, not YAML; remove it"
    } else if says("cannot start any token") {
        "put a value that starts with this character in quotes"
    } else if says("scanning a tag") {
        TAG
    } else if says("escape") || says("hexadecimal") {
        "`\\` starts an escape inside double quotes; use single quotes"
    } else if says("quoted scalar") {
        return here(opening(&said, text).unwrap_or(at), "this quote is never closed");
    } else if in_brackets && before.ends_with('$') {
        "inside { } or [ ], a variable needs quotes: \"${name}\""
    } else if before.ends_with('}') && !text[at..].starts_with(['}', ']']) {
        "put a value that starts with `{` in quotes, as in \"{column}_z\""
    } else if in_brackets {
        return here(opening(&said, text).unwrap_or(at), "this bracket is not closed, or a comma is missing inside it");
    } else if says("mapping values are not allowed") && before.contains(": ") {
        "a second `: ` on one line; start a new line, or put the value in quotes"
    } else if says("mapping values are not allowed") {
        return here(line_start + indent, "wrong indent, or the line above lacks a `:` after its key");
    } else if says("could not find expected ':'") {
        return here(opening(&said, text).unwrap_or(at), "a key needs `: ` after it, and a list item `- ` before it");
    } else if says("block") && before.trim().is_empty() {
        misindented
    } else {
        return here(at, &format!("this is not valid YAML: {}", said.split(" at line ").next().unwrap_or(&said)));
    };
    here(at, message)
}

/// Where the construct that the parser was reading began: the last position in its message.
fn opening(said: &str, text: &str) -> Option<usize> {
    let (line, column) = said.rsplit_once(" at line ")?.1.split_once(" column ")?;
    let (line, column) = (line.parse::<usize>().ok()?, column.parse::<usize>().ok()?);
    let start: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    Some(start + text[start..].char_indices().nth(column.checked_sub(1)?)?.0)
}
