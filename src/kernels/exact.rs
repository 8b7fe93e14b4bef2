//! Sums that do not depend on the order of their terms, and arithmetic in twice the precision.

use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Serialize};

const LIMB_BITS: i32 = 31;
const LIMBS: usize = 5;

/// A binned fixed-point sum (Demmel and Nguyen, "Parallel reproducible summation"). Terms are cut at fixed bit
/// positions, and each sum keeps the limbs under its own largest term, at least 124 bits. Limbs never carry into each
/// other, which is what makes the order irrelevant; they have room for 2^32 terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExactSum {
    /// The position of `limbs[0]`; `limbs[i]` is at `top - i`.
    top: i32,
    limbs: [i64; LIMBS],
}

impl ExactSum {
    /// `x` must be finite.
    #[inline(always)]
    pub fn add(&mut self, x: f64) {
        let bits = x.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as i32;
        let mantissa = bits & ((1 << 52) - 1) | u64::from(exponent > 0) << 52;
        let lowest_bit = exponent.max(1) - 1;
        let top = (lowest_bit + 52) / LIMB_BITS;
        self.raise(top);
        // Three limbs always cover 53 bits.
        let wide = u128::from(mantissa) << (lowest_bit - (top - 2) * LIMB_BITS);
        let sign = if x < 0.0 { -1 } else { 1 };
        let below = (self.top - top) as usize;
        for i in 0..3 {
            if let Some(limb) = self.limbs.get_mut(below + i) {
                *limb += sign * ((wide >> ((2 - i as i32) * LIMB_BITS)) as i64 & ((1 << LIMB_BITS) - 1));
            }
        }
    }

    #[inline]
    fn raise(&mut self, top: i32) {
        if top > self.top {
            std::hint::cold_path();
            let by = ((top - self.top) as usize).min(LIMBS);
            self.limbs.rotate_right(by);
            self.limbs[..by].fill(0);
            self.top = top;
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        self.raise(other.top);
        other.raise(self.top);
        self.limbs.iter_mut().zip(other.limbs).for_each(|(limb, more)| *limb += more);
    }

    pub fn value(&self) -> Wide {
        let mut total = Wide::default();
        for (i, &limb) in self.limbs.iter().enumerate().filter(|(_, limb)| **limb != 0) {
            let scale = |part: i64| libm::scalbn(part as f64, (self.top - i as i32) * LIMB_BITS - 1074);
            total = total + Wide::sum(scale(limb & !0xffff), scale(limb & 0xffff));
        }
        total
    }
}

/// An unevaluated sum of two floats (Dekker's double-length arithmetic).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wide {
    pub high: f64,
    pub low: f64,
}

impl Wide {
    #[inline]
    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// Exactly `a * b`.
    #[inline]
    pub fn product(a: f64, b: f64) -> Self {
        let halves = |x: f64| {
            let spread = x * 134_217_729.0;
            let high = spread - (spread - x);
            (high, x - high)
        };
        let ((a1, a2), (b1, b2), high) = (halves(a), halves(b), a * b);
        Self { high, low: ((a1 * b1 - high) + a1 * b2 + a2 * b1) + a2 * b2 }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        let main = Self::product(self.high, other.high);
        Self::sum(main.high, main.low + (self.high * other.low + self.low * other.high))
    }
}

impl From<f64> for Wide {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let main = Self::sum(self.high, other.high);
        Self::sum(main.high, main.low + (self.low + other.low))
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::uniform;

    fn sum(terms: &[f64]) -> ExactSum {
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&x| sum.add(x));
        sum
    }

    #[test]
    fn cancelling_terms_leave_the_small_one() {
        assert_eq!(sum(&[1e16, 1.0, -1e16]).value().high, 1.0);
        assert_eq!(sum(&[5e-324, 0.0, 5e-324]).value().high, 1e-323);
        assert_eq!(sum(&[f64::MAX, -0.25 * f64::MAX]).value().high, 0.75 * f64::MAX);
    }

    #[test]
    fn order_and_grouping_do_not_matter() {
        for seed in 0..200 {
            let term = |i| (uniform(seed, i) - 0.5) * libm::exp10(120.0 * uniform(seed, 100 + i) - 60.0);
            let mut terms: Vec<f64> = (0..40).map(term).collect();
            let whole = sum(&terms);
            terms.sort_by(f64::total_cmp);
            let mut parts = sum(&terms[..17]);
            parts.merge(sum(&terms[17..]));
            assert_eq!(whole, parts);
        }
    }
}
