//! `decorrelate`, `select` and `evaluate`.

mod evaluate;
mod filters;
mod models;
mod robustness;

use arrow::array::ArrayRef;
use featmill::kernels::random::{mix, uniform};
use itertools::Itertools;
use serde_json::Value;

use crate::mill::{Mill, floats, table};

const X: [&str; 6] = ["x0", "x1", "x2", "x3", "x4", "x5"];

/// Uniform between −1 and 1.
fn draws(seed: u64, rows: usize) -> Vec<f64> {
    (0..rows as u64).map(|row| 2.0 * uniform(mix(seed + 1), row) - 1.0).collect()
}

/// The columns [`X`], and `y` from each row of them followed by one more draw, for noise.
fn planted_columns(rows: usize, y: impl Fn(&[f64]) -> f64) -> Vec<(&'static str, ArrayRef)> {
    let all = (0..=X.len() as u64).map(|seed| draws(seed, rows)).collect_vec();
    let target = floats((0..rows).map(|row| y(&all.iter().map(|column| column[row]).collect_vec())));
    X.into_iter().zip(all.into_iter().map(floats)).chain([("y", target)]).collect()
}

fn planted(rows: usize, y: impl Fn(&[f64]) -> f64) -> Mill {
    Mill::new(&table(planted_columns(rows, y)))
}

fn amount(x: &[f64]) -> f64 {
    3.0 * x[1] - 2.0 * x[4] + 0.1 * x[6]
}

fn two_classes(x: &[f64]) -> f64 {
    f64::from(amount(x) + x[6] > 0.0)
}

fn three_classes(rows: usize) -> Mill {
    let mut columns = planted_columns(rows, amount);
    let amounts = crate::mill::numbers(&table(columns.split_off(X.len())), "y");
    let class = |&y: &f64| ["low", "middle", "high"][usize::from(y > -1.0) + usize::from(y > 1.0)];
    columns.push(("y", crate::mill::texts(amounts.iter().map(class))));
    Mill::new(&table(columns))
}

fn selecting(options: &str) -> String {
    format!("target: y\nsteps:\n- select: {{method: {options}}}")
}

/// The selected columns, best first.
fn best_first(entry: &Value) -> Vec<&str> {
    entry["selected"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_near(got: &Value, want: f64, within: f64) {
    assert!(got.as_f64().is_some_and(|got| (got - want).abs() <= within), "got {got}, wanted {want}");
}

impl Mill {
    /// The first entry of one of the run's JSON files.
    #[track_caller]
    fn entry(&self, stem: &str, yaml: &str) -> Value {
        self.train(yaml).unwrap_or_else(|error| panic!("{yaml}\n{error}")).fitting.reports[stem][0].clone()
    }

    /// `options` starts with the method.
    #[track_caller]
    fn selection(&self, options: &str) -> Value {
        self.entry("selection", &selecting(options))
    }

    #[track_caller]
    fn assert_selects(&self, options: &str, want: &[&str]) {
        let entry = self.selection(options);
        assert_eq!(best_first(&entry).into_iter().sorted().collect_vec(), want, "{options}: {entry}");
    }
}
