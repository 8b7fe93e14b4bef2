//! Logarithms and their relatives without branches or calls, so that a loop over them becomes vector instructions.
//! Each is within a few units of the last place, and gives NaN where the result is undefined or minus infinity.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

/// A float of this size holds an integer in its lowest bits.
const INTEGERS: f64 = (3u64 << 51) as f64;

/// A constant as a short part, whose products with short numbers are exact, and the rest. `beyond` is what the
/// constant itself is short of the true value by.
const fn parted(constant: f64, beyond: f64) -> (f64, f64) {
    let short = shortened(constant);
    (short, (constant - short) + beyond)
}

#[inline(always)]
const fn shortened(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & !0xffff_ffff)
}

const LN_2_PARTS: (f64, f64) = parted(LN_2, 2.319_046_813_846_299_6e-17);
const LOG10_2_PARTS: (f64, f64) = parted(LOG10_2, -2.803_728_127_785_170_4e-18);
const LOG10_E_PARTS: (f64, f64) = parted(LOG10_E, 1.098_319_650_216_765e-17);

/// With the constant term first. Even and odd terms form two chains, which the processor overlaps.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    let (mut even, mut odd) = (terms[N - 2], terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        (even, odd) = (even * (x * x) + terms[2 * pair], odd * (x * x) + terms[2 * pair + 1]);
    }
    even + x * odd
}

/// `k`, `f` and `rest` such that x = 2^k·(1 + f) and ln(1 + f) = f − f²/2 + rest, from the series of atanh.
#[inline(always)]
fn reduced(x: f64) -> (f64, f64, f64) {
    const SERIES: [f64; 10] =
        [2. / 3., 2. / 5., 2. / 7., 2. / 9., 2. / 11., 2. / 13., 2. / 15., 2. / 17., 2. / 19., 2. / 21.];
    let (normal, bias) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 1077.0) } else { (x, 1023.0) };
    let bits = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = f64::from_bits(INTEGERS.to_bits() | bits >> 52) - (INTEGERS + bias);
    let f = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    let s = f / (2.0 + f);
    (if x > 0.0 { k } else { f64::NAN }, f, s * (0.5 * f * f + s * s * polynomial(s * s, SERIES)))
}

/// Of a finite number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (k, f, rest) = reduced(x);
    rest + k * LN_2_PARTS.1 - 0.5 * f * f + f + k * LN_2_PARTS.0
}

/// ln(1 + x), precise for small x.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let rounded = 1.0 + x;
    ln(rounded) + (x - (rounded - 1.0)) / rounded
}

/// Exact for powers of ten.
#[inline(always)]
pub fn log10(x: f64) -> f64 {
    let (k, f, rest) = reduced(x);
    let high = shortened(f - 0.5 * f * f);
    let low = f - high - 0.5 * f * f + rest;
    let (octaves, within) = (k * LOG10_2_PARTS.0, high * LOG10_E_PARTS.0);
    let small = k * LOG10_2_PARTS.1 + (low + high) * LOG10_E_PARTS.1 + low * LOG10_E_PARTS.0;
    let large = octaves + within;
    small + ((octaves - large) + within) + large
}

/// e^x − 1, precise for small x.
#[inline(always)]
pub fn exp_m1(x: f64) -> f64 {
    const SERIES: [f64; 12] = {
        let (mut terms, mut power) = ([0.5; 12], 1);
        while power < 12 {
            terms[power] = terms[power - 1] / (power + 2) as f64;
            power += 1;
        }
        terms
    };
    let x = x.clamp(-40.0, 710.0);
    let shifted = x * LOG2_E + INTEGERS;
    let k = shifted - INTEGERS;
    let rest = x - k * LN_2_PARTS.0 - k * LN_2_PARTS.1;
    // Half of 2^k, since 2^1024 is no float.
    let half = f64::from_bits(shifted.to_bits().wrapping_add(1022) << 52);
    2.0 * (half * (rest + rest * rest * polynomial(rest, SERIES)) + (half - 0.5))
}

/// The value that a share `p` of the standard normal distribution lies below, for `p` at least 1e-10 from 0 and 1.
/// The coefficients are those of Wichura's algorithm AS 241.
#[inline(always)]
#[expect(clippy::excessive_precision, reason = "as published")]
#[rustfmt::skip]
pub fn normal_quantile(p: f64) -> f64 {
    const MIDDLE: [[f64; 8]; 2] = [
        [3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
         45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727],
        [1.0, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077,
         21213.794301586595867, 39307.895800092710610, 28729.085735721942674, 5226.4952788528545610],
    ];
    const TAIL: [[f64; 8]; 2] = [
        [1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
         1.27045825245236838258, 0.241780725177450611770, 2.27238449892691845833e-2, 7.74545014278341407640e-4],
        [1.0, 2.05319162663775882187, 1.67638483018380384940, 0.689767334985100004550,
         0.148103976427480074590, 1.51986665636164571966e-2, 5.47593808499534494600e-4, 1.05075007164441684324e-9],
    ];
    let off = p - 0.5;
    let (middle, tail) = (0.180625 - off * off, (-ln(if off < 0.0 { p } else { 1.0 - p })).sqrt() - 1.6);
    let inner = (off * polynomial(middle, MIDDLE[0]), polynomial(middle, MIDDLE[1]));
    let outer = (polynomial(tail, TAIL[0]).copysign(off), polynomial(tail, TAIL[1]));
    let (above, below) = if off.abs() <= 0.425 { inner } else { outer };
    above / below
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::{uniform, word};

    #[test]
    fn each_agrees_with_libm_over_all_floats() {
        type Function = fn(f64) -> f64;
        let any = (0..20_000).map(|i| f64::from_bits(word(1, i))).filter(|x| x.is_finite());
        let usual = (0..40_000).map(|i| (uniform(2, i) - 0.4) * [1.0, 4.0, 80.0, 1200.0][i as usize % 4]);
        let values: Vec<f64> = any.chain(usual).chain([0.0, 1.0, -1.0, 5e-324, 709.7, f64::MAX, f64::NAN]).collect();
        let pairs: [(Function, Function); 4] =
            [(ln, libm::log), (ln_1p, libm::log1p), (log10, libm::log10), (exp_m1, libm::expm1)];
        for (index, (ours, theirs)) in pairs.into_iter().enumerate() {
            for &x in &values {
                let (got, want) = (ours(x), theirs(x));
                let close = (got - want).abs() <= 3.0 * f64::EPSILON * want.abs() + 1e-323;
                assert!(if want.is_finite() { close } else { !got.is_finite() }, "{index} of {x:e}: {got}, {want}");
            }
        }
    }

    #[test]
    fn powers_of_ten_have_whole_logarithms() {
        (-300..300).for_each(|power| assert_eq!(log10(format!("1e{power}").parse().unwrap()), f64::from(power)));
    }

    #[test]
    fn the_normal_quantile_inverts_the_distribution() {
        for p in (0..2000).map(|i| uniform(3, i)).flat_map(|u| [u, libm::exp10(-9.0 * u - 0.1)]) {
            let back = 0.5 * libm::erfc(-normal_quantile(p) * FRAC_1_SQRT_2);
            assert!((back - p).abs() < 1e-13 * p, "{p} came back as {back}");
        }
    }
}
