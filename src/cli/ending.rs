//! How a command ends: its exit code, its summary line, and signals.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use featmill::commands::Summary;
use featmill::engine::cluster::Cluster;
use featmill::io::{publish, storage};
use featmill::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::{print, say};

/// Taken by whoever writes the summary, and never given back, so that there is one and nothing follows it.
static LAST_WORD: Mutex<()> = Mutex::new(());

/// A failure that has been reported.
pub struct Exit(pub u8);

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        say(&error);
        Self(code_and_status(error.kind).0)
    }
}

fn code_and_status(kind: ErrorKind) -> (u8, &'static str) {
    match kind {
        ErrorKind::Io | ErrorKind::Memory => (1, "failed"),
        ErrorKind::Recipe => (2, "failed"),
        ErrorKind::Data => (3, "failed"),
        ErrorKind::Differs => (4, "differs"),
        ErrorKind::Held => (75, "held"),
        ErrorKind::Empty => (99, "skipped"),
    }
}

/// Where the summary goes.
#[derive(Clone)]
pub struct Ending {
    pub summary_file: Option<PathBuf>,
    pub quiet: bool,
    /// Whether it goes to standard output too.
    pub is_printed: bool,
    /// Closed however the command ends.
    pub cluster: Option<Arc<Cluster>>,
}

impl Ending {
    /// Listens for signals, and empties the summary file, so that a killed run leaves no earlier run's summary.
    pub fn prepare(&self) -> Result<()> {
        let deaf = |cause| Error::new(ErrorKind::Io, format!("cannot listen for signals: {cause}"));
        // With SIGXFSZ caught, passing a limit on file size is an error like any other.
        let (mut signals, ending) = (Signals::new([SIGINT, SIGTERM, SIGXFSZ]).map_err(deaf)?, self.clone());
        let listen = move || signals.forever().filter(|&it| it != SIGXFSZ).for_each(|it| ending.interrupt(it));
        std::thread::Builder::new().spawn(listen).map_err(deaf)?;
        self.write_file("")
    }

    /// Does not wait for the work in progress. Once the output is published it is too late, and the command finishes.
    fn interrupt(&self, signal: i32) {
        if publish::abandon_all() {
            std::mem::forget(LAST_WORD.lock());
            self.cluster.iter().for_each(|cluster| cluster.close());
            let newline = if std::io::stderr().is_terminal() { "\n" } else { "" };
            say(format_args!("{newline}interrupted; nothing was published"));
            _ = self.write(&unfinished("interrupted", "interrupted by a signal".to_owned()));
            signal_hook::low_level::exit(128 + signal);
        }
    }

    pub fn conclude(&self, outcome: Result<Summary>) -> Result<(), Exit> {
        std::mem::forget(LAST_WORD.lock());
        self.cluster.iter().for_each(|cluster| cluster.close());
        let error = match outcome {
            Ok(summary) => {
                if !self.quiet {
                    summary.notes.iter().for_each(say);
                    summary.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
                }
                return Ok(self.write(&json!(summary))?);
            }
            Err(error) => error,
        };
        let (code, status) = code_and_status(error.kind);
        let message = itertools::join(error.problems.iter().map(|problem| &problem.message), "\n");
        match error.kind {
            ErrorKind::Empty if self.quiet => {}
            ErrorKind::Empty => say(format_args!("skipped: {message}")),
            _ => say(&error),
        }
        // The first failure is the one that counts.
        _ = self.write(&unfinished(status, message));
        Err(Exit(code))
    }

    /// Last on either stream, since Airflow keeps the last line.
    fn write(&self, summary: &Value) -> Result<()> {
        let stored = self.write_file(&format!("{summary}\n"));
        if self.is_printed {
            print(summary)?;
        }
        stored
    }

    fn write_file(&self, text: &str) -> Result<()> {
        let Some(path) = &self.summary_file else { return Ok(()) };
        path.parent().filter(|_| !storage::is_remote(path)).map_or(Ok(()), storage::create_folder)?;
        storage::write(path, text.as_bytes())
    }
}

/// Has the keys of a finished command's summary, so that one reader takes both.
fn unfinished(status: &str, error: String) -> Value {
    json!({"status": status, "rows": 0, "columns": 0, "output": null, "digest": null, "warnings": [], "error": error})
}
