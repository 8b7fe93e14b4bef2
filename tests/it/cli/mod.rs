//! The binary, as a shell or a scheduler sees it.

#[cfg(feature = "cluster")]
mod cluster;
mod commands;
mod fixtures;
mod init;
mod locks;
mod publishing;
mod s3;
mod tutorial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use arrow::array::RecordBatch;
use serde_json::Value;

use crate::mill::{Mill, floats, ints, table, texts};

const BINARY: &str = env!("CARGO_BIN_EXE_featmill");

/// Has a gap in one row of five, three kinds of water, and a binary target.
fn catch(rows: i64) -> RecordBatch {
    table([
        ("id", ints(0..rows)),
        ("weight", floats((0..rows).map(|row| if row % 5 == 1 { f64::NAN } else { (row * 37 % 1009) as f64 / 7.0 }))),
        ("water", texts((0..rows).map(|row| ["sea", "lake", "sea", "river"][row as usize % 4]))),
        ("roe", ints((0..rows).map(|row| i64::from(row % 3 == 0)))),
    ])
}

/// A folder with ten rows in `in/`, and a `recipe.yaml` of these steps that writes `run/`.
fn project(steps: &str) -> Mill {
    let mill = Mill::new(&catch(10));
    mill.steps(steps);
    mill
}

struct Said {
    out: String,
    err: String,
}

impl Said {
    #[track_caller]
    fn by(command: &mut Command, code: i32) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{command:?}\n{out}\n{err}");
        Self { out, err }
    }

    fn summary(&self) -> Value {
        serde_json::from_str(self.out.lines().last().unwrap()).unwrap()
    }

    #[track_caller]
    fn names(&self, words: &[&str]) -> &Self {
        let Self { out, err } = self;
        words
            .iter()
            .for_each(|word| assert!(out.contains(word) || err.contains(word), "no `{word}` in:\n{out}\n{err}"));
        self
    }
}

impl Mill {
    fn text(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    fn steps(&self, steps: &str) {
        self.text("recipe.yaml", &format!("input: in\ntarget: roe\nids: [id]\noutput: run\nsteps: {steps}\n"));
    }

    fn edit(&self, relative: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(relative)).unwrap();
        assert!(text.contains(from), "no `{from}` in {text}");
        self.text(relative, &text.replacen(from, to, 1));
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace()).current_dir(self.path(""));
        command
    }

    #[track_caller]
    fn call(&self, line: &str, code: i32) -> Said {
        Said::by(&mut self.command(line), code)
    }

    pub fn json(&self, relative: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(relative)).unwrap()).unwrap()
    }

    /// Every file below a folder, with its bytes.
    fn tree(&self, relative: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path(relative);
        let paths = glob::glob(&format!("{}/**/*", root.display())).unwrap().map(Result::unwrap);
        let entry = |path: &Path| (path.strip_prefix(&root).unwrap().to_owned(), fs::read(path).unwrap());
        paths.filter(|path| path.is_file()).map(|path| entry(&path)).collect()
    }

    /// Staging folders and holds.
    fn leftovers(&self) -> Vec<String> {
        let names = fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap().file_name().display().to_string());
        names.filter(|name| name.starts_with('.')).collect()
    }
}
