//! CSV input: layouts, spellings, options and replay.

use std::io::Write;
use std::sync::Arc;

use featmill::ErrorKind::{Data, Recipe};
use featmill::Result;
use featmill::io::input::{Dataset, InputOptions, Reading, Wanted};
use featmill::resources::Resources;

use crate::input_support::*;

const CLEAN: &str =
    "id,name,weight,caught,roe\n0,Åsa,1.5,2026-01-31,true\n1,\"Li, Bo \",20.25,2026-02-01,false\n2,,,,\n";

fn open(content: impl AsRef<[u8]>, options: &str) -> Result<Arc<Dataset>> {
    let folder = Folder::new();
    folder.write("in.csv", content);
    folder.open("in.csv", options)
}

/// Every column as `name Type: values`.
fn table(dataset: &Arc<Dataset>) -> Vec<String> {
    dataset.schema().fields().iter().map(|field| format!("{} {}", field.name(), shown(dataset, field.name()))).collect()
}

/// A semicolon file with these cells, separated by bars, under `x`.
fn column(cells: &str) -> String {
    cells.split('|').enumerate().fold("id;x\n".to_owned(), |file, (id, cell)| format!("{file}{id};{cell}\n"))
}

#[track_caller]
fn assert_warned(dataset: &Dataset, words: &[&str]) {
    let warnings = dataset.warnings().join("\n");
    assert!(words.iter().all(|word| warnings.contains(word)), "{warnings:?} lacks one of {words:?}");
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let clean = open(CLEAN, "{}").unwrap();
    let want = [
        "id Int64: 0|1|2",
        "name Utf8: Åsa|Li, Bo |~",
        "weight Float64: 1.5|20.25|~",
        "caught Date32: 2026-01-31|2026-02-01|~",
        "roe Boolean: true|false|~",
    ];
    assert_eq!((table(&clean), clean.warnings()), (want.map(String::from).to_vec(), vec![]));
    let with = |delimiter: &str| CLEAN.replace(',', delimiter).replace(&format!("Li{delimiter}"), "Li,");
    let texts = [
        with(";"),
        with(";").replace('.', ","),
        with("\t"),
        with("|"),
        with(" , "),
        format!("sep=;\n{}", with(";")),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', "\n,,,,\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.lines().map(|line| format!(",{line}\n")).collect(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Crab survey\nExported in March\n\n{CLEAN}"),
        format!("Crab survey,,,,\n{CLEAN}"),
        format!("Report,,,,\nDate:,2026-03-01,,,\n,,,,\n{CLEAN}"),
        format!("Crab survey, north\nExported,2026-03-01\n{CLEAN}"),
        format!("Crab survey, north\nMarch, April\n{}", with(";")),
        format!("{CLEAN}Source: the harbour\n"),
        format!("{CLEAN}Source: the harbour,,,,\n"),
        format!("{CLEAN}\n2026"),
        format!("{CLEAN}Total,,21.75,,\n\nSource: the harbour"),
    ];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let packed = [gzip.finish().unwrap(), zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()];
    for content in texts.map(String::into_bytes).into_iter().chain([utf16]).chain(packed.clone()) {
        let text = String::from_utf8_lossy(&content);
        assert_eq!(table(&open(&content, "{}").unwrap_or_else(|error| panic!("{text}: {error}"))), want, "{text}");
    }
    for content in packed {
        assert_refused(open(&content[..content.len() - 6], "{}"), Data, &["in.csv", "cut off"]);
    }
    assert_warned(
        &open(format!("Crab survey\n{CLEAN}\nBy the harbour\n"), "{}").unwrap(),
        &["`Crab survey`", "`By the harbour`"],
    );
}

#[test]
fn spellings_count_when_the_whole_column_agrees() {
    let cases = [
        ("00123|456", "Utf8: 00123|456"),
        ("+4712345678|+4687654321", "Utf8: +4712345678|+4687654321"),
        ("9223372036854775807|-1|+2", "Int64: 9223372036854775807|-1|2"),
        ("18446744073709551615|1", "UInt64: 18446744073709551615|1"),
        ("18446744073709551615|-1", "Utf8: 18446744073709551615|-1"),
        ("123456789012345678901|1.5", "Utf8: 123456789012345678901|1.5"),
        ("1e3|.5|2.|-inf|-0", "Float64: 1000.0|0.5|2.0|-inf|0.0"),
        ("15363e12|1e999", "Utf8: 15363e12|1e999"),
        ("1,5|20,25", "Float64: 1.5|20.25"),
        ("0,5|1,2345678901234567|-2", "Float64: 0.5|1.2345678901234567|-2.0"),
        ("1,234|7.25", "Float64: 1234.0|7.25"),
        ("1.234|7,25", "Float64: 1234.0|7.25"),
        ("1.234|0.567", "Float64: 1.234|0.567"),
        ("1,234.5|7.25", "Float64: 1234.5|7.25"),
        ("1.234.567|1.000", "Int64: 1234567|1000"),
        ("1 234,5|1'000|−2", "Float64: 1234.5|1000.0|-2.0"),
        ("12,34,567|5", "Int64: 1234567|5"),
        ("$1,200|-$5|($7)", "Int64: 1200|-5|-7"),
        ("12,50 €|3,00- €", "Float64: 12.5|-3.0"),
        ("$5|€5", "Utf8: $5|€5"),
        ("83.7%|5 %|0", "Float64: 0.837|0.05|0.0"),
        ("5%|5", "Utf8: 5%|5"),
        ("1.5|2,5", "Utf8: 1.5|2,5"),
        ("1.2.10|1.3.11", "Utf8: 1.2.10|1.3.11"),
        ("7|NA|n/a|nan|NULL|None|#N/A|?|", "Int64: 7|~|~|~|~|~|~|~|~"),
        ("SE|NA|null|", "Utf8: SE|NA|null|~"),
        ("NA|NA", "Utf8: NA|NA"),
        ("TRUE|?|False", "Boolean: true|~|false"),
        ("yes|no", "Utf8: yes|no"),
        ("31/01/2026|3/4/2026|N/A", "Date32: 2026-01-31|2026-04-03|~"),
        ("01-31-2026|03-04-2026", "Date32: 2026-01-31|2026-03-04"),
        ("31.01.26|01.01.99", "Date32: 2026-01-31|1999-01-01"),
        ("31/01/2026|01/31/2026", "Utf8: 31/01/2026|01/31/2026"),
        (
            "3 Jan 2026|04-FEB-26|Sunday, March 1st, 2026|2026年4月2日",
            "Date32: 2026-01-03|2026-02-04|2026-03-01|2026-04-02",
        ),
        ("2026-02-30|2026-02-28", "Utf8: 2026-02-30|2026-02-28"),
        (
            "2026-01-31|1/31/2026 12:05 AM|2026-01-31T13:00:01.5",
            "Timestamp(µs): 2026-01-31T00:00:00|2026-01-31T00:05:00|2026-01-31T13:00:01.500",
        ),
        (
            "2026-01-31 01:00+01:00|2026-01-31T02:00:00Z",
            "Timestamp(µs, \"UTC\"): 2026-01-31T00:00:00Z|2026-01-31T02:00:00Z",
        ),
        ("2026-01-31 01:00:00.123456789", "Timestamp(ns): 2026-01-31T01:00:00.123456789"),
    ];
    for (cells, want) in cases {
        assert_eq!(shown(&open(column(cells), "{}").unwrap_or_else(|error| panic!("{cells}: {error}")), "x"), want);
    }
}

#[test]
fn two_readings_are_refused_until_something_settles_them() {
    assert_refused(open(column("7|1,234"), "{}"), Data, &["line 3", "`x`", "`decimal`"]);
    assert_refused(open(column("1.234"), "{}"), Data, &["`decimal`"]);
    assert_refused(open(column("01/01/2026|03/04/2026"), "{}"), Data, &["line 3", "`x`", "`date_format`"]);
    assert_refused(open(column("2026-01-01 10:00Z|2026-01-01 11:00"), "{}"), Data, &["`x`", "`zone`"]);
    assert_refused(open(column("2025-10-26 02:30"), "zone: Europe/Berlin"), Data, &["`x`", "02:30"]);
    assert_eq!(shown(&open("id,x\n0,1.234\n", "{}").unwrap(), "x"), "Float64: 1.234");
    assert_eq!(shown(&open("w;x\n0,5;1,234\n", "{}").unwrap(), "x"), "Float64: 1.234");
    assert_eq!(shown(&open("w,x\n0.5,\"1,234\"\n", "{}").unwrap(), "x"), "Int64: 1234");
}

#[test]
fn options_say_what_the_file_cannot() {
    let cases = [
        (column("1,234"), "decimal: ','", "Float64: 1.234"),
        (column("1,234"), "decimal: '.'", "Int64: 1234"),
        (column("1,234"), "types: {x: int}", "Int64: 1234"),
        (column("03/04/2026"), "date_format: '%m/%d/%Y'", "Date32: 2026-03-04"),
        (column("20260403|20260131"), "date_format: '%Y%m%d'", "Date32: 2026-04-03|2026-01-31"),
        (column("14102100"), "date_format: {X: '%y%m%d%H'}", "Timestamp(µs): 2014-10-21T00:00:00"),
        (
            column("2026-07-01 12:00"),
            "zone: Europe/Berlin",
            "Timestamp(µs, \"Europe/Berlin\"): 2026-07-01T12:00:00+02:00",
        ),
        (column("007|2.0"), "types: {x: int}", "Int64: 7|2"),
        (column("12|1.50"), "types: {x: string}", "Utf8: 12|1.50"),
        (column("Yes|0"), "types: {x: bool}", "Boolean: true|false"),
        (column("-200,0|4,5|lost"), "missing: [-200, lost]", "Float64: ~|4.5|~"),
        (column("0|4"), "missing: {x: 0}", "Int64: ~|4"),
        ("id:x\n0:a,b\n".into(), "delimiter: ':'", "Utf8: a,b"),
        ("0,a\n1,b\n".into(), "header: [id, x]", "Utf8: a|b"),
        ("made,today\nid,x\n0,a\n".into(), "skip_rows: 1", "Utf8: a"),
        ("id\tx\n0\t\"a\n1\tb\"\n".into(), "quote: none", "Utf8: \"a|b\""),
        ("id,x\n0,'a,b'\n".into(), "quote: \"'\"", "Utf8: a,b"),
    ];
    for (content, options, want) in cases {
        assert_eq!(
            shown(&open(content, options).unwrap_or_else(|error| panic!("{options}: {error}")), "x"),
            want,
            "{options}"
        );
    }
    assert_refused(open(column("1|many"), "types: {x: int}"), Data, &["line 3", "`many`", "`missing`"]);
    assert_refused(open(column("1|2.5"), "types: {x: int}"), Data, &["`2.5`", "`x`"]);
    for options in ["types: {y: int}", "delimiter: ab", "encoding: klingon", "zone: Mars", "date_format: dd/mm"] {
        assert_refused(open(column("1"), options), Recipe, &[options.split(':').next().unwrap()]);
    }
}

#[test]
fn options_come_as_pairs_too() {
    let pairs = [
        "delimiter=|",
        "decimal=,",
        "date_format=%d/%m/%Y",
        "header=a,b",
        "missing=[-200, lost]",
        "skip_rows=2",
        "types.a=int",
        "types.b=text",
    ];
    let yaml = "{delimiter: '|', decimal: ',', date_format: '%d/%m/%Y', header: [a, b], missing: [-200, lost], skip_rows: 2, types: {a: int, b: text}}";
    assert_eq!(InputOptions::from_pairs(&pairs).unwrap(), serde_yaml::from_str(yaml).unwrap());
    for pair in ["delimiter", "delimeter=;", "skip_rows=two", "types={a"] {
        assert_refused(InputOptions::from_pairs(&[pair]), Recipe, &[pair]);
    }
}

#[test]
fn headers_are_found_and_completed() {
    let cases: &[(&str, &str, &[&str])] = &[
        (",x\n0,a\n", "{}", &["column_1 Int64: 0", "x Utf8: a"]),
        ("x,x, x_2 \n1,2,3\n", "{}", &["x Int64: 1", "x_3 Int64: 2", "x_2 Int64: 3"]),
        ("land,2025,2026\nSE,1,2\n", "{}", &["land Utf8: SE", "2025 Int64: 1", "2026 Int64: 2"]),
        ("a,1\nb,2\n", "header: false", &["column_1 Utf8: a|b", "column_2 Int64: 1|2"]),
        ("price\n1,5\n2,25\n", "{}", &["price Float64: 1.5|2.25"]),
        ("note\nhello\nhi, there\nbye\n", "{}", &["note Utf8: hello|hi, there|bye"]),
        ("x\n1\n\"\"\n2\n", "{}", &["x Int64: 1|~|2"]),
        ("firm,x\nBP,2\nEni,3\nTotal,4\n", "{}", &["firm Utf8: BP|Eni|Total", "x Int64: 2|3|4"]),
        ("day\nJan 31, 2026\nFeb 1, 2026\n", "{}", &["day Date32: 2026-01-31|2026-02-01"]),
        ("Title\nSubtitle\nx,y\na,b\nNote\n", "{}", &["x Utf8: a", "y Utf8: b"]),
        ("x\nLi, Bo\nEk, Al\n", "{}", &["x Utf8: Li, Bo|Ek, Al"]),
        ("x,y\nBo,1\nAl Li,\n", "{}", &["x Utf8: Bo|Al Li", "y Int64: 1|~"]),
        ("x,y\nBo,1\nSource: the harbour,\n", "{}", &["x Utf8: Bo", "y Int64: 1"]),
        ("k,x,y\n,kg,cm\na,1,2\nb,3,4\nc,5,6\n", "{}", &["k Utf8: a|b|c", "x Int64: 1|3|5", "y Int64: 2|4|6"]),
        (
            "k,x,y\nz,off,off\na,1,2\nb,3,4\nc,5,6\n",
            "{}",
            &["k Utf8: z|a|b|c", "x Utf8: off|1|3|5", "y Utf8: off|2|4|6"],
        ),
        ("sep=\r\na\r\n", "{}", &["sep= Utf8: a"]),
        ("x,y\n", "{}", &["x Utf8: ", "y Utf8: "]),
        ("", "{}", &[]),
    ];
    for &(content, options, want) in cases {
        assert_eq!(table(&open(content, options).unwrap()), want, "{content}");
    }
    assert_refused(open("note\nhello\nhi, there\nbye\n", "delimiter: ','"), Data, &["line 3"]);
    assert_refused(open("a,1.5\nb,2\n", "{}"), Data, &["line 1", "`header`"]);
    assert_refused(open("a 1 x\nb 2 y\nc 3 z\n", "{}"), Data, &["`delimiter`"]);
}

#[test]
fn broken_rows_are_padded_or_refused_by_line() {
    let padded = open("id,a,b\n0,\"1\n\",2\n1,3\n2,4,5\n3\n", "{}").unwrap();
    assert_eq!(shown(&padded, "b"), "Int64: 2|~|5|~");
    assert_warned(&padded, &["lines 4, 6"]);
    let cases: [(&[u8], &[&str]); 11] = [
        (b"a,b\n1,2\n\nc,d,e\nx,2,3\n", &["line 4", "3 cells"]),
        (b"a,b\nBo,x,y\nAl,2,z\nEk,v,w\n", &["line 2", "3 cells"]),
        (b"id,a,b\n0,1,2\n1,3", &["line 3", "cut off"]),
        (b"id,a,b\n0,1,2\nBo", &["line 3", "cut off"]),
        (b"id,a\r0,1\r1,\"two\r", &["line 3", "never closes"]),
        (b"id,a\r\n0,1\r\n1,2,3\r\n", &["line 3", "3 cells"]),
        (b"id,a\n0,1,2\n1,3,4\n", &["line 2", "3 cells"]),
        (b"id,a\n0,\"Big\" Jim\n", &["line 2", "`quote: none`"]),
        (b"id,a\n0,Bo\n1,\xc5sa\n", &["line 3", "`encoding`"]),
        (b"i\0d\0\n\0", &["line 1", "`encoding: utf-16le`"]),
        (b"PK\x03\x04", &["Excel"]),
    ];
    for (content, words) in cases {
        assert_refused(open(content, "{}"), Data, words);
    }
    assert_eq!(shown(&open(b"id,a\n1,\xc5sa\n", "encoding: windows-1252").unwrap(), "a"), "Utf8: Åsa");
    assert_refused(open("a,".repeat(100_001) + "\n", "{}"), Data, &["limit is 100000"]);
}

#[test]
fn a_few_words_among_numbers_are_quoted() {
    assert_warned(
        &open(column("1|2|lost|3|-|lost|4"), "{}").unwrap(),
        &["`x`", "`lost` (line 4", "`-` (line 6", "`missing`"],
    );
    assert_eq!(open(column("a|b|1"), "{}").unwrap().warnings(), Vec::<String>::new());
}

#[test]
fn the_last_row_of_a_large_file_still_decides_types() {
    let filler = "y".repeat(1000);
    let rows: String = (0..5000).map(|row| format!("{row};1.50;1.234;NA;\"{filler}\n\"\n")).collect();
    let dataset = open(format!("a;b;c;d;e\n{rows}0.5;many;2,5;2026-01-31;z\n"), "{}").unwrap();
    let ends = |name| {
        let all = shown(&dataset, name);
        format!("{} {}", all.split('|').next().unwrap(), all.rsplit('|').next().unwrap())
    };
    assert_eq!(
        ["a", "b", "c", "d"].map(ends),
        ["Float64: 0.0 0.5", "Utf8: 1.50 many", "Float64: 1234.0 2.5", "Date32: ~ 2026-01-31"]
    );
    assert_warned(&dataset, &["`many` (line 10002"]);
}

#[test]
fn types_come_from_all_files_and_layouts_from_each() {
    let folder = Folder::new();
    folder.write("in/a.csv", "k,x,day\n1,1.5,03/04/2026\n");
    folder.write("in/b.csv", "Title\nx;day;k\n2,5;31/01/2026;007\n");
    let dataset = folder.open("in", "{}").unwrap();
    assert_eq!(table(&dataset), ["k Utf8: 1|007", "x Float64: 1.5|2.5", "day Date32: 2026-04-03|2026-01-31"]);
}

#[test]
fn replay_keeps_the_fitted_types_and_readings() {
    let replay = |fit: &str, new: &str, any_number: bool| {
        let fitted = open(column(fit), "{}").unwrap();
        let reading: Reading = serde_json::from_str(&serde_json::to_string(&fitted.reading()).unwrap()).unwrap();
        let data_type = fitted.schema().field(1).data_type().clone();
        let folder = Folder::new();
        let path = folder.write("new.tsv", column(new).replace(';', "\t").replace("id\tx", "id\t X"));
        let wanted = [Wanted { name: "x".into(), data_type, any_number, required: true }];
        Dataset::open_as(&[path], &reading, &wanted, &Resources::default())
            .map(|dataset| shown(&Arc::new(dataset), "x"))
    };
    let cases = [
        ("00123", "456", "Utf8: 456"),
        ("SE", "NA", "Utf8: NA"),
        ("31/01/2026", "03/04/2026", "Date32: 2026-04-03"),
        ("31/01/2026", "01/31/2026", "Date32: 2026-01-31"),
        ("1,5", "1,234", "Float64: 1.234"),
        ("1.5", "1,234", "Float64: 1234.0"),
        ("1.5", "2", "Float64: 2.0"),
        ("1", "2.0", "Int64: 2"),
        ("true", "|NA", "Boolean: ~|~"),
    ];
    for (fit, new, want) in cases {
        assert_eq!(replay(fit, new, false).unwrap(), want);
    }
    assert_eq!(replay("1", "2.5", true).unwrap(), "Float64: 2.5");
    assert_refused(replay("1", "2.5", false), Data, &["new.tsv", "`x`", "`2.5`"]);
    assert_refused(replay("1", "two", true), Data, &["new.tsv", "line 2", "`x`", "`two`"]);
}

#[test]
fn replay_finds_each_layout_anew() {
    let fitted = open("made:today\nid:x\n0:a\n", "{skip_rows: 1, delimiter: ':'}").unwrap();
    let wanted =
        [Wanted { name: "x".into(), data_type: arrow::datatypes::DataType::Utf8, any_number: false, required: true }];
    for content in ["made:today\nid:x\n0:b\n", "x,id\nb,0\n"] {
        let folder = Folder::new();
        let dataset =
            Dataset::open_as(&[folder.write("new.csv", content)], &fitted.reading(), &wanted, &Resources::default());
        assert_eq!(shown(&Arc::new(dataset.unwrap()), "x"), "Utf8: b");
    }
}
