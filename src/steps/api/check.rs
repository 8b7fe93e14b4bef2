//! Rules about whole columns, which a run and each `apply` judge before they write.

use std::sync::Arc;

use futures::future::LocalBoxFuture;

use crate::graph::{Node, Rows};
use crate::stats::{Stats, in_order};
use crate::{Error, Result};

/// Its fields go into `fitted.json` under its `typetag` name, as an operation's do.
#[typetag::serde]
pub trait Rule: Send + Sync {
    /// `stats` is over the rows to judge.
    fn judge<'a>(&'a self, inputs: &'a [Node], stats: &'a Stats) -> LocalBoxFuture<'a, Result<Verdict>>;
}

/// Each text says why, and follows the name of the column.
pub enum Verdict {
    Held,
    Broken(String),
    /// Only ever a warning.
    NotJudged(String),
}

/// A rule, with what it is about. Its nodes are roots of the graph, as the outputs are.
#[derive(Clone)]
pub struct Check {
    pub step: String,
    pub column: Option<String>,
    pub rule: Arc<dyn Rule>,
    pub inputs: Vec<Node>,
    pub rows: Rows,
    /// An error in place of a warning.
    pub fatal: bool,
}

impl Check {
    /// Returns the warnings, or one error with every fatal failure.
    pub async fn judge_all(checks: &[Self], stats: &Stats) -> Result<Vec<String>> {
        let judge = async |check: &Self| check.rule.judge(&check.inputs, &stats.over(check.rows.clone())).await;
        let (mut warnings, mut errors) = (Vec::new(), Vec::new());
        for (check, verdict) in checks.iter().zip(in_order(checks.iter().map(judge)).await?) {
            let subject = check.column.as_ref().map_or_else(|| "the table".to_owned(), |name| format!("`{name}`"));
            match verdict {
                Verdict::Held => {}
                Verdict::Broken(why) if check.fatal => {
                    errors.push(Error::data(format!("{}: {subject} {why}", check.step)));
                }
                Verdict::Broken(why) | Verdict::NotJudged(why) => {
                    warnings.push(format!("{}: {subject} {why}", check.step));
                }
            }
        }
        Error::all(errors).map(|()| warnings)
    }
}
