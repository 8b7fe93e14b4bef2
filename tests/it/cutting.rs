//! `bin`, by every method.

use featmill::ErrorKind;
use featmill::kernels::random::uniform;

use crate::mill::*;

const NAN: f64 = f64::NAN;

#[test]
fn each_method_cuts_where_it_says() {
    let x = [0.0, 1.0, 2.0, 10.0, 12.0, 100.0, NAN];
    for (options, want) in [
        ("bins: 3", [0, 0, 1, 1, 2, 2]),
        ("method: uniform, bins: 10", [0, 0, 0, 1, 1, 9]),
        ("width: 4", [0, 0, 0, 2, 3, 25]),
        ("edges: [1, 12]", [0, 1, 1, 1, 2, 2]),
        ("method: log", [0, 1, 1, 2, 2, 3]),
        ("method: log, base: 2", [0, 1, 2, 4, 4, 7]),
        ("method: kmeans, bins: 3", [0, 0, 0, 1, 1, 2]),
        ("method: kmeans, bins: 9", [0, 1, 2, 3, 4, 5]),
        ("bins: 2, special: [100, 0]", [-2, 0, 0, 1, 1, -1]),
    ] {
        let want: Vec<f64> = want.map(f64::from).into_iter().chain([NAN]).collect();
        assert_close(&of_x(&format!("bin: {{{options}}}"), &x, "x_bin"), &want);
    }
}

#[test]
fn labels_name_the_bins_and_must_match_them() {
    let mill = Mill::new(&table([("x", floats([1.0, 1.0, 1.0, 9.0, -1.0, NAN]))]));
    let got = mill.features("steps: [bin: {edges: [5], labels: [low, high], special: [-1]}]");
    assert_eq!(strings(&got, "x_bin"), ["low", "low", "low", "high", "-1", ""]);
    assert_eq!(mill.refusal("steps: [bin: {edges: [5], labels: [a, b, c]}]").kind, ErrorKind::Recipe);
    assert_eq!(mill.refusal("steps: [bin: {labels: [a, b, c, d]}]").kind, ErrorKind::Data);
}

#[test]
fn kmeans_finds_small_far_clusters_among_many_rows() {
    let cluster = |row: u64| if row < 4 { 2 + row % 2 } else { row % 2 };
    let x: Vec<f64> = (0..50_000).map(|row| [0.0, 5.0, 1e4, 2e4][cluster(row) as usize] + uniform(1, row)).collect();
    assert!(
        of_x("bin: {method: kmeans, bins: 4}", &x, "x_bin").into_iter().eq((0..50_000).map(|row| cluster(row) as f64))
    );
}

#[test]
fn a_tree_cuts_between_the_steps_of_the_target() {
    let level = |x: i64| [0.5, 9.0, 4.0, 20.0][x as usize / 25];
    let training = table([("x", ints(0..100)), ("y", floats((0..100).map(level)))]);
    let new = table([("x", floats([24.4, 24.5, 49.0, 50.0, 75.0]))]);
    for (options, want) in [
        ("bins: 4", [0.0, 1.0, 1.0, 2.0, 3.0]),
        ("bins: 2", [0.0, 0.0, 0.0, 0.0, 1.0]),
        ("bins: 4, min_share: 0.5", [0.0, 0.0, 0.0, 1.0, 1.0]),
        ("bins: 4, monotonic: increasing", [0.0, 1.0, 1.0, 1.0, 2.0]),
        ("bins: 4, monotonic: auto", [0.0, 1.0, 1.0, 1.0, 2.0]),
        ("bins: 4, monotonic: decreasing", [0.0; 5]),
    ] {
        let (_, got) = fit_and_apply(&format!("target: y\nsteps: [bin: {{method: tree, {options}}}]"), &training, &new);
        assert_eq!(numbers(&got, "x_bin"), want, "{options}");
    }
}

#[test]
fn a_float32_that_reads_as_an_edge_or_a_threshold_is_on_it() {
    let x: arrow::array::ArrayRef = std::sync::Arc::new(arrow::array::Float32Array::from(vec![0.1, 0.7, 0.9]));
    let steps = "steps: [binarize: {threshold: 0.1}, bin: {edges: [0.7], special: [0.9]}]";
    let got = Mill::new(&table([("x", x)])).features(steps);
    assert_eq!([numbers(&got, "x_flag"), numbers(&got, "x_bin")], [[0.0, 1.0, 1.0], [0.0, 1.0, -1.0]]);
}
