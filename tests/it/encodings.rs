//! `target_encode` and `woe`, under every fold option.

use std::sync::Arc;

use arrow::array::{Date32Array, RecordBatch};
use featmill::ErrorKind;
use featmill::kernels::random::uniform;

use crate::mill::*;

const NAN: f64 = f64::NAN;

#[test]
fn weights_of_evidence_are_smoothed_log_ratios() {
    let training = table([("k", texts(["a", "a", "a", "b", ""])), ("y", ints([1, 1, 0, 0, 0]))]);
    let (_, got) = fit_and_apply("target: y\nsteps: [woe]", &training, &table([("k", texts(["a", "b", "", "z"]))]));
    // Two positives, three negatives and three levels.
    let woe = |positives: f64, negatives: f64| ((positives + 0.5) / 3.5 / ((negatives + 0.5) / 4.5)).ln();
    assert_close(&numbers(&got, "k_woe"), &[woe(2.0, 1.0), woe(0.0, 1.0), woe(0.0, 1.0), 0.0]);
}

fn days(y: [f64; 6]) -> RecordBatch {
    let day = Arc::new(Date32Array::from(vec![3, 1, 2, 2, 4, 5]));
    table([("k", texts(["a", "a", "b", "a", "b", "a"])), ("day", day), ("y", floats(y))])
}

#[test]
fn in_time_a_row_sees_only_rows_more_than_the_gap_earlier() {
    let (training, new) = (days([8.0, 1.0, 2.0, 4.0, NAN, 16.0]), table([("k", texts(["a", "z"]))]));
    let recipe = |gap| {
        format!("target: y\nsteps: [target_encode: {{time: day, gap: {gap}, smoothing: 1}}, drop: {{columns: day}}]")
    };
    let (fitted, got) = fit_and_apply(&recipe("0"), &training, &new);
    assert_close(&numbers(&fitted, "k_target"), &[(5.0 + 7.0 / 3.0) / 3.0, NAN, 1.0, 1.0, 5.75 / 2.0, 16.75 / 4.0]);
    assert_close(&numbers(&got, "k_target"), &[(29.0 + 6.2) / 5.0, 6.2]);
    let (fitted, _) = fit_and_apply(&recipe("1d"), &training, &new);
    assert_close(&numbers(&fitted, "k_target"), &[1.0, NAN, NAN, NAN, (2.0 + 7.0 / 3.0) / 2.0, 16.75 / 4.0]);
}

#[test]
fn in_time_woe_counts_the_levels_so_far() {
    let got =
        Mill::new(&days([0.0, 1.0, 0.0, 1.0, 1.0, 0.0])).features("target: y\nsteps: [woe: {time: day, smoothing: 1}]");
    // On day 3, `a` has both positives and `b` the one negative.
    assert_close(&numbers(&got, "k_woe")[..4], &[(0.75f64 * 3.0).ln(), NAN, 0.0, 0.0]);
}

#[test]
fn in_time_held_out_and_removed_rows_are_no_evidence() {
    let training = |held_out: f64| {
        let y = [held_out, 1000.0, 2.0, 4.0, 6.0];
        table([("k", texts(["a"; 5])), ("t", ints(0..5)), ("side", ints([1, 0, 0, 0, 0])), ("y", floats(y))])
    };
    let recipe = "target: y\nsplit: {time: side, after: 0}\nsteps: [filter: {where: t <> 1}, target_encode: {time: t}]";
    for held_out in [0.0, 500.0] {
        let fit = Mill::new(&training(held_out)).train(recipe).unwrap();
        assert_close(&numbers(&joined(&fit.written[0]), "k_target"), &[NAN, 2.0, 3.0]);
        assert_close(&numbers(&joined(&fit.written[1]), "k_target"), &[4.0]);
    }
}

#[test]
fn two_groups_are_each_encoded_from_the_other() {
    let mill =
        Mill::new(&table([("k", texts(["a"; 4])), ("g", ints([7, 7, 9, 9])), ("y", floats([1.0, 3.0, 10.0, 20.0]))]));
    for (seed, inner) in (0..8).zip(["", ", inner_folds: 3"].into_iter().cycle()) {
        let got = mill.features(&format!("seed: {seed}\ntarget: y\nsteps: [target_encode: {{group: g{inner}}}]"));
        assert_close(&numbers(&got, "k_target"), &[15.0, 15.0, 2.0, 2.0]);
    }
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let mill = Mill::new(&days([0.0, 1.0, 0.0, 1.0, 1.0, 0.0]));
    for options in [
        "time: day, folds: 3",
        "gap: 1d",
        "group: day, fold_column: day",
        "folds: 1, inner_folds: 2",
        "time: k",
        "group: y",
    ] {
        assert_eq!(
            mill.refusal(&format!("target: y\nsteps: [woe: {{{options}}}]")).kind,
            ErrorKind::Recipe,
            "{options}"
        );
    }
}

#[test]
fn noise_of_ten_thousand_levels_predicts_nothing_under_any_fold_option() {
    let draws = |salt, size: f64| ints((0..30_000).map(move |row| (uniform(salt, row) * size) as i64));
    let day = Arc::new(Date32Array::from_iter_values((0..30_000).map(|row| (uniform(5, row) * 200.0) as i32)));
    let mill = Mill::new(&table([
        ("k", draws(1, 1e4)),
        ("y", draws(2, 2.0)),
        ("g", draws(3, 500.0)),
        ("f", draws(4, 4.0)),
        ("day", day),
    ]));
    let scores = |head: &str, options: &str| {
        let steps =
            format!("[target_encode: {{columns: k, keep_source: true{options}}}, woe: {{columns: k{options}}}]");
        let got = mill.features(&format!("target: y\n{head}\nsteps: {steps}"));
        ["k_target", "k_woe"].map(|name| auc(&numbers(&got, name), &numbers(&got, "y")))
    };
    assert!(scores("", ", folds: 1").iter().all(|&auc| auc > 0.75));
    let options =
        ["", ", folds: 2", ", group: g", ", fold_column: f", ", inner_folds: 3", ", time: day", ", time: day, gap: 7d"];
    let splits = ["split: {holdout: 0.2, group: g}", "split: {holdout: 0.2, time: day}"];
    for (head, options) in options.map(|options| ("", options)).into_iter().chain(splits.map(|head| (head, ""))) {
        let scores = scores(head, options);
        assert!(scores.iter().all(|auc| (auc - 0.5).abs() < 0.02), "{head}{options}: {scores:?}");
    }
}
