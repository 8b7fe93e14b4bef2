//! `sample`, `dedupe`, `rename`, `cast`, `join` and `check`.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Float64Array, RecordBatch};
use featmill::kernels::random::word;
use featmill::resources::{BLOCK_ROWS, Resources};
use featmill::{Error, ErrorKind};

use crate::mill::{Mill, assert_close, column, floats, ints, joined, names, numbers, strings, table, texts};

const NULL: f64 = f64::NAN;

#[track_caller]
fn assert_says(error: Error, kind: ErrorKind, says: &str) {
    assert!(error.kind == kind && error.to_string().contains(says), "{error}");
}

fn draws(seed: u64, rows: usize, below: u64) -> Vec<i64> {
    (0..rows as u64).map(|row| (word(seed, row) % below) as i64).collect()
}

#[test]
fn sample_thins_the_listed_classes_alone() {
    let mill = Mill::new(&table([("y", ints((0..4000).map(|row| row % 2)))]));
    let kept = numbers(&mill.features("target: y\nsteps:\n- sample: {fraction: {0: 0.1}}"), "y");
    let ones = kept.iter().sum::<f64>() as usize;
    assert!(ones == 2000 && (150..250).contains(&(kept.len() - ones)), "{ones} of {}", kept.len());
    assert_says(mill.refusal("target: y\nsteps:\n- sample: {fraction: {2: 0.1}}"), ErrorKind::Recipe, "class `2`");
}

#[test]
fn dedupe_keeps_the_first_live_row_of_each_whatever_the_memory() {
    let rows = 6 * BLOCK_ROWS;
    let (a, b) = (draws(1, rows, 400), draws(2, rows, 300));
    let spelled = texts(b.iter().map(|&b| if b == 0 { String::new() } else { format!("{b:0100}") }));
    let mut mill = Mill::new(&table([("row", ints(0..rows as i64)), ("a", ints(a.clone())), ("b", spelled)]));
    let mut seen = HashSet::new();
    let want = ints((100..rows).filter(|&row| seen.insert((a[row], b[row]))).map(|row| row as i64));
    for limit in [None, Some(16 << 20)] {
        mill.runner.resources = Resources::new(Some(2), limit, None);
        let steps = "- filter: {where: row >= 100}\n- dedupe: {columns: [a, b]}\n- keep: {columns: row}";
        assert_eq!(column(&mill.features(&format!("steps:\n{steps}")), "row"), &want);
    }
}

#[test]
fn dedupe_takes_all_missing_values_and_both_zeros_as_equal() {
    let values = Float64Array::from(vec![Some(-0.0), Some(f64::NAN), Some(0.0), None, Some(f64::INFINITY), Some(1.0)]);
    let got = Mill::new(&table([("x", Arc::new(values) as ArrayRef)])).features("steps:\n- dedupe");
    assert_close(&numbers(&got, "x"), &[0.0, NULL, 1.0]);
}

#[test]
fn rename_swaps_and_never_overwrites() {
    let mill = Mill::new(&table([("a", ints([1])), ("b", ints([2]))]));
    assert_eq!(mill.features("steps:\n- rename: {columns: {a: b, b: a}}"), table([("b", ints([1])), ("a", ints([2]))]));
    assert_says(mill.refusal("steps:\n- rename: {columns: {a: b}}"), ErrorKind::Recipe, "`b` is taken");
}

#[test]
fn cast_loses_nothing_and_a_filter_protects_it() {
    let words = texts([" 7 ", "2.0", "NaN", "", "twelve"]);
    let mill = Mill::new(&table([("s", words), ("x", floats([-0.0, 1.0, NULL, 1.0, 2.5]))]));
    for (column, to, says) in [("s", "int", "`twelve`"), ("x", "int", "`2.5`"), ("x", "bool", "`2.5`")] {
        let refusal = mill.refusal(&format!("steps:\n- cast: {{columns: {{{column}: {to}}}}}"));
        assert_says(refusal, ErrorKind::Data, &format!("cast: 1 value of `{column}` (such as {says})"));
    }
    let got = mill.features("steps:\n- filter: {where: x IS DISTINCT FROM 2.5}\n- cast: {columns: {s: int, x: bool}}");
    assert_eq!([strings(&got, "s"), strings(&got, "x")], [["7", "2", "", ""], ["false", "true", "", "true"]]);
    assert_says(mill.refusal("steps:\n- cast: {columns: {x: date}}"), ErrorKind::Recipe, "no one meaning");
}

#[test]
fn join_as_of_on_two_keys_matches_a_search_of_all_rows() {
    let days = |days: &[i64]| Arc::new(Date32Array::from_iter_values(days.iter().map(|&day| day as i32))) as ArrayRef;
    let keyed = |rows: &[[i64; 3]], value: &str| {
        let part = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
        let shops = texts(part(0).iter().map(|&shop| if shop == 0 { String::new() } else { format!("s{shop}") }));
        table([("shop", shops), ("item", ints(part(1))), ("day", days(&part(2))), (value, ints(0..rows.len() as i64))])
    };
    let triples = |seed| draws(seed, 1500, 12 * 12 * 30).into_iter().map(|n| [n % 12, n / 12 % 12, n / 144]);
    let (own, mut seen): (Vec<_>, _) = (triples(1).collect(), HashSet::new());
    let theirs: Vec<_> = triples(2).filter(|row| row[1] < 11 && seen.insert(*row)).collect();
    let mill = Mill::new(&keyed(&own, "row"));
    mill.write("prices.parquet", &keyed(&theirs, "price"));
    let recipe = "tables: {prices: prices.parquet}\nsteps:\n- join: {table: prices, on: [shop, item], as_of: day}";
    let latest = |row: &[i64; 3]| {
        let earlier = (0..theirs.len()).filter(|&i| row[0] > 0 && theirs[i][..2] == row[..2] && theirs[i][2] <= row[2]);
        earlier.max_by_key(|&i| theirs[i][2]).map_or(NULL, |i| i as f64)
    };
    assert_close(&numbers(&mill.features(recipe), "price"), &own.iter().map(latest).collect::<Vec<_>>());
}

#[test]
fn apply_is_given_each_side_table_that_the_output_needs() {
    let rows = table([("k", texts(["a", "b"]))]);
    let mill = Mill::new(&rows);
    mill.write("side.parquet", &table([("k", texts(["b", "c"])), ("v", texts(["secret", "other"]))]));
    let recipe = "tables: {side: side.parquet}\nsteps:\n- join: {table: side, on: k}";
    let (fit, unused) =
        (mill.train(recipe).unwrap(), mill.train(&format!("{recipe}\n- drop: {{columns: v}}")).unwrap());
    assert_eq!(strings(&joined(&fit.written[0]), "v"), ["", "secret"]);
    assert!(!String::from_utf8_lossy(&mill.stored(&fit.fitted)[0].1).contains("secret"));
    let bare = |fitted| featmill::commands::apply_batches(fitted, rows.schema(), vec![rows.clone()], &mill.runner);
    assert_says(bare(&fit.fitted).err().unwrap(), ErrorKind::Recipe, "--table side=PATH");
    assert_eq!(names(&joined(&bare(&unused.fitted).unwrap().0)), ["k"]);

    mill.write("side.parquet", &table([("v", texts(["new"])), ("k", texts(["a"]))]));
    assert_eq!(strings(&mill.apply(&fit.fitted, &rows).unwrap(), "v"), ["new", ""]);
    mill.write("side.parquet", &table([("k", texts(["a", "a"])), ("v", texts(["1", "2"]))]));
    for error in [mill.apply(&fit.fitted, &rows).unwrap_err(), mill.refusal(recipe)] {
        assert_says(error, ErrorKind::Data, "join: the table `side` repeats 1 value of `k` (such as `a`)");
    }
    assert_says(mill.refusal(&recipe.replace("table: side", "table: sid")), ErrorKind::Recipe, "did you mean `side`");
}

#[test]
fn a_broken_rule_is_named_with_counts_and_examples_at_run_and_at_apply() {
    let rows = |x: [f64; 4]| table([("x", floats(x)), ("audit", floats([1.0, 2.0, 3.0, 4.0]))]);
    let (good, bad) = (rows([1.0, 2.0, 3.0, 4.0]), rows([9.0, NULL, 9.0, -1.0]));
    let (sound, broken) = (Mill::new(&good), Mill::new(&bad));
    for (rule, says) in [
        ("not_null: true", "is missing in 1 of 4 rows (first in row 2)"),
        ("max_missing: 0.2", "is missing in 1 of 4 rows"),
        ("unique: true", "must be unique, but has 1 repeat of an earlier value (such as `9.0`)"),
        ("min: 1", "has 1 value below the `min` of 1 (such as `-1.0`)"),
        ("max: 4", "has 2 values above the `max` of 4 (such as `9.0`)"),
        ("allowed: [1, 1.0, 2, 3, 4]", "has 3 values outside `allowed` (such as `-1.0`, `9.0`)"),
        ("agrees_with: {column: audit, share: 1}", "differs from `audit` in 3 of 3 rows"),
    ] {
        // The checked column is a root of its own.
        let recipe = format!("steps:\n- check: {{columns: x, {rule}}}\n- drop: {{columns: x}}");
        let (fitted, says) = (sound.train(&recipe).unwrap().fitted, format!("error: check: `x` {says}"));
        assert_eq!(sound.apply(&fitted, &good).unwrap().num_rows(), 4);
        assert_says(sound.apply(&fitted, &bad).unwrap_err(), ErrorKind::Data, &says);
        assert_says(broken.refusal(&recipe), ErrorKind::Data, &says);
    }
}

#[test]
fn a_check_sees_live_rows_on_both_sides_and_spares_an_absent_target() {
    let mill = Mill::new(&table([("t", ints(0..4)), ("y", floats([NULL, 1.0, 0.0, 7.0]))]));
    let recipe = |rule: &str| {
        let steps = format!("- filter: {{where: t > 0}}\n- scale\n- check: {{columns: y, {rule}}}");
        format!("target: y\nsplit: {{time: t, after: 2}}\nsteps:\n{steps}")
    };
    assert_says(mill.refusal(&recipe("max: 1")), ErrorKind::Data, "`7.0`");
    let fitted = mill.train(&recipe("not_null: true")).unwrap().fitted;
    assert_eq!(mill.apply(&fitted, &table([("t", ints([9]))])).unwrap().num_rows(), 1);
}

#[test]
fn psi_counts_unseen_levels_and_floors_empty_ones() {
    let levels = |levels: [&str; 2]| -> RecordBatch { table([("k", texts(levels.repeat(10)))]) };
    let mill = Mill::new(&levels(["a", "b"]));
    let fitted = mill.train("steps:\n- check: {max_psi: 0.2, psi_min_rows: 20}").unwrap().fitted;
    // 2 * 0.4999 * ln(5000)
    assert_says(mill.apply(&fitted, &levels(["a", "c"])).unwrap_err(), ErrorKind::Data, "is 8.5155");
    assert!(mill.apply(&fitted, &levels(["b", "a"])).is_ok());
    assert!(mill.apply(&fitted, &levels(["a", "c"]).slice(0, 19)).is_ok());
}
