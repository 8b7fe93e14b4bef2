use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, geteuid, kill_process};

use super::*;

const NOBODY: u32 = 65534;

/// `run/` holds a small run, and `big/` a longer input.
fn published(rows: i64) -> (Mill, BTreeMap<PathBuf, Vec<u8>>) {
    let mill = project("[impute, one_hot, scale]");
    mill.write("big/rows.parquet", &catch(rows));
    mill.call("run recipe.yaml", 0);
    let before = mill.tree("run");
    (mill, before)
}

fn start(mill: &Mill, line: &str) -> Child {
    mill.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_run_holds_its_output_until_a_signal_stops_it() {
    let (mill, before) = published(1_000_000);
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let mut child = start(&mill, "run recipe.yaml --input big --threads 1");
        while !mill.path(".run.featmill-new").exists() {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it staged anything");
            std::thread::sleep(Duration::from_millis(1));
        }
        let send = |signal| kill_process(Pid::from_child(&child), signal).unwrap();
        send(Signal::STOP);
        let second = mill.command("run recipe.yaml").output().unwrap();
        [signal, Signal::CONT].into_iter().for_each(send);
        let first = child.wait_with_output().unwrap();
        assert_eq!((first.status.code(), second.status.code()), (Some(code), Some(75)));
        assert_eq!(serde_json::from_slice::<Value>(&first.stdout).unwrap()["status"], "interrupted");
        assert!(mill.tree("run") == before && mill.leftovers().is_empty());
    }
}

#[test]
fn after_any_kill_the_output_is_the_old_one_or_the_new_one() {
    const KILLS: u64 = 200;
    let (mill, _) = published(500);
    // The manifest and the page hold timings, so only their presence is compared.
    let state = || {
        let mut files = mill.tree("run");
        for timed in ["manifest.json", "report.html"] {
            files.entry(timed.into()).and_modify(|bytes| bytes.truncate(1));
        }
        (files, mill.json("run/manifest.json")["digest"].clone())
    };
    let lines = ["run recipe.yaml", "run recipe.yaml --input big"];
    let mut took = Duration::ZERO;
    let whole = lines.map(|line| {
        let started = Instant::now();
        mill.call(line, 0);
        took = started.elapsed();
        state()
    });
    let mut current = 1;
    for kill in 0..KILLS {
        let mut child = start(&mill, lines[1 - current]);
        std::thread::sleep(took * (featmill::kernels::random::word(1, kill) % 1200) as u32 / 1000);
        child.kill().unwrap();
        assert!(matches!(child.wait().unwrap().code(), None | Some(0)), "an earlier kill's leftovers were in the way");
        let now = state();
        let found = whole.iter().position(|whole| *whole == now).expect("the output is neither run's");
        // Keeps the kills around the moment of publishing, however busy the machine is.
        took = took.mul_f64(if found == current { 1.02 } else { 0.94 });
        current = found;
    }
    mill.call(lines[0], 0);
    assert_eq!(mill.leftovers(), [""; 0]);
}

#[test]
fn running_out_of_room_loses_nothing() {
    let (mill, before) = published(50_000);
    for blocks in [0, 1, 64] {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -f {blocks}; exec \"$0\" run recipe.yaml --input big"), BINARY]);
        Said::by(shell.current_dir(mill.path("")), 1).names(&["cannot write"]);
        assert!(mill.tree("run") == before && mill.leftovers().is_empty());
    }
}

#[test]
fn a_read_only_folder_loses_nothing() {
    let (mill, before) = published(1);
    let mut command = mill.command("run recipe.yaml");
    // Root may write anywhere, and others may be unable to reach the build folder.
    if geteuid().is_root() {
        let copy = mill.path("featmill");
        if fs::hard_link(BINARY, &copy).is_err() {
            // Copied by another process, since a child of this one could inherit the open file and keep it busy.
            assert!(Command::new("cp").arg(BINARY).arg(&copy).status().unwrap().success());
        }
        command = Command::new(copy);
        command.args(["run", "recipe.yaml"]).current_dir(mill.path("")).uid(NOBODY).gid(NOBODY);
    }
    let set_mode = |mode| fs::set_permissions(mill.path(""), PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o555);
    Said::by(&mut command, 1).names(&["cannot write beside run"]);
    set_mode(0o755);
    assert!(mill.tree("run") == before);
}
