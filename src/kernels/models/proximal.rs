//! Minimises a smooth loss plus a penalty, by proximal gradient steps of Barzilai and Borwein's length.

/// Progress is judged over this many steps, and a step need only improve on the worst of them.
const WINDOW: usize = 10;
const STEP_LENGTHS: [f64; 2] = [1e-10, 1e3];

pub(super) trait Objective {
    /// The loss and the penalty together, and the gradient of the loss alone.
    fn at(&self, x: &[f64]) -> (f64, Vec<f64>);

    /// Applies the penalty's proximal map for a step of this length.
    fn shrink(&self, x: &mut [f64], length: f64);
}

/// Leaves the best point in `best`. Returns whether progress fell below `tolerance`, a share, within `steps`.
pub(super) fn minimise(objective: &impl Objective, best: &mut [f64], tolerance: f64, steps: usize) -> bool {
    let (mut x, mut length) = (best.to_vec(), 0.1);
    let (first, mut gradient) = objective.at(&x);
    let (mut values, mut records) = (vec![first], vec![first]);
    while values.len() <= steps {
        let mut next: Vec<f64> = x.iter().zip(&gradient).map(|(x, slope)| x - length * slope).collect();
        objective.shrink(&mut next, length);
        let moves = || next.iter().zip(&x).map(|(next, x)| next - x);
        let distance: f64 = moves().map(|step| step * step).sum();
        if distance == 0.0 || length < STEP_LENGTHS[0] {
            return true;
        }
        let (value, next_gradient) = objective.at(&next);
        let bar = values.iter().rev().take(WINDOW).fold(f64::MIN, |worst, &value| worst.max(value));
        if value.is_nan() || value > bar - 1e-4 * distance / length {
            length /= 4.0;
            continue;
        }
        let bend: f64 =
            moves().zip(next_gradient.iter().zip(&gradient)).map(|(step, (new, old))| step * (new - old)).sum();
        length = (if bend > 0.0 { distance / bend } else { 2.0 * length }).min(STEP_LENGTHS[1]);
        (x, gradient) = (next, next_gradient);
        let record = records[records.len() - 1].min(value);
        if value == record {
            best.copy_from_slice(&x);
        }
        values.push(value);
        records.push(record);
        if records.iter().rev().nth(2 * WINDOW).is_some_and(|earlier| earlier - record <= tolerance * record) {
            return true;
        }
    }
    false
}
