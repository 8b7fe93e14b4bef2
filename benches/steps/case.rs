//! A step's example, on just the columns that it needs.

use featmill::commands;
use featmill::steps::Registration;
use itertools::Itertools;

use crate::catch::{self, HEAD, TARGET};
use crate::mill::{column, names};

const SAMPLE_ROWS: usize = 1000;
const ID: &str = "crab_id";
/// A column of floats, which stands in for those that a step adds.
const FILLER: &str = "lat";

pub struct Case {
    pub name: &'static str,
    pub columns: Vec<String>,
    /// Of those columns, decoded.
    pub bytes_per_row: f64,
    pub joins: bool,
    example: String,
}

impl Case {
    pub fn new(step: &Registration) -> Self {
        let (example, sample) = (catch::example_steps(step), catch::catch(SAMPLE_ROWS, 0));
        let mill = catch::mill(&sample);
        let recipe = mill.recipe(&format!("{HEAD}steps:\n{example}")).unwrap();
        let signatures = recipe.steps.iter().map(|entry| entry.step.signature()).collect_vec();
        let outline = commands::plan(&recipe, &mill.runner).unwrap().0;
        let is_needed = |name: &String| {
            outline.steps.iter().flat_map(|step| &step.takes).any(|taken| taken.name == *name)
                || example.split(|letter: char| !letter.is_alphanumeric() && letter != '_').contains(name.as_str())
                || name == TARGET && signatures.iter().any(|signature| signature.needs_target)
        };
        let mut columns = names(&sample).into_iter().filter(is_needed).collect_vec();
        // A step that only drops columns or rows needs something to write.
        if signatures.iter().all(|signature| signature.makes.is_empty()) && !columns.iter().any(|name| name == FILLER) {
            columns.push(FILLER.to_owned());
        }
        let bytes: usize =
            columns.iter().map(|name| column(&sample, name).to_data().get_slice_memory_size().unwrap()).sum();
        let joins = signatures.iter().any(|signature| signature.side_table.is_some());
        Self { name: step.name, bytes_per_row: bytes as f64 / SAMPLE_ROWS as f64, columns, joins, example }
    }

    /// Down to the first step. Columns that are not kept are never read.
    fn head(&self) -> String {
        let is_used = |line: &&str| {
            [TARGET, ID].iter().all(|role| !line.contains(role) || self.columns.iter().any(|name| name == role))
        };
        format!("{}\noutput: run\nsteps:\n", HEAD.lines().filter(is_used).join("\n"))
    }

    fn keep(columns: &[String]) -> String {
        format!("- keep: {{id: needed, columns: [{}]}}\n", columns.join(", "))
    }

    pub fn recipe(&self) -> String {
        format!("{}{}{}", self.head(), Self::keep(&self.columns), self.example)
    }

    /// Reads the same columns, and writes them with enough copies of another to make `width`.
    pub fn copy(&self, width: usize) -> String {
        let added = (self.columns.len()..width).map(|number| format!("copy{number}")).collect_vec();
        let entries = added.iter().map(|name| format!("{name}: {FILLER}")).join(", ");
        let derive = if added.is_empty() { String::new() } else { format!("- derive: {{columns: {{{entries}}}}}\n") };
        format!("{}{derive}{}", self.head(), Self::keep(&[self.columns.clone(), added].concat()))
    }
}
