//! The methods that fit no model, against hand arithmetic and planted answers.

use std::f64::consts::LN_2;

use arrow::array::ArrayRef;
use serde_json::json;

use super::{assert_near, best_first, draws};
use crate::mill::{Mill, floats, ints, names, table, texts};

/// Bit `place` of the row's number.
fn bit(place: u32) -> impl Iterator<Item = i64> + Clone {
    (0..320).map(move |row| row >> place & 1)
}

/// `y` is the majority of the bits `a`, `b` and `c`.
fn votes() -> Vec<(&'static str, ArrayRef)> {
    let y = (0..320).map(|row: u32| i64::from((row & 7).count_ones() >= 2));
    let bits = [("idle", 3), ("a", 0), ("b", 1), ("a_again", 0), ("c", 2), ("spare", 4)];
    bits.into_iter().map(|(name, place)| (name, ints(bit(place)))).chain([("y", ints(y))]).collect()
}

#[test]
fn continuous_scores_match_hand_arithmetic() {
    let x = floats([1.0, 2.0, 3.0, 5.0, 7.0, 9.0, f64::NAN]);
    let mill = Mill::new(&table([("x", x.clone()), ("y", ints([0, 0, 0, 1, 1, 1, 1]))]));
    // The squares between the classes sum to 37.5, and those within to 10.
    for (method, want) in [("fisher", 3.75), ("anova", 15.0), ("pearson", (37.5f64 / 47.5).sqrt())] {
        assert_near(&mill.selection(&format!("{method}, k: 1"))["scores"]["x"], want, 1e-12);
    }
    // Student's t with 4 degrees of freedom has a closed form.
    let sine = (15.0f64 / 19.0).sqrt();
    for method in ["anova", "pearson"] {
        let entry = mill.selection(&format!("{method}, p_value: 0.01"));
        assert_near(&entry["p_values"]["x"], 1.0 - sine * (1.0 + 2.0 / 19.0), 1e-12);
        assert!(best_first(&entry).is_empty());
    }
    // Without the last row the ranks differ by 1 in two places: ρ = 1 − 6·2/(6·35).
    let mill = Mill::new(&table([("x", x), ("y", floats([0.5, 1.5, 30.0, 4.0, 50.0, 600.0, 2.0]))]));
    assert_near(&mill.selection("spearman, k: 1")["scores"]["x"], 33.0 / 35.0, 1e-12);
}

#[test]
fn anova_compares_an_amount_across_levels_and_leaves_numbers_alone() {
    let y = floats([1.0, 2.0, 3.0, 5.0, 7.0, 9.0]);
    let (good, bad) = (texts(["p", "p", "p", "q", "q", "q"]), texts(["p", "q", "p", "q", "p", "q"]));
    let mill = Mill::new(&table([("bad", bad), ("x", floats(draws(0, 6))), ("good", good), ("y", y)]));
    assert_near(&mill.selection("anova, k: 1")["scores"]["good"], 15.0, 1e-12);
    assert_eq!(names(&mill.features(&super::selecting("anova, k: 1"))), ["x", "good", "y"]);
}

#[test]
fn discrete_scores_match_hand_arithmetic() {
    // The table is [[15, 5], [5, 15]].
    let level = texts((0..40).map(|row| if row < 20 { "p" } else { "" }));
    let mill =
        Mill::new(&table([("x", level), ("y", ints((0..40).map(|row| i64::from((row < 20) == (row % 4 == 0)))))]));
    let (woe, information) = ((15.5f64 / 5.5).ln(), 0.75 * 1.5f64.ln() - 0.25 * LN_2);
    for (method, want) in
        [("chi2", 10.0), ("mutual_info", information), ("naive_bayes", woe), ("iv", 20.0 / 21.0 * woe)]
    {
        assert_near(&mill.selection(&format!("{method}, k: 1"))["scores"]["x"], want, 1e-12);
    }
    let fitting = mill.train(&super::selecting("naive_bayes, k: 1")).unwrap().fitting;
    let levels = &fitting.steps[0].learned["x"]["levels"];
    assert_eq!(json!([levels[0]["value"], levels[1]["value"]]), json!(["p", "(missing)"]));
    assert_near(&levels[0]["woe"], -woe, 1e-12);
}

#[test]
fn chi2_ranks_by_p_value_and_not_by_the_statistic() {
    let y = (0..200).map(|row| row % 2);
    // 19 degrees of freedom and a statistic of 8, against 1 and 2.
    let many = (0..200).map(|row| (row / 10 + i64::from(row % 10 == 0 && row / 10 % 2 == 0)).to_string());
    let few = (0..200).map(|row| if row / 2 < 45 + 10 * (row % 2) { "p" } else { "q" });
    let entry = Mill::new(&table([("many", texts(many)), ("few", texts(few)), ("y", ints(y))])).selection("chi2, k: 1");
    assert!(entry["scores"]["many"].as_f64() > entry["scores"]["few"].as_f64(), "{entry}");
    assert_eq!(best_first(&entry), ["few"]);
}

#[test]
fn methods_that_see_redundancy_pass_over_a_copy() {
    let mill = Mill::new(&table(votes()));
    mill.assert_selects("mutual_info, k: 3", &["a", "a_again", "b"]);
    for options in ["mrmr, k: 3", "qpfs, k: 3", "cfs", "consistency", "consistency, search: branch_and_bound"] {
        mill.assert_selects(options, &["a", "b", "c"]);
    }
    for options in ["mrmr, k: 3", "cfs"] {
        let entry = mill.selection(options);
        assert_eq!(entry["repeats"], json!({"a_again": "a"}), "{entry}");
        assert!(entry["dropped"]["a_again"].as_str().unwrap().starts_with("repeats `a`"));
    }
}

#[test]
fn spec_cmi_and_consistency_find_an_exclusive_or() {
    let mut columns = votes();
    columns[6].1 = ints(bit(1).zip(bit(4)).map(|(a, b)| a ^ b));
    let mill = Mill::new(&table(columns));
    for options in ["spec_cmi, k: 2", "consistency", "consistency, search: exhaustive"] {
        mill.assert_selects(options, &["b", "spare"]);
    }
}

#[test]
fn an_input_is_paid_for_once_however_many_features_it_gives() {
    let colour = (0..320).map(|row| ["red", "green", "blue", "teal"][row % 4]);
    let mill = Mill::new(&table([("colour", texts(colour)), ("dear", ints(bit(0))), ("y", ints(bit(0)))]));
    let recipe = |costs: &str| {
        format!("target: y\nsteps:\n- one_hot\n- select: {{method: pearson, k: 3, max_cost: 5, costs: {{{costs}}}}}")
    };
    let entry = mill.entry("selection", &recipe("colour: 4, dear: 6"));
    assert!(best_first(&entry).iter().map(|name| name.starts_with("colour_")).eq([true; 3]), "{entry}");
    assert_eq!(entry["cost"], 4.0);
    assert_eq!(entry["dropped"]["dear"], "scores 1; it would take the cost past 5");
    assert!(mill.refusal(&recipe("color: 4")).to_string().contains("did you mean `colour`"));
}

#[test]
fn a_column_that_a_kept_one_explains_is_dropped_and_an_id_explains_nothing() {
    let spelled = |period: usize| texts((0..120).map(move |row| format!("v{}", row % period)));
    let periods = [("id", 120), ("coarse", 2), ("fine", 6), ("copy", 6), ("part", 3), ("other", 5), ("one", 1)];
    let mill = Mill::new(&table(periods.map(|(name, period)| (name, spelled(period)))));
    let fitting = mill.train("steps:\n- decorrelate: {method: conditional_entropy, threshold: 0}").unwrap().fitting;
    let told = ["copy", "part"].map(|name| format!("dropped `{name}`: repeats `fine`; unexplained 0"));
    assert_eq!(fitting.notes[0], told);
    // `coarse` leaves ln 3 of the ln 6 in `fine`, which is 0.613.
    let looser = mill.features("steps:\n- decorrelate: {method: conditional_entropy, threshold: 0.62}");
    assert_eq!(names(&looser), ["id", "coarse", "part", "other", "one"]);
}
