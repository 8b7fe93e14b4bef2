use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use tempfile::TempDir;

use super::contents::Contents;
use super::site::Site;
use super::*;
use crate::ErrorKind;

fn publish(output: &Path, command: Command, file: &str) -> Result<()> {
    let publication = Publication::begin(output, command, &[])?;
    publication.write(file, file)?;
    publication.commit(Map::from_iter([("rows".into(), json!(3))]))
}

/// A folder with the published run `out`, which holds `features/old`.
fn earlier_run() -> (TempDir, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let output = root.path().join("out");
    publish(&output, Command::Run, "features/old").unwrap();
    (root, output)
}

fn files(folder: &Path) -> Vec<String> {
    Contents::list(folder).unwrap().files.iter().map(|file| file.display().to_string()).collect()
}

/// `root` holds a run with `file`, and nothing beside it.
fn assert_only_run(root: &TempDir, file: &str) {
    assert_eq!(files(root.path()), ["out/_SUCCESS", &format!("out/{file}"), "out/manifest.json"]);
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}

fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind == ErrorKind::Recipe && error.to_string().contains(words), "{error}");
}

#[test]
fn a_run_replaces_the_previous_one_whole() {
    let (root, output) = earlier_run();
    publish(&output, Command::Run, "holdout/new").unwrap();
    assert_only_run(&root, "holdout/new");
    let manifest: Value = serde_json::from_slice(&fs::read(output.join("manifest.json")).unwrap()).unwrap();
    assert_eq!(manifest, json!({"command": "run", "rows": 3, "files": ["_SUCCESS", "holdout/new", "manifest.json"]}));
}

#[test]
fn apply_writes_a_partition_and_stages_it_out_of_sight() {
    let root = tempfile::tempdir().unwrap();
    let output = root.path().join("table/day=1");
    publish(&output, Command::Apply, "part-0").unwrap();
    let publication = Publication::begin(&output, Command::Apply, &[]).unwrap();
    publication.write("part-1", "").unwrap();
    let visible: Vec<_> = files(&root.path().join("table")).into_iter().filter(|file| !file.starts_with('.')).collect();
    assert_eq!(visible, ["day=1/_SUCCESS", "day=1/_manifest.json", "day=1/part-0"]);
}

#[test]
fn a_run_holds_its_output_and_leaves_no_trace_if_it_fails() {
    let (root, output) = earlier_run();
    let first = Publication::begin(&output, Command::Run, &[]).unwrap();
    first.write("half", "").unwrap();
    assert_eq!(Publication::begin(&output.join("."), Command::Run, &[]).unwrap_err().kind, ErrorKind::Held);
    assert_eq!(files(first.dir()), ["half"]);
    drop(first);
    assert_only_run(&root, "features/old");
}

#[test]
fn racing_runs_take_turns() {
    let (root, output) = earlier_run();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for error in (0..25).filter_map(|_| publish(&output, Command::Run, "new").err()) {
                    assert_eq!(error.kind, ErrorKind::Held, "{error}");
                }
            });
        }
    });
    assert_eq!(files(root.path()), ["out/_SUCCESS", "out/manifest.json", "out/new"]);
}

#[test]
fn another_commands_output_and_an_input_are_never_replaced() {
    let (root, output) = earlier_run();
    for command in [Command::Apply, Command::Profile] {
        assert_refused(publish(&output, command, "new"), "the output of `run`");
    }
    let links = tempfile::tempdir().unwrap();
    symlink(output.join("features"), links.path().join("in")).unwrap();
    for input in [output.clone(), output.join("features/*.parquet"), links.path().join("in/old")] {
        assert_refused(Publication::begin(&output, Command::Run, &[input]), "holds the input");
    }
    assert_only_run(&root, "features/old");
}

#[test]
fn a_foreign_file_is_never_deleted_whenever_it_comes() {
    let (root, output) = earlier_run();
    let publication = Publication::begin(&output, Command::Run, &[]).unwrap();
    fs::write(output.join("features/.notes"), "mine").unwrap();
    assert_refused(publication.commit(Map::new()), "features/.notes");
    assert_refused(Publication::begin(&output, Command::Run, &[]), "features/.notes");
    fs::remove_file(output.join("features/.notes")).unwrap();
    assert_only_run(&root, "features/old");

    fs::write(output.join("manifest.json"), r#"{"name": "another program's"}"#).unwrap();
    assert_refused(Publication::begin(&output, Command::Run, &[]), "no manifest there lists");
}

#[test]
fn what_a_killed_run_left_is_mended() {
    for renames_done in 0..=3 {
        let (root, output) = earlier_run();
        let site = Site::find(&output).unwrap();
        let staged = root.path().join("staged");
        publish(&staged, Command::Run, "features/new").unwrap();
        fs::rename(staged, &site.staging).unwrap();
        fs::write(&site.lock, "").unwrap();
        match renames_done {
            3 => site.swap_by_renames().unwrap(),
            done => {
                let renames = [(&site.output, &site.aside), (&site.staging, &site.output)];
                renames[..done].iter().for_each(|(from, to)| fs::rename(from, to).unwrap());
            }
        }
        let next = Publication::begin(&output, Command::Run, &[]).unwrap();
        assert!(files(next.dir()).is_empty());
        drop(next);
        assert_only_run(&root, if renames_done < 2 { "features/old" } else { "features/new" });
    }
}

#[test]
fn links_and_trailing_slashes_lead_to_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let link = root.path().join("latest");
    symlink("runs/first", &link).unwrap();
    for (spelling, file) in [("latest", "a"), ("latest/", "b"), ("latest/.", "c"), ("runs/../runs/first/", "d")] {
        publish(&root.path().join(spelling), Command::Run, file).unwrap();
        assert_eq!(files(&root.path().join("runs/first")), ["_SUCCESS", file, "manifest.json"]);
        assert!(link.is_symlink());
    }
}

#[test]
fn what_cannot_be_swapped_is_refused() {
    let (_root, output) = earlier_run();
    assert_refused(Site::find(&output.join("_SUCCESS")), "it is a file");
    assert_refused(Site::find(Path::new(".")), "working directory");
    assert_refused(Site::find(Path::new("")), "empty");
}

#[test]
fn a_private_output_stays_private() {
    let (_root, output) = earlier_run();
    fs::set_permissions(&output, fs::Permissions::from_mode(0o700)).unwrap();
    publish(&output, Command::Run, "new").unwrap();
    assert_eq!(fs::metadata(&output).unwrap().permissions().mode() & 0o777, 0o700);
}
