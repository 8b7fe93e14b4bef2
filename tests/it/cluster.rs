//! Jobs and their results going through a shared folder, to workers in this process.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::RecordBatch;
use featmill::commands::{self, Runner};
use featmill::engine::cluster::{Cluster, Executors, Outcome, Worker};
use featmill::resources::{BLOCK_ROWS, Resources};
use featmill::transform::digest;
use featmill::{ErrorKind, Result};

use crate::mill::{Mill, contents, floats, ints, read_parts, table, texts};

/// Given a job's number and its units, says which of them to run, and in what order.
type Script = dyn Fn(usize, &[usize]) -> Vec<usize> + Send + Sync;

/// Two workers that take turns. A job is broken if the script leaves a unit out.
struct Nearby {
    workers: [Worker; 2],
    script: Box<Script>,
    jobs: AtomicUsize,
}

impl Executors for Nearby {
    fn reach(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, ticket: &str, units: &[usize]) -> Result<Outcome> {
        let job = self.jobs.fetch_add(1, Relaxed);
        let chosen = (self.script)(job, units);
        chosen.iter().zip(job..).try_for_each(|(&unit, turn)| self.workers[turn % 2].run(ticket, unit))?;
        let is_whole = units.iter().all(|unit| chosen.contains(unit));
        Ok(if is_whole { Outcome::Done } else { Outcome::Broken("an executor died".to_owned()) })
    }
}

fn scripted(
    shared: &Path,
    memory_limit: Option<usize>,
    script: impl Fn(usize, &[usize]) -> Vec<usize> + Send + Sync + 'static,
) -> Option<Arc<Cluster>> {
    let workers = [(); 2].map(|()| Worker::new(Resources::new(Some(1), memory_limit, None)));
    let cluster = Cluster::new(Nearby { workers, script: Box::new(script), jobs: AtomicUsize::new(0) }, shared);
    cluster.open().unwrap();
    Some(Arc::new(cluster))
}

fn backwards(_: usize, units: &[usize]) -> Vec<usize> {
    units.iter().rev().copied().collect()
}

/// Runs each job's last unit first.
pub fn nearby(shared: &Path) -> Option<Arc<Cluster>> {
    scripted(shared, None, backwards)
}

fn orders(rows: usize) -> RecordBatch {
    let rows = rows as i64;
    table([
        ("id", ints(0..rows)),
        ("amount", floats((0..rows).map(|row| if row % 7 == 3 { f64::NAN } else { (row * 37 % 1009) as f64 / 8.0 }))),
        ("user", texts((0..rows).map(|row| format!("u{}", row * 7919 % 5003)))),
    ])
}

const RECIPE: &str = "ids: [id]\nsteps: [impute: {numeric: median}, count_encode: {columns: [user]}, scale: {}]";

#[test]
fn units_that_are_lost_or_run_twice_change_nothing() {
    let mut mill = Mill::new(&orders(2 * BLOCK_ROWS + 5));
    let recipe = mill.recipe(RECIPE).unwrap();
    let run = |mill: &Mill| {
        let digest = commands::run(&recipe, &mill.runner).unwrap().digest;
        (digest, read_parts(&mill.path("run/features")), contents(&mill.path("run/fitted")))
    };
    let local = run(&mill);
    let unsteady = |job: usize, units: &[usize]| match job % 3 {
        0 => Vec::new(),
        1 => units.iter().step_by(2).copied().collect(),
        _ => [units, units].concat(),
    };
    mill.runner.cluster = scripted(&mill.path("shared"), None, unsteady);
    assert!(run(&mill) == local);
    mill.runner = Runner::default();
    assert_eq!(std::fs::read_dir(mill.path("shared")).unwrap().count(), 0);
}

#[test]
fn a_cluster_that_gets_nowhere_is_given_up() {
    let mut mill = Mill::new(&orders(10));
    mill.runner.cluster = scripted(&mill.path("shared"), None, |_, _| Vec::new());
    let error = mill.refusal(RECIPE);
    assert_eq!(error.kind, ErrorKind::Io);
    assert!(error.to_string().contains("the cluster failed: an executor died"), "{error}");
}

#[test]
fn csv_and_windows_reach_the_executors() {
    let mut mill = Mill::empty();
    let lines: String = (0..8 * BLOCK_ROWS + 3).map(|row| format!("{row},{}\n", row % 3)).collect();
    std::fs::write(mill.path("in.csv"), format!("id,shop\n{lines}")).unwrap();
    let recipe = "input: in.csv\nsteps: [lag: {columns: [shop], by: shop, time: id}]";
    let local = digest(&mill.train(recipe).unwrap().written);
    mill.runner.cluster = nearby(&mill.path("shared"));
    assert_eq!(digest(&mill.train(recipe).unwrap().written), local);
}

#[test]
fn an_executor_that_lacks_memory_is_named() {
    let mut mill = Mill::new(&orders(BLOCK_ROWS));
    mill.runner.cluster = scripted(&mill.path("shared"), Some(10_000), backwards);
    let error = mill.refusal(RECIPE);
    assert_eq!(error.kind, ErrorKind::Memory);
    assert!(error.to_string().contains("on an executor: not enough memory"), "{error}");
}

#[test]
fn executors_refuse_an_input_that_is_not_the_drivers() {
    let mut mill = Mill::new(&orders(10));
    let other = Mill::new(&orders(11));
    let (from, to) = (other.path("in/rows.parquet"), mill.path("in/rows.parquet"));
    let replace = move |_, units: &[usize]| std::fs::copy(&from, &to).map(|_| units.to_vec()).unwrap();
    mill.runner.cluster = scripted(&mill.path("shared"), None, replace);
    let error = mill.refusal(RECIPE);
    assert_eq!(error.kind, ErrorKind::Io);
    assert!(error.to_string().contains("on an executor") && error.to_string().contains("changed"), "{error}");
}
