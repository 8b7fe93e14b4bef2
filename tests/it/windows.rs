//! `lag`, `rolling` and `--history`, against a search of all rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, TimestampSecondArray};
use featmill::commands::{self, ApplyOptions};
use featmill::kernels::random::{uniform, word};
use featmill::resources::Resources;
use featmill::transform::digest;
use featmill::{ErrorKind, Result};

use crate::mill::{Mill, assert_close, floats, ints, names, numbers, read_parts, table};

const NAN: f64 = f64::NAN;

/// NaN is a row with no time.
fn hours(values: impl IntoIterator<Item = f64>) -> ArrayRef {
    Arc::new(
        values.into_iter().map(|hour| (!hour.is_nan()).then_some(3600 * hour as i64)).collect::<TimestampSecondArray>(),
    )
}

/// Unsorted, on both sides of 1970, with ties and gaps. Half the rows have the key 0.
fn events(rows: u64, keys: u64, span: u64, seed: u64) -> (RecordBatch, [Vec<f64>; 3]) {
    let draws = |salt: u64, of: &dyn Fn(u64) -> f64, gaps: f64| -> Vec<f64> {
        (0..rows)
            .map(|row| if uniform(seed + salt, rows + row) < gaps { NAN } else { of(word(seed + salt, row)) })
            .collect()
    };
    let k = draws(100, &|draw| (draw % (2 * keys)).saturating_sub(keys) as f64, 0.0);
    let t = draws(200, &|draw| (draw % span) as f64 - 20.0, 0.05);
    let x = draws(300, &|draw| (draw % 1000) as f64 / 7.0 - 50.0, 0.2);
    (table([("k", ints(k.iter().map(|&k| k as i64))), ("t", hours(t.clone())), ("x", floats(x.clone()))]), [k, t, x])
}

#[test]
fn windows_hold_what_a_search_finds() {
    for (seed, gap, is_target) in [(0, 0.0, false), (1, 2.0, false), (2, 0.0, true), (3, 7.0, true)] {
        let (rows, [k, t, x]) = events(300, 5, 60, seed);
        let keys = "columns: x, by: k, time: t";
        let got = Mill::new(&rows).features(&format!(
            "{}steps:\n- lag: {{{keys}, periods: [2, 3h]}}\n\
             - rolling: {{{keys}, window: [4, 5h], gap: {gap}h, stats: [count, sum, mean, std, min, max]}}",
            if is_target { "target: x\n" } else { "" }
        ));
        for row in 0..300 {
            let mut own: Vec<usize> = (0..300).filter(|&other| k[other] == k[row] && !t[other].is_nan()).collect();
            own.sort_by(|&a, &b| t[a].total_cmp(&t[b]));
            let those = |test: &dyn Fn(usize) -> bool| {
                own.iter().filter(|&&other| test(other)).map(|&other| x[other]).collect::<Vec<_>>()
            };
            let earlier = |gap: f64| {
                those(&|other| t[other] < t[row] - gap || gap == 0.0 && !is_target && t[other] == t[row] && other < row)
            };
            let check = |name: &str, want: f64| {
                assert_close(&numbers(&got, name)[row..=row], &[if t[row].is_nan() { NAN } else { want }])
            };
            check("x_lag_2", earlier(0.0).into_iter().nth_back(1).unwrap_or(NAN));
            check("x_lag_3h", those(&|other| t[other] == t[row] - 3.0).pop().unwrap_or(NAN));
            let by_time = those(&|other| (t[row] - gap - 5.0..t[row] - gap).contains(&t[other]));
            for (window, mut held) in [("4", earlier(gap).into_iter().rev().take(4).collect()), ("5h", by_time)] {
                held.retain(|x: &f64| !x.is_nan());
                let (count, sum) = (held.len() as f64, held.iter().sum::<f64>());
                let squares: f64 = held.iter().map(|x| (x - sum / count).powi(2)).sum();
                let std = if count > 1.0 { (squares / (count - 1.0)).sqrt() } else { NAN };
                let [min, max] = [f64::min, f64::max].map(|pick| held.iter().copied().fold(NAN, pick));
                for (stat, want) in
                    [("count", count), ("sum", sum), ("mean", sum / count), ("std", std), ("min", min), ("max", max)]
                {
                    check(&format!("x_{stat}_{window}"), want);
                }
            }
        }
    }
}

#[test]
fn a_value_that_has_left_leaves_no_rounding_error() {
    let rows = table([("t", hours([0.0, 1.0, 2.0, 3.0, 4.0])), ("x", floats([1e20, 0.1, 0.1, 0.1, 0.1]))]);
    let got = Mill::new(&rows).features("steps: [rolling: {columns: x, time: t, window: [2, 2h], stats: [sum, std]}]");
    for (name, want) in [("x_sum_2", 0.2), ("x_sum_2h", 0.2), ("x_std_2", 0.0), ("x_std_2h", 0.0)] {
        assert_eq!(numbers(&got, name)[3..], [want; 2]);
    }
}

#[test]
fn a_small_memory_limit_changes_no_bit_or_is_named() {
    let mut mill = Mill::new(&events(70_000, 900, 5000, 4).0);
    let recipe = "steps:\n- lag: {columns: [x, t], by: k, time: t}\n- rolling: {columns: x, by: k, time: t, window: [9h, 2d], stats: [sum, max]}";
    let whole = digest(&mill.train(recipe).unwrap().written);
    mill.runner.resources = Resources::new(Some(2), Some(8 << 20), None);
    assert_eq!(digest(&mill.train(recipe).unwrap().written), whole);
    mill.runner.resources = Resources::new(Some(1), Some(2 << 20), None);
    let refusal = mill.refusal(recipe);
    assert!(refusal.kind == ErrorKind::Memory && refusal.to_string().contains("largest group"), "{refusal}");
}

fn apply(mill: &Mill, input: &str, history: &[&str]) -> Result<RecordBatch> {
    let options = ApplyOptions { history: history.iter().map(|path| mill.path(path)).collect(), ..Default::default() };
    commands::apply(&mill.path("run"), &[mill.path(input)], &mill.path("out"), &options, &mill.runner)?;
    Ok(read_parts(&mill.path("out")))
}

#[test]
fn history_gives_the_bits_of_one_run_and_is_not_written() {
    let rows = table([
        ("t", hours((0..400).map(|row| f64::from(row / 2)))),
        ("x", floats((0..400).map(|row| uniform(5, row)))),
    ]);
    let recipe = "steps:\n- lag: {columns: x, time: t, periods: [1, 1d]}\n- rolling: {columns: x, time: t, window: 1d, stats: [mean, std]}";
    let want = Mill::new(&rows).features(recipe).slice(301, 99);
    let mill = Mill::new(&rows.slice(0, 301));
    commands::run(&mill.recipe(recipe).unwrap(), &mill.runner).unwrap();
    mill.write("days/new.parquet", &rows.slice(301, 99));
    mill.write("days/recent.parquet", &rows.slice(240, 61));
    // `days` has just enough history, and the input itself.
    for history in ["in", "days"] {
        assert_eq!(apply(&mill, "days/new.parquet", &[history]).unwrap().columns(), want.columns());
    }
    assert!(numbers(&apply(&mill, "days/new.parquet", &["days/new.parquet"]).unwrap(), "x_lag_1")[0].is_nan());
}

#[test]
fn the_target_may_be_in_the_history_alone() {
    let mill = Mill::new(&table([("t", hours([0.0, 1.0])), ("z", ints([1, 2])), ("y", floats([1.5, 2.5]))]));
    let recipe = mill.recipe("target: y\nsteps: [rolling: {columns: y, time: t, window: 9h, stats: sum}]").unwrap();
    commands::run(&recipe, &mill.runner).unwrap();
    mill.write("new.parquet", &table([("t", hours([2.0])), ("z", ints([3]))]));
    mill.write("old.parquet", &table([("t", hours([0.0, 1.0])), ("y", ints([3, 4]))]));
    mill.write("bare.parquet", &table([("t", hours([0.0]))]));
    let got = apply(&mill, "new.parquet", &["old.parquet"]).unwrap();
    assert_eq!((names(&got).join(" "), numbers(&got, "y_sum_9h")), ("t z y_sum_9h".to_owned(), vec![7.0]));
    for history in [&[][..], &["bare.parquet"]] {
        let refusal = apply(&mill, "new.parquet", history).unwrap_err();
        assert!(refusal.kind == ErrorKind::Data && refusal.to_string().contains("`y`"), "{refusal}");
    }
}
