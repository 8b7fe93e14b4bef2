//! Operations across rows.

use std::any::Any;
use std::hint::select_unpredictable;
use std::ops::Range;

use arrow::array::ArrayRef;

use super::Constant;
use crate::Result;

/// Computes a column from each group's rows in order. The engine sorts, and puts the results back in place. Rows with
/// no time join no group, and get null.
#[typetag::serde]
pub trait Window: Any + Send + Sync {
    /// One plain value for each row of `sorted`. Several results at once are the fields of a struct.
    fn run(&self, sorted: &Sorted<'_>) -> Result<ArrayRef>;
}

/// Some whole groups, each ordered by time and then by input position.
pub struct Sorted<'a> {
    /// Group `g` has the rows `bounds[g]..bounds[g + 1]`.
    pub bounds: &'a [usize],
    /// Integers that sort as the times do. For dates, timestamps and Int64 they are the values themselves.
    pub times: &'a [i64],
    /// The node's inputs after its group and time, as plain arrays.
    pub values: &'a [ArrayRef],
    pub tables: &'a [Constant],
}

impl Sorted<'_> {
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.bounds.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// For each row, the first of its group that is at most `ticks` earlier. For 0, that is the first of its instant.
    pub fn first_within(&self, ticks: i64) -> Vec<u32> {
        let (times, mut firsts) = (self.times, vec![0; self.times.len()]);
        for group in self.groups() {
            let (mut first, mut row) = (group.start, group.start);
            if ticks == 0 {
                for row in group {
                    first = select_unpredictable(times[row] == times[row.saturating_sub(1)], first, row);
                    firsts[row] = first as u32;
                }
                continue;
            }
            // A merge of the times with themselves, which has no branch to mispredict.
            while row < group.end {
                let too_early = times[first] < times[row].saturating_sub(ticks);
                firsts[row] = first as u32;
                first += usize::from(too_early);
                row += usize::from(!too_early);
            }
        }
        firsts
    }
}
