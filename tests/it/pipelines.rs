//! The recipes in pipelines/, on their samples.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::RecordBatch;
use featmill::commands::{self, Runner, Trained};
use featmill::io::input::Dataset;
use featmill::recipe::Recipe;
use featmill::transform::Destination;
use itertools::Itertools;

use crate::mill::{joined, names, numbers};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("pipelines")
}

fn trained(path: &Path) -> Trained {
    let (runner, recipe) = (Runner::default(), Recipe::load(path, &[]).unwrap_or_else(|error| panic!("{error}")));
    let dataset = Arc::new(Dataset::open(&recipe.input, &runner.resources).unwrap());
    commands::train(&recipe, &dataset, Destination::Memory, &runner)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Of the sum of some columns, with ties counting half.
fn auc(rows: &RecordBatch, columns: &[String], target: &str) -> f64 {
    let columns = columns.iter().map(|name| numbers(rows, name)).collect_vec();
    let scored = numbers(rows, target).into_iter().enumerate().map(|(row, y)| (y, columns.iter().map(|x| x[row]).sum()));
    let (ones, zeros): (Vec<(f64, f64)>, Vec<_>) = scored.partition(|(y, _)| *y == 1.0);
    let pairs = ones.iter().cartesian_product(&zeros);
    let wins: f64 = pairs.map(|(one, zero)| f64::from(one.1 > zero.1) + 0.5 * f64::from(one.1 == zero.1)).sum();
    wins / (ones.len() * zeros.len()) as f64
}

#[test]
fn every_pipeline_runs() {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let recipes = files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect_vec();
    assert!(recipes.len() >= 3);
    for path in recipes {
        assert!(trained(&path).written[0].rows > 0, "{}", path.display());
    }
}

#[test]
fn the_encodings_rank_held_out_rows() {
    for (name, suffix, target) in [("credit_scorecard", "_woe", "defaulted"), ("click_through", "_target", "clicked")] {
        let holdout = joined(&trained(&folder().join(format!("{name}.yaml"))).written[1]);
        let encodings = names(&holdout).into_iter().filter(|name| name.ends_with(suffix)).collect_vec();
        let score = auc(&holdout, &encodings, target);
        assert!(score > 0.7, "{name}: {score} from {encodings:?}");
    }
}
