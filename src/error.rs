//! The one error type. Its kind sets the exit code; its problems say what is wrong and where.

use std::fmt::{self, Display};
use std::path::Path;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who or what is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// A disk or the system failed: a retry may help.
    Io,
    /// The memory limit is too small.
    Memory,
    /// The command line or the recipe is wrong.
    Recipe,
    /// The data is unreadable, ambiguous or breaks a rule.
    Data,
    /// Another run is writing the same output.
    Held,
    /// `verify` found a difference.
    Differs,
    /// There are no input rows, and the caller asked to skip such a run.
    Empty,
}

/// A position in a recipe file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// How many characters to underline.
    pub width: usize,
    pub source_line: String,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    pub place: Option<Place>,
    /// The keys that lead to the option at fault, for code that does not know where its step was written.
    pub option: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub problems: Vec<Problem>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, problems: vec![Problem { message: message.to_string(), place: None, option: Vec::new() }] }
    }

    pub fn recipe(message: impl Display) -> Self {
        Self::new(ErrorKind::Recipe, message)
    }

    pub fn data(message: impl Display) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// A failure to `verb` a file, such as "write".
    pub fn io(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Puts the problems that have no place yet at this one.
    pub fn at(mut self, place: Option<Place>) -> Self {
        for problem in self.problems.iter_mut().filter(|problem| problem.place.is_none()) {
            problem.place.clone_from(&place);
        }
        self
    }

    /// Blames an option. Calls nest from the inside out: `.in_option("ratio").in_option("columns")`.
    pub fn in_option(mut self, key: impl Display) -> Self {
        for problem in &mut self.problems {
            problem.option.insert(0, key.to_string());
        }
        self
    }

    /// Puts `context: ` before each message.
    pub fn context(mut self, context: impl Display) -> Self {
        for problem in &mut self.problems {
            problem.message = format!("{context}: {}", problem.message);
        }
        self
    }

    /// Joins errors so that they are reported at once. The first one's kind counts.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let joined = errors.into_iter().reduce(|mut all, next| {
            all.problems.extend(next.problems);
            all
        });
        joined.map_or(Ok(()), Err)
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.message)?;
        let Some(Place { file, line, column, width, source_line }) = &self.place else { return Ok(()) };
        let gutter = " ".repeat(line.to_string().len());
        let (indent, underline) = (" ".repeat(column.saturating_sub(1)), "^".repeat(*width.max(&1)));
        write!(f, "\n{gutter}--> {file}:{line}:{column}\n{line} | {source_line}\n{gutter} | {indent}{underline}")
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", itertools::join(&self.problems, "\n\n"))
    }
}

impl std::error::Error for Error {}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let kind = if matches!(error, ArrowError::IoError(..)) { ErrorKind::Io } else { ErrorKind::Data };
        Self::new(kind, error)
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            DataFusionError::External(cause) if let Some(ours) = cause.downcast_ref::<Error>() => ours.clone(),
            DataFusionError::ResourcesExhausted(_) => Self::new(ErrorKind::Memory, error.message()),
            DataFusionError::IoError(_) => Self::new(ErrorKind::Io, error.message()),
            _ => Self::data(error.message()),
        }
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

/// As in "1 row" and "25 rows", for a noun whose plural ends in a plain s.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// "; did you mean `a` or `b`?" for the closest of `known`, or nothing if there are none.
pub fn nearest<S: AsRef<str>>(wanted: &str, known: impl IntoIterator<Item = S>) -> String {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &S| strsim::normalized_damerau_levenshtein(&wanted, &name.as_ref().to_lowercase());
    let mut ranked: Vec<(f64, S)> = known.into_iter().map(|name| (likeness(&name), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(&(best, _)) = ranked.first() else { return String::new() };
    let close = ranked.iter().take(3).filter(|(score, _)| *score >= best - 0.1);
    let names = itertools::join(close.map(|(_, name)| format!("`{}`", name.as_ref())), " or ");
    if best >= 0.5 { format!("; did you mean {names}?") } else { format!("; the nearest is {names}") }
}
