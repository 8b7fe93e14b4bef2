//! Follows the manual's worked examples as a reader would.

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
/// the name that was quoted last before it. Returns how many blocks of `text` it checked.
fn follow(page: &str, mill: &Mill) -> usize {
    let has_python = has_python();
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let (mut said, mut shown) = (None, 0);
    for (prose, block) in page.split("```").tuples() {
        match block.split_once('\n').unwrap() {
            ("sh", script) if script.starts_with("python3") && !has_python => said = None,
            ("sh", script) => {
                let mut shell = Command::new("sh");
                said = Some(Said::by(shell.args(["-ec", script]).env("PATH", &path).current_dir(mill.path("")), 0));
            }
            ("text", lines) => {
                said.iter().for_each(|said| _ = said.names(&lines.lines().collect_vec()));
                shown += usize::from(said.is_some());
            }
            (_, text) => mill.text(prose.rsplit('`').nth(1).unwrap(), text),
        }
    }
    shown
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let mill = Mill::empty();
    assert!(follow(include_str!("../../../docs/tutorial.md"), &mill) >= 3);
    assert!(mill.path("out/today/_SUCCESS").exists());
}

#[test]
fn a_vector_loads_into_scipy() {
    let mill = Mill::empty();
    mill.text("pipelines/reviews.yaml", include_str!("../../../pipelines/reviews.yaml"));
    fs::create_dir(mill.path("sample_data")).unwrap();
    fs::write(mill.path("sample_data/reviews.parquet"), include_bytes!("../../../sample_data/reviews.parquet"))
        .unwrap();
    let (_, section) = include_str!("../../../docs/text.md").split_once("## Loading a vector").unwrap();
    assert_eq!(follow(section, &mill), usize::from(has_python()));
}
