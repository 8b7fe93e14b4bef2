//! What the page holds, read without a browser.

use featmill::commands::{self, ProfileOptions};
use serde_json::{Value, json};

use super::normal;
use crate::mill::{Mill, floats, ints, table};

/// The run's part, and then the profiles'.
fn chart_data(mill: &Mill) -> Value {
    let page = mill.page();
    serde_json::from_str(page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn leaving_out_the_page_changes_no_figure() {
    let mill = Mill::new(&table([("x", floats(normal(0, 300))), ("y", ints((0..300).map(|row| row % 2)))]));
    let with_page = mill.profiled(Some("y"), None);
    let options = ProfileOptions { target: Some("y".to_owned()), against: None, no_report: true };
    commands::profile(mill.spec("in"), &options, &mill.path("run"), &mill.runner).unwrap();
    assert_eq!(mill.profile_entry(), with_page);
    assert!(!mill.path("run/report.html").exists());
}

#[test]
fn projections_follow_the_variance_and_the_target() {
    // Orthogonal waves: `a` and `b` have r = 0.8, so the eigenvalues are 1.8, 1 and 0.2.
    let wave = |period: i32| (0..64).map(move |row| f64::from(row / period % 2));
    let b = wave(1).zip(wave(2)).map(|(a, other)| 0.8 * a + 0.6 * other);
    let mill =
        Mill::new(&table([("a", floats(wave(1))), ("b", floats(b)), ("c", floats(wave(4))), ("y", floats(wave(4)))]));
    mill.profiled(Some("y"), None);
    let views = &chart_data(&mill)[1][0]["related"]["projections"];
    assert_eq!(views[0]["axes"][0]["label"], "PC1 (60% of variance)");
    assert_eq!(views[0]["axes"][1]["label"], "PC2 (33% of variance)");
    let heaviest = &views[1]["axes"][0]["loadings"][0];
    assert!(heaviest[0] == 2 && heaviest[1].as_f64().unwrap() > 0.999, "{heaviest}");
}

#[test]
fn a_run_shows_rows_in_and_out_and_the_target_in_bins_that_were_dropped() {
    let mill = Mill::new(&table([("x", ints(0..100)), ("y", ints((0..100).map(|row| i64::from(row >= 70))))]));
    mill.publish_run("target: y\nsteps:\n- filter: {where: x >= 10}\n- bin: {edges: [50]}\n- drop: {columns: [x_bin]}");
    assert!(mill.page().contains("100 → <b>90</b>"));
    let groups = &chart_data(&mill)[0]["steps"][1]["bins"][0]["groups"];
    assert_eq!((&groups[0]["classes"], &groups[1]["classes"]), (&json!([40, 0]), &json!([20, 30])));
}

#[test]
fn a_page_of_400_columns_is_under_5_megabytes() {
    let names: Vec<_> = (0..400).map(|column| format!("measurement_{column}")).collect();
    let mill = Mill::new(&table((0..).zip(&names).map(|(seed, name)| (name.as_str(), floats(normal(seed, 150))))));
    mill.profiled(Some("measurement_0"), None);
    assert!(mill.page().len() < 5_000_000, "{} bytes", mill.page().len());
}

#[test]
fn a_map_of_a_plane_keeps_its_distances_and_repeated_rows_together() {
    // The corners of a square, twice. Standardised, its sides are 2 long.
    let wave = |period: i32| floats((0..8).map(move |row| f64::from(row / period % 2) * 2.5 * f64::from(period)));
    let mill = Mill::new(&table([("a", wave(1)), ("b", wave(2))]));
    mill.publish_run("steps:\n- profile: {projections: [mds, mds]}");
    let views = chart_data(&mill)[1][0]["related"]["projections"].take();
    assert_eq!((views.as_array().unwrap().len(), &views[1]["title"]), (2, &json!("Multidimensional scaling")));
    let score = |axis: usize, row: usize| views[1]["axes"][axis]["scores"][row].as_f64().unwrap();
    for (row, distance) in [(1, 2.0), (2, 2.0), (3, 8f64.sqrt()), (4, 0.0)] {
        assert!(((score(0, row) - score(0, 0)).hypot(score(1, row) - score(1, 0)) - distance).abs() < 1e-4);
    }
    let lone = mill.train("steps:\n- profile: {columns: [a], projections: [tsne]}").unwrap();
    assert!(lone.fitting.warnings[0].contains("tsne needs two numeric features"));
}
