//! Keeps the values whose bit is set. With a holdout, every statistic starts with this.

use bytemuck::Pod;

/// `count` is the number of set bits among the first `values.len()`, after which `words` has none.
pub fn compress<T: Pod>(values: &[T], words: &[u64], count: usize) -> Vec<T> {
    // With room for the last whole store.
    let mut kept = vec![T::zeroed(); count + 64];
    let mut next = 0;
    for (chunk, &word) in values.chunks(64).zip(words) {
        let out = &mut kept[next..next + 64];
        if !wide(chunk, word, out) {
            let mut at = 0;
            for (bit, &value) in chunk.iter().enumerate() {
                out[at % 64] = value;
                at += (word >> bit & 1) as usize;
            }
        }
        next += word.count_ones() as usize;
    }
    kept.truncate(count);
    kept
}

/// Compresses 64 values of 4 or 8 bytes with AVX-512, or returns false.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn wide<T: Pod>(chunk: &[T], word: u64, out: &mut [T]) -> bool {
    let pulp::Arch::V4(simd) = super::simd::arch() else { return false };
    let lanes = 64 / size_of::<T>();
    if chunk.len() < 64 || !matches!(lanes, 8 | 16) {
        return false;
    }
    simd.vectorize(
        #[inline(always)]
        move || {
            let (out, mut at) = (out, 0);
            for (part, values) in chunk.chunks_exact(lanes).enumerate() {
                let bits = word >> (part * lanes) & ((1 << lanes) - 1);
                let values = bytemuck::pod_read_unaligned(bytemuck::cast_slice(values));
                let packed = match lanes {
                    8 => simd.avx512f._mm512_maskz_compress_epi64(bits as u8, values),
                    _ => simd.avx512f._mm512_maskz_compress_epi32(bits as u16, values),
                };
                bytemuck::cast_slice_mut(&mut out[at..at + lanes]).copy_from_slice(bytemuck::bytes_of(&packed));
                at += bits.count_ones() as usize;
            }
        },
    );
    true
}

#[cfg(not(target_arch = "x86_64"))]
fn wide<T>(_: &[T], _: u64, _: &mut [T]) -> bool {
    false
}
