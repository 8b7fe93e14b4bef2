//! Picks vector instructions at run time.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest that the machine has, unless `FEATMILL_SIMD` caps it at `avx2` or `none`.
static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("FEATMILL_SIMD").as_deref() {
    Ok("none") => Arch::Scalar,
    #[cfg(target_arch = "x86_64")]
    Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
    _ => Arch::new(),
});

#[inline(always)]
pub fn arch() -> Arch {
    *ARCH
}

/// Whether there are 32 registers of 512 bits.
pub fn has_wide_registers() -> bool {
    match arch() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => true,
        _ => false,
    }
}

/// The bound makes the closure `FnOnce` alone. Any other would be called through a shim that is not always inlined,
/// and so not compiled for the wider instructions.
#[inline(always)]
pub fn dispatch<T>(body: impl FnOnce() -> T) -> T {
    ARCH.dispatch(body)
}

/// Compiles a block once per instruction set. Only code that is inlined into it gains, so write plain loops.
macro_rules! vectorized {
    ($($body:tt)*) => {
        $crate::kernels::simd::dispatch(#[inline(always)] || { $($body)* })
    };
}
pub(crate) use vectorized;

/// `f` of each value.
#[inline]
pub fn map<A: Copy, T>(values: &[A], f: impl Fn(A) -> T) -> Vec<T> {
    zip(
        values,
        values,
        #[inline(always)]
        move |value, _| f(value),
    )
}

/// `f` of each pair.
#[inline]
pub fn zip<A: Copy, B: Copy, T>(a: &[A], b: &[B], f: impl Fn(A, B) -> T) -> Vec<T> {
    assert_eq!(a.len(), b.len());
    let mut out = Vec::with_capacity(a.len());
    let slots = out.spare_capacity_mut();
    vectorized! {
        // Moved in, so that what it captured stays in registers.
        let f = f;
        for ((slot, &a), &b) in slots.iter_mut().zip(a).zip(b) {
            slot.write(f(a, b));
        }
    }
    // SAFETY: the loop wrote the first `a.len()` slots.
    unsafe { out.set_len(a.len()) };
    out
}

/// Folds with an operation whose order does not matter, such as an integer sum or maximum.
#[inline]
pub fn reduce<A: Copy, T>(values: &[A], start: T, f: impl Fn(T, A) -> T) -> T {
    vectorized! {
        let mut total = start;
        for &value in values {
            total = f(total, value);
        }
        total
    }
}

/// `table[key]` for each key; a key out of range reads the last entry.
#[inline]
pub fn gather<T: Copy + Default>(table: &[T], keys: &[i32]) -> Vec<T> {
    let Some(last) = table.len().checked_sub(1) else { return vec![T::default(); keys.len()] };
    // Plain loads: vector gathers are no faster, and on AMD processors slower.
    keys.iter().map(|&key| table[(key as u32 as usize).min(last)]).collect()
}

/// One bit per value, the first in the lowest bit.
#[inline]
pub fn bits<A: Copy>(values: &[A], test: impl Fn(A) -> bool) -> Vec<u64> {
    let mut words = Vec::with_capacity(values.len().div_ceil(64));
    let (whole, rest) = values.as_chunks::<64>();
    vectorized! {
        for chunk in whole {
            let mut word = 0;
            for (bit, &value) in chunk.iter().enumerate() {
                word |= u64::from(test(value)) << bit;
            }
            words.push(word);
        }
    }
    if !rest.is_empty() {
        words.push(rest.iter().rev().fold(0, |word, &value| word << 1 | u64::from(test(value))));
    }
    words
}

/// Overwrites the values whose bit is clear.
#[inline]
pub fn fill_unset<T: Copy>(values: &mut [T], words: impl Iterator<Item = u64>, fill: T) {
    for (chunk, word) in values.chunks_mut(64).zip(words) {
        let mut clear = !word & u64::MAX >> (64 - chunk.len());
        while clear != 0 {
            chunk[clear.trailing_zeros() as usize] = fill;
            clear &= clear - 1;
        }
    }
}

/// A byte of 0 or 1 for each bit.
pub fn spread_bits(bytes: &[u8]) -> Vec<i8> {
    let spread = |byte: u8| {
        let picked = u64::from(byte).wrapping_mul(0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        ((picked + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101).to_le_bytes().map(|bit| bit as i8)
    };
    map(bytes, spread).into_flattened()
}

/// Floats near this are one apart, so their low bits count as an integer's do.
pub const WHOLE: f64 = (3u64 << 51) as f64;

/// The nearest integer, for a number that fits; anything else gives an arbitrary one. Unlike `as`, it vectorises.
#[inline(always)]
pub fn nearest_i32(x: f64) -> i32 {
    (x + WHOLE).to_bits() as i32
}
