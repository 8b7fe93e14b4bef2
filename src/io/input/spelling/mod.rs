//! Numbers, dates and booleans as people write them.

mod evidence;
mod number;
mod parse;
mod time;

pub use evidence::{Evidence, Example, Family, Rules};
pub use number::any_number;
pub use parse::Spelling;
pub use time::{DateFormat, DateOrder};

/// Missing in a column of numbers, dates or booleans. In one of strings, `NA` may be Namibia.
pub fn is_missing_word(cell: &[u8]) -> bool {
    ["NA", "N/A", "NaN", "-NaN", "null", "None", "#N/A", "?"]
        .iter()
        .any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

/// Whether a cell is a number, a date or a boolean, as a header or a note seldom is.
pub fn is_typed(cell: &str) -> bool {
    any_number(cell).is_some() || is_date(cell) || flag(cell, false).is_some()
}

pub fn is_date(cell: &str) -> bool {
    time::read(cell).is_some()
}

/// Only in a column that is `known` to be boolean do `yes` and `1` count.
fn flag(cell: &str, known: bool) -> Option<bool> {
    const PAIRS: [[&str; 2]; 7] =
        [["false", "true"], ["0", "1"], ["0.0", "1.0"], ["no", "yes"], ["n", "y"], ["f", "t"], ["off", "on"]];
    let pairs = if known { &PAIRS[..] } else { &PAIRS[..1] };
    pairs.iter().find_map(|pair| pair.iter().position(|word| word.eq_ignore_ascii_case(cell))).map(|index| index == 1)
}
