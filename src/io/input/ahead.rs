//! Asks a server for a column's bytes before they are read, so that its delays overlap.

use std::collections::VecDeque;
use std::ops::Range;

use super::Dataset;
use super::bind::Source;
use super::table::Body;

const MOST_REQUESTS: usize = 32;

pub struct ReadAhead {
    column: usize,
    rows: Range<usize>,
    /// In bytes.
    allowance: u64,
    /// The first segment that is not planned yet.
    segment: usize,
    planned: VecDeque<Planned>,
    /// The first of `planned` that has not been asked for.
    next: usize,
}

struct Planned {
    table: usize,
    bytes: Range<u64>,
    /// An estimate, which takes all rows of a group to be of one size.
    end_row: usize,
}

impl ReadAhead {
    /// `segment` holds the first of `rows`.
    pub fn new(column: usize, rows: Range<usize>, segment: usize, allowance: usize) -> Self {
        Self { column, rows, allowance: allowance as u64, segment, planned: VecDeque::new(), next: 0 }
    }

    /// Says that the rows before `row` have been read.
    pub fn advance(&mut self, dataset: &Dataset, row: usize) {
        while row > self.rows.start && self.planned.pop_front_if(|piece| piece.end_row <= row).is_some() {
            self.next = self.next.saturating_sub(1);
        }
        let size = |piece: &Planned| piece.bytes.end - piece.bytes.start;
        let mut asked: u64 = self.planned.iter().take(self.next).map(size).sum();
        while self.next < MOST_REQUESTS {
            let Some(piece) = self.planned.get(self.next) else {
                if self.plan_segment(dataset) { continue } else { return }
            };
            asked += size(piece);
            if asked > self.allowance {
                return;
            }
            if let Body::Parquet(footer) = &dataset.tables[piece.table].body {
                footer.ask(piece.bytes.clone());
            }
            self.next += 1;
        }
    }

    /// False if there is none left.
    fn plan_segment(&mut self, dataset: &Dataset) -> bool {
        let Some(segment) = dataset.segments.get(self.segment).filter(|it| it.start < self.rows.end) else {
            return false;
        };
        self.segment += 1;
        let (table, source) = (segment.table, &dataset.columns[self.column].sources[segment.table]);
        let (Body::Parquet(footer), &Source::Field(field)) = (&dataset.tables[table].body, source) else { return true };
        let (first, rows) = (self.planned.len(), (segment.end - segment.start) as f64);
        for (bytes, share) in footer.pieces(segment.group, field) {
            let [start_row, end_row] = [share.start, share.end].map(|share| segment.start + (share * rows) as usize);
            self.planned.extend((start_row < self.rows.end).then_some(Planned { table, bytes, end_row }));
        }
        // A reader passes through the pages before its first row, but a long way to there is mostly known by heart.
        let before = self.planned.iter().skip(first).filter(|piece| piece.end_row <= self.rows.start);
        if before.map(|piece| piece.bytes.end - piece.bytes.start).sum::<u64>() > self.allowance / 2 {
            self.planned.retain(|piece| piece.end_row > self.rows.start);
        }
        self.planned.make_contiguous()[first..].sort_by_key(|piece| piece.end_row);
        true
    }
}
