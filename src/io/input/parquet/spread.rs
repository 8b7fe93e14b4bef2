//! Parquet stores no value for a null, while Arrow keeps a slot for it.

use arrow::buffer::BooleanBuffer;
use bytemuck::Pod;

/// How far past its values [`spread`] may read.
pub const PADDING: usize = 64;

/// Appends `dense` to `words`, with a zero for each row that is not present. A word has four or eight bytes.
pub fn spread<W: Pod>(dense: &mut Vec<W>, present: &BooleanBuffer, words: &mut Vec<W>) {
    dense.resize(dense.len() + PADDING, W::zeroed());
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return simd.vectorize(
            #[inline(always)]
            || {
                spread_by(
                    dense,
                    present,
                    words,
                    #[inline(always)]
                    |window, flags| vector::sixty_four(simd, window, flags),
                )
            },
        );
    }
    spread_by(dense, present, words, sixty_four);
}

#[inline(always)]
fn spread_by<W: Pod>(
    dense: &[W],
    present: &BooleanBuffer,
    words: &mut Vec<W>,
    sixty_four: impl Fn(&[W], u64) -> [W; 64],
) {
    let (mut used, mut left) = (0, present.len());
    for flags in present.bit_chunks().iter_padded() {
        let spread = sixty_four(&dense[used..used + PADDING], flags);
        if left >= 64 {
            words.extend_from_slice(&spread)
        } else {
            words.extend_from_slice(&spread[..left])
        }
        (used, left) = (used + flags.count_ones() as usize, left.saturating_sub(64));
    }
}

fn sixty_four<W: Pod>(window: &[W], mut flags: u64) -> [W; 64] {
    let mut spread = [W::zeroed(); 64];
    for word in &window[..flags.count_ones() as usize] {
        spread[flags.trailing_zeros() as usize & 63] = *word;
        flags &= flags - 1;
    }
    spread
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use bytemuck::{Pod, bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
    use pulp::x86::V3;

    /// For each byte of flags, the 32-bit lane that each lane is filled from, or -1.
    const fn picks(lanes_per_word: usize) -> [[i32; 8]; 256] {
        let mut table = [[-1; 8]; 256];
        let mut index = 0;
        while index < 256 * 8 {
            let (flags, lane) = (index / 8, index % 8);
            let word = lane / lanes_per_word;
            if flags >> word & 1 == 1 {
                let words_before = (flags & ((1 << word) - 1)).count_ones() as usize;
                table[flags][lane] = (words_before * lanes_per_word + lane % lanes_per_word) as i32;
            }
            index += 1;
        }
        table
    }

    static PICKS: [[[i32; 8]; 256]; 2] = [picks(1), picks(2)];

    #[inline(always)]
    pub fn sixty_four<W: Pod>(simd: V3, window: &[W], flags: u64) -> [W; 64] {
        let step = 32 / size_of::<W>();
        let mut spread = [W::zeroed(); 64];
        let mut used = 0;
        for (index, out) in spread.chunks_exact_mut(step).enumerate() {
            let flags = (flags >> (index * step)) as usize & ((1 << step) - 1);
            let picks = cast(PICKS[size_of::<W>() / 8][flags]);
            let moved = simd
                .avx2
                ._mm256_permutevar8x32_epi32(pod_read_unaligned(cast_slice(&window[used..used + step])), picks);
            let cleared = simd.avx2._mm256_andnot_si256(simd.avx2._mm256_srai_epi32::<31>(picks), moved);
            cast_slice_mut(out).copy_from_slice(bytes_of(&cleared));
            used += flags.count_ones() as usize;
        }
        spread
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_spreads_alike() {
        let present = BooleanBuffer::collect_bool(200, |row| row % 3 > 0 || row % 7 == 0).slice(5, 190);
        let mut values = 1u64..;
        let want: Vec<_> = present.iter().map(|flag| if flag { values.next().unwrap() } else { 0 }).collect();
        let mut dense = (1..values.start).collect();
        let (mut chosen, mut portable) = (Vec::new(), Vec::new());
        spread(&mut dense, &present, &mut chosen);
        spread_by(&dense, &present, &mut portable, sixty_four);
        assert_eq!([chosen, portable], [want.clone(), want]);
    }
}
