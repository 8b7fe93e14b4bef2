//! Follows docs/tutorial.md as a reader would.

use std::io::Write;

use itertools::Itertools;

use super::*;

/// Whether `python3` can run the tutorial's script.
fn has_python() -> bool {
    let found = Command::new("python3").args(["-c", "import pandas, pyarrow, sklearn"]).output();
    let found = found.is_ok_and(|output| output.status.success());
    if !found {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs pandas, pyarrow and scikit-learn");
        // Not `eprintln!`, which the test harness would hide.
        std::io::stderr().write_all(b"skipped the tutorial's script: install pandas, pyarrow, scikit-learn\n").unwrap();
    }
    found
}

/// A block of `sh` is run, and one of `text` holds lines that it must have printed. Any other block is saved under
/// the name that was quoted last before it.
#[test]
fn the_commands_run_and_print_what_the_page_shows() {
    let (mill, has_python) = (Mill::empty(), has_python());
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tutorial.md")).unwrap();
    let (mut said, mut shown) = (None, 0);
    for (prose, block) in page.split("```").tuples() {
        match block.split_once('\n').unwrap() {
            ("sh", script) if script.starts_with("python3") && !has_python => said = None,
            ("sh", script) => {
                let mut shell = Command::new("sh");
                said = Some(Said::by(shell.args(["-ec", script]).env("PATH", &path).current_dir(mill.path("")), 0));
            }
            ("text", lines) => shown += said.iter().map(|said| said.names(&lines.lines().collect_vec())).count(),
            (_, text) => mill.text(prose.rsplit('`').nth(1).unwrap(), text),
        }
    }
    assert!(shown >= 4 && mill.path("out/today/_SUCCESS").exists());
}
