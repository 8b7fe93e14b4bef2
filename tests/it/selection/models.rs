//! Wrappers, lassos and forests.

use itertools::Itertools;

use super::*;
use crate::mill::{ints, texts};

/// Columns of ±1 that are orthogonal over 64 rows.
fn wave(place: u32) -> impl Iterator<Item = f64> {
    (0..64).map(move |row| f64::from((row >> place & 1) * 2 - 1))
}

/// y = 3a − 2b + c/2 + noise.
fn orthogonal() -> Mill {
    let y = itertools::izip!(wave(0), wave(1), wave(2), wave(3)).map(|(a, b, c, e)| 3.0 * a - 2.0 * b + 0.5 * c + e);
    let [a, b, c] = [0, 1, 2].map(|place| floats(wave(place).map(|x| 10.0 * x + 7.0)));
    Mill::new(&table([("a", a), ("b", b), ("c", c), ("half", ints((0..64).map(|row| row / 32))), ("y", floats(y))]))
}

#[test]
fn every_search_finds_the_planted_columns_with_a_wrapper() {
    let mill = planted(200, amount);
    let searches = "exhaustive beam best_first forward backward bidirectional plus_l_minus_r floating random";
    for search in searches.split(' ') {
        mill.assert_selects(&format!("wrapper, k: 2, search: {search}"), &["x1", "x4"]);
    }
}

#[test]
fn every_wrapper_model_suits_every_task() {
    for (mill, metric) in
        [(planted(300, amount), "r2"), (planted(300, two_classes), "auc"), (three_classes(300), "accuracy")]
    {
        for model in ["linear", "naive_bayes", "tree"] {
            mill.assert_selects(&format!("wrapper, k: 2, folds: 3, model: {model}"), &["x1", "x4"]);
        }
        let entry = mill.selection(&format!("wrapper, k: 2, folds: 3, metric: {metric}"));
        assert_eq!(best_first(&entry), ["x1", "x4"]);
        assert_near(&entry["subset_score"], 0.9, 0.1);
    }
}

#[test]
fn a_wrapper_reports_the_cross_validated_error() {
    // Each half gives the true coefficients, so what is left is the noise, and each column that is left out.
    let entry = orthogonal().selection("wrapper, k: 2, fold_column: half");
    assert_near(&entry["subset_score"], 1.25f64.sqrt(), 1e-7);
    assert_near(&entry["scores"]["b"], 5.25f64.sqrt() - 1.25f64.sqrt(), 1e-7);
    assert_near(&entry["scores"]["c"], 1.25f64.sqrt() - 1.0, 1e-7);
}

#[test]
fn a_tree_wrapper_finds_an_exclusive_or() {
    let sign = |seed| draws(seed, 400).into_iter().map(|x| i64::from(x > 0.0));
    let columns = X.into_iter().zip(0..).map(|(name, seed)| (name, ints(sign(seed))));
    let mill = Mill::new(&table(columns.chain([("y", ints(sign(2).zip(sign(5)).map(|(a, b)| a ^ b)))])));
    for search in ["exhaustive, k: 2", "backward", "best_first"] {
        mill.assert_selects(&format!("wrapper, model: tree, folds: 3, search: {search}"), &["x2", "x5"]);
    }
}

#[test]
fn a_search_stops_at_its_budget_and_says_so() {
    let fit = planted(100, amount).train(&selecting("wrapper, budget: 6")).unwrap();
    assert_eq!(best_first(&fit.fitting.reports["selection"][0]), ["x1"]);
    assert!(fit.warnings[0].contains("`budget` of 6"), "{:?}", fit.warnings);
}

#[test]
fn on_orthogonal_columns_a_lasso_takes_alpha_off_each_coefficient() {
    let entry = orthogonal().selection("lasso, alpha: 0.75");
    assert_eq!(best_first(&entry), ["a", "b"]);
    assert_near(&entry["scores"]["a"], 2.25, 1e-9);
    assert_near(&entry["scores"]["b"], 1.25, 1e-9);
}

#[test]
fn a_group_lasso_shrinks_the_length_of_a_group() {
    let options = "group_lasso, alpha: 0.75, groups: {pair: [b, c]}";
    for (weights, weight) in [("", 2f64.sqrt()), (", weights: {pair: 2}", 2.0)] {
        let entry = orthogonal().selection(&format!("{options}{weights}"));
        assert_eq!(best_first(&entry), ["a", "b", "c"]);
        assert_near(&entry["scores"]["c"], 0.5 * (1.0 - 0.75 * weight / 4.25f64.sqrt()), 1e-9);
    }
    orthogonal().assert_selects(&format!("{options}, k: 2"), &["a"]);
}

#[test]
fn the_flags_of_one_category_are_a_group() {
    let level = |period: usize| texts((0..120).map(move |row| ["p", "q", "r"][row / period % 3]));
    let y = floats((0..120).map(|row| f64::from(row % 3 == 0) + f64::from(row) / 1e4));
    let mill = Mill::new(&table([("idle", level(4)), ("good", level(1)), ("y", y)]));
    let entry = mill.entry("selection", "target: y\nsteps:\n- one_hot\n- select: {method: group_lasso, alpha: 0.1}");
    assert_eq!(best_first(&entry).into_iter().sorted().collect_vec(), ["good_p", "good_q", "good_r"]);
}

#[test]
fn a_logistic_lasso_meets_its_closed_form() {
    // With one balanced column that is right 3 times in 4, the slope is 0 where the sigmoid is 3/4 − alpha.
    let y = wave(0).zip(0..).map(|(x, row)| i64::from((x > 0.0) != (row < 16)));
    let entry = Mill::new(&table([("x", floats(wave(0))), ("y", ints(y))])).selection("lasso, alpha: 0.05");
    assert_near(&entry["scores"]["x"], (0.7f64 / 0.3).ln(), 1e-5);
}

#[test]
fn a_cross_validated_lasso_ranks_the_planted_columns_first() {
    for mill in [planted(200, amount), planted(200, two_classes), three_classes(200)] {
        assert_eq!(best_first(&mill.selection("lasso, folds: 3"))[..2], ["x1", "x4"]);
    }
}

#[test]
fn machines_and_networks_find_a_product_that_a_line_cannot_see() {
    let mill = planted(256, |x| 3.0 * x[0] * x[3] + x[5] + 0.05 * x[6]);
    let fields = "ffm, factors: 1, groups: [[x0, x1, x2], [x3, x4, x5]]";
    for model in ["fm, factors: 2, folds: 2", &format!("{fields}, alpha: 0.05"), "mlp, units: 4, alpha: 0.02"] {
        mill.assert_selects(&format!("lasso, k: 3, model: {model}"), &["x0", "x3", "x5"]);
    }
    mill.assert_selects("lasso, alpha: 0.25", &["x5"]);
    let classes = planted(256, |x| f64::from(x[0] * x[3] > 0.0));
    classes.assert_selects("group_lasso, k: 2, model: fm, factors: 1, alpha: 0.02", &["x0", "x3"]);
}

#[test]
fn each_importance_of_a_forest_finds_a_bend() {
    let bent = |x: &[f64]| 4.0 * x[1].abs() - 2.0 * x[4];
    for mill in [planted(400, bent), planted(400, |x| f64::from(bent(x) > 2.0)), three_classes(400)] {
        for importance in ["permutation", "impurity", "splits", "depth"] {
            mill.assert_selects(&format!("forest, k: 2, trees: 20, depth: 4, importance: {importance}"), &["x1", "x4"]);
        }
    }
}
