//! A scheduler and executors as processes, on free ports of the loopback interface.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use featmill::resources::BLOCK_ROWS;

use super::{catch, project};
use crate::mill::Mill;

/// Killed when it is dropped.
pub(super) struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Returns once the server is ready, with the address that it says it has.
pub(super) fn serve(mut command: Command) -> (Process, String) {
    let mut server = Process(command.stderr(Stdio::piped()).spawn().unwrap());
    let said = BufReader::new(server.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = said.strip_prefix("listening on ").unwrap_or_else(|| panic!("{said}")).split(',').next().unwrap();
    assert!(address.contains("127.0.0.1:"), "{said}");
    (server, address.to_owned())
}

fn executor(mill: &Mill, url: &str) -> Process {
    serve(mill.command(&format!("executor --scheduler {url} --threads 1 --spill-dir ."))).0
}

/// Starts a run, and returns while its first job is under way.
fn start_run(mill: &Mill, on_cluster: &str) -> Process {
    let line = format!("run recipe.yaml --quiet --summary-file summary.json {on_cluster}");
    let mut run = Process(mill.command(&line).stdout(Stdio::null()).spawn().unwrap());
    while glob::glob(&mill.path("shared/*/job-*").to_string_lossy()).unwrap().next().is_none() {
        assert!(run.0.try_wait().unwrap().is_none(), "the run ended early");
        std::thread::sleep(Duration::from_millis(1));
    }
    run
}

fn exchanges(mill: &Mill) -> usize {
    std::fs::read_dir(mill.path("shared")).unwrap().count()
}

#[test]
fn a_cluster_gives_the_local_digests_and_survives_an_executor() {
    let mill = Mill::new(&catch(8 * BLOCK_ROWS as i64));
    mill.steps("[impute: {numeric: median}, target_encode: {columns: [water]}, scale: {}]");
    mill.write("new.parquet", &catch(100));
    let (_scheduler, url) = serve(mill.command("scheduler --port 0 --executor-timeout 5"));
    let (doomed, _survivor) = (executor(&mill, &url), executor(&mill, &url));
    let on_cluster = format!("--cluster {url} --shared-dir shared");

    let (digest, fitted) = (mill.call("run recipe.yaml", 0).summary()["digest"].clone(), mill.tree("run/fitted"));
    let files: Vec<_> = mill.tree("run").into_keys().collect();
    for line in ["apply run --input new.parquet --output applied", "profile new.parquet --output profiled"] {
        assert_eq!(mill.call(&format!("{line} {on_cluster}"), 0).summary(), mill.call(line, 0).summary());
    }
    let mut run = start_run(&mill, &on_cluster);
    drop(doomed);
    assert!(run.0.wait().unwrap().success());
    assert_eq!(mill.json("summary.json")["digest"], digest);
    assert!(mill.tree("run/fitted") == fitted);
    assert_eq!(Vec::from_iter(mill.tree("run").into_keys()), files);
    assert_eq!(exchanges(&mill), 0);
}

#[test]
fn a_killed_driver_is_cleared_up_after_and_a_lost_scheduler_is_exit_1() {
    let mill = project("[scale: {}]");
    let (scheduler, url) = serve(mill.command("scheduler --port 0"));
    let on_cluster = format!("--cluster {url} --shared-dir shared");
    // With no executor, a run waits in its first job.
    drop(start_run(&mill, &on_cluster));
    assert_eq!(exchanges(&mill), 1);
    mill.call(&format!("run absent.yaml {on_cluster}"), 2);
    assert_eq!(exchanges(&mill), 0);

    let mut run = start_run(&mill, &on_cluster);
    drop(scheduler);
    assert_eq!(run.0.wait().unwrap().code(), Some(1));
    assert!(mill.json("summary.json")["error"].as_str().unwrap().contains("cannot reach the scheduler"));
    assert_eq!(exchanges(&mill), 0);
    assert!(!mill.path("run").exists());
}

#[test]
fn wrong_addresses_are_named() {
    let mill = project("[scale: {}]");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    mill.call(&format!("scheduler --port {}", address.port()), 1).names(&["cannot listen on"]);
    mill.call(&format!("run recipe.yaml --cluster https://{address}"), 2).names(&["http://HOST:PORT"]);
    drop(taken);
    let said = mill.call(&format!("run recipe.yaml --cluster {address}"), 1);
    assert_eq!(said.names(&["cannot reach the scheduler", &address.to_string()]).summary()["status"], "failed");
}
