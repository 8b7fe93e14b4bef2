//! Projections and learned features.

use arrow::array::RecordBatch;
use featmill::ErrorKind;
use featmill::commands::Trained;
use featmill::kernels::random::{salted, uniform};
use featmill::resources::Resources;
use featmill::transform::digest;
use serde_json::Value;

use crate::mill::{Mill, assert_close, floats, ints, joined, names, numbers, table};

const METHODS: [&str; 4] = ["lle", "spectral", "tsne", "mds"];

/// Uniform in [−1, 1).
fn draws(name: &str, rows: usize) -> Vec<f64> {
    (0..rows as u64).map(|row| 2.0 * uniform(salted(1, name), row) - 1.0).collect()
}

fn columns<const N: usize>(named: [(&str, &[f64]); N]) -> RecordBatch {
    table(named.map(|(name, values)| (name, floats(values.iter().copied()))))
}

fn pairwise(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect()
}

fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    mean(&pairwise(a, b, |a, b| a * b)) - mean(a) * mean(b)
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

fn learned<'a>(fit: &'a Trained, column: &str) -> &'a Value {
    &fit.fitting.steps[0].learned[column]
}

#[track_caller]
fn assert_refused(mill: &Mill, step: &str, kind: ErrorKind, cause: &str) {
    let error = mill.refusal(&format!("steps:\n- {step}"));
    assert!(error.kind == kind && error.to_string().contains(cause), "{step}: {error}");
}

#[test]
fn pca_projects_on_the_axes_of_a_tilted_cross() {
    // Arms of 10 along (0.6, 0.8), and of 5 along (0.8, −0.6), around (100, 50).
    let mill = Mill::new(&columns([("a", &[106.0, 94.0, 104.0, 96.0]), ("b", &[58.0, 42.0, 47.0, 53.0])]));
    let fit = mill.train("steps:\n- pca: {standardize: false}").unwrap();
    let got = joined(&fit.written[0]);
    assert_eq!(names(&got), ["pc1", "pc2"]);
    assert_close(&numbers(&got, "pc1"), &[10.0, -10.0, 0.0, 0.0]);
    assert_close(&numbers(&got, "pc2"), &[0.0, 0.0, 5.0, -5.0]);
    assert_eq!(learned(&fit, "pc1")["explained_variance"], 0.8);
    assert_eq!(learned(&fit, "pc2")["loadings"]["b"], -0.6);
    let new = mill.apply(&fit.fitted, &columns([("a", &[105.0, f64::NAN]), ("b", &[50.0, 1.0])])).unwrap();
    assert_close(&numbers(&new, "pc2"), &[4.0, f64::NAN]);
    assert_eq!(names(&mill.features("steps:\n- pca: {standardize: false, variance: 0.75}")), ["pc1"]);
}

#[test]
fn pca_of_dependent_columns_whitens_only_the_directions_that_exist() {
    let (a, b) = (draws("a", 200), draws("b", 200));
    let sum = pairwise(&a, &b, |a, b| 1e3 * a + b + 7.0);
    let mill = Mill::new(&columns([("a", &a), ("b", &b), ("sum", &sum), ("twin", &b), ("same", &[0.1; 200])]));
    for (option, warnings) in [("variance: 1", 0), ("components: 5", 1)] {
        let fit = mill.train(&format!("steps:\n- pca: {{whiten: true, {option}}}")).unwrap();
        let got = joined(&fit.written[0]);
        assert_eq!((names(&got).len(), fit.fitting.warnings.len()), (2, warnings));
        let [x, y] = ["pc1", "pc2"].map(|name| numbers(&got, name));
        assert_close(&[covariance(&x, &x), covariance(&x, &y), covariance(&y, &y)], &[1.0, 0.0, 1.0]);
    }
    assert_refused(&mill, "pca: {components: 6}", ErrorKind::Recipe, "only 5 columns");
    assert_refused(&mill, "pca: {shape: [2, 3]}", ErrorKind::Recipe, "grid of 2 by 3");
    assert_refused(&mill, "pca: {columns: [same]}", ErrorKind::Data, "constant");
}

#[test]
fn a_grid_axis_is_a_row_pattern_times_a_column_pattern() {
    let cells: Vec<_> = ["a", "b", "c", "d", "e", "f"].map(|name| (name, floats(draws(name, 50)))).into();
    let fit = Mill::new(&table(cells)).train("steps:\n- pca: {shape: [2, 3], variance: 1}").unwrap();
    for axis in ["pc1", "pc4"] {
        let loading = |cell: &str| learned(&fit, axis)["loadings"][cell].as_f64().unwrap();
        assert!((loading("a") * loading("f") - loading("c") * loading("d")).abs() < 1e-3);
    }
    assert_eq!(learned(&fit, "pc6")["cumulative"], 1.0);
}

#[test]
fn gaps_and_overflow_at_fit_are_refused_by_name() {
    let (gappy, huge) = ([1.0, f64::NAN, 3.0, 4.0, 2.0], [1e300, -1e300, 0.0, 1.0, 2.0]);
    let mill = Mill::new(&columns([("gappy", &gappy), ("huge", &huge)]));
    for step in ["pca: {", "kernel: {", "embed: {method: mds, "] {
        assert_refused(&mill, &format!("{step}columns: [gappy]}}"), ErrorKind::Data, "`impute`");
        assert_refused(&mill, &format!("{step}columns: [huge]}}"), ErrorKind::Data, "`huge`");
    }
}

#[test]
fn kernel_features_of_the_landmarks_reproduce_the_kernel_despite_equal_rows() {
    let (a, b) = ([0.0, 1.0, 1.0, -2.0, 0.5], [1.0, 0.0, 0.0, 1.0, 3.0]);
    let mill = Mill::new(&columns([("a", &a), ("b", &b)]));
    for family in ["rbf", "polynomial, degree: 2"] {
        let fit =
            mill.train(&format!("steps:\n- kernel: {{standardize: false, gamma: 0.3, kernel: {family}}}")).unwrap();
        assert!(fit.fitting.warnings[0].contains("only 5 training rows"));
        let features = [1, 2, 3, 4, 5].map(|i| numbers(&joined(&fit.written[0]), &format!("kernel{i}")));
        for (i, j) in (0..5).flat_map(|i| (0..5).map(move |j| (i, j))) {
            let want = match family {
                "rbf" => (-0.3 * ((a[i] - a[j]).powi(2) + (b[i] - b[j]).powi(2))).exp(),
                _ => (0.3 * (a[i] * a[j] + b[i] * b[j]) + 1.0).powi(2),
            };
            assert!((features.iter().map(|feature| feature[i] * feature[j]).sum::<f64>() - want).abs() < 1e-9);
        }
    }
}

#[test]
fn embeddings_unroll_an_arc_and_place_new_rows_along_it() {
    let arc = |turns: &[f64]| {
        let [x, y] = [f64::cos, f64::sin].map(|f| turns.iter().map(|turn| f(1.2 * turn)).collect::<Vec<_>>());
        columns([("x", &x), ("y", &y)])
    };
    let even: Vec<f64> = (0..50).map(|row| f64::from(row) / 25.0 - 1.0).collect();
    let (mill, new) = (Mill::new(&arc(&even)), draws("new", 30));
    for method in METHODS {
        let recipe = format!("steps:\n- embed: {{method: {method}, dimensions: 1, neighbors: 6, standardize: false}}");
        let placed = mill.apply(&mill.train(&recipe).unwrap().fitted, &arc(&new)).unwrap();
        let agreement = correlation(&numbers(&placed, &format!("{method}1")), &new);
        assert!(agreement.abs() > 0.97, "{method}: {agreement}");
    }
}

#[test]
fn mds_keeps_the_distances_of_a_plane() {
    let (a, b) = (draws("a", 20), draws("b", 20));
    let tilted =
        columns([("a", &a), ("b", &pairwise(&b, &b, |b, _| 0.6 * b)), ("c", &pairwise(&b, &b, |b, _| 0.8 * b))]);
    let got = Mill::new(&tilted).features("steps:\n- embed: {method: mds, standardize: false}");
    let [x, y] = ["mds1", "mds2"].map(|name| numbers(&got, name));
    assert!((1..20).all(|i| ((x[i] - x[0]).hypot(y[i] - y[0]) - (a[i] - a[0]).hypot(b[i] - b[0])).abs() < 1e-5));
}

#[test]
fn islands_and_repeated_rows_are_mapped_apart_and_alike() {
    // Two far clusters of 12 rows, and each row twice.
    let twice = |name| draws(name, 24).repeat(2);
    let far: Vec<f64> = twice("a").iter().enumerate().map(|(row, x)| x + (row % 2 * 1000) as f64).collect();
    let mill = Mill::new(&columns([("a", &far), ("b", &twice("b"))]));
    for method in METHODS {
        let fit =
            mill.train(&format!("steps:\n- embed: {{method: {method}, neighbors: 5, standardize: false}}")).unwrap();
        let [x, y] = [1, 2].map(|i| numbers(&joined(&fit.written[0]), &format!("{method}{i}")));
        assert_eq!(x[..24], x[24..]);
        let apart = |i: usize, j: usize| (x[i] - x[j]).hypot(y[i] - y[j]);
        let nearest = |i| (0..24).filter(|&j| j != i).min_by(|&j, &k| apart(i, j).total_cmp(&apart(i, k))).unwrap();
        assert!((0..24).all(|i| nearest(i) % 2 == i % 2), "{method}");
        let warned = fit.fitting.warnings.iter().any(|warning| warning.contains("in 2 pieces"));
        assert_eq!(warned, ["lle", "spectral"].contains(&method));
    }
}

#[test]
fn embeddings_of_few_rows_take_the_neighbours_that_there_are() {
    let mill = Mill::new(&columns([("a", &[1.0, 2.0, 4.0, 8.0, 8.0])]));
    for method in METHODS {
        let fit = mill.train(&format!("steps:\n- embed: {{method: {method}, neighbors: 50}}")).unwrap();
        assert_eq!(fit.fitting.warnings.iter().any(|warning| warning.contains("takes 3")), method != "mds");
        assert!(numbers(&joined(&fit.written[0]), &format!("{method}2")).iter().all(|x| x.is_finite()));
        assert_refused(&mill, &format!("embed: {{method: {method}, dimensions: 3}}"), ErrorKind::Data, "5 distinct");
    }
    assert_refused(&mill, "embed: {method: lle, sample: 10001}", ErrorKind::Recipe, "at most 10000");
}

#[test]
fn embeddings_have_the_same_bits_on_any_number_of_threads() {
    let mut mill = Mill::new(&columns([("a", &draws("a", 140)), ("b", &draws("b", 140)), ("c", &draws("c", 140))]));
    let recipe = "steps:\n- embed: {method: lle, columns: [a, b, c]}\n- embed: {method: mds, columns: [a, b, c]}";
    let [one, many] = [1, 4].map(|threads| {
        mill.runner.resources = Resources::new(Some(threads), None, None);
        digest(&mill.train(recipe).unwrap().written)
    });
    assert_eq!(one, many);
}

#[test]
fn leaves_come_from_reserved_rows_alone_and_follow_a_threshold() {
    let a = draws("a", 400);
    let rows = |flipped: &dyn Fn(i64) -> bool| {
        let y = (0..400).map(|row| i64::from((a[row as usize] > 0.2) != flipped(row)));
        Mill::new(&table([("id", ints(0..400)), ("a", floats(a.clone())), ("y", ints(y))]))
    };
    let recipe = "target: y\nids: [id]\nsteps:\n- tree_leaves: {trees: 2, depth: 1}";
    let fit = rows(&|_| false).train(recipe).unwrap();
    let [kept, reserved] = [0, 1].map(|folder| joined(&fit.written[folder]));
    assert_eq!((kept.num_rows() + reserved.num_rows(), kept.schema()), (400, reserved.schema()));
    assert!((90..150).contains(&reserved.num_rows()));
    assert!(correlation(&numbers(&kept, "leaf1"), &numbers(&kept, "y")) > 0.9);
    let ids = numbers(&kept, "id");
    let changed = rows(&|row| ids.contains(&(row as f64))).features(recipe);
    assert_eq!(numbers(&changed, "leaf2"), numbers(&kept, "leaf2"));
}

#[test]
fn evolve_finds_a_planted_formula_and_derive_repeats_it() {
    let (a, b) = (draws("a", 120), draws("b", 120));
    let whole: Vec<f64> = draws("c", 120).iter().map(|x| (4e18 * x).round()).collect();
    let y = pairwise(&pairwise(&a, &whole, |a, c| a * c / 4e18), &b, |product, b| product + 5.0 * b);
    let rows = [("select", floats(a)), ("b", floats(b)), ("a \"c\"", ints(whole.iter().map(|&x| x as i64)))];
    let mill = Mill::new(&table(rows.into_iter().chain([("y", floats(y))])));
    let fit = mill.train("target: y\nsteps:\n- evolve: {count: 2, population: 60, generations: 3}").unwrap();
    let got = joined(&fit.written[0]);
    let planted = pairwise(&numbers(&got, "select"), &whole, |a, c| a * c);
    assert!(correlation(&numbers(&got, "evolved1"), &planted) > 0.999_999, "{}", learned(&fit, "evolved1"));
    for name in ["evolved1", "evolved2"] {
        let derived =
            mill.features(&format!("steps:\n- derive: {{columns: {{x: {}}}}}", learned(&fit, name)["formula"]));
        assert_eq!(numbers(&derived, "x"), numbers(&got, name));
    }
}
