use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const SMALL: &str = "run recipe.yaml --output @/out";
const BIG: &str = "run recipe.yaml --output @/out --input big";

#[test]
fn a_run_replaces_only_its_own_kind_and_leaves_nothing_else() {
    let Some(s3) = Bucket::new() else { return };
    s3.mill.edit("recipe.yaml", "output: run", "output: {path: run, rows_per_file: 100}");
    s3.call(BIG, 0);
    s3.call(SMALL, 0);
    s3.assert_published("");
    s3.call("run recipe.yaml --output @/out --input @/out/features", 2).names(&["holds the input"]);
    s3.call("apply @/out --input in --output @/out/", 2).names(&["holds the input"]);
    s3.call("apply run --input in --output @/out", 2).names(&["output of `run`"]);
    s3.call("run recipe.yaml --output @/out/manifest.json", 2).names(&["it is a file"]);
    s3.call("run recipe.yaml --output @/out --input absent", 3);
    s3.assert_published("");

    s3.put([("out/features/mine.txt".to_owned(), Vec::new())]);
    let before = s3.tree("out");
    s3.call(BIG, 2).names(&["mine.txt"]);
    assert!(s3.tree("out") == before);
}

#[test]
fn of_runs_that_race_for_one_output_one_wins() {
    let Some(s3) = Bucket::new() else { return };
    let relay = s3.relay();
    let gate = Relay::to(&relay.url);
    relay.stall(stages_a_part);
    // All ask for the hold in the same instant.
    gate.stall(|it| it.is("put", "hold.json"));
    let mut runs: Vec<_> = (0..4).map(|_| s3.command(&gate.url, BIG).spawn().unwrap()).collect();
    wait_until(|| gate.seen(|it| it.is("put", "hold.json")).len() >= runs.len());
    gate.resume();
    wait_until(|| runs.iter_mut().filter_map(|run| run.try_wait().unwrap()).count() >= 3);
    relay.resume();
    let mut codes: Vec<_> = runs.iter_mut().map(|run| run.wait().unwrap().code().unwrap()).collect();
    codes.sort_unstable();
    assert_eq!(codes, [0, 75, 75, 75]);
    s3.assert_published("--input big");
}

#[test]
fn a_hold_is_renewed_until_a_signal_stops_the_run() {
    let Some(s3) = Bucket::new() else { return };
    s3.call(SMALL, 0);
    let relay = s3.relay();
    relay.stall(|it| it.is("put", "features.json"));
    let first = s3.hasty(&relay, BIG, 4).spawn().unwrap();
    relay.wait_for_stall();
    std::thread::sleep(Duration::from_secs(6));
    s3.call(SMALL, 75).names(&["another run"]);
    kill_process(Pid::from_child(&first), Signal::TERM).unwrap();
    assert_ends(first, 143);
    s3.assert_published("");
}

#[test]
fn a_run_whose_hold_lapsed_publishes_nothing() {
    let stops: [fn(&Request) -> bool; 2] = [stages_a_part, copies_a_part];
    for (stop, code) in stops.into_iter().zip([75, 1]) {
        let Some(s3) = Bucket::new() else { return };
        let relay = s3.relay();
        relay.from(stop, Action::Stall, None);
        let slow = s3.hasty(&relay, BIG, 1).spawn().unwrap();
        relay.wait_for_stall();
        s3.call_when_free(SMALL, 0);
        relay.resume();
        assert_ends(slow, code);
        s3.assert_published("");
    }
}

#[test]
fn after_a_kill_while_publishing_success_means_whole_and_the_next_run_mends_the_rest() {
    let stops: [(Moment, bool); 4] = [
        (|it| it.is("put", "journal.json"), false),
        (|it| it.is("post", "?delete"), false),
        (copies_a_part, true),
        (|it| it.is("put", "/_success") && it.is_copy(), true),
    ];
    for (stop, is_torn) in stops {
        let Some(s3) = Bucket::new() else { return };
        s3.call(SMALL, 0);
        let relay = s3.relay();
        relay.stall(stop);
        let mut killed = s3.hasty(&relay, BIG, 1).spawn().unwrap();
        relay.wait_for_stall();
        killed.kill().unwrap();
        killed.wait().unwrap();

        assert_eq!(s3.tree("out").contains_key(Path::new("_SUCCESS")), !is_torn);
        for line in ["apply @/out/fitted --input in --output applied", "profile @/out/features --output profile"] {
            s3.call(line, i32::from(is_torn)).names(if is_torn { &["is not whole"] } else { &[] });
        }
        if is_torn {
            s3.call("profile @/*/features --output profile", 1).names(&["is not whole"]);
        }
        // This run fails, but only after it has mended the output.
        s3.call_when_free("run recipe.yaml --output @/out --input absent", 3);
        s3.assert_published(if is_torn { "--input big" } else { "" });
    }
}
