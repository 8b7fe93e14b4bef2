//! What sound recipes mean.

use std::path::PathBuf;

use super::*;
use crate::io::output::Codec;
use crate::recipe::schema;
use crate::steps::Task;

fn options(recipe: &Recipe) -> Value {
    recipe.steps.iter().map(|step| step.options.clone()).collect()
}

fn published_schema_takes(text: &str) -> bool {
    let mut recipe: serde_yaml::Value = serde_yaml::from_str(text).unwrap();
    recipe.apply_merge().unwrap();
    jsonschema::is_valid(&schema::published(STEPS), &serde_json::to_value(recipe).unwrap())
}

/// Loads a recipe that the published schema takes too.
fn sound(text: &str) -> Recipe {
    assert!(published_schema_takes(text), "{text}");
    load(text)
}

#[test]
fn short_forms_and_defaults() {
    let recipe = sound("input: a.csv\ntarget: y\nids: id\noutput: ../out\nsteps:\n");
    assert_eq!((recipe.name.as_str(), recipe.seed, recipe.steps.len()), ("main", 0, 0));
    assert_eq!(recipe.input.paths, [PathBuf::from("recipes/a.csv")]);
    assert_eq!(recipe.target.unwrap().column, "y");
    assert_eq!(recipe.ids, ["id"]);
    assert_eq!(recipe.output.unwrap().path, Path::new("recipes/../out"));
}

#[test]
fn long_forms() {
    let recipe = sound(
        "version: 1\nname: catch\nseed: 7\ninput: {path: [/a, 's3://b/c']}\ntables: {shops: [d], days: {path: 2026}}\n\
         target: {column: y, task: binary, positive: won}\nsplit: {time: day, after: 2026-01-31}\n\
         output: {path: out, compression: zstd, rows_per_file: 1e3}",
    );
    assert_eq!((recipe.name.as_str(), recipe.seed), ("catch", 7));
    assert_eq!(recipe.input.paths, ["/a", "s3://b/c"].map(PathBuf::from));
    assert_eq!(recipe.tables["days"].paths, [PathBuf::from("recipes/2026")]);
    assert_eq!(recipe.target.unwrap().task, Some(Task::Binary));
    assert_eq!(recipe.split.unwrap().after, Some(json!("2026-01-31")));
    let output = recipe.output.unwrap();
    assert_eq!((output.compression, output.rows_per_file), (Some(Codec::Zstd), Some(1000)));
}

#[test]
fn default_ids_count_up_around_those_given() {
    let recipe = sound("input: a\nsteps:\n- bin\n- bin:\n- bin: {}\n- bin: {id: bin_2}");
    assert_eq!(recipe.steps.iter().map(|step| &step.id).collect::<Vec<_>>(), ["bin", "bin_3", "bin_4", "bin_2"]);
}

#[test]
fn a_shared_key_goes_to_the_step_only_if_it_declares_it() {
    let recipe = sound(
        "input: a\nsteps:\n- bin: {columns: a, name: '{column}_b', keep_source: true, optional: true}\n\
         - derive: {columns: {kind: 1.50, a: b}}",
    );
    let (bin, derive) = (&recipe.steps[0], &recipe.steps[1]);
    assert_eq!(
        json!([bin.columns, bin.template, bin.keep_source, bin.optional]),
        json!(["a", "{column}_b", true, true])
    );
    assert!(derive.columns.is_none());
    assert_eq!(derive.options.to_string(), r#"{"columns":{"kind":"1.50","a":"b"}}"#);
}

#[test]
fn scalars_are_read_as_meant() {
    let recipe = sound(
        "input: a\nsteps:\n- bin: {columns: [2019, 1.50, True, no, 007, 0x10], edges: 3, labels: 1}\n\
         - bin: {columns: {match: 2019, kind: flag}}",
    );
    let first = json!({"columns": ["2019", "1.50", "True", "no", "007", "0x10"], "edges": [3], "labels": ["1"]});
    assert_eq!(options(&recipe), json!([first, {"columns": {"match": "2019", "kind": "flag"}}]));
    let long = "123456789012345678901234567890";
    assert_eq!(load(&format!("input: a\nids: [NULL, {long}, '“a”']")).ids, ["NULL", long, "“a”"]);
}

#[test]
fn own_keys_beat_merged_ones_and_earlier_merges_beat_later() {
    let recipe = sound(
        "input: a\nsteps:\n- bin: &a {bins: 2, method: uniform}\n- bin: &b {bins: 3, edges: [1]}\n\
         - bin: {method: quantile, <<: [*a, *b]}\n- bin: {<<: *a, bins: 4}",
    );
    assert_eq!(recipe.steps[2].options, json!({"method": "quantile", "bins": 2, "edges": [1]}));
    assert_eq!(recipe.steps[3].options, json!({"bins": 4, "method": "uniform"}));
}

#[test]
fn variables_keep_their_type_alone_and_their_spelling_in_text() {
    let text = "vars: {n: 3, v: 1.10, day: null, file: 'v${v}/${day}', cuts: [1, 2]}\ninput: ${file}.csv\n\
                steps:\n- bin: {bins: '${n}', edges: '${cuts}', labels: ['$${n}', '${1}', '${glob}']}";
    assert!(published_schema_takes(text));
    let vars = [("day", "010"), ("n", "5"), ("glob", "*.csv #1"), ("typo", "1")];
    let recipe = load_with(text, &vars).whole().unwrap();
    assert_eq!(recipe.input.paths, [PathBuf::from("recipes/v1.10/010.csv")]);
    assert_eq!(options(&recipe), json!([{"bins": 5, "edges": [1, 2], "labels": ["${n}", "${1}", "*.csv #1"]}]));
    assert_eq!(recipe.unused_vars, ["typo"]);
    assert_eq!(load_with("input: a\nids: ${ids}", &[("ids", "[a, b]")]).whole().unwrap().ids, ["a", "b"]);
}

#[test]
fn includes_are_relative_to_the_file_that_names_them() {
    let loaded = load_files(&[
        ("main.yaml", b"vars: {n: 4}\ninput: a\nsteps:\n- include: parts/a.yaml\n- include: parts/b.yaml"),
        ("parts/a.yaml", b"- bin: {bins: 2}\n- include: b.yaml\n- include: empty.yaml"),
        ("parts/b.yaml", b"# Shared.\n- bin:\n    bins: ${n}"),
        ("parts/empty.yaml", b"# Nothing yet.\n"),
    ]);
    let recipe = loaded.whole().unwrap();
    assert_eq!(options(&recipe), json!([{"bins": 2}, {"bins": 4}, {"bins": 4}]));
    let place = recipe.steps[1].at.place(&["bins", "unwritten"]).unwrap();
    assert_eq!((place.file.ends_with("b.yaml"), place.line, place.column, place.width), (true, 3, 11, 4));
}

#[test]
fn byte_order_marks_and_line_ends_change_nothing() {
    let text = "\u{feff}input: a\r\nsteps:\r\n- derive:\r\n    columns:\r\n      é: |\r\n        a\r\n        + b\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), text.replace('\n', "").as_bytes(), &utf16] {
        let recipe = load_files(&[("main.yaml", bytes)]).whole().unwrap();
        assert_eq!(options(&recipe), json!([{"columns": {"é": "a\n+ b\n"}}]));
    }
}

#[test]
fn a_broken_recipe_is_cut_before_its_first_broken_step() {
    let loaded = load_with("input: a\nsteps:\n- bin\n- bin: {bins: x}\n- bin\n- bim", &[]);
    assert_eq!((loaded.recipe.unwrap().steps.len(), loaded.error.unwrap().problems.len()), (1, 2));
    assert!(load_with("input: a\nsede: 1\nsteps: [bin]", &[]).recipe.is_none());
}

#[test]
fn the_published_schema_refuses_what_the_loader_does() {
    let steps = ["bim", "derive", "{bin: {bims: 2}}", "{bin: {bins: 1}}", "{bin: {method: best}}", "{bin: {}, id: a}"];
    for text in steps.map(|step| format!("input: a\nsteps: [{step}]")).into_iter().chain(["input: a\nsede: 1".into()]) {
        assert!(!published_schema_takes(&text) && load_with(&text, &[]).error.is_some(), "{text}");
    }
}
