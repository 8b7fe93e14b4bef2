//! The logarithms of p-values, which stay exact long after a p-value would underflow.

use libm::{exp, lgamma, log, log1p};

const PRECISION: f64 = 1e-15;
/// Far more than convergence takes, which is about the square root of the degrees of freedom.
const MOST_TERMS: u32 = 1_000_000;

/// ln P(χ² ≥ `statistic`).
pub fn chi2_log_tail(statistic: f64, freedom: f64) -> f64 {
    let (a, x) = (freedom / 2.0, statistic / 2.0);
    if !(a > 0.0 && x > 0.0) {
        return 0.0;
    }
    let front = a * log(x) - x - lgamma(a);
    if x >= a + 1.0 {
        return front - log(continued_fraction(x + 1.0 - a, |i| (i * (a - i), x + 1.0 - a + 2.0 * i)));
    }
    let terms = (0..MOST_TERMS).scan(1.0 / x, |term, i| {
        *term *= x / (a + f64::from(i));
        Some(*term)
    });
    log1p(-exp(front) * terms.take_while(|term| term * a > PRECISION * PRECISION).sum::<f64>())
}

/// ln P(F ≥ `statistic`), with `freedom` between and within the groups.
pub fn f_log_tail(statistic: f64, [between, within]: [f64; 2]) -> f64 {
    if !(statistic > 0.0 && between > 0.0 && within > 0.0) {
        return 0.0;
    }
    let odds = (statistic * (between / within)).min(1e300);
    let (a, b, x, rest) = (within / 2.0, between / 2.0, 1.0 / (1.0 + odds), odds / (1.0 + odds));
    let front = lgamma(a + b) - lgamma(a) - lgamma(b) - a * log1p(odds) + b * log(rest);
    // The regularised incomplete beta function is e^front over this.
    let divisor = |a: f64, b: f64, x: f64| {
        let term = |i: f64| {
            let m = (i / 2.0).floor();
            let top = if i == 2.0 * m { m * (b - m) } else { -(a + m) * (a + b + m) };
            (top * x / ((a + i - 1.0) * (a + i)), 1.0)
        };
        a * continued_fraction(1.0, term)
    };
    if x < (a + 1.0) / (a + b + 2.0) { front - log(divisor(a, b, x)) } else { log1p(-exp(front) / divisor(b, a, rest)) }
}

/// first + a₁/(b₁ + a₂/(b₂ + ...)), where `term(i)` is (aᵢ, bᵢ), by Lentz's method.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let non_zero = |x: f64| if x == 0.0 { 1e-300 } else { x };
    let (mut value, mut upper, mut lower) = (first, first, 0.0);
    for (a, b) in (1..MOST_TERMS).map(|i| term(f64::from(i))) {
        (upper, lower) = (non_zero(b + a / upper), 1.0 / non_zero(b + a * lower));
        value *= upper * lower;
        if (upper * lower - 1.0).abs() < PRECISION {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

    use super::*;

    #[test]
    fn tails_agree_with_statrs_and_with_closed_forms_beyond_underflow() {
        let close = |got: f64, want: f64| assert!((got - want).abs() < 1e-8 * want.abs().max(1.0), "{got} {want}");
        for statistic in [0.01, 0.9, 1.1, 3.0, 12.0] {
            for freedom in [1.0, 4.0, 45.0] {
                let chi2 = statistic * freedom;
                close(chi2_log_tail(chi2, freedom), log(ChiSquared::new(freedom).unwrap().sf(chi2)));
                for within in [3.0, 5000.0] {
                    let want = FisherSnedecor::new(freedom, within).unwrap().sf(statistic);
                    close(f_log_tail(statistic, [freedom, within]), log(want));
                }
            }
        }
        close(chi2_log_tail(1e5, 2.0), -5e4);
        close(f_log_tail(1e6, [2.0, 1e4]), -5e3 * log(201.0));
    }
}
