use arrow::array::{ArrayRef, RecordBatch};
use itertools::Itertools;
use serde_json::{Value, json};

use super::normal;
use crate::mill::{Mill, floats, ints, table, texts};

const ROWS: usize = 1000;

/// Each as "kind column column".
fn found(entry: &Value) -> Vec<String> {
    let spelled = |finding: &Value| {
        [&finding["kind"]].into_iter().chain(finding["columns"].as_array().unwrap()).flat_map(Value::as_str).join(" ")
    };
    entry["findings"].as_array().unwrap().iter().map(spelled).collect()
}

fn shaped(seed: u64, shape: impl Fn(usize, f64) -> f64) -> ArrayRef {
    floats(normal(seed, ROWS).into_iter().enumerate().map(|(row, z)| shape(row, z)))
}

fn troubled() -> RecordBatch {
    table([
        ("serial", ints(0..ROWS as i64)),
        ("code", texts((0..ROWS).map(|row| format!("K{row}")))),
        ("note", texts((0..ROWS).map(|row| format!("the crab in pot {row} was let go again")))),
        ("void", shaped(0, |_, _| f64::NAN)),
        ("same", ints([7; ROWS])),
        ("rare, or \"not\"", shaped(1, |row, z| if row % 5 == 0 { z } else { f64::NAN })),
        ("gaps", shaped(2, |row, z| if row % 10 == 0 { f64::NAN } else { z })),
        ("days", ints((0..ROWS as i64).map(|row| if row % 3 == 0 { row % 22 } else { 999 }))),
        ("water", texts((0..ROWS).map(|row| ["sea", "Sea ", "lake"][row % 3]))),
        ("width", shaped(3, |_, z| z)),
        ("length", shaped(3, |row, z| -2.0 * z + 0.01 * (row % 7) as f64)),
        ("price", shaped(4, |_, z| (1.2 * z).exp())),
        ("swing", shaped(5, |_, z| z * z * z)),
        ("typo", shaped(6, |row, z| if row == 17 { 40.0 } else { z })),
        ("refund", shaped(7, |row, z| z + if row % 11 == 0 { 20.0 } else { 0.0 })),
        ("y", texts((0..ROWS).map(|row| if row % 11 == 0 { "yes" } else { "no" }))),
    ])
}

#[test]
fn each_fault_is_found_worst_first() {
    let entry = Mill::new(&troubled()).profiled(Some("y"), None);
    let wanted = [
        "leak refund",
        "sentinel days",
        "imbalance y",
        "id_like serial",
        "id_like code",
        "free_text note",
        "spelling water",
        "empty void",
        "constant same",
        "sparse rare, or \"not\"",
        "collinear width length",
        "outliers typo",
        "skew price",
        "skew refund",
        "heavy_tails swing",
        "missing gaps",
    ];
    assert_eq!(found(&entry), wanted);
    assert_eq!(entry["findings"][1]["evidence"], json!({"value": 999.0, "rows": 666, "share": 0.666}));
    assert_eq!(entry["findings"][1]["suggestion"], "input: {missing: {days: [999]}}");
    let sparse: Value = serde_yaml::from_str(entry["findings"][9]["suggestion"].as_str().unwrap()).unwrap();
    assert_eq!(sparse, json!([{"impute": {"columns": ["rare, or \"not\""], "drop_above": 0.5}}]));
}

#[test]
fn independent_normal_columns_give_no_finding() {
    for (seed, rows) in (0..24).zip([60, 200, 3000].into_iter().cycle()) {
        let names = ["a", "b", "c", "d", "e", "f", "g", "y"];
        let draw = |from: u64| table((from..).zip(names).map(|(seed, name)| (name, floats(normal(seed, rows)))));
        let mill = Mill::new(&draw(16 * seed));
        mill.write("other.parquet", &draw(16 * seed + 8));
        assert_eq!(found(&mill.profiled(Some("y"), Some("other.parquet"))), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_part_of_an_amount_is_a_leak_and_few_rows_are_too_few() {
    let (part, rest) = (normal(0, ROWS), normal(1, ROWS));
    let total = floats(part.iter().zip(&rest).map(|(part, rest)| 4.0 * part + rest));
    let rows = table([("part", floats(part)), ("rest", floats(rest)), ("total", total)]);
    assert_eq!(found(&Mill::new(&rows).profiled(Some("total"), None)), ["leak part"]);
    assert_eq!(found(&Mill::new(&rows.slice(0, 9)).profiled(Some("total"), None)), ["too_many_columns"]);
}

#[test]
fn other_data_is_compared_by_name() {
    let sides = |left: usize| texts((0..ROWS).map(|row| if row < left { "left" } else { "right" }));
    let own = [("steady", shaped(0, |_, z| z)), ("side", sides(500)), ("lost", shaped(1, |_, z| z))];
    let mill = Mill::new(&table(own));
    mill.write("new.parquet", &table([("side", sides(100)), ("steady", shaped(2, |_, z| z)), ("more", sides(1))]));
    let entry = mill.profiled(None, Some("new.parquet"));
    assert_eq!(found(&entry), ["unmatched lost", "drift side"]);
    assert_eq!(
        entry["against"],
        json!({"name": "new.parquet", "rows": ROWS, "unmatched": ["lost"], "extra": ["more"]})
    );
    let psi = entry["columns"]["side"]["against"]["psi"].as_f64().unwrap();
    assert!((psi - 0.4 * 9f64.ln()).abs() < 1e-12, "{psi}");
}

#[test]
fn a_holdout_unlike_the_training_rows_is_found() {
    let mill = Mill::new(&table([("day", ints(0..ROWS as i64)), ("x", shaped(0, |row, z| z + (row / 800) as f64))]));
    mill.publish_run("ids: [day]\nsplit: {holdout: 0.2, time: day}\nsteps: [profile]");
    assert_eq!(found(&mill.profile_entry()), ["drift x"]);
}

#[test]
fn groups_and_far_values_are_counted_in_every_row_of_a_sampled_table() {
    let rows = 200_000;
    let mill = Mill::new(&table([
        ("x", floats((0..rows).map(|row| if row % 50_000 == 1 { 1e3 + row as f64 } else { (row % 100) as f64 }))),
        ("k", ints((0..rows).map(|row| row % 2))),
        ("y", floats((0..rows).map(|row| if row % 10 == 0 { f64::NAN } else { f64::from(row % 4 == 1) }))),
    ]));
    let entry = mill.profiled(Some("y"), None);
    assert_eq!((&entry["sample_rows"], &entry["columns"]["x"]["far_out"]), (&json!(5000), &json!(4)));
    let groups = &entry["columns"]["k"]["groups"];
    assert_eq!(groups[0], json!({"label": "0", "rows": 100_000, "labelled": 80_000, "classes": [80_000, 0]}));
    assert_eq!(groups[1], json!({"label": "1", "rows": 100_000, "labelled": 100_000, "classes": [50_000, 50_000]}));
}

#[test]
fn a_target_that_no_step_could_use_does_not_stop_a_profile() {
    let mill = Mill::new(&table([("one", texts(["a"; 40])), ("stars", ints((0..40).map(|row| row % 5)))]));
    assert_eq!(found(&mill.profiled(Some("one"), None)), ["constant one"]);
    assert_eq!(mill.profiled(Some("stars"), None)["target"]["task"], "regression");
}
