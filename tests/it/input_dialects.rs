//! Random tables in random dialects, and random damage to them. `PROPTEST_CASES` makes these a fuzzer.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, StringArray};
use arrow::datatypes::Date32Type;
use featmill::ErrorKind;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::input_support::*;

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: &'static str,
    line_end: &'static str,
    padding: &'static str,
    date_format: &'static str,
    missing: &'static str,
    title: &'static str,
    note: &'static str,
    /// All quoted, decimal commas, blank rows, an empty column, no last line end, titles and notes padded.
    habits: [bool; 6],
}

#[derive(Clone, Debug)]
struct Row {
    count: Option<i64>,
    cents: Option<i32>,
    day: Option<i32>,
    flag: Option<bool>,
    text: Option<String>,
}

fn dialect() -> impl Strategy<Value = Dialect> {
    let choices = (
        select(&[",", ";", "\t", "|"][..]),
        select(&["\n", "\r\n", "\r"][..]),
        select(&["", "", " "][..]),
        select(&["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %-d, %Y"][..]),
        select(&["", "NA", "null"][..]),
        select(&["", "\u{feff}", "Crab survey", "Crabs, north; 2026"][..]),
        select(&["", "Source: the harbour"][..]),
        any::<[bool; 6]>(),
    );
    choices.prop_map(|(delimiter, line_end, padding, date_format, missing, title, note, habits)| Dialect {
        delimiter,
        line_end,
        padding,
        date_format,
        missing,
        title,
        note,
        habits,
    })
}

/// The first row settles every column's type and reading.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    use prop::option::of;
    let row = (of(any::<i64>()), of(any::<i32>()), of(-30_000..40_000), of(any::<bool>()), of("[a1é,;|\t\"\n .]{1,8}"));
    let row = row.prop_map(|(count, cents, day, flag, text)| Row { count, cents, day, flag, text });
    let first = Row { count: Some(1), cents: Some(150), day: Some(30), flag: Some(true), text: Some("crab".into()) };
    prop::collection::vec(row, 0..12).prop_map(move |rows| std::iter::once(first.clone()).chain(rows).collect())
}

fn write(rows: &[Row], dialect: &Dialect) -> String {
    let Dialect { delimiter, line_end, padding, date_format, missing, title, note, habits } = *dialect;
    let [quotes_all, decimal_comma, blank_rows, empty_column, ends_abruptly, pads_remarks] = habits;
    let cell = |text: &str| {
        let needs_quotes = quotes_all || text.contains(delimiter) || text.contains(['"', '\n']) || text.trim() != text;
        format!(
            "{padding}{}{padding}",
            if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.to_owned() }
        )
    };
    let line =
        |cells: &[String]| cells.iter().map(|text| cell(text)).chain(empty_column.then(String::new)).join(delimiter);
    let remark = |text: &str| cell(text) + &delimiter.repeat(if pads_remarks { 5 } else { 0 });
    let mut lines = Vec::from_iter((title.len() > 3).then(|| remark(title)));
    lines.push(line(&["id", "count", "price", "day", "flag", "text"].map(String::from)));
    for (id, row) in rows.iter().enumerate() {
        let price =
            |cents| format!("{:.2}", f64::from(cents) / 100.0).replace('.', if decimal_comma { "," } else { "." });
        let day = |day| Date32Type::to_naive_date_opt(day).unwrap().format(date_format).to_string();
        let typed = [
            Some(id.to_string()),
            row.count.map(|n| n.to_string()),
            row.cents.map(price),
            row.day.map(day),
            row.flag.map(|b| b.to_string()),
        ];
        let cells = typed
            .into_iter()
            .map(|value| value.unwrap_or(missing.into()))
            .chain([row.text.clone().unwrap_or_default()]);
        lines.push(line(&cells.collect::<Vec<_>>()));
    }
    lines.extend((!note.is_empty()).then(|| remark(note)));
    let last_end = if ends_abruptly && note.is_empty() { "" } else { line_end };
    format!(
        "{}{}{last_end}",
        if title.len() == 3 { title } else { "" },
        lines.join(&line_end.repeat(1 + usize::from(blank_rows)))
    )
}

fn config() -> ProptestConfig {
    let usual = ProptestConfig::default();
    let rng_seed = if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..usual }
}

const SCRAPS: &[&str] = &[
    "",
    "\"",
    "\"\"",
    ",",
    ";",
    "\t",
    "|",
    " ",
    "\n",
    "\r",
    "\r\n",
    "\n\n",
    ".",
    "-",
    "+",
    "0",
    "99999999999999999999",
    "e",
    "e308",
    "%",
    "$",
    "€",
    "(",
    ")",
    "/",
    ":",
    "T12:00",
    " 1:00 PM",
    "+01:00",
    "Z",
    "年",
    "−",
    "\u{a0}",
    "\u{feff}",
    "NA",
    "inf",
    "sep=;\n",
    "1,234",
    "1.234",
];

const OPTIONS: &[&str] = &[
    "{}",
    "{}",
    "{}",
    "header: false",
    "header: true",
    "header: [a, b]",
    "quote: none",
    "quote: ';'",
    "delimiter: ' '",
    "skip_rows: 2",
    "decimal: ','",
    "date_format: '%d/%m/%Y'",
    "date_format: '%s'",
    "zone: Asia/Tokyo",
    "missing: [1, crab]",
    "encoding: gbk",
    "types: {count: float, price: int}",
    "types: {day: timestamp, text: bool}",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_table_in_any_dialect_reads_back(rows in rows(), dialect in dialect()) {
        let folder = Folder::new();
        let text = write(&rows, &dialect);
        folder.write("in.csv", &text);
        let dataset = folder.open("in.csv", "{}").map_err(|error| TestCaseError::fail(format!("{error} in {text:?}")))?;
        let columns: [(_, ArrayRef); 6] = [
            ("id", Arc::new(Int64Array::from_iter_values(0..rows.len() as i64))),
            ("count", Arc::new(rows.iter().map(|row| row.count).collect::<Int64Array>())),
            ("price", Arc::new(rows.iter().map(|row| Some(f64::from(row.cents?) / 100.0)).collect::<Float64Array>())),
            ("day", Arc::new(rows.iter().map(|row| row.day).collect::<Date32Array>())),
            ("flag", Arc::new(rows.iter().map(|row| row.flag).collect::<BooleanArray>())),
            ("text", Arc::new(rows.iter().map(|row| row.text.clone()).collect::<StringArray>())),
        ];
        prop_assert_eq!(dataset.schema().fields().len(), columns.len(), "{:?}", text);
        for (name, want) in columns {
            prop_assert_eq!(read(&dataset, name), Ok(want), "{} in {:?}", name, text);
        }
    }

    #[test]
    fn any_text_is_read_or_refused(
        (rows, dialect, from_scratch) in (rows(), dialect(), any::<bool>()),
        edits in prop::collection::vec((any::<Index>(), 0..4usize, select(SCRAPS)), 0..30),
        options in select(OPTIONS),
    ) {
        let mut text = if from_scratch { String::new() } else { write(&rows, &dialect) };
        for (place, removed, scrap) in edits.iter().take(if from_scratch { 30 } else { edits.len() / 5 }) {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + if from_scratch { 0 } else { *removed }), scrap);
        }
        let folder = Folder::new();
        folder.write("in.csv", &text);
        match folder.open("in.csv", options) {
            // What opens has been parsed, so that every value can be read.
            Ok(dataset) => for field in dataset.schema().fields() {
                prop_assert_eq!(read(&dataset, field.name()).map(|column| column.data_type().clone()), Ok(field.data_type().clone()), "{:?}", text);
            },
            Err(error) => prop_assert!(error.kind == ErrorKind::Recipe || error.to_string().contains("in.csv"), "{} in {:?}", error, text),
        }
    }
}
