//! The rules that keep a row's target out of its features.

use featmill::ErrorKind;

use crate::mill::{Mill, assert_close, floats, ints, names, numbers, strings, table, texts};

fn mill() -> Mill {
    Mill::new(&table([
        ("k", texts(["a", "a", "a", "b", "b", ""])),
        ("t", ints([1, 2, 2, 3, 4, 5])),
        ("fold", ints([0, 1, 1, 0, 1, 0])),
        ("y", floats([1.0, 2.0, 4.0, 8.0, f64::NAN, 32.0])),
    ]))
}

#[test]
fn each_row_is_encoded_from_the_other_folds() {
    let got = mill().features("target: y\nsteps: [target_encode: {fold_column: fold, smoothing: 1}]");
    // Fold 0 sees 2 and 4, both `a`; fold 1 sees 1, 8 and 32.
    let prior = 41.0 / 3.0;
    assert_close(
        &numbers(&got, "k_target"),
        &[3.0, (1.0 + prior) / 2.0, (1.0 + prior) / 2.0, 3.0, (8.0 + prior) / 2.0, 3.0],
    );
}

#[test]
fn a_lag_of_the_target_skips_its_own_instant() {
    let got = mill().features("target: y\nsteps: [lag: {columns: [y, k], time: t}]");
    assert_close(&numbers(&got, "y_lag_1"), &[f64::NAN, 1.0, 1.0, 4.0, 8.0, f64::NAN]);
    assert_eq!(strings(&got, "k_lag_1"), ["", "a", "a", "a", "b", "b"]);
}

#[test]
fn every_other_way_to_the_target_is_a_recipe_error() {
    let mill = mill();
    for (steps, cause) in [
        ("[scale: {columns: y}]", "own target"),
        ("[bin: {columns: y}]", "own target"),
        ("[cross: {columns: [k, y]}]", "own target"),
        ("[target_encode: {fold_column: y}]", "is the target"),
        ("[lag: {columns: k, time: t, by: y}]", "is the target"),
        ("[lag: {columns: y, time: t}, lag: {columns: k, time: y_lag_1}]", "comes from the target"),
        ("[lag: {columns: y, time: t}, rolling: {columns: y_lag_1, time: fold, window: 2}]", "another `time`"),
        ("[target_encode, bin: {columns: k_target}, target_encode]", "folded encoding"),
        ("[target_encode, lag: {columns: k_target, time: t}]", "folded encoding"),
        ("[lag: {columns: y, time: t}]\nsplit: {holdout: 0.5}", "held-out targets"),
        ("[lag: {columns: y, time: t}]\nsplit: {holdout: 0.5, group: k}", "held-out targets"),
    ] {
        let error = mill.refusal(&format!("target: y\nsteps: {steps}"));
        assert!(error.kind == ErrorKind::Recipe && error.to_string().contains(cause), "{steps}: {error}");
    }
    mill.features("target: y\nsteps: [lag: {columns: y, time: t, by: k}]\nsplit: {holdout: 0.5, group: k}");
}

#[test]
fn nothing_from_the_target_is_summed_up_by_group() {
    let mill = mill();
    for (made, name) in
        [("lag: {columns: y, time: t, by: k}", "y_lag_1"), ("target_encode: {keep_source: true}", "k_target")]
    {
        let recipe = |step: &str| format!("target: y\nsteps: [{made}, {step}]");
        let error = mill.refusal(&recipe(&format!("group_stats: {{columns: {name}, by: k}}")));
        assert!(error.kind == ErrorKind::Recipe && error.to_string().contains("own targets"), "{error}");
        let made = names(&mill.features(&recipe("group_stats: {by: k}")));
        assert!(made.contains(&"t_mean_by_k".to_owned()) && !made.contains(&format!("{name}_mean_by_k")), "{made:?}");
    }
    // By group, the first row of `b` would be filled with its own target, 8.
    let got = mill.features("target: y\nsteps: [lag: {columns: y, time: t, by: k}, impute: {by: k}]");
    assert_close(&numbers(&got, "y_lag_1"), &[1.0, 1.0, 1.0, 1.0, 8.0, 1.0]);
}
