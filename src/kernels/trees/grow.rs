//! Grows one tree, depth first.

use super::binned::{BINS, BinnedColumn, MISSING};
use super::split::{add, best_cut};
use super::tree::{DecisionTree, Split};
use crate::kernels::random;

/// With fewer rows than this, noting which bins they touch is cheaper than looking at every bin.
const FEW_ROWS: usize = 512;

/// The target of every row. Two classes learn faster as the amounts 0 and 1, and give the same tree.
#[derive(Clone, Copy)]
pub enum Labels<'a> {
    Amounts(&'a [f64]),
    /// Codes from 0, and how many classes there are.
    Classes(&'a [f64], usize),
}

impl<'a> Labels<'a> {
    /// From amounts, for `None`, or from the codes of so many classes.
    pub fn new(values: &'a [f64], classes: Option<usize>) -> Self {
        classes.filter(|&count| count > 2).map_or(Self::Amounts(values), |count| Self::Classes(values, count))
    }

    pub fn values(self) -> &'a [f64] {
        let (Self::Amounts(values) | Self::Classes(values, _)) = self;
        values
    }

    /// How many numbers a leaf predicts.
    pub fn outputs(self) -> usize {
        if let Self::Classes(_, count) = self { count } else { 1 }
    }

    /// The one output of a row that may not be 0, and its value.
    #[inline]
    pub fn output(self, row: usize) -> (usize, f64) {
        match self {
            Self::Amounts(values) => (0, values[row]),
            Self::Classes(codes, _) => (codes[row] as usize, 1.0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Growth {
    pub depth: usize,
    pub min_leaf: usize,
    /// How many columns, drawn afresh, compete for each split. Those that cannot split the node are not counted.
    pub columns_per_split: usize,
}

pub struct Grown {
    pub tree: DecisionTree,
    /// One for each split of the tree.
    pub records: Vec<SplitRecord>,
    /// The mean of each output in each leaf.
    means: Vec<f64>,
    outputs: usize,
}

pub struct SplitRecord {
    pub column: usize,
    /// The fall in squared error.
    pub gain: f64,
    /// The root's is 0.
    pub depth: usize,
    last_left_bin: u8,
    missing_left: bool,
}

impl SplitRecord {
    #[inline(always)]
    pub(super) fn goes_left(&self, bin: u8) -> bool {
        (bin <= self.last_left_bin) | ((bin == MISSING) & self.missing_left)
    }
}

impl Grown {
    /// The mean amount, or each class's share, for a row whose `bin` in each column is given.
    #[inline]
    pub fn predict(&self, mut bin: impl FnMut(usize) -> u8) -> &[f64] {
        self.mean(self.tree.descend(|index, split| self.records[index].goes_left(bin(split.column))))
    }

    #[inline]
    pub(super) fn mean(&self, leaf: usize) -> &[f64] {
        &self.means[leaf * self.outputs..][..self.outputs]
    }
}

#[derive(Clone, Copy)]
struct Row {
    index: u32,
    /// Where in a cell `amount` is added.
    slot: u16,
    weight: u16,
    amount: f64,
}

/// Learns from each row as many times as its weight says. `salt` seeds the draws of columns.
pub fn grow(columns: &[&BinnedColumn], labels: Labels<'_>, weights: &[u16], growth: Growth, salt: u64) -> Grown {
    let row = |(index, &weight): (usize, &u16)| {
        let (output, value) = labels.output(index);
        Row { index: index as u32, slot: output as u16 + 1, weight, amount: value * f64::from(weight) }
    };
    let mut rows: Vec<Row> = weights.iter().enumerate().filter(|(_, weight)| **weight > 0).map(row).collect();
    let outputs = labels.outputs();
    let mut grower = Grower {
        columns,
        labels: labels.values(),
        growth,
        salt,
        draws: 0,
        order: (0..columns.len()).collect(),
        histogram: vec![0.0; BINS * (outputs + 1)],
        occupied: Vec::new(),
        spare: rows.clone(),
        grown: Grown { tree: DecisionTree { splits: Vec::new() }, records: Vec::new(), means: Vec::new(), outputs },
    };
    grower.node(&mut rows, 0);
    grower.grown
}

struct Grower<'a> {
    columns: &'a [&'a BinnedColumn],
    labels: &'a [f64],
    growth: Growth,
    salt: u64,
    draws: u64,
    order: Vec<usize>,
    /// All zeros between uses.
    histogram: Vec<f64>,
    occupied: Vec<u8>,
    spare: Vec<Row>,
    grown: Grown,
}

#[inline(always)]
fn add_row(cell: &mut [f64], row: &Row) {
    cell[0] += f64::from(row.weight);
    cell[if cell.len() == 2 { 1 } else { usize::from(row.slot) }] += row.amount;
}

impl Grower<'_> {
    /// Returns what its parent stores of it.
    fn node(&mut self, rows: &mut [Row], depth: usize) -> i32 {
        let mut whole = vec![0.0; self.grown.outputs + 1];
        rows.iter().for_each(|row| add_row(&mut whole, row));
        let label = |row: &Row| self.labels[row.index as usize];
        let open = depth < self.growth.depth
            && whole[0] >= 2.0 * self.growth.min_leaf as f64
            && rows.iter().any(|row| label(row) != label(&rows[0]));
        let Some(record) = open.then(|| self.best_split(rows, &whole, depth)).flatten() else {
            let leaf = self.grown.means.len() / self.grown.outputs;
            self.grown.means.extend(whole[1..].iter().map(|sum| sum / whole[0].max(1.0)));
            return !(leaf as i32);
        };
        let (left, right) = self.partition(rows, &record);
        let (index, SplitRecord { column, missing_left, .. }) = (self.grown.records.len(), &record);
        let below = self.columns[*column].cuts.get(usize::from(record.last_left_bin)).copied();
        self.grown.tree.splits.push(Split { column: *column, below, missing_left: *missing_left, children: [0; 2] });
        self.grown.records.push(record);
        self.grown.tree.splits[index].children = [self.node(left, depth + 1), self.node(right, depth + 1)];
        index as i32
    }

    /// Keeps the rows of each side in order, so that reading their bins sweeps forward through memory.
    fn partition<'r>(&mut self, rows: &'r mut [Row], record: &SplitRecord) -> (&'r mut [Row], &'r mut [Row]) {
        let (bins, mut left, mut right) = (&self.columns[record.column].bins, 0, 0);
        for at in 0..rows.len() {
            // Written to both sides, since a branch here could not be predicted.
            let row = rows[at];
            let goes_left = usize::from(record.goes_left(bins[row.index as usize]));
            (rows[left], self.spare[right]) = (row, row);
            (left, right) = (left + goes_left, right + 1 - goes_left);
        }
        rows[left..].copy_from_slice(&self.spare[..right]);
        rows.split_at_mut(left)
    }

    fn best_split(&mut self, rows: &[Row], whole: &[f64], depth: usize) -> Option<SplitRecord> {
        let (mut best, mut tried, count) = (None::<SplitRecord>, 0, self.order.len());
        let mut left = whole.to_vec();
        for place in 0..count {
            if self.growth.columns_per_split < count {
                self.draws += 1;
                self.order.swap(place, place + (random::word(self.salt, self.draws) % (count - place) as u64) as usize);
            }
            let column = self.order[place];
            // A width that the compiler knows lets it keep the sums in registers.
            let found = match *whole {
                [rows_in, sum] => self.split_on(column, rows, &[rows_in, sum], &mut [0.0; 2]),
                _ => self.split_on(column, rows, whole, &mut left),
            };
            let Some(found) = found else { continue };
            if best.as_ref().is_none_or(|best| found.gain > best.gain) {
                best = Some(SplitRecord { depth, ..found });
            }
            tried += 1;
            if tried == self.growth.columns_per_split {
                break;
            }
        }
        best
    }

    #[inline(always)]
    fn split_on(&mut self, column: usize, rows: &[Row], whole: &[f64], left: &mut [f64]) -> Option<SplitRecord> {
        let (width, min_leaf) = (whole.len(), self.growth.min_leaf as f64);
        self.fill(column, rows, width);
        let cell = |bin: u8| &self.histogram[usize::from(bin) * width..][..width];
        let present = self.occupied.strip_suffix(&[MISSING]).unwrap_or(&self.occupied);
        let has_missing = present.len() < self.occupied.len();
        let mut best: Option<(usize, f64, bool)> = None;
        for missing_left in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            left.fill(0.0);
            if missing_left {
                add(left, cell(MISSING));
            }
            if let Some((position, gain)) =
                best_cut(present.iter().map(|&bin| cell(bin)), left, whole, min_leaf, |_| true)
                && best.is_none_or(|best| gain > best.1)
            {
                best = Some((position, gain, missing_left));
            }
        }
        let record = best.map(|(position, gain, missing_left)| {
            // Bins that no row of this node has are shared between the sides.
            let last_left_bin =
                present.get(position + 1).map_or(MISSING - 1, |next| present[position].midpoint(next - 1));
            // Where no training row was missing, one that is follows the crowd.
            let crowd_left = || 2.0 * present[..=position].iter().map(|&bin| cell(bin)[0]).sum::<f64>() >= whole[0];
            let missing_left = if has_missing { missing_left } else { crowd_left() };
            SplitRecord { column, gain, depth: 0, last_left_bin, missing_left }
        });
        self.occupied.iter().for_each(|&bin| self.histogram[usize::from(bin) * width..][..width].fill(0.0));
        record
    }

    /// Sums the rows into the histogram, and lists the bins that they occupy.
    #[inline(always)]
    fn fill(&mut self, column: usize, rows: &[Row], width: usize) {
        let (bins, histogram) = (&self.columns[column].bins[..], &mut self.histogram[..BINS * width]);
        let mut count = |row: &Row| {
            let bin = usize::from(bins[row.index as usize]);
            add_row(&mut histogram[bin * width..][..width], row);
            bin
        };
        self.occupied.clear();
        if rows.len() >= FEW_ROWS {
            rows.iter().for_each(|row| _ = count(row));
            return self.occupied.extend((0..=MISSING).filter(|&bin| histogram[usize::from(bin) * width] > 0.0));
        }
        let mut touched = [0u64; BINS / 64];
        rows.iter().map(count).for_each(|bin| touched[bin / 64] |= 1 << (bin % 64));
        for (part, mut word) in (0..).zip(touched) {
            while word != 0 {
                self.occupied.push(64 * part + word.trailing_zeros() as u8);
                word &= word - 1;
            }
        }
    }
}
