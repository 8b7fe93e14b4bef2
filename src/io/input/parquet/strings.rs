//! Plain-encoded strings: each is its length, then its bytes.

use arrow::array::StringArray;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use parquet::errors::Result;

use super::damaged;

/// Most strings are short, and a copy of a fixed size needs no call.
const STRIDE: usize = 16;

/// Reads a string for each of `rows` rows that is not null.
pub fn decode(mut page: &[u8], rows: usize, nulls: Option<NullBuffer>) -> Result<StringArray> {
    let short = || damaged("a page has fewer strings than it claims");
    let count = rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
    let mut text = vec![0; page.len().checked_sub(4 * count).ok_or_else(short)? + STRIDE];
    let mut ends = vec![0; rows + 1];
    let mut end = 0;
    for (row, slot) in ends[1..].iter_mut().enumerate() {
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            let (length, rest) = page.split_first_chunk().ok_or_else(short)?;
            let length = u32::from_le_bytes(*length) as usize;
            let (string, after) = rest.split_at_checked(length).ok_or_else(short)?;
            match (rest.first_chunk::<STRIDE>(), text[end..].first_chunk_mut()) {
                (Some(from), Some(to)) if length <= STRIDE => *to = *from,
                _ => text.get_mut(end..end + length).ok_or_else(short)?.copy_from_slice(string),
            }
            (page, end) = (after, end + length);
        }
        *slot = end as i32;
    }
    text.truncate(end);
    if text.is_ascii() {
        // SAFETY: the offsets rise from 0 to the text's length, which a page keeps below 2 GiB; there is one more of
        // them than there are rows; and ASCII is UTF-8 wherever it is cut.
        return Ok(unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(ends.into()), text.into(), nulls) });
    }
    StringArray::try_new(OffsetBuffer::new(ends.into()), text.into(), nulls)
        .map_err(|_| damaged("a string is not UTF-8"))
}
