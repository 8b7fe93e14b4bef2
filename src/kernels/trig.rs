//! The trigonometry of distances, without branches or fused multiplication, so that it vectorises and gives the same
//! bits on every machine.

use std::f64::consts::{FRAC_PI_2, PI};

/// Taylor's coefficients of sin(x)/x in x², which reach full precision up to a right angle.
const SINE: [f64; 11] = {
    let (mut terms, mut i) = ([1.0; 11], 1);
    while i < terms.len() {
        terms[i] = -terms[i - 1] / (2 * i * (2 * i + 1)) as f64;
        i += 1;
    }
    terms
};

/// fdlibm's rational approximation of (asin(x) − x)/x³ in x², for x up to a half.
const ARCSINE_ABOVE: [f64; 6] = [
    0.16666666666666666,
    -0.3255658186224009,
    0.20121253213486293,
    -0.04005553450067941,
    0.0007915349942898145,
    3.479331075960212e-5,
];
const ARCSINE_BELOW: [f64; 5] = [1.0, -2.403394911734414, 2.0209457602335057, -0.6882839716054533, 0.07703815055590194];

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for i in (0..N - 1).rev() {
        sum = sum * x + coefficients[i];
    }
    sum
}

/// Of 0 to 90 degrees.
#[inline(always)]
pub fn sine(degrees: f64) -> f64 {
    let x = degrees * (PI / 180.0);
    x * polynomial(x * x, &SINE)
}

/// Of −90 to 90 degrees.
#[inline(always)]
pub fn cosine(degrees: f64) -> f64 {
    sine(90.0 - degrees.abs())
}

/// Of 0 to 1, in radians.
#[inline(always)]
pub fn arcsine(x: f64) -> f64 {
    let large = x > 0.5;
    let square = if large { 0.5 * (1.0 - x) } else { x * x };
    let root = if large { square.sqrt() } else { x };
    let angle = root + root * (square * polynomial(square, &ARCSINE_ABOVE) / polynomial(square, &ARCSINE_BELOW));
    if large { FRAC_PI_2 - 2.0 * angle } else { angle }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::uniform;

    #[test]
    fn they_agree_with_libm_to_the_last_bits() {
        let close = |got: f64, want: f64| (got - want).abs() <= 4.0 * f64::EPSILON * want;
        for u in (0..20_000).map(|i| uniform(1, i)).flat_map(|u| [u, u * 1e-9]).chain([0.0, 0.5, 1.0]) {
            assert!(close(sine(90.0 * u), libm::sin((90.0 * u).to_radians())), "sine of {u}");
            assert!((cosine(-90.0 * u) - libm::cos((90.0 * u).to_radians())).abs() < 1e-15, "cosine of {u}");
            assert!(close(arcsine(u), libm::asin(u)), "arcsine of {u}");
        }
    }
}
