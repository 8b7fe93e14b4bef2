//! The recipes in pipelines/, on their samples.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use featmill::commands::{self, Runner, Trained};
use featmill::fitted::lock::Lock;
use featmill::io::input::Dataset;
use featmill::recipe::Recipe;
use featmill::transform::Destination;
use itertools::Itertools;

use crate::mill::{auc, joined, names, numbers};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("pipelines")
}

fn trained(path: &Path) -> Trained {
    let (runner, recipe) = (Runner::default(), Recipe::load(path, &[]).unwrap_or_else(|error| panic!("{error}")));
    let dataset = Arc::new(Dataset::open(&recipe.input, &runner.resources).unwrap());
    commands::train(&recipe, &dataset, Destination::Memory, &runner)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// With `UPDATE_GENERATED` set, it writes the locks first.
#[test]
fn every_pipeline_runs_and_its_generated_lock_holds() {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let recipes = files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect_vec();
    assert!(recipes.len() >= 5);
    for path in recipes {
        let recipe = Recipe::load(&path, &[]).unwrap_or_else(|error| panic!("{error}"));
        let (lock, runner) = (Lock::path(&path), Runner::default());
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            commands::lock(&recipe, &runner).unwrap_or_else(|error| panic!("{error}")).0.save(&lock).unwrap();
        }
        let verified = commands::verify(&recipe, &lock, &runner);
        assert!(verified.unwrap_or_else(|error| panic!("{error}")).rows > 0, "{}", path.display());
    }
}

#[test]
fn the_encodings_rank_held_out_rows() {
    for (name, suffix, target) in [("credit_scorecard", "_woe", "defaulted"), ("click_through", "_target", "clicked")] {
        let holdout = joined(&trained(&folder().join(format!("{name}.yaml"))).written[1]);
        let encodings = names(&holdout).into_iter().filter(|name| name.ends_with(suffix)).collect_vec();
        let columns = encodings.iter().map(|name| numbers(&holdout, name)).collect_vec();
        let sums = (0..holdout.num_rows()).map(|row| columns.iter().map(|x| x[row]).sum()).collect_vec();
        let score = auc(&sums, &numbers(&holdout, target));
        assert!(score > 0.7, "{name}: {score} from {encodings:?}");
    }
}
