//! How much of each input column is missing, or outside the fitted levels.

use std::collections::{HashMap, HashSet};

use futures::FutureExt;
use serde::{Deserialize, Serialize};

use crate::graph::ops::Codes;
use crate::graph::{Node, NodeId};
use crate::stats::Stats;

/// Of the rows that were written. With no rows there are no shares.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shares {
    pub column: String,
    pub missing: Option<f64>,
    /// Only for a column that is looked up by level. At fit it counts the levels that were too rare to keep.
    pub unseen: Option<f64>,
}

/// Measures [`Shares`] on nodes that the output needs anyway.
pub struct Gauges {
    columns: Vec<Gauge>,
    /// Boolean: what the writing pass is to count.
    pub conditions: Vec<Node>,
}

struct Gauge {
    column: String,
    /// Unless a condition counts them.
    present: Option<u64>,
    has_levels: bool,
}

/// For each input column among `nodes` that is looked up by level, as it is or once filled, its longest table's codes.
pub fn level_codes<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> HashMap<&'a str, &'a Node> {
    let is = |node: &Node, names: &[&str]| node.op().is_some_and(|op| names.contains(&op.typetag_name()));
    let mut longest = HashMap::<&str, &Node>::new();
    for codes in nodes.into_iter().filter(|node| is(node, &["level_code"])) {
        let mut column = &codes.inputs()[0];
        while is(column, &["fill", "fill_number", "text", "number"]) {
            column = &column.inputs()[0];
        }
        if let Some(best) = column.source_name().map(|name| longest.entry(name).or_insert(codes))
            && best.tables()[0].array().len() < codes.tables()[0].array().len()
        {
            *best = codes;
        }
    }
    longest
}

impl Gauges {
    /// For the input columns that `roots` rest on. `known` answers what it can without a scan, over the written rows.
    pub fn new<'a>(roots: impl IntoIterator<Item = &'a Node>, known: Option<&Stats>) -> Self {
        let nodes = Node::walk(roots);
        let (levels, computed) = (level_codes(nodes.clone()), nodes.iter().map(|node| node.id()).collect());
        let mut gauges = Self { columns: Vec::new(), conditions: Vec::new() };
        for (name, source) in nodes.iter().filter_map(|node| Some((node.source_name()?, *node))) {
            let codes =
                levels.get(name).map(|&node| Codes { node: node.clone(), size: node.tables()[0].array().len() + 2 });
            let present = known.and_then(|known| known_present(source, known));
            let counted = || presence(stand_in(source, &nodes), codes.as_ref(), &computed);
            gauges.conditions.extend(present.is_none().then(counted));
            gauges.conditions.extend(codes.as_ref().map(|codes| codes.within(codes.size - 1..codes.size)));
            gauges.columns.push(Gauge { column: name.to_owned(), present, has_levels: codes.is_some() });
        }
        gauges
    }

    /// `counts` has an entry for each condition.
    pub fn shares(self, counts: &[u64], rows: u64) -> Vec<Shares> {
        let share = |count: u64| (rows > 0).then(|| count as f64 / rows as f64);
        let mut counts = counts.iter().copied();
        let read = |Gauge { column, present, has_levels }| Shares {
            column,
            missing: present.or_else(|| counts.next()).and_then(|present| share(rows - present)),
            unseen: has_levels.then(|| counts.next()).flatten().and_then(share),
        };
        self.columns.into_iter().map(read).collect()
    }
}

fn known_present(source: &Node, known: &Stats) -> Option<u64> {
    let counted = known.count_present(source).now_or_never()?.ok();
    counted.or_else(|| known.levels(source).now_or_never()?.ok().map(|all| all.rows - u64::from(all.missing)))
}

/// What the cache holds in place of a column of text.
fn stand_in<'a>(column: &'a Node, nodes: &[&'a Node]) -> &'a Node {
    if column.data_type().is_primitive() {
        return column;
    }
    let next = nodes.iter().find(|node| node.stands_in_for_input() && node.inputs()[0].id() == column.id());
    next.map_or(column, |next| stand_in(next, nodes))
}

/// Codes and numbers stay in the cache in place of their source, so asking them spares a second decode.
fn presence(source: &Node, codes: Option<&Codes>, computed: &HashSet<NodeId>) -> Node {
    match codes.filter(|codes| codes.node.inputs()[0].id() == source.id()) {
        Some(codes) => crate::graph::ops::not(&codes.within(codes.size - 2..codes.size - 1)),
        None => Some(source.number()).filter(|it| computed.contains(&it.id())).as_ref().unwrap_or(source).present(),
    }
}
