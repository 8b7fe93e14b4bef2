//! The steps on categories that need no target, against hand arithmetic.

use arrow::array::RecordBatch;
use featmill::ErrorKind;
use featmill::arrays::{vector_rows, vector_size};
use featmill::kernels::random::uniform;
use featmill::resources::Resources;

use crate::mill::*;

const NAN: f64 = f64::NAN;

/// What a step that learned from b, b, b, c, c, a and a gap makes of a, b, c, a gap and a new level.
#[track_caller]
fn applied(step: &str) -> RecordBatch {
    let [training, new] =
        [&["b", "c", "b", "a", "", "b", "c"][..], &["a", "b", "c", "", "z"]].map(|k| table([("k", texts(k))]));
    fit_and_apply(&format!("steps: [{step}]"), &training, &new).1
}

/// Each row's vector with its zeros, as digits; empty if it is missing.
fn spelled_out(rows: &RecordBatch, name: &str) -> Vec<String> {
    let (size, vector) =
        (vector_size(rows.schema().field_with_name(name).unwrap()).unwrap(), vector_rows(column(rows, name)));
    let digits = |(indices, values): (&[i32], &[f32])| {
        (0..size as i32).map(|index| indices.binary_search(&index).map_or(0.0, |at| values[at]).to_string()).collect()
    };
    (0..rows.num_rows()).map(|row| vector(row).map(digits).unwrap_or_default()).collect()
}

#[test]
fn one_hot_flags_levels_gaps_and_the_rare() {
    let got = applied("one_hot: {min_count: 2}");
    assert_eq!(names(&got), ["k_b", "k_c", "k_missing", "k_rare"]);
    assert_eq!(numbers(&got, "k_c"), [0.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(numbers(&got, "k_missing"), [0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_eq!(numbers(&got, "k_rare"), [1.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(
        spelled_out(&applied("one_hot: {min_count: 2, sparse: true}"), "k_vector"),
        ["0001", "1000", "0100", "0010", "0001"]
    );
    assert_eq!(
        spelled_out(&applied("one_hot: {drop_first: true, sparse: true}"), "k_vector"),
        ["000", "100", "010", "001", "000"]
    );
}

#[test]
fn levels_become_counts_and_codes() {
    for (step, name, want) in [
        ("count_encode", "k_count", [1.0, 3.0, 2.0, 1.0, 0.0]),
        ("count_encode: {as: share}", "k_share", [1.0, 3.0, 2.0, 1.0, 0.0].map(|count| count / 7.0)),
        ("count_encode: {as: rank}", "k_rank", [3.0, 1.0, 2.0, 4.0, 5.0]),
        ("ordinal", "k_code", [0.0, 1.0, 2.0, NAN, -1.0]),
        ("ordinal: {order: frequency}", "k_code", [2.0, 0.0, 1.0, NAN, -1.0]),
        ("ordinal: {order: [c, z, a, b]}", "k_code", [2.0, 3.0, 0.0, NAN, 1.0]),
    ] {
        assert_close(&numbers(&applied(step), name), &want);
    }
}

#[test]
fn shuffles_differ_and_a_list_must_be_whole() {
    let mill = Mill::new(&table([("k", ints(0..30))]));
    let got = mill.features("steps: [ordinal: {columns: k, order: shuffled, shuffles: 2}]");
    let [mut first, second] = ["k_code0", "k_code1"].map(|name| numbers(&got, name));
    assert!(first != second && !first.is_sorted());
    first.sort_by(f64::total_cmp);
    assert!(first.into_iter().eq((0..30).map(f64::from)));
    let error = mill.refusal("steps: [ordinal: {columns: k, order: [1, 0]}]");
    assert!(error.kind == ErrorKind::Data && error.to_string().contains("28 values (such as `2`"), "{error}");
    assert_eq!(mill.refusal("steps: [ordinal: {columns: k, order: [1, 1.0]}]").kind, ErrorKind::Recipe);
}

#[test]
fn rare_and_unseen_levels_are_pooled() {
    for limit in ["min_count: 2", "min_share: 0.2", "max_levels: 2"] {
        assert_eq!(strings(&applied(&format!("group_rare: {{{limit}}}")), "k"), ["__rare__", "b", "c", "", "__rare__"]);
    }
    let seven_in_a_hundred = table([("k", ints((0..100).map(|row| i64::from(row < 7))))]);
    assert_eq!(
        strings(&Mill::new(&seven_in_a_hundred).features("steps: [group_rare: {columns: k, min_share: 0.07}]"), "k")[0],
        "1"
    );
}

#[test]
fn a_hierarchy_takes_characters_or_parts() {
    let mill = Mill::new(&table([("k", texts(["北京::a::b", "x", ""]))]));
    assert_eq!(
        strings(&mill.features("steps: [hierarchy: {columns: k, prefixes: [1, 2]}]"), "k_level2"),
        ["北京", "x", ""]
    );
    let got = mill.features("steps: [hierarchy: {columns: k, separator: '::'}]");
    assert_eq!(names(&got), ["k", "k_level1", "k_level2", "k_level3"]);
    assert_eq!(strings(&got, "k_level2"), ["北京::a", "x", ""]);
}

#[test]
fn buckets_are_murmur3_of_the_text() {
    // The algorithm's well-known values for "test": 0xba6bd213 with seed 0, and 0x704b81dc with seed 0x9747b28c.
    let mill = Mill::new(&table([("k", texts(["test", ""]))]));
    assert_close(&numbers(&mill.features("steps: [hash]"), "k_hash"), &[f64::from(0x213), NAN]);
    let got = mill.features(&format!("seed: {}\nsteps: [hash: {{hashes: 2}}]", 0x9747_b28b_u32));
    assert_close(&numbers(&got, "k_hash1"), &[f64::from(0x1dc), NAN]);
    assert_eq!(spelled_out(&mill.features("steps: [hash: {buckets: 4, sparse: true}]"), "k_vector"), ["0001", ""]);
    assert_eq!(
        spelled_out(&mill.features("steps: [hash: {buckets: 1, hashes: 3, sparse: true}]"), "k_vector"),
        ["3", ""]
    );
}

#[test]
fn a_cross_is_escaped_and_its_rarity_reported() {
    let mill =
        Mill::new(&table([("a", texts(["x|y", "x", ""])), ("b", texts(["z", "y|z", "\\"])), ("c", ints([1, 2, 3]))]));
    let got = mill.features("steps: [cross: {columns: [a, b, c], size: 2}]");
    assert_eq!(names(&got)[3..], ["a_x_b", "a_x_c", "b_x_c"]);
    assert_eq!(strings(&got, "a_x_b"), ["x\\|y|z", "x|y\\|z", "__missing__|\\\\"]);
    let warnings = mill.train("steps: [cross: {columns: [a, b]}, count_encode]").unwrap().warnings;
    assert!(warnings.len() == 1 && warnings[0].contains("3 of the 3 crossed levels of `a_x_b`"), "{warnings:?}");
}

#[test]
fn group_statistics_are_those_of_the_training_rows() {
    let training = table([("g", texts(["a", "a", "a", "a", "b", "c"])), ("x", floats([1.0, 2.0, 4.0, 9.0, 0.0, NAN]))]);
    let new = table([("g", texts(["a", "b", "c", "z", ""])), ("x", floats([6.0; 5]))]);
    let recipe = "steps: [group_stats: {by: g, stats: [count, sum, mean, std, min, max, median, diff, ratio]}]";
    let (_, got) = fit_and_apply(recipe, &training, &new);
    for (stat, [a, b, c]) in [
        ("count", [4.0, 1.0, 0.0]),
        ("sum", [16.0, 0.0, 0.0]),
        ("mean", [4.0, 0.0, NAN]),
        ("std", [(38f64 / 3.0).sqrt(), NAN, NAN]),
        ("min", [1.0, 0.0, NAN]),
        ("max", [9.0, 0.0, NAN]),
        ("median", [3.0, 0.0, NAN]),
        ("diff", [2.0, 6.0, NAN]),
        ("ratio", [1.5, NAN, NAN]),
    ] {
        assert_close(&numbers(&got, &format!("x_{stat}_by_g")), &[a, b, c, NAN, NAN]);
    }
}

#[test]
fn group_medians_are_exact_in_little_memory_too() {
    const ROWS: u64 = 300_000;
    // Half of the rows are in one group, which does not fit the smaller memory.
    let group = |row: u64| if row.is_multiple_of(2) { 20 } else { (uniform(1, row) * 50.0) as usize };
    let mut sorted = vec![Vec::new(); 50];
    (0..ROWS).for_each(|row| sorted[group(row)].push(uniform(2, row)));
    sorted.iter_mut().for_each(|values| values.sort_by(f64::total_cmp));
    let median = |values: &Vec<f64>| values[values.len() / 2].midpoint(values[(values.len() - 1) / 2]);
    let want: Vec<f64> = (0..ROWS).map(|row| median(&sorted[group(row)])).collect();
    let rows = table([
        ("g", ints((0..ROWS).map(|row| group(row) as i64))),
        ("x", floats((0..ROWS).map(|row| uniform(2, row)))),
    ]);
    let mut mill = Mill::new(&rows);
    for limit in [None, Some(16 << 20)] {
        mill.runner.resources = Resources::new(Some(2), limit, None);
        let got = mill.features("steps: [group_stats: {columns: x, by: g, stats: median}]");
        assert_close(&numbers(&got, "x_median_by_g"), &want);
    }
}
