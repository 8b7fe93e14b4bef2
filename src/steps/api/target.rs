//! The target, as supervised steps see it.

use arrow::array::Array;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::arrays::{from_json, is_number, spell};
use crate::column::Column;
use crate::graph::Node;
use crate::graph::ops::Codes;
use crate::stats::Stats;
use crate::{Error, Result};

/// Integers with up to this many values could be classes or amounts.
pub const MOST_AMBIGUOUS_VALUES: usize = 20;
const MOST_CLASSES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Binary,
    Multiclass,
    Regression,
}

/// Bound before the first step, so that no rename or drop can change it.
pub struct Target {
    pub column: Column,
    pub task: Option<Task>,
    pub positive: Option<Value>,
}

/// The target's values in the rows that have one.
pub struct Outcome {
    /// Over those rows alone.
    pub stats: Stats,
    /// `None` for regression.
    pub classes: Option<Classes>,
    node: Node,
}

pub struct Classes {
    /// Valid only in the rows of [`Outcome::stats`]. With two classes, 1 is the positive one if that is known.
    pub codes: Codes,
    pub names: Vec<String>,
    pub binary: bool,
    knows_positive: bool,
}

impl Target {
    /// Those of `stats`' rows that have a target.
    pub async fn labelled(&self, stats: &Stats) -> Result<Stats> {
        match stats.count_present(&self.column.node).await? {
            0 => Err(Error::data(format!("no training row has a value of the target `{}`", self.column.name))),
            present if present == stats.count().await? => Ok(stats.clone()),
            _ => Ok(stats.only(&self.column.node.present())),
        }
    }

    /// Tells the task from `stats`' rows, unless the recipe gave it.
    pub async fn outcome(&self, stats: &Stats) -> Result<Outcome> {
        let (stats, node) = (self.labelled(stats).await?, self.column.node.clone());
        if self.is_regression(&stats).await? {
            return Ok(Outcome { node: self.column.number()?, stats, classes: None });
        }
        Ok(Outcome { classes: Some(self.classes(&stats).await?), stats, node })
    }

    async fn is_regression(&self, stats: &Stats) -> Result<bool> {
        let Column { name, node, .. } = &self.column;
        if self.task.is_some() || !is_number(node.data_type()) {
            return Ok(self.task == Some(Task::Regression));
        }
        let extent = stats.extent(node).await?;
        if stats.smallest_above(node, extent.min).await? >= extent.max {
            return Ok(false);
        }
        if node.data_type().is_integer()
            && let values @ ..=MOST_AMBIGUOUS_VALUES = stats.distinct(node).await?
        {
            return Err(Error::recipe(format!(
                "the target `{name}` has {values} whole values, which could be classes or amounts; \
                 write `target: {{column: {name}, task: multiclass}}` or `task: regression`"
            )));
        }
        Ok(true)
    }

    async fn classes(&self, stats: &Stats) -> Result<Classes> {
        let Column { name, node, .. } = &self.column;
        let levels = stats.levels(node).await?;
        let (values, count) = (levels.values.array(), levels.counts.len());
        if count > MOST_CLASSES {
            return Err(Error::data(format!(
                "the target `{name}` has {count} classes, and the limit is {MOST_CLASSES}"
            )));
        }
        let mut names: Vec<String> = (0..count).map(|class| spell(values, class)).collect();
        let mut codes = Codes { size: count, ..levels.codes(node) };
        match (count, self.task) {
            (1, _) => {
                let only = &names[0];
                return Err(Error::data(format!(
                    "the target `{name}` has one class, `{only}`, so there is nothing to learn from it; \
                     steps that need no target, such as `select` by `variance`, still work"
                )));
            }
            (3.., Some(Task::Binary)) => {
                return Err(Error::data(format!("the target `{name}` has {count} classes, but its `task` is binary")));
            }
            (3.., _) | (_, Some(Task::Multiclass)) => {
                return Ok(Classes { codes, names, binary: false, knows_positive: false });
            }
            _ => {}
        }
        let positive = match &self.positive {
            None => usual_positive(&names),
            Some(given) => {
                let spelled = from_json(given, values.data_type()).map(|value| spell(&value, 0));
                let unknown = || {
                    format!("`positive` is {given}, but the classes of `{name}` are `{}` and `{}`", names[0], names[1])
                };
                Some(
                    names
                        .iter()
                        .position(|name| Some(name) == spelled.as_ref())
                        .ok_or_else(|| Error::recipe(unknown()))?,
                )
            }
        };
        if positive == Some(0) {
            names.reverse();
            codes = codes.recode(vec![1, 0], 2);
        }
        Ok(Classes { codes, names, binary: true, knows_positive: positive.is_some() })
    }
}

/// The second of 0/1, false/true or no/yes, in any case.
pub fn usual_positive(names: &[String]) -> Option<usize> {
    let pairs = [["0", "1"], ["0.0", "1.0"], ["false", "true"], ["no", "yes"]];
    let find = |word: &str| names.iter().position(|name| name.eq_ignore_ascii_case(word));
    pairs.into_iter().find_map(|[no, yes]| find(no).and(find(yes)))
}

impl Outcome {
    pub fn task(&self) -> Task {
        self.classes
            .as_ref()
            .map_or(Task::Regression, |classes| if classes.binary { Task::Binary } else { Task::Multiclass })
    }

    /// As numbers: the amounts, or the classes' codes. Valid only in the rows of `stats`.
    pub fn number(&self) -> Node {
        self.classes.as_ref().map_or(&self.node, |classes| &classes.codes.node).number()
    }
}

impl Classes {
    /// For steps whose sign depends on which of two classes counts as 1.
    pub fn require_positive(&self) -> Result<()> {
        if !self.binary || self.knows_positive {
            return Ok(());
        }
        let [first, second] = [0, 1].map(|class| &self.names[class]);
        Err(Error::recipe(format!("say which of `{first}` and `{second}` counts as 1, with `positive` under `target`")))
    }
}
