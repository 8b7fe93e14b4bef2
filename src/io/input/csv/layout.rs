//! Finds a file's delimiter, titles and header.

use std::path::Path;

use itertools::Itertools;

use super::sample::Sample;
use super::text::{Text, line_ends};
use super::{Dialect, Settings};
use crate::io::input::limits::{self, MAX_ROW_BYTES, excerpt};
use crate::io::input::names;
use crate::io::input::spelling::{is_date, is_missing_word, is_typed};
use crate::{Error, Result};

const SAMPLE_BYTES: usize = 256 << 10;

pub struct Layout {
    pub dialect: Dialect,
    /// Empty for a file without rows or header.
    pub names: Vec<String>,
    /// A column that the header does not name is kept only if it has values.
    pub is_named: Vec<bool>,
    /// A row with fewer cells is short.
    pub least_width: usize,
    pub first_column: FirstColumn,
    pub warnings: Vec<String>,
}

/// What the first rows show that helps to tell a note from a row with one value.
#[derive(Default)]
pub struct FirstColumn {
    pub position: usize,
    pub is_typed: bool,
    pub most_words: usize,
    pub has_labels: bool,
    pub has_blank_rows: bool,
}

/// Leaves `text` at the first row of data.
pub fn find(text: &mut Text, settings: &Settings, path: &Path) -> Result<Layout> {
    text.fill(SAMPLE_BYTES)?;
    // A file to apply to need not have the lines that the training file had on top.
    let shows_header =
        |sample: Sample| sample.rows.get(sample.first).is_some_and(|head| settings.knows_all(&head.cells));
    if settings.skip_rows > 0
        && !(settings.is_replay && best_sample(&text.pending, settings.delimiter, settings).is_ok_and(shows_header))
    {
        skip_lines(text, settings.skip_rows)?;
    }
    text.fill(SAMPLE_BYTES)?;
    let mut delimiter = settings.delimiter;
    // Excel's way to state the delimiter.
    if let [b's', b'e', b'p', b'=', stated, b'\n' | b'\r', ..] = *text.pending.as_bytes()
        && Dialect::can_be(stated, settings.quote)
    {
        delimiter.get_or_insert(stated);
        skip_lines(text, 1)?;
    }
    let mut sample = loop {
        let sample = best_sample(&text.pending, delimiter, settings)?;
        let has_enough =
            sample.rows.len() >= sample.first + 10 || sample.rows.len() > 1 && text.pending.len() > 16 * SAMPLE_BYTES;
        if has_enough || text.is_through || text.pending.len() > MAX_ROW_BYTES {
            break sample;
        }
        text.fill((4 * text.pending.len()).min(MAX_ROW_BYTES + 1))?;
    };
    let mut layout = Layout {
        dialect: sample.dialect,
        names: settings.names.clone().unwrap_or_default(),
        is_named: Vec::new(),
        least_width: 0,
        first_column: FirstColumn::default(),
        warnings: Vec::new(),
    };
    let units = if settings.has_header && settings.options.missing.is_none() { sample.take_units() } else { None };
    let Some(head) = sample.rows.get(sample.first) else {
        layout.is_named = vec![true; layout.names.len()];
        return Ok(layout);
    };
    let table = &sample.rows[sample.first..];
    if sample.first > 0 {
        let titles = sample.rows[..sample.first].iter().take(5).map(|row| {
            excerpt(
                text.pending[row.offset..row.end]
                    .trim_end_matches(|c: char| c.is_whitespace() || c == char::from(sample.dialect.delimiter)),
            )
        });
        layout.warnings.push(format!("{}: passed over the title {}", path.display(), titles.format(", ")));
    }
    if let Some(units) = &units {
        layout.warnings.push(format!(
            "{}: passed over the units {} under the header",
            path.display(),
            excerpt(units.cells.join(" ").trim())
        ));
    }
    let reach = table.iter().map(|row| row.reach()).max().unwrap_or(0);
    let repeats_names = settings.names.as_ref().is_some_and(|names| *names == head.cells[..head.reach()]);
    if settings.has_header {
        if !settings.insists_on_header && !settings.knows_all(&head.cells) {
            check_header(&sample, text.line_at(head.offset), path, &mut layout.warnings)?;
        }
        layout.names.clone_from(&head.cells);
    } else if settings.names.is_none() {
        layout.names = vec![String::new(); table.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    } else if table.iter().all(|row| row.cells.len() < layout.names.len()) {
        return Err(Error::data(format!(
            "`header` lists {} names, but the rows have {}",
            layout.names.len(),
            crate::error::counted(reach, "value")
        )));
    }
    limits::check_columns(layout.names.len())?;
    layout.is_named = layout.names.iter().map(|name| !name.trim().is_empty()).collect();
    let named_reach = layout.is_named.iter().rposition(|named| *named).map_or(0, |last| last + 1);
    layout.least_width = named_reach.max(reach).min(layout.names.len());
    for (position, name) in layout.names.iter_mut().enumerate().filter(|(_, name)| name.trim().is_empty()) {
        *name = format!("column_{}", position + 1);
    }
    names::make_distinct(&mut layout.names, path, &mut layout.warnings);
    layout.first_column = first_column(&sample);
    let ends_line = |end: usize| end + usize::from(text.pending.as_bytes()[end - 1..].starts_with(b"\r\n"));
    text.take(if settings.has_header || repeats_names {
        ends_line(units.as_ref().unwrap_or(head).end)
    } else {
        head.offset
    });
    Ok(layout)
}

fn skip_lines(text: &mut Text, mut lines: usize) -> Result<()> {
    while lines > 0 && !(text.is_through && text.pending.is_empty()) {
        text.fill(text.pending.len() + SAMPLE_BYTES)?;
        // The last byte may be half a line end.
        let sure = text.pending.len() - usize::from(!text.is_through);
        match line_ends(text.pending.as_bytes()).take_while(|&end| end < sure).take(lines).enumerate().last() {
            Some((index, end)) => {
                lines -= index + 1;
                text.take(end + 1);
            }
            None => drop(text.take(text.pending.floor_char_boundary(sure))),
        }
    }
    Ok(())
}

fn best_sample(text: &str, delimiter: Option<u8>, settings: &Settings) -> Result<Sample> {
    let sample = |delimiter| Sample::new(text, Dialect { delimiter, quote: settings.quote }, settings.has_header);
    let occurs = |delimiter: &u8| {
        Dialect::can_be(*delimiter, settings.quote) && memchr::memchr(*delimiter, text.as_bytes()).is_some()
    };
    // A file to apply to need not have the training file's delimiter.
    match delimiter.map(sample) {
        Some(given) if given.fit().is_some() => return Ok(given),
        Some(given) if !settings.is_replay => return Ok(given.without_titles()),
        _ => {}
    }
    // Of equal fits the last wins: the rarer a character is in values, the later it comes.
    let fits = b",|;\t".iter().copied().filter(occurs).map(sample).filter_map(|sample| Some((sample.fit()?, sample)));
    let best = fits.max_by_key(|(fit, _)| *fit).map(|(_, best)| best);
    let whole_lines = match best {
        Some(best) if best.rows[0].cells.len() > 1 => return Ok(best),
        _ => sample(Dialect::NO_DELIMITER),
    };
    // `Jan 31, 2026` is one value.
    if let Some(best) = best.filter(|_| !whole_lines.is_typed_column(0)) {
        return Ok(best);
    }
    let mut others = b" :^~\x01".iter().copied().filter(occurs).map(sample);
    match others.find(|other| other.is_plainly_a_table() && !whole_lines.is_typed_column(0)) {
        Some(other) => {
            let delimiter = char::from(other.dialect.delimiter).to_string();
            Err(Error::data(format!(
                "its cells seem to be separated by {delimiter:?}; if so, set `delimiter` to that, and if not, to \",\""
            )))
        }
        None => Ok(whole_lines),
    }
}

/// Taking a row of data for the header would lose it.
fn check_header(sample: &Sample, line: usize, path: &Path, warnings: &mut Vec<String>) -> Result<()> {
    let head = &sample.rows[sample.first];
    let names_typed_column = |(column, cell): (usize, &String)| {
        !cell.is_empty() && !is_typed(cell) && !is_missing_word(cell.as_bytes()) && sample.is_typed_column(column)
    };
    if head.typed == 0 || head.cells.iter().enumerate().any(names_typed_column) {
        return Ok(());
    }
    let typed = || head.cells.iter().filter(|cell| is_typed(cell));
    let integers: Option<Vec<i32>> = typed().map(|cell| cell.parse().ok()).collect();
    let are_labels = match integers {
        Some(years) if years.iter().all(|year| (1800..2200).contains(year)) => years.iter().all_unique(),
        Some(positions) => {
            positions.len() > 1 && positions.iter().copied().eq(0..head.typed as i32)
                || positions.len() > 3 && positions.into_iter().eq(1..=head.typed as i32)
        }
        None => {
            head.typed > 1
                && typed().all(|cell| is_date(cell))
                && !sample.rows[sample.first + 1..].iter().any(|row| row.cells.iter().any(|cell| is_date(cell)))
        }
    };
    let shown = excerpt(&head.cells.iter().take(30).join(", "));
    if !are_labels {
        return Err(Error::data(format!(
            "line {line} looks like data, not a header: {shown}; set `header` to false or a list of names, or to true if it is one"
        )));
    }
    warnings.push(format!("{}: took line {line} for the header: {shown}; if it is data, set `header`", path.display()));
    Ok(())
}

fn first_column(sample: &Sample) -> FirstColumn {
    let table = &sample.rows[sample.first..];
    let position = table.iter().filter_map(|row| row.cells.iter().position(|cell| !cell.is_empty())).min().unwrap_or(0);
    let full_rows = || table.iter().skip(1).filter(|row| row.filled > 1);
    FirstColumn {
        position,
        is_typed: sample.is_typed_column(position),
        most_words: full_rows().map(|row| row.cell(position).split(' ').count()).max().unwrap_or(usize::MAX),
        has_labels: full_rows().all(|row| row.cell(position).is_empty())
            || full_rows().any(|row| row.cell(position).contains(": ")),
        has_blank_rows: full_rows().skip(1).any(|row| row.follows_blank) || full_rows().all(|row| row.follows_blank),
    }
}
