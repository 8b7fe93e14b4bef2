//! Opens pages in headless Chromium: the program that `CHROMIUM` names, or else `chromium` on the path.

use std::io::{ErrorKind, Write};
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{BooleanArray, Date32Array, RecordBatch};
use serde_json::{Value, json};

use super::normal;
use crate::mill::{Mill, floats, ints, names, table, texts};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-logging=stderr",
    "--dump-dom",
];
const MARKUP: &str = "</script><img src=x onerror=alert(1)><!-- \"'` {{ 1 }} &amp;";

/// What probe.js saw in the mill's report, or `None` if there is no browser. The page's security policy turns any
/// attempt at a request into a console error.
fn opened(mill: &Mill, width: usize) -> Option<Value> {
    let page = mill.path("probed.html");
    std::fs::write(&page, format!("{}<script>{}</script>", mill.page(), include_str!("probe.js"))).unwrap();
    let mut browser = assert_cmd::Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(FLAGS).arg(format!("--window-size={width},800"));
    browser.arg(format!("--user-data-dir={}", mill.path("browser").display()));
    // Chromium refuses to start as root with its sandbox.
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let output = match browser.arg(&page).timeout(Duration::from_secs(180)).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs Chromium: install it, or set CHROMIUM");
            // Not `eprintln!`, which the test harness would hide.
            std::io::stderr().write_all(b"skipped a browser test: install chromium, or set CHROMIUM\n").unwrap();
            return None;
        }
        output => output.unwrap(),
    };
    let (document, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let console: Vec<_> = log.lines().filter(|line| line.contains(":CONSOLE")).collect();
    assert!(console.is_empty(), "{console:#?}");
    let title = document.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")).expect(&log).0;
    let seen: Value = serde_json::from_str(&percent_encoding::percent_decode_str(title).decode_utf8_lossy()).unwrap();
    let faults = ["requests", "injected", "empty_panels", "overflow"].map(|key| &seen[key]);
    assert_eq!(json!(faults), json!([[], 0, 0, false]), "{seen}");
    Some(seen)
}

#[track_caller]
fn assert_drawn(seen: &Value, titles: &[&str]) {
    let lacking: Vec<_> =
        titles.iter().filter(|&&one| !seen["charts"].as_array().unwrap().contains(&one.into())).collect();
    assert!(lacking.is_empty(), "{lacking:?} not among {}", seen["charts"]);
}

fn awkward() -> RecordBatch {
    const ROWS: usize = 120;
    let long = "a_very_long_name_".repeat(20);
    table([
        ("weight", floats(normal(0, ROWS))),
        ("__proto__", floats(normal(1, ROWS).into_iter().map(|z| 1e9 + z.exp()))),
        (&long, floats(normal(2, ROWS).into_iter().map(|z| 1e-9 * z))),
        ("huge", floats((0..ROWS).map(|row| [1e308, -1e308, 0.0][row % 3]))),
        (MARKUP, texts((0..ROWS).map(|row| [MARKUP, "", "海"][row % 3]))),
        ("void", floats([f64::NAN; ROWS])),
        ("same", ints([7; ROWS])),
        ("once", floats((0..ROWS).map(|row| if row == 0 { 1.5 } else { f64::NAN }))),
        ("distinct", texts((0..ROWS).map(|row| format!("{MARKUP}{row}")))),
        ("day", Arc::new(Date32Array::from_iter_values(20_000..20_000 + ROWS as i32)) as _),
        ("y", Arc::new((0..ROWS).map(|row| Some(row % 4 == 0)).collect::<BooleanArray>()) as _),
    ])
}

#[test]
fn awkward_columns_are_drawn_and_searched_and_stay_text() {
    let mill = Mill::new(&awkward());
    mill.write("new.parquet", &awkward().slice(0, 50));
    mill.profiled(Some("y"), Some("new.parquet"));
    let Some(seen) = opened(&mill, 1300) else { return };
    assert_eq!(seen["names"], json!(names(&awkward())));
    assert_eq!(seen["found"], json!(["weight"]));
    assert!(seen["drawn_at_first"].as_u64().unwrap() < 5, "panels far down the page wait");
    assert_drawn(&seen, &["Histogram and box plot", "Pareto chart", "Rows over time", "Run chart", "Stem and leaf"]);
    assert_drawn(&seen, &["Target by group", "Odds ratios", "Against new.parquet", "Correlations", "Scatter plot"]);
    assert_drawn(&seen, &["Multi-vari chart", "Parallel coordinates", "Principal components", "Toward the target"]);
}

#[test]
fn one_row_gets_a_panel_for_each_column() {
    let mill = Mill::new(&awkward().slice(0, 1));
    mill.profiled(Some("y"), None);
    let Some(seen) = opened(&mill, 1300) else { return };
    assert_eq!(seen["names"], json!(names(&awkward())));
}

#[test]
fn a_run_shows_what_its_steps_learned_on_a_narrow_screen() {
    let mill = Mill::new(&awkward());
    let (quoted, rest) = (json!(MARKUP), "- scale: {columns: [weight]}\n- select: {method: variance, k: 3}");
    mill.publish_run(&format!(
        "target: y\nsplit: {{holdout: 0.25}}\nsteps:\n- keep: {{columns: [weight, __proto__, {quoted}]}}\n\
         - bin: {{columns: [weight], keep_source: true}}\n- one_hot\n{rest}"
    ));
    let Some(seen) = opened(&mill, 500) else { return };
    assert_drawn(&seen, &["weight", "Weight of evidence", MARKUP, "Scores by variance", "Against the holdout"]);
}

#[test]
fn amounts_get_a_normal_plot_and_classes_their_mix() {
    let mill = Mill::new(&awkward());
    mill.profiled(Some("weight"), None);
    let Some(seen) = opened(&mill, 1300) else { return };
    assert_drawn(&seen, &["Normal Q-Q plot", "Target by group"]);

    let classes = texts((0..90).map(|row| ["sea", "lake", MARKUP][row % 3]));
    let mill = Mill::new(&table([("a", floats(normal(0, 90))), ("b", floats(normal(1, 90))), ("y", classes)]));
    mill.profiled(Some("y"), None);
    assert_drawn(&opened(&mill, 1300).unwrap(), &["Target by group", "Toward the target"]);
}

#[test]
fn learned_features_and_maps_are_drawn() {
    let (mill, quoted) = (Mill::new(&awkward().slice(0, 30)), json!(MARKUP));
    mill.publish_run(&format!(
        "target: y\nsteps:\n- keep: {{columns: [weight, __proto__]}}\n- rename: {{columns: {{weight: {quoted}}}}}\n\
         - profile: {{projections: [mds, tsne]}}\n- evolve: {{count: 1, population: 10, generations: 1}}\n\
         - embed: {{method: lle, dimensions: 1}}\n- embed: {{method: spectral}}\n- pca: {{components: 2}}"
    ));
    let Some(seen) = opened(&mill, 1300) else { return };
    assert_drawn(&seen, &["Multidimensional scaling", "t-SNE", "Locally linear embedding", "Spectral embedding"]);
    assert_drawn(&seen, &["Explained variance", "pc1", "pc2"]);
}

#[test]
fn a_run_shows_selection_scores_and_both_baselines() {
    let mill = Mill::new(&awkward());
    let columns = format!("columns: [same, __proto__, {}]", json!(MARKUP));
    mill.publish_run(&format!(
        "target: weight\nsteps:\n- evaluate: {{{columns}}}\n- select: {{method: chi2, k: 1, {columns}}}"
    ));
    let Some(seen) = opened(&mill, 1300) else { return };
    assert_drawn(&seen, &["Linear: weights", "Naive Bayes: weights", "Linear: residuals", "Scores by chi2"]);
}
