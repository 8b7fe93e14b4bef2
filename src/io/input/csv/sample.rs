//! A file's first rows under one dialect: where its header is, and how well the dialect fits.

use itertools::Itertools;

use super::Dialect;
use super::chunks::has_stray_quote;
use super::rows::Rows;
use super::tokeniser::Quoting;
use crate::io::input::spelling::{is_missing_word, is_typed};

const SAMPLE_ROWS: usize = 200;

pub struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<SampleRow>,
    /// The rows before this one are titles.
    pub first: usize,
    has_stray_quote: bool,
    /// Some delimiter has a space after it, as a comma in a sentence has.
    is_spaced: bool,
}

pub struct SampleRow {
    pub offset: usize,
    /// Where the next row may start.
    pub end: usize,
    pub cells: Vec<String>,
    pub follows_blank: bool,
    /// How many cells are not empty, and how many of those are numbers, dates or booleans.
    pub filled: usize,
    pub typed: usize,
}

impl SampleRow {
    /// The position after its last value.
    pub fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn first_value(&self) -> &str {
        self.cells.iter().find(|cell| !cell.is_empty()).map_or("", String::as_str)
    }
}

impl Sample {
    pub fn new(text: &str, dialect: Dialect, has_header: bool) -> Self {
        let mut reader = Rows::new(text, dialect, Quoting::UNKNOWN);
        let mut rows = Vec::new();
        while rows.len() < SAMPLE_ROWS {
            reader.read(text.len(), 1);
            let Some(row) = reader.rows.first() else { break };
            let cells: Vec<_> = reader.cells(row).map(str::to_owned).collect();
            let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
            let typed = cells.iter().filter(|cell| is_typed(cell)).count();
            let (offset, end, follows_blank) = (row.offset, reader.position(), reader.follows_blank(row));
            rows.push(SampleRow { offset, end, cells, follows_blank, filled, typed });
        }
        let first = if has_header { header_row(&rows) } else { first_data_row(&rows) };
        let table = rows.get(first).zip(rows.last()).map_or(0..0, |(first, last)| first.offset..last.end);
        let table = &text.as_bytes()[table];
        let is_spaced = memchr::memmem::find(table, &[dialect.delimiter, b' ']).is_some();
        Self { dialect, rows, first, has_stray_quote: has_stray_quote(table, dialect), is_spaced }
    }

    /// For a delimiter that the first rows lack: they are then one column, and a later row that has it is too long.
    pub fn without_titles(self) -> Self {
        Self { first: one_column_header(&self.rows), ..self }
    }

    /// From the header to the last row that has a delimiter.
    fn table(&self) -> &[SampleRow] {
        let end = self.rows.iter().rposition(|row| row.cells.len() > 1).map_or(0, |last| last + 1);
        self.rows.get(self.first..end).unwrap_or_default()
    }

    /// Larger is better. `None` if the delimiter is more likely a part of the values in a single column.
    pub fn fit(&self) -> Option<(bool, isize, usize)> {
        let table = self.table();
        let head = table.first().filter(|head| head.cells.len() > 1)?;
        if self.rows[0].cells.len() == 1 && self.is_rather_one_column(table) {
            return None;
        }
        let width = head.cells.len();
        let points = table.iter().map(|row| match row.cells.len() {
            1 => -2,
            cells if cells < width => 1,
            _ if row.reach() > width => -1,
            _ => 2,
        });
        let share_typed = 1000 * table.iter().map(|row| row.typed).sum::<usize>()
            / table.iter().map(|row| row.cells.len()).sum::<usize>();
        Some((!self.has_stray_quote, points.sum(), share_typed))
    }

    /// Lone cells on top are either titles, or a single column's header and its first values.
    fn is_rather_one_column(&self, table: &[SampleRow]) -> bool {
        let head = &table[0];
        let stands_out = head.follows_blank || head.typed == 0 && table.iter().any(|row| row.typed > 0);
        let has_values_above = self.rows[..self.first].iter().any(|row| row.typed > 0);
        if !head.follows_blank && head.typed == head.filled || (has_values_above || self.is_spaced) && !stands_out {
            return true;
        }
        let lone = self.rows.iter().filter(|row| row.cells.len() == 1).count();
        if table.iter().any(|row| row.cells.len() == 1) {
            return self.rows.len() < if stands_out && !self.is_spaced { 3 * lone } else { 5 * lone };
        }
        let is_even = table.len() > 1 && table.iter().map(|row| row.cells.len()).all_equal();
        !stands_out && !is_even && self.rows.len() < 2 * lone
    }

    /// Whether all rows have one number of cells, at least three, with numbers among them.
    pub fn is_plainly_a_table(&self) -> bool {
        let widths = self.rows.iter().map(|row| row.filled).all_equal_value();
        self.rows.len() >= 3 && widths.is_ok_and(|width| width >= 3) && self.rows[1..].iter().all(|row| row.typed > 0)
    }

    /// Takes out a row of units under the header: it has words over several columns of numbers, and nothing elsewhere.
    pub fn take_units(&mut self) -> Option<SampleRow> {
        let (units, below) = self.rows.get(self.first + 1..)?.split_first()?;
        let mut filled = units.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let is_unit = |(column, cell): (usize, &String)| {
            !is_missing_word(cell.as_bytes()) && are_typed(below.iter().filter(|row| row.filled > 1), column)
        };
        (units.typed == 0 && units.filled > 1 && below.len() >= 3 && filled.all(is_unit))
            .then(|| self.rows.remove(self.first + 1))
    }

    pub fn is_typed_column(&self, column: usize) -> bool {
        are_typed(
            self.rows.iter().skip(self.first + 1).filter(|row| row.filled > 1 || self.dialect.is_one_column()),
            column,
        )
    }
}

fn header_row(rows: &[SampleRow]) -> usize {
    let Some(first) = rows.iter().position(|row| row.filled > 1) else {
        return rows.iter().position(|row| row.cells.len() > 1).unwrap_or_else(|| one_column_header(rows));
    };
    if let Some(header) = header_under_wide_titles(&rows[first..]) {
        return first + header;
    }
    // A header may name just one column, as in `,weight` above an index and a value.
    let row = &rows[first];
    let Some(above) = rows[..first].last().filter(|above| above.cells.len() >= row.reach()) else { return first };
    let is_data = row.typed == row.filled || is_typed(row.first_value()) && !row.follows_blank;
    let is_second_of_two = !row.follows_blank && row.reach() == 2 && (row.typed > 0 || above.reach() == 2);
    first - usize::from(is_data || is_second_of_two)
}

/// Titles may hold the delimiter too: `Exported, 3 March`. They are narrower than a header that is plainly one.
fn header_under_wide_titles(rows: &[SampleRow]) -> Option<usize> {
    let top = &rows[0];
    let mut widest = 0;
    for (index, (title, row)) in rows.iter().tuple_windows().enumerate().take(30) {
        if title.filled > 1 && title.typed == title.filled {
            return None;
        }
        widest = widest.max(title.reach());
        if row.typed > 0 || row.filled <= widest {
            continue;
        }
        let below = &rows[index + 2..];
        let is_set_off =
            row.follows_blank && below.first().is_some_and(|next| !next.follows_blank || row.filled > widest + 1);
        let heads_typed_column = (0..row.reach()).any(|column| {
            !row.cell(column).is_empty()
                && !is_missing_word(row.cell(column).as_bytes())
                && are_typed(below.iter().filter(|row| row.filled > 1), column)
        });
        let has_data_below = heads_typed_column && below.iter().any(|next| next.reach() > widest);
        let is_under_names = top.typed == 0 && top.cells.len() >= row.reach() && top.filled + 1 >= row.filled;
        if is_set_off || has_data_below && !is_under_names {
            return Some(index + 1);
        }
    }
    None
}

/// Whether the rows have values in this column, all of them numbers, dates or booleans.
fn are_typed<'a>(rows: impl Iterator<Item = &'a SampleRow>, column: usize) -> bool {
    let mut values = rows
        .map(|row| row.cell(column))
        .filter(|cell| !cell.is_empty() && !is_missing_word(cell.as_bytes()))
        .peekable();
    values.peek().is_some() && values.all(is_typed)
}

/// In a single column, only a blank row tells titles from values.
fn one_column_header(rows: &[SampleRow]) -> usize {
    let mut after_blank = rows.iter().enumerate().skip(1).filter(|(_, row)| row.follows_blank);
    match (after_blank.next(), after_blank.next()) {
        (Some((index, row)), None)
            if rows[..=index].iter().all(|row| row.typed == 0)
                && row.filled > 0
                && rows.get(index + 1).is_some_and(|next| next.typed > 0) =>
        {
            index
        }
        _ => 0,
    }
}

/// Without a header, lone cells on top are titles only if a blank row sets them off.
fn first_data_row(rows: &[SampleRow]) -> usize {
    let first = rows.iter().position(|row| row.filled > 1).unwrap_or(0);
    let is_set_off =
        rows.get(first).is_some_and(|row| row.follows_blank) && rows[..first].iter().all(|row| row.typed == 0);
    if is_set_off { first } else { 0 }
}
