//! Means and central sums, in two passes over a block, merged by the formulas of Chan and Pébay.

use serde::{Deserialize, Serialize};

use super::simd::vectorized;

const LANES: usize = 16;
type Lanes = [f64; LANES];

/// Calls `add` on each run of `LANES` values, the last one padded with NaN.
#[inline(always)]
fn each_run<const N: usize>(columns: [&[f64]; N], mut add: impl FnMut([&Lanes; N])) {
    let whole = columns.map(|values| values.as_chunks::<LANES>().0);
    let runs = whole[0].len();
    let mut padded = [[f64::NAN; LANES]; N];
    for (pad, values) in padded.iter_mut().zip(columns) {
        pad[..values.len() % LANES].copy_from_slice(&values[runs * LANES..]);
    }
    for run in 0..runs + 1 {
        add(std::array::from_fn(|column| whole[column].get(run).unwrap_or(&padded[column])));
    }
}

#[inline(always)]
fn or_zero(x: f64) -> f64 {
    if x.is_nan() { 0.0 } else { x }
}

fn total(lanes: Lanes) -> f64 {
    lanes.iter().sum()
}

/// Of the present values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// Sums of the second to fourth powers of the distance from the mean. The last two are 0 unless asked for.
    pub m2: f64,
    pub m3: f64,
    pub m4: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self { count: 0, sum: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY, m2: 0.0, m3: 0.0, m4: 0.0 }
    }
}

impl Moments {
    pub fn of<const HIGHER: bool>(values: &[f64]) -> Self {
        let (count, sum, min, max) = vectorized! {
            let (mut count, mut sum) = ([0.0; LANES], [0.0; LANES]);
            let (mut min, mut max) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            each_run([values], #[inline(always)] |[run]| {
                for (lane, &x) in run.iter().enumerate() {
                    count[lane] += if x.is_nan() { 0.0 } else { 1.0 };
                    sum[lane] += or_zero(x);
                    min[lane] = if x < min[lane] { x } else { min[lane] };
                    max[lane] = if x > max[lane] { x } else { max[lane] };
                }
            });
            (count, sum, min, max)
        };
        // Adding zero turns -0 into 0, since `min` and `max` may return either of the two.
        let min = min.into_iter().fold(f64::INFINITY, f64::min) + 0.0;
        let max = max.into_iter().fold(f64::NEG_INFINITY, f64::max) + 0.0;
        let first = Self { count: total(count) as u64, sum: total(sum), min, max, ..Self::default() };
        let mean = first.mean();
        let [m2, m3, m4] = vectorized! {
            let (mut m2, mut m3, mut m4) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
            each_run([values], #[inline(always)] |[run]| {
                for (lane, &x) in run.iter().enumerate() {
                    let d = or_zero(x - mean);
                    m2[lane] += d * d;
                    if HIGHER {
                        m3[lane] += d * d * d;
                        m4[lane] += (d * d) * (d * d);
                    }
                }
            });
            [m2, m3, m4]
        }
        .map(total);
        Self { m2, m3, m4, ..first }
    }

    /// Of values that each stand for a number of rows.
    pub fn weighted(cells: impl Iterator<Item = (f64, u32)> + Clone) -> Self {
        let cells = cells.filter(|&(x, rows)| rows > 0 && !x.is_nan());
        let mut all = Self::default();
        for (x, rows) in cells.clone() {
            all.count += u64::from(rows);
            all.sum += x * f64::from(rows);
            (all.min, all.max) = (all.min.min(x + 0.0), all.max.max(x + 0.0));
        }
        let mean = all.mean();
        all.m2 = cells.fold(0.0, |m2, (x, rows)| m2 + (x - mean) * (x - mean) * f64::from(rows));
        all
    }

    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 || other.count == 0 {
            *self = if other.count == 0 { *self } else { *other };
            return;
        }
        let (a, b, d) = (self.count as f64, other.count as f64, other.mean() - self.mean());
        let (n, step) = (a + b, d / (a + b));
        let between = d * step * a * b;
        self.m4 += other.m4
            + between * step * step * (n * n - 3.0 * a * b)
            + 6.0 * step * step * (a * a * other.m2 + b * b * self.m2)
            + 4.0 * step * (a * other.m3 - b * self.m3);
        self.m3 += other.m3 + between * step * (a - b) + 3.0 * step * (a * other.m2 - b * self.m2);
        self.m2 += other.m2 + between;
        self.count += other.count;
        self.sum += other.sum;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }

    /// NaN with no values. A constant column's mean is exactly its value.
    pub fn mean(&self) -> f64 {
        let mean = self.sum / self.count as f64;
        if self.min == self.max {
            self.min
        } else if mean.is_finite() {
            mean.clamp(self.min, self.max)
        } else {
            f64::NAN
        }
    }

    /// Of the population.
    pub fn variance(&self) -> f64 {
        if self.mean().is_nan() { f64::NAN } else { self.m2 / self.count as f64 }
    }
}

/// Of two columns, over the rows where both are present.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Comoments {
    pub count: f64,
    pub mean: [f64; 2],
    /// Each column's sum of squared distances from its mean.
    pub squares: [f64; 2],
    pub products: f64,
}

impl Comoments {
    pub fn of(x: &[f64], y: &[f64]) -> Self {
        // Measuring from a row's own values keeps a constant column's mean exact.
        let Some((&x0, &y0)) = x.iter().zip(y).find(|(x, y)| !x.is_nan() && !y.is_nan()) else {
            return Self::default();
        };
        let [count, dx, dy] = Self::sums(x, y, [x0, y0], |present, dx, dy| [present, dx, dy]);
        let mean = [x0 + dx / count, y0 + dy / count];
        let [xx, yy, products] = Self::sums(x, y, mean, |_, dx, dy| [dx * dx, dy * dy, dx * dy]);
        Self { count, mean, squares: [xx, yy], products }
    }

    #[inline(always)]
    fn sums(x: &[f64], y: &[f64], centre: [f64; 2], terms: impl Fn(f64, f64, f64) -> [f64; 3]) -> [f64; 3] {
        vectorized! {
            let (mut a, mut b, mut c) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
            each_run([x, y], #[inline(always)] |[x, y]| {
                for lane in 0..LANES {
                    let absent = x[lane].is_nan() | y[lane].is_nan();
                    let kept = |value: f64| if absent { 0.0 } else { value };
                    let terms = terms(kept(1.0), kept(x[lane] - centre[0]), kept(y[lane] - centre[1]));
                    a[lane] += terms[0];
                    b[lane] += terms[1];
                    c[lane] += terms[2];
                }
            });
            [a, b, c]
        }
        .map(total)
    }

    pub fn merge(&mut self, other: &Self) {
        if other.count == 0.0 {
            return;
        }
        let (share, d) = (other.count / (self.count + other.count), [0, 1].map(|i| other.mean[i] - self.mean[i]));
        let weight = self.count * share;
        for (i, d) in d.into_iter().enumerate() {
            self.squares[i] += other.squares[i] + weight * d * d;
            self.mean[i] += d * share;
        }
        self.products += other.products + weight * d[0] * d[1];
        self.count += other.count;
    }

    /// Pearson's r, or 0 where it is undefined.
    pub fn correlation(&self) -> f64 {
        let r = self.products / (self.squares[0].sqrt() * self.squares[1].sqrt());
        if r.is_finite() { r.clamp(-1.0, 1.0) } else { 0.0 }
    }
}

/// The smallest value above `floor`, or infinity.
pub fn smallest_above(values: &[f64], floor: f64) -> f64 {
    let lanes = vectorized! {
        let mut least = [f64::INFINITY; LANES];
        each_run([values], #[inline(always)] |[run]| {
            for (least, &x) in least.iter_mut().zip(run) {
                *least = if (x > floor) & (x < *least) { x } else { *least };
            }
        });
        least
    };
    lanes.into_iter().fold(f64::INFINITY, f64::min) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_halves_equal_hand_arithmetic() {
        let mut all = Moments::of::<true>(&[1.0, f64::NAN, 2.0]);
        all.merge(&Moments::of::<true>(&[3.0, 10.0, 4.0]));
        assert_eq!((all.count, all.mean(), all.min, all.max), (5, 4.0, 1.0, 10.0));
        for (got, want) in [(all.m2, 50.0), (all.m3, 180.0), (all.m4, 1394.0)] {
            assert!((got - want).abs() < 1e-9, "{got} is not {want}");
        }
    }

    #[test]
    fn a_constant_has_no_spread() {
        let mut all = Moments::of::<false>(&[0.1; 77]);
        all.merge(&Moments::of::<false>(&[0.1; 13]));
        assert_eq!((all.mean(), all.variance()), (0.1, 0.0));
        assert_eq!(Comoments::of(&[0.1; 3], &[1.0, 2.0, 4.0]).correlation(), 0.0);
    }
}
