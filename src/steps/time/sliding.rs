//! Totals over sliding windows, at a cost that does not grow with their length (van Herk; Gil and Werman).
//!
//! Time is cut into cells as long as the window, so a window is the tail of one cell and the head of the next. Nothing
//! is ever subtracted: a total rests on its window's values alone.

use std::hint::select_unpredictable as select;

use super::reach::Back;
use crate::graph::Sorted;

/// The windows of all rows.
pub struct Frames {
    /// Row `r` has the rows `starts[r]..ends[r]`.
    starts: Vec<u32>,
    ends: Vec<u32>,
    /// The rows whose cell's tail and head make up each window; the number of rows where that part is empty.
    parts: Vec<[u32; 2]>,
    /// Whether each row, and the end, opens a cell.
    opens: Vec<bool>,
}

impl Frames {
    /// With no `gap`, a number of rows starts right before the row itself, and not before its instant.
    pub fn new(sorted: &Sorted<'_>, length: Back, gap: Option<i64>) -> Self {
        let (times, rows) = (sorted.times, sorted.times.len());
        let ends = match (length, gap) {
            (Back::Rows(_), None) => (0..rows as u32).collect(),
            _ => sorted.first_within(gap.unwrap_or(0)),
        };
        // Each row's cell, and the cell in which its window's head lies.
        let (starts, cells, head_cells): (Vec<u32>, Vec<i64>, Option<Vec<i64>>) = match length {
            Back::Ticks(length) => {
                let gap = gap.unwrap_or(0);
                let cells = |gap: i64| times.iter().map(|time| time.saturating_sub(gap).div_euclid(length)).collect();
                (sorted.first_within(length.saturating_add(gap)), cells(0), (gap > 0).then(|| cells(gap)))
            }
            Back::Rows(length) => {
                let mut cells = Vec::with_capacity(rows);
                let mut starts = Vec::with_capacity(rows);
                for group in sorted.groups() {
                    cells.extend((0..group.len() as u32).map(|place| i64::from(place / length)));
                    let first = group.start as u32;
                    starts.extend(ends[group].iter().map(|end| end.saturating_sub(length).max(first)));
                }
                let head_cells = ends.iter().map(|&end| cells[end as usize]).collect();
                (starts, cells, Some(head_cells))
            }
        };
        let part = |((&start, &end), &head_cell): ((&u32, &u32), &i64)| {
            let (last, any) = (end.saturating_sub(1), start < end);
            let has = [cells[start as usize] < head_cell, cells[last as usize] == head_cell];
            [select(any & has[0], start, rows as u32), select(any & has[1], last, rows as u32)]
        };
        let parts = starts.iter().zip(&ends).zip(head_cells.as_ref().unwrap_or(&cells)).map(part).collect();
        let mut opens = Vec::with_capacity(rows + 1);
        opens.extend([true].into_iter().chain(cells.iter().zip(&cells[1..]).map(|(before, cell)| before != cell)));
        opens.push(true);
        sorted.bounds.iter().for_each(|&first| opens[first] = true);
        Self { starts, ends, parts, opens }
    }

    /// How many values each window has.
    pub fn counts(&self, values: &[f64]) -> Vec<i64> {
        let mut seen = 0;
        let mut before: Vec<u32> = Vec::with_capacity(values.len());
        before.extend(values.iter().map(|x| {
            let earlier = seen;
            seen += u32::from(!x.is_nan());
            earlier
        }));
        self.starts
            .iter()
            .zip(&self.ends)
            .map(|(&start, &end)| i64::from(before[end as usize] - before[start as usize]))
            .collect()
    }

    /// Each window's values through `lift`, joined in order. A missing one counts as `none`.
    #[inline(always)]
    pub fn totals<T: Copy>(
        &self,
        values: &[f64],
        none: T,
        lift: impl Fn(f64) -> T,
        join: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let rows = values.len();
        let (mut heads, mut tails) = (vec![none; rows + 1], vec![none; rows + 1]);
        let (mut head, mut tail) = (none, none);
        // Picked by index, because a choice between floats compiles to a branch that would often be mispredicted.
        let own = |row: usize| if values[row].is_nan() { none } else { lift(values[row]) };
        for (row, back) in (0..rows).zip((0..rows).rev()) {
            head = join([head, none][usize::from(self.opens[row])], own(row));
            tail = join(own(back), [tail, none][usize::from(self.opens[back + 1])]);
            (heads[row], tails[back]) = (head, tail);
        }
        self.parts.iter().map(|&[tail, head]| join(tails[tail as usize], heads[head as usize])).collect()
    }
}
