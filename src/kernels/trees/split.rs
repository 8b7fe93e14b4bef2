//! The best place to cut a histogram. A cell is a number of rows, followed by their sum of each output.

pub(super) fn add(cell: &mut [f64], more: &[f64]) {
    cell.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// How much squared error falls if `left` is cut from `whole`. `None` if a side would have under `min_leaf` rows.
#[inline(always)]
pub(super) fn gain(left: &[f64], whole: &[f64], min_leaf: f64) -> Option<f64> {
    let (rows, all) = (left[0], whole[0]);
    if rows.min(all - rows) < min_leaf.max(1.0) {
        return None;
    }
    let mut squares = 0.0;
    for (sum, total) in left[1..].iter().zip(&whole[1..]) {
        let excess = sum * all - total * rows;
        squares += excess * excess;
    }
    Some(squares / (rows * (all - rows) * all))
}

/// The first position with the greatest gain, among those that `allowed` passes. `left` starts as the rows that go
/// left whatever the cut, and each position's cell joins it in turn.
#[inline(always)]
pub(super) fn best_cut<'a>(
    cells: impl Iterator<Item = &'a [f64]>,
    left: &mut [f64],
    whole: &[f64],
    min_leaf: f64,
    allowed: impl Fn(&[f64]) -> bool,
) -> Option<(usize, f64)> {
    let mut best = (0, -1.0);
    for (position, cell) in cells.enumerate() {
        add(left, cell);
        if let Some(gain) = gain(left, whole, min_leaf)
            && gain > best.1
            && allowed(left)
        {
            best = (position, gain);
        }
    }
    (best.1 >= 0.0).then_some(best)
}
