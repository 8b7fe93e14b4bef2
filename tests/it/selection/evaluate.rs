//! The two baselines.

use super::*;
use crate::mill::{ints, names, texts};

const HELD_OUT: &str = "target: y\nids: [row]\nsplit: {time: row, after: 79}\nsteps: [evaluate]";

#[test]
fn the_holdout_is_scored_and_never_learned_from() {
    // y = 2x in training, and is 3 more in the holdout, where x is ±1.
    let x = (0..100).map(|row| f64::from(row % 2 * 2 - 1));
    let y = x.clone().zip(0..).map(|(x, row)| 2.0 * x + if row < 80 { 0.0 } else { 3.0 });
    let mill = Mill::new(&table([("row", ints(0..100)), ("x", floats(x)), ("y", floats(y))]));
    let recipe = HELD_OUT.replace("target: y", "target: {column: y, task: regression}");
    let entry = mill.entry("evaluation", &recipe);
    let linear = &entry["models"]["linear"];
    assert_near(&linear["rmse"], 3.0, 1e-6);
    assert_near(&linear["r2"], 1.0 - 9.0 / 4.0, 1e-6);
    assert_near(&linear["weights"]["x"], 2.0, 1e-6);
    assert_near(&linear["residual_quantiles"][49], 3.0, 1e-6);
    assert_eq!((&entry["rows"], &entry["held_out_rows"]), (&80.into(), &20.into()));
    assert_eq!(names(&mill.features(&recipe)), ["row", "x", "y"]);
}

#[test]
fn naive_bayes_matches_hand_arithmetic() {
    // The level tells the class in four rows of five: 32 against 8 in training.
    let level = texts((0..100).map(|row| ["p", "q"][row % 2]));
    let y = ints((0..100).map(|row| (row % 2) ^ i64::from(row % 10 < 2)));
    let entry = Mill::new(&table([("row", ints(0..100)), ("x", level), ("y", y)])).entry("evaluation", HELD_OUT);
    let (bayes, right) = (&entry["models"]["naive_bayes"], 32.5f64 / 41.0);
    assert_near(&bayes["log_loss"], -0.8 * right.ln() - 0.2 * (1.0 - right).ln(), 1e-12);
    assert_near(&bayes["weights"]["x=q"], (32.5f64 / 8.5).ln(), 1e-6);
    for model in ["linear", "naive_bayes"] {
        assert_near(&entry["models"][model]["auc"], 0.8, 1e-12);
    }
}

#[test]
fn cross_validation_is_called_optimistic_only_after_a_supervised_step() {
    for mill in [planted(200, two_classes), three_classes(200)] {
        for (method, optimistic) in [("variance, k: 6", false), ("anova, k: 2", true)] {
            let fit = mill.train(&format!("{}\n- evaluate", selecting(method))).unwrap();
            let entry = &fit.fitting.reports["evaluation"][0];
            assert_eq!(entry["optimistic"], optimistic);
            assert_eq!(fit.warnings.iter().any(|warning| warning.contains("optimistic")), optimistic);
            assert_near(&entry["models"]["linear"]["auc"], 0.95, 0.1);
        }
    }
}

#[test]
fn noise_scores_no_better_than_chance() {
    let entry = planted(600, |x| f64::from(x[6] > 0.0)).entry("evaluation", "target: y\nsteps: [evaluate]");
    for model in ["linear", "naive_bayes"] {
        assert_near(&entry["models"][model]["auc"], 0.5, 0.07);
    }
}
