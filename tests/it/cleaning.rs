//! `impute` and `outliers`, against hand arithmetic.

use arrow::datatypes::DataType;
use featmill::kernels::random::uniform;

use crate::mill::*;

const NAN: f64 = f64::NAN;

#[test]
fn each_fill_takes_its_statistic() {
    for (how, fill) in [("median", 2.5), ("mean", 4.0), ("mode", 2.0), ("{constant: 7}", 7.0), ("none", NAN)] {
        let got = of_x(&format!("impute: {{numeric: {how}}}"), &[2.0, NAN, 9.0, 2.0, 3.0], "x");
        assert_close(&got, &[2.0, fill, 9.0, 2.0, 3.0]);
    }
}

#[test]
fn sparse_columns_go_and_gaps_are_flagged() {
    let rows = table([("x", floats([1.0, NAN, NAN])), ("k", texts(["b", "", "a"])), ("n", ints([1, 2, 3]))]);
    let got = Mill::new(&rows).features("steps: [impute: {drop_above: 0.5, indicator: true}]");
    assert_eq!(names(&got), ["k", "n", "k_was_missing"]);
    assert_eq!(strings(&got, "k"), ["b", "__missing__", "a"]);
    assert_eq!(numbers(&got, "k_was_missing"), [0.0, 1.0, 0.0]);
}

#[test]
fn a_group_fills_its_own_gaps_and_the_whole_column_the_rest() {
    let training = table([
        ("g", texts(["a", "a", "a", "b", "b", "c", "", ""])),
        ("x", floats([1.0, 1.0, 7.0, 20.0, 10.0, NAN, 30.0, NAN])),
        ("k", texts(["p", "p", "q", "r", "q", "", "s", ""])),
    ]);
    let new =
        table([("g", texts(["a", "b", "c", "z", ""])), ("x", floats([NAN; 5])), ("k", texts(["", "", "", "", "new"]))]);
    for (how, want) in [
        ("median", [1.0, 15.0, 8.5, 8.5, 30.0]),
        ("mean", [3.0, 15.0, 11.5, 11.5, 30.0]),
        ("mode", [1.0, 10.0, 1.0, 1.0, 30.0]),
    ] {
        let recipe = format!("steps: [impute: {{columns: [x, k], by: g, numeric: {how}, categorical: mode}}]");
        let (fitted, got) = fit_and_apply(&recipe, &training, &new);
        assert_close(&numbers(&got, "x"), &want);
        assert_eq!(strings(&got, "k"), ["p", "q", "p", "p", "new"]);
        assert_eq!(strings(&fitted, "k"), ["p", "p", "q", "r", "q", "p", "s", "s"]);
    }
}

#[test]
fn a_mode_by_group_keeps_the_type() {
    let n = std::sync::Arc::new(arrow::array::Int64Array::from(vec![Some(1), None, Some(i64::MAX), None]));
    let got = Mill::new(&table([("g", texts(["a", "a", "b", "b"])), ("n", n)]))
        .features("steps: [impute: {by: g, numeric: mode}]");
    assert_eq!(column(&got, "n").data_type(), &DataType::Int64);
    assert_eq!(column(&got, "n"), &ints([1, 1, i64::MAX, i64::MAX]));
}

#[test]
fn regression_recovers_a_plane_despite_twin_and_constant_columns() {
    let draws = |salt| (0..200).map(move |row| uniform(salt, row));
    let plane: Vec<f64> = draws(1).zip(draws(2)).map(|(a, b)| 5.0 + 2.0 * a - 3.0 * b).collect();
    for gaps in [0.2, 0.8] {
        let holed = plane.iter().zip(draws(3)).map(|(&z, u)| if u < gaps { NAN } else { z });
        let rows = table([
            ("a", floats(draws(1))),
            ("twin", floats(draws(1).map(|a| 3.0 * a))),
            ("one", floats([0.1; 200])),
            ("z", floats(holed)),
            ("b", floats(draws(2))),
        ]);
        assert_close(&numbers(&Mill::new(&rows).features("steps: [impute: {numeric: regression}]"), "z"), &plane);
    }
}

#[test]
fn outliers_lie_strictly_outside_each_method_s_bounds() {
    // The quartiles are 2 and 4, the median 3, the MAD 1, the mean 22 and the variance 1522.
    let x = [1.0, 2.0, 3.0, 4.0, 100.0, NAN];
    for (options, low, high) in [
        ("method: iqr", 1.0, 7.0),
        ("method: mad, threshold: 1", 1.5174, 4.4826),
        ("method: zscore, threshold: 1", 1.0, 22.0 + 1522f64.sqrt()),
        ("method: quantile, threshold: 0.25", 2.0, 4.0),
    ] {
        assert_close(
            &of_x(&format!("outliers: {{{options}, action: clip}}"), &x, "x"),
            &[low, 2.0, 3.0, 4.0, high, NAN],
        );
    }
    assert_eq!(of_x("outliers: {threshold: 0.5}", &x, "x_outlier"), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_close(&of_x("outliers: {action: blank}", &x, "x"), &[1.0, 2.0, 3.0, 4.0, NAN, NAN]);
    assert_close(&of_x("outliers: {action: remove}", &x, "x"), &[1.0, 2.0, 3.0, 4.0, NAN]);
    assert_eq!(of_x("outliers", &[0.0, 0.0, 0.0, 0.0, 9.0], "x_outlier"), [0.0; 5]);
}
