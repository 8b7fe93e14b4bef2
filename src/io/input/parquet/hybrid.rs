//! Parquet's mix of repeated and bit-packed runs, which holds dictionary keys and null flags.

use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use parquet::errors::Result;

use super::damaged;

pub struct Hybrid {
    data: Bytes,
    width: usize,
    /// Where the next run's header is.
    next: usize,
    run: Run,
    /// How many values the run still has.
    left: usize,
}

enum Run {
    Repeated(u32),
    /// The position of the next value, in bits.
    Packed(usize),
}

impl Hybrid {
    pub fn new(data: Bytes, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(damaged("a page has keys wider than 32 bits"));
        }
        Ok(Self { data, width: width.into(), next: 0, run: Run::Repeated(0), left: 0 })
    }

    #[inline(always)]
    fn start_run(&mut self) -> Result<()> {
        let short = || damaged("a page has fewer values than it claims");
        let mut header = 0;
        for shift in (0..35).step_by(7) {
            let byte = *self.data.get(self.next).ok_or_else(short)?;
            self.next += 1;
            header |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        let (count, start) = (header >> 1, self.next);
        if header & 1 == 1 {
            // Some writers leave out the padding of the last run.
            self.next = self.data.len().min(start + count * self.width);
            self.left = ((self.next - start) * 8).checked_div(self.width).unwrap_or(count * 8);
            self.run = Run::Packed(start * 8);
        } else {
            self.next += self.width.div_ceil(8);
            let value = self.data.get(start..self.next).ok_or_else(short)?;
            self.run = Run::Repeated(value.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte)));
            self.left = count;
        }
        Ok(())
    }

    /// Passes `count` values to `visit`, a stretch of a run at a time.
    #[inline(always)]
    fn stretches(&mut self, mut count: usize, mut visit: impl FnMut(&[u8], &Run, usize)) -> Result<()> {
        while count > 0 {
            if self.left == 0 {
                self.start_run()?;
            }
            let stretch = count.min(self.left);
            visit(&self.data, &self.run, stretch);
            if let Run::Packed(bit) = &mut self.run {
                *bit += stretch * self.width;
            }
            self.left -= stretch;
            count -= stretch;
        }
        Ok(())
    }

    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.stretches(count, |_, _, _| ())
    }

    /// Reads values of width 1. `None` if they are one run of ones.
    pub fn flags(mut self, count: usize) -> Result<Option<BooleanBuffer>> {
        self.start_run()?;
        if matches!(self.run, Run::Repeated(1)) && self.left >= count {
            return Ok(None);
        }
        // Runs are short where nulls are scattered, so they are copied a word at a time, with no call.
        let mut words = Vec::with_capacity(count / 64 + 1);
        let (mut word, mut filled) = (0u64, 0);
        self.stretches(count, |data, run, stretch| {
            for start in (0..stretch).step_by(56) {
                let length = (stretch - start).min(56);
                let bits = match *run {
                    Run::Repeated(flag) => u64::from(flag != 0).wrapping_neg() & ((1 << length) - 1),
                    Run::Packed(bit) => bits(data, bit + start, length),
                };
                word |= bits << filled;
                filled += length;
                if filled >= 64 {
                    filled -= 64;
                    words.push(std::mem::replace(&mut word, bits >> (length - filled)));
                }
            }
        })?;
        words.push(word);
        Ok(Some(BooleanBuffer::new(words.into(), 0, count)))
    }

    /// Fills `keys`, and fails unless all are below `levels`.
    pub fn keys(&mut self, keys: &mut [u32], levels: usize) -> Result<()> {
        let width = self.width;
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new().filter(|_| width <= 25) {
            let unpacker = vector::Unpacker::new(simd, width);
            return simd.vectorize(
                #[inline(always)]
                || {
                    self.keys_by(
                        keys,
                        levels,
                        #[inline(always)]
                        |bytes| unpacker.eight(bytes),
                    )
                },
            );
        }
        self.keys_by(keys, levels, |bytes| std::array::from_fn(|index| bits(bytes, index * width, width) as u32))
    }

    /// `eight` unpacks the values at the start of its bytes.
    #[inline(always)]
    fn keys_by(&mut self, keys: &mut [u32], levels: usize, eight: impl Fn(&[u8; 32]) -> [u32; 8]) -> Result<()> {
        let (width, count) = (self.width, keys.len());
        let mut rest = &mut *keys;
        self.stretches(
            count,
            #[inline(always)]
            |data, run, stretch| {
                let (out, later) = std::mem::take(&mut rest).split_at_mut(stretch);
                rest = later;
                let mut bit = match *run {
                    Run::Repeated(key) => return out.fill(key),
                    Run::Packed(bit) => bit,
                };
                let mut done = 0;
                while done < stretch {
                    while bit % 8 == 0
                        && let Some(group) = out[done..].first_chunk_mut()
                        && let Some(bytes) = data[bit / 8..].first_chunk()
                    {
                        *group = eight(bytes);
                        (done, bit) = (done + 8, bit + 8 * width);
                    }
                    if let Some(key) = out.get_mut(done) {
                        *key = bits(data, bit, width) as u32;
                        (done, bit) = (done + 1, bit + width);
                    }
                }
            },
        )?;
        if count > 0 && keys.iter().fold(0, |largest, &key| key.max(largest)) as usize >= levels {
            return Err(damaged("a page refers to a value that its dictionary lacks"));
        }
        Ok(())
    }
}

/// Up to 56 bits from `bit` on.
#[inline(always)]
fn bits(data: &[u8], bit: usize, width: usize) -> u64 {
    let bytes = &data[bit / 8..];
    let word = match bytes.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)),
    };
    word >> (bit % 8) & ((1 << width) - 1)
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::__m256i;

    use bytemuck::{cast, pod_read_unaligned};
    use pulp::x86::V3;

    /// Unpacks values of up to 25 bits: four bytes hold one wherever in a byte it starts.
    pub struct Unpacker {
        simd: V3,
        /// Where the bytes of the last four values start.
        upper: usize,
        picks: __m256i,
        shifts: __m256i,
        mask: __m256i,
    }

    impl Unpacker {
        pub fn new(simd: V3, width: usize) -> Self {
            let upper = width / 2;
            let first_byte = |value: usize| value * width / 8 - if value < 4 { 0 } else { upper };
            let picks: [u8; 32] = std::array::from_fn(|byte| (first_byte(byte / 4) + byte % 4) as u8);
            let shifts: [u32; 8] = std::array::from_fn(|value| (value * width % 8) as u32);
            Self { simd, upper, picks: cast(picks), shifts: cast(shifts), mask: cast([(1u32 << width) - 1; 8]) }
        }

        #[inline(always)]
        pub fn eight(&self, bytes: &[u8; 32]) -> [u32; 8] {
            let half = |start: usize| pod_read_unaligned(&bytes[start..start + 16]);
            let halves = self.simd.avx._mm256_set_m128i(half(self.upper & 15), half(0));
            let avx2 = self.simd.avx2;
            let shifted = avx2._mm256_srlv_epi32(avx2._mm256_shuffle_epi8(halves, self.picks), self.shifts);
            cast(avx2._mm256_and_si256(shifted, self.mask))
        }
    }
}
