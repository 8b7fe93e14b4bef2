//! Selectors, names, splits and the rules that hold for every step.

use std::collections::HashSet;

use featmill::ErrorKind;

use crate::mill::{Mill, floats, ints, joined, names, numbers, table, texts};

fn mill() -> Mill {
    Mill::new(&table([
        ("id", ints(0..100)),
        ("a", floats((0..100).map(f64::from))),
        ("Big B", floats((0..100).map(|i| if i < 90 { f64::NAN } else { 1.0 }))),
        ("day", ints((0..100).map(|i| i * 7 % 100 / 10))),
        ("k", texts((0..100).map(|i| format!("k{}", i % 20)))),
        ("y", ints((0..100).map(|i| i64::from(i % 5 == 0)))),
    ]))
}

fn output(steps: &str) -> String {
    names(&mill().features(&format!("ids: id\ntarget: y\nsteps: {steps}"))).join(",")
}

#[test]
fn rewritten_columns_keep_their_place_and_new_ones_follow_in_recipe_order() {
    assert_eq!(
        output("[scale, bin: {columns: [day, a]}, count_encode: {columns: {from: bin}}]"),
        "id,Big B,k,y,day_bin_count,a_bin_count"
    );
    assert_eq!(
        output("[scale: {columns: {except: [a, 'B*']}, name: 'z_{column}'}, drop: {columns: ' big b'}]"),
        "id,a,day,k,y,z_day"
    );
    assert_eq!(output("[bin: {columns: a, keep_source: true}, keep: {columns: {kind: categorical}}]"), "id,k,y,a_bin");
    assert_eq!(output("[scale: {columns: {match: 'z*'}, optional: true}]"), "id,a,Big B,day,k,y");
}

#[test]
fn faults_that_only_the_fit_reveals_are_recipe_errors_at_their_step() {
    for (steps, cause) in [
        ("- impute: {drop_above: 0.5}\n- scale: {columns: [a, Big B]}", "`Big B`; an earlier step dropped it"),
        ("- one_hot\n- scale: {columns: k_k99}", "no column `k_k99`"),
        ("- one_hot\n- count_encode", "finds no categorical column"),
        ("- clip: {columns: a, min: 0, name: k_k1}\n- one_hot", "`k_k1` is taken"),
        ("- impute\n- scale: {columns: id}", "no step may rewrite"),
        ("- impute\n- select: {method: variance, k: 1, columns: [a, y]}", "`y` is not a feature"),
    ] {
        let error = mill().refusal(&format!("ids: id\ntarget: y\nsteps:\n{steps}"));
        let line = error.problems[0].place.as_ref().map(|place| place.line);
        assert!(error.kind == ErrorKind::Recipe && line == Some(5) && error.to_string().contains(cause), "{error}");
    }
}

/// A column's values on the training side, and on the held-out one.
fn sides(split: &str, column: &str) -> [Vec<f64>; 2] {
    let fit = mill().train(&format!("target: y\nsplit: {split}\nsteps: []")).unwrap();
    [0, 1].map(|side| numbers(&joined(&fit.written[side]), column))
}

#[test]
fn splits_hold_out_the_share_and_keep_groups_and_times_together() {
    assert_eq!(sides("{holdout: 0.23}", "id").map(|side| side.len()), [77, 23]);
    assert_eq!(sides("{holdout: 0.25, stratify: true}", "y").map(|side| side.iter().sum::<f64>()), [15.0, 5.0]);
    let days = |split| sides(split, "day").map(|side| side.iter().map(|&day| day as u8).collect::<HashSet<_>>());
    assert_eq!(days("{holdout: 0.23, time: day}")[1], HashSet::from([8, 9]));
    assert_eq!(days("{time: day, after: 6.5}")[1], HashSet::from([7, 8, 9]));
    let [training, held] = days("{holdout: 0.3, group: day}");
    assert!(held.len() == 3 && held.is_disjoint(&training));
    assert_eq!(mill().refusal("split: {time: day, after: 9}\nsteps: []").kind, ErrorKind::Data);
}

#[test]
fn a_transformed_target_warns_of_values_with_no_logarithm() {
    let fit = mill().train("target: {column: a, transform: log}\nsteps: []").unwrap();
    let logs = numbers(&joined(&fit.written[0]), "a");
    assert!(logs[0].is_nan() && logs[1] == 0.0 && logs[2] == std::f64::consts::LN_2);
    assert!(fit.warnings.len() == 1 && fit.warnings[0].contains("`a`") && fit.warnings[0].contains("no logarithm"));
}
