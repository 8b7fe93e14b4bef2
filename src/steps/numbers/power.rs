//! The power transforms of Box and Cox, and of Yeo and Johnson. Both are simple functions of a logarithm of the value,
//! so λ is sought over a condensed copy of those logarithms, and the rows are not read again for each try.

use crate::arrays::map_numbers;
use crate::kernels::logs::{exp_m1, ln, ln_1p};
use crate::kernels::simd;
use crate::steps::prelude::*;

const LAMBDAS: [f64; 2] = [-5.0, 5.0];
/// Golden-section steps: enough to narrow λ to 1e-8, below which the likelihood is flat to rounding.
const NARROWINGS: usize = 44;

/// `signed` is Yeo and Johnson's.
pub async fn fitted(column: &Column, signed: bool, fit: &Fit<'_>) -> Result<Node> {
    let numbers = column.number()?;
    let logs = if signed { Node::numbers(SignedLog, [numbers.clone()]) } else { ops::logarithm(&numbers, false) };
    let mut extent = fit.stats.extent(&numbers).await?;
    if signed || extent.min > 0.0 {
        [extent.min, extent.max] = [extent.min, extent.max].map(if signed { signed_log } else { ln });
    } else {
        extent = fit.stats.extent(&logs).await?;
    }
    let lambda = match extent.min < extent.max {
        true => likeliest(&fit.stats.condensed(&logs, extent).await?, signed),
        false => 1.0,
    };
    fit.learned(&column.name, json!({"lambda": lambda}));
    Ok(Node::numbers(Power { lambda, signed }, [numbers]))
}

#[inline(always)]
fn signed_log(x: f64) -> f64 {
    ln_1p(x.abs()).copysign(x)
}

/// The transformed value, from its logarithm.
#[inline(always)]
fn bent(log: f64, lambda: f64, signed: bool) -> f64 {
    let power = if signed & (log < 0.0) { lambda - 2.0 } else { lambda };
    let raised = exp_m1(power * log) / power;
    if power == 0.0 { log } else { raised }
}

/// `points` are ascending logarithms, with their weights.
fn likeliest(points: &[(f64, f64)], signed: bool) -> f64 {
    let (logs, weights): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let rows: f64 = weights.iter().sum();
    let mean = |values: &[f64]| values.iter().zip(&weights).map(|(x, weight)| x * (weight / rows)).sum::<f64>();
    let (centre, ends) = (mean(&logs), [logs[0], logs[logs.len() - 1]]);
    let one_sign = !signed || ends[0] >= 0.0 || ends[1] <= 0.0;
    let likelihood = |lambda: f64| {
        // With one sign, a factor can be taken out of all values: then none overflows, and 1 − tiny keeps its digits.
        let power = if signed && ends[1] <= 0.0 { lambda - 2.0 } else { lambda };
        let origin = if one_sign { ends[usize::from(power > 0.0)] } else { 0.0 };
        let (power, signed) = if one_sign { (power, false) } else { (lambda, true) };
        let values = simd::map(
            &logs,
            #[inline(always)]
            move |log| bent(log - origin, power, signed),
        );
        let middle = mean(&values);
        let variance = mean(&simd::map(&values, move |x| (x - middle) * (x - middle)));
        let value = (lambda - 1.0) * centre - power * origin - 0.5 * libm::log(variance);
        if value.is_finite() { value } else { f64::MIN }
    };

    // The likelihood is concave. Where it overflows at both probes, the search heads for 1, which changes nothing.
    let golden = (5f64.sqrt() - 1.0) / 2.0;
    let [mut low, mut high] = LAMBDAS;
    let probe = |from: f64, to: f64| {
        let at = from + golden * (to - from);
        (at, likelihood(at))
    };
    let (mut left, mut right) = (probe(high, low), probe(low, high));
    for _ in 0..NARROWINGS {
        if left.1 > right.1 || left.1 == right.1 && left.0 + right.0 > 2.0 {
            (high, right) = (right.0, left);
            left = probe(high, low);
        } else {
            (low, left) = (left.0, right);
            right = probe(low, high);
        }
    }
    LAMBDAS.into_iter().find(|&end| end == low || end == high).unwrap_or(low.midpoint(high))
}

#[derive(Serialize, Deserialize)]
struct SignedLog;

#[typetag::serde(name = "signed_log")]
impl Op for SignedLog {
    #[expect(clippy::redundant_closure, reason = "only a closure is sure to be inlined")]
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(map_numbers(
            block.floats(0),
            #[inline(always)]
            |x| signed_log(x),
        ))
    }
}

#[derive(Serialize, Deserialize)]
struct Power {
    lambda: f64,
    signed: bool,
}

#[typetag::serde(name = "power")]
impl Op for Power {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (values, lambda) = (block.floats(0), self.lambda);
        Ok(match self.signed {
            true => map_numbers(
                values,
                #[inline(always)]
                move |x| bent(signed_log(x), lambda, true) + 0.0,
            ),
            false => map_numbers(
                values,
                #[inline(always)]
                move |x| bent(ln(x), lambda, false) + 0.0,
            ),
        })
    }
}
