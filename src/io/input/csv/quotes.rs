//! Finds quotes 64 bytes at a time. They can be a few bytes apart, too close for a search from each to the next to pay.

/// A bit for each byte that is wanted.
#[inline(always)]
fn mask(block: &[u8; 64], is_wanted: impl Fn(u8) -> bool) -> u64 {
    // The product gathers the low bit of each byte in the top byte.
    let hits: [u64; 8] = bytemuck::cast(block.map(|byte| u8::from(is_wanted(byte))));
    u64::from_le_bytes(hits.map(|hits| (u64::from_le(hits).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8))
}

pub fn positions(quote: u8, text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut end, mut found) = (0, 0u64);
    std::iter::from_fn(move || {
        if found == 0 {
            let start = end + memchr::memchr(quote, text.get(end..)?)?;
            let Some(block) = text[start..].first_chunk() else {
                end = start + 1;
                return Some(start);
            };
            (found, end) = (mask(block, |byte| byte == quote), start + 64);
        }
        let position = end - 64 + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(position)
    })
}

/// Whether every quote wraps a whole cell that would have done without, as when a writer quotes all strings. `text`
/// is whole lines.
pub fn are_needless(quote: u8, delimiter: u8, text: &[u8]) -> bool {
    if memchr::memchr(quote, text).is_none() {
        return true;
    }
    let (blocks, rest) = text.as_chunks();
    let mut last = [b'\n'; 64];
    last[..rest.len()].copy_from_slice(rest);
    // What the byte before a block was: within quotes, the edge of a cell, a closing quote.
    let (mut was_inside, mut was_edge, mut was_close) = (0u64, 1, 0);
    blocks.iter().chain([&last]).all(|block| {
        let quotes = mask(block, |byte| byte == quote);
        let edges = mask(block, |byte| (byte == delimiter) | (byte == b'\n') | (byte == b'\r'));
        let inside =
            [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, step| odd ^ odd << step) ^ was_inside.wrapping_neg();
        let (opens, closes) = (quotes & inside, quotes & !inside);
        let faults = inside & edges | opens & !(edges << 1 | was_edge) | (closes << 1 | was_close) & !edges;
        (was_inside, was_edge, was_close) = (inside >> 63, edges >> 63, closes >> 63);
        faults == 0
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn blocks_agree_with_a_look_at_each_cell(text in "(('a{0,9}'|a{0,3})[,\n]){0,30}[a',]{0,3}(('a{0,9}'|a{0,3})[,\n]){0,9}\n") {
            let is_plain = |cell: &str| !cell.strip_prefix('\'').and_then(|cell| cell.strip_suffix('\'')).unwrap_or(cell).contains('\'');
            prop_assert_eq!(super::are_needless(b'\'', b',', text.as_bytes()), text.split([',', '\n']).all(is_plain));
            prop_assert!(super::positions(b'\'', text.as_bytes()).eq(memchr::memchr_iter(b'\'', text.as_bytes())));
        }
    }
}
