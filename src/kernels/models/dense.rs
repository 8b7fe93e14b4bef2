//! Single-precision arithmetic on one chunk of rows. Callers sum the chunks in double precision.

/// The most rows that a chunk may have.
pub const CHUNK: usize = 1024;
const LANES: usize = 32;

/// Folds `term` of each pair into a fixed number of lanes.
#[inline(always)]
fn lanes(a: &[f32], b: &[f32], start: f32, term: impl Fn(f32, f32, f32) -> f32) -> [f32; LANES] {
    let mut lanes = [start; LANES];
    let ((a_runs, a_rest), (b_runs, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a_runs.iter().zip(b_runs) {
        for lane in 0..LANES {
            lanes[lane] = term(lanes[lane], a[lane], b[lane]);
        }
    }
    // Apart, since indexing by a count that is not known would keep the lanes out of registers.
    let mut last = lanes;
    last.iter_mut().zip(a_rest.iter().zip(b_rest)).for_each(|(lane, (&a, &b))| *lane = term(*lane, a, b));
    last
}

#[inline(always)]
fn total(lanes: [f32; LANES]) -> f64 {
    let half: [f32; 16] = std::array::from_fn(|i| lanes[i] + lanes[i + 16]);
    let quarter: [f32; 8] = std::array::from_fn(|i| half[i] + half[i + 8]);
    let [a, b, c, d] = std::array::from_fn(|i| quarter[i] + quarter[i + 4]);
    f64::from((a + c) + (b + d))
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    total(lanes(a, b, 0.0, |sum, a, b| sum + a * b))
}

/// Replaces each of `out` with `f` of it and its counterparts.
#[inline(always)]
pub fn update(out: &mut [f32], a: &[f32], b: &[f32], f: impl Fn(f32, f32, f32) -> f32) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = f(*out, a, b);
    }
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f32], factor: f64, values: &[f32]) {
    let factor = factor as f32;
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

/// e^−|x|, from additions and multiplications alone, so that it fills vectors and is the same everywhere.
#[inline(always)]
fn decay(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, of which the first has so few bits that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    // Capped so that products of the result stay clear of subnormal numbers, which are slow.
    let x = -x.abs().min(40.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = x - twos * LN_2[0] - twos * LN_2[1];
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// From the log-odds, and their [`decay`].
#[inline(always)]
fn chance(log_odds: f32, decayed: f32) -> f32 {
    (if log_odds >= 0.0 { 1.0 } else { decayed }) / (1.0 + decayed)
}

#[inline(always)]
pub fn sigmoid(log_odds: f32) -> f32 {
    chance(log_odds, decay(log_odds))
}

/// Turns predictions into the loss's slope in each, and returns the loss: half the squared error, or the log loss of
/// log-odds.
#[inline(always)]
pub fn into_slopes(predictions: &mut [f32], truth: &[f32], logistic: bool) -> f64 {
    if !logistic {
        add_scaled(predictions, -1.0, truth);
        return dot(predictions, predictions) / 2.0;
    }
    let decayed = &mut [0.0; CHUNK][..truth.len()];
    update(decayed, predictions, truth, |_, x, _| decay(x));
    let wrong_side = total(lanes(predictions, truth, 0.0, |sum, x, y| sum + (x.max(0.0) - x * y)));
    // Each factor is at most 2, so the logarithm can wait for the product of half a chunk.
    let products = lanes(decayed, decayed, 1.0, |product, decayed, _| product * (1.0 + decayed));
    let log = |half: &[f32]| libm::log(half.iter().copied().map(f64::from).product());
    update(predictions, decayed, truth, |x, decayed, y| chance(x, decayed) - y);
    wrong_side + log(&products[..LANES / 2]) + log(&products[LANES / 2..])
}
