//! Rows that do not match the header: long ones, short ones, and notes below the table.

use itertools::Itertools;

use super::chunks::Chunk;
use super::layout::Layout;
use super::rows::{Row, Rows, as_text};
use crate::io::input::limits::{self, excerpt};
use crate::io::input::spelling::{any_number, is_missing_word, is_typed};
use crate::{Error, Result};

/// What was put right in a file, or in a part of it.
#[derive(Default)]
pub struct Quirks {
    short_rows: usize,
    /// The lines of the first few.
    short_lines: Vec<usize>,
    notes: Vec<String>,
    /// Blank rows between the values of a single column.
    gaps: usize,
}

impl Quirks {
    /// Checks the rows that were just read, and takes the notes off the file's last.
    pub fn check(
        &mut self,
        rows: &mut Rows,
        chunk: &Chunk,
        layout: &Layout,
        line_at: &impl Fn(usize) -> usize,
    ) -> Result<()> {
        if chunk.is_last
            && rows.is_through()
            && let Some(last) = rows.rows.last().copied()
        {
            let notes = first_note(rows, layout);
            let notes = notes - usize::from(ends_in_totals(rows, &rows.rows[..notes], layout));
            let is_set_off = rows.rows[notes..].iter().any(|row| rows.follows_blank(row));
            let ends_file = || {
                line_at(last.offset)
                    + rows.cells(&last).map(|cell| super::text::line_ends(cell.as_bytes()).count()).sum::<usize>()
                    == line_at(chunk.text.len() - 1)
            };
            if chunk.lacks_line_end && last.width < layout.least_width && !is_set_off && ends_file() {
                let (line, width, least) = (line_at(last.offset), last.width, layout.least_width);
                return Err(Error::data(format!(
                    "it was cut off: line {line} has {width} of {least} cells, and no line end"
                )));
            }
            self.notes = rows.rows[notes..]
                .iter()
                .map(|row| excerpt(&rows.cells(row).filter(|cell| !cell.is_empty()).join(" ")))
                .collect();
            rows.rows.truncate(notes);
        }
        let width = layout.names.len();
        for row in &rows.rows {
            if row.width > width {
                limits::check_columns(row.width)
                    .map_err(|error| error.context(format!("line {}", line_at(row.offset))))?;
                if (width..row.width).any(|column| !rows.cell(row, column).is_empty()) {
                    return Err(Error::data(format!(
                        "line {} has {} cells, but the table has {width} columns: {}; a value that holds the delimiter needs quotes, \
                         and if the header or delimiter was mistaken, set `skip_rows`, `header` or `delimiter`",
                        line_at(row.offset),
                        row.width,
                        excerpt(rows.line(row))
                    )));
                }
            } else if row.width < layout.least_width {
                self.short_rows += 1;
                if self.short_lines.len() < SHOWN {
                    self.short_lines.push(line_at(row.offset));
                }
            }
            self.gaps += usize::from(width == 1 && rows.follows_blank(row));
        }
        Ok(())
    }

    pub fn merge(&mut self, later: Self) {
        self.short_rows += later.short_rows;
        self.short_lines.extend(later.short_lines);
        self.notes.extend(later.notes);
        self.gaps += later.gaps;
    }

    pub fn warnings(&self) -> Vec<String> {
        let listed =
            |shown: String, all: usize| if all > SHOWN { format!("{shown} and {} more", all - SHOWN) } else { shown };
        let mut warnings = Vec::new();
        if self.short_rows > 0 {
            let lines = listed(itertools::join(self.short_lines.iter().take(SHOWN), ", "), self.short_rows);
            let rows = if self.short_rows == 1 { "row on line" } else { "rows on lines" };
            warnings.push(format!("padded the short {rows} {lines} with missing values"));
        }
        if !self.notes.is_empty() {
            let notes = listed(itertools::join(self.notes.iter().take(SHOWN), ", "), self.notes.len());
            let noun = if self.notes.len() == 1 { "note" } else { "notes" };
            warnings.push(format!("passed over the {noun} {notes} below the last row"));
        }
        if self.gaps > 0 {
            warnings.push("passed over blank rows; in a file of one column, write a missing value as \"\"".to_owned());
        }
        warnings
    }
}

const SHOWN: usize = 5;

/// Whether the last row is labelled as a total, and has only numbers, of which one is at least the sum of those above.
fn ends_in_totals(rows: &Rows, table: &[Row], layout: &Layout) -> bool {
    const LABELS: [&str; 9] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "合計"];
    let [above @ .., last] = table else { return false };
    let cell = |row: &Row, column: usize| as_text(rows.cell(row, column));
    let is_label = |row: &Row| {
        LABELS.contains(&cell(row, layout.first_column.position).trim_end_matches(':').to_lowercase().as_str())
    };
    let mut others =
        (0..last.width).filter(|&column| column != layout.first_column.position && !cell(last, column).is_empty());
    let is_sum = |column: usize| {
        let (count, sum) = above
            .iter()
            .filter_map(|row| any_number(cell(row, column)))
            .fold((0, 0.0), |(count, sum), x| (count + 1, sum + x));
        count > 1 && sum > 0.0 && any_number(cell(last, column)).is_some_and(|total| total >= 0.999 * sum)
    };
    is_label(last)
        && !above.iter().any(is_label)
        && others.clone().all(|column| any_number(cell(last, column)).is_some())
        && others.any(is_sum)
}

/// The index from which the rows are notes.
fn first_note(rows: &Rows, layout: &Layout) -> usize {
    let lone_cell = |row: &Row| {
        rows.cells(row)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
            .exactly_one()
            .ok()
            .map(|(at, cell)| (at, cell.to_owned()))
    };
    let column = &layout.first_column;
    let is_in_first_column = |row: &&Row| lone_cell(row).is_some_and(|(position, _)| position <= column.position);
    if layout
        .is_named
        .iter()
        .filter(|named| **named)
        .count()
        .max(layout.least_width - column.position.min(layout.least_width))
        < 2
    {
        return rows.rows.len();
    }
    let candidates = rows.rows.len() - rows.rows.iter().rev().take_while(is_in_first_column).count();
    let starts_notes = |row: &Row| {
        let cell = lone_cell(row).unwrap_or_default().1;
        let is_value = is_typed(&cell) || is_missing_word(cell.as_bytes());
        if row.width < layout.least_width {
            return !is_value || rows.follows_blank(row);
        }
        let is_prose =
            cell.split(' ').count() > column.most_words.saturating_add(2) || cell.contains(": ") && !column.has_labels;
        // A spreadsheet pads a note with delimiters, so that it looks like a row whose other values are missing.
        !is_value && (column.is_typed || rows.follows_blank(row) && !column.has_blank_rows || is_prose)
    };
    (candidates..rows.rows.len()).find(|&index| starts_notes(&rows.rows[index])).unwrap_or(rows.rows.len())
}
