//! Counts the live rows in which an operation had no result, with examples.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::arrays::{mask_array, spell};
use crate::error::counted;
use crate::graph::ops::Lookup;
use crate::graph::{Definition, Eval, Node, Op, Rows};
use crate::stats::{Block, Statistic, Stats, in_order, statistic};
use crate::{Error, Result};

const EXAMPLES: usize = 3;

/// A watch, with the rows that it covers in this command.
pub struct Watched {
    pub step: String,
    pub column: String,
    pub problem: String,
    pub fatal: bool,
    /// The watched map.
    pub node: Node,
    pub rows: Rows,
}

/// Boolean: the rows in which a map reports a fault.
pub fn faults_of(node: &Node) -> Node {
    let Definition::Map(op) = node.definition() else { panic!("only a map can be watched") };
    Node::map(Faults(Arc::clone(op)), DataType::Boolean, [node].into_iter().chain(node.inputs()).cloned().collect_vec())
}

#[derive(Serialize, Deserialize)]
struct Faults(Arc<dyn Op>);

#[typetag::serde(name = "faults")]
impl Op for Faults {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let faults = self.0.faults(&block.inputs[1..], &block.inputs[0]);
        Ok(mask_array(faults.unwrap_or_else(|| BooleanBuffer::new_unset(block.rows))))
    }
}

impl Watched {
    /// The warning, if there were faults. It asks span by span, to share the passes that write the output.
    pub(super) async fn count(&self, stats: &Stats, spans: &[Range<usize>]) -> Result<Option<String>> {
        // Codes would mean nothing to the reader.
        let shown = self.node.inputs().first().filter(|_| self.node.op_as::<Lookup>().is_none());
        let inputs = [faults_of(&self.node)].into_iter().chain(shown.cloned()).collect_vec();
        let stats = stats.over(self.rows.clone());
        let found = in_order(
            spans.iter().map(async |span| stats.in_blocks(span.clone()).ask(FaultCount, inputs.clone()).await),
        )
        .await?;
        let count: u64 = found.iter().map(|span| span.0).sum();
        if count == 0 {
            return Ok(None);
        }
        let examples =
            found.iter().flat_map(|span| &span.1).unique().take(EXAMPLES).map(|value| format!("`{value}`")).join(", ");
        let examples = if examples.is_empty() { examples } else { format!(" (such as {examples})") };
        let problem = if count == 1 { of_one(&self.problem) } else { self.problem.clone() };
        let message = format!("{}: {} of `{}`{examples} {problem}", self.step, counted(count, "value"), self.column);
        if self.fatal { Err(Error::data(message)) } else { Ok(Some(message)) }
    }
}

/// A problem is worded for several values. Its verbs are these, or have one form for both.
fn of_one(problem: &str) -> String {
    const SINGULAR: [(&str, &str); 5] =
        [("are", "is"), ("were", "was"), ("have", "has"), ("do", "does"), ("lie", "lies")];
    let (verb, rest) = problem.split_once(' ').unwrap_or((problem, ""));
    SINGULAR.iter().find(|(plural, _)| *plural == verb).map_or(problem.to_owned(), |(_, verb)| format!("{verb} {rest}"))
}

#[derive(Serialize, Deserialize)]
struct FaultCount;
statistic!(FaultCount, "faults");

impl Statistic for FaultCount {
    /// How many, and the first few distinct values.
    type Partial = (u64, Vec<String>);
    type Answer = Self::Partial;
    const DIVISIBLE: bool = false;

    fn start(&self) -> Self::Partial {
        (0, Vec::new())
    }

    fn add(&self, (count, examples): &mut Self::Partial, block: &Block<'_>) -> Result<()> {
        let faults = block.inputs[0].as_boolean().values();
        let found = faults.count_set_bits();
        *count += found as u64;
        if let Some(values) = block.inputs.get(1).filter(|_| found > 0 && examples.len() < EXAMPLES) {
            let more = faults.set_indices().take(100).map(|row| spell(values, row).chars().take(80).collect());
            *examples = std::mem::take(examples).into_iter().chain(more).unique().take(EXAMPLES).collect();
        }
        Ok(())
    }

    fn merge(&self, _: &mut Self::Partial, _: Self::Partial) -> Result<()> {
        unreachable!("a span is not divided")
    }

    fn finish(&self, partial: Self::Partial) -> Result<Self::Partial> {
        Ok(partial)
    }
}
