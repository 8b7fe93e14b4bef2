//! A column that is defined but not computed.

use std::any::Any;
use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::ops::{AsNumber, LevelCode, Present};
use super::{Constant, Op, Window};
use crate::Result;
use crate::resources::Memory;

const LONG_TABLE: usize = 4096;

/// A hash of a node's definition and all that it rests on, so that equal nodes are computed once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u128);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Definition {
    /// A column of the input, by name.
    Source(String),
    Map(Arc<dyn Op>),
    /// Its inputs are a group, a time, and then the values that it reads.
    Window(Arc<dyn Window>),
}

/// How the target reaches a column. The leak rules are stated on these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Taint {
    /// A row's value can depend on its own target.
    pub own_target: bool,
    /// It comes from an encoding that was learned from the other folds' targets.
    pub folded: bool,
    /// It comes from the targets of earlier rows.
    pub past_targets: bool,
}

impl Taint {
    pub fn any(self) -> bool {
        self != Self::default()
    }

    fn join(self, other: Self) -> Self {
        Self {
            own_target: self.own_target | other.own_target,
            folded: self.folded | other.folded,
            past_targets: self.past_targets | other.past_targets,
        }
    }
}

/// Immutable, and cheap to clone.
#[derive(Clone)]
pub struct Node(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    id: NodeId,
    definition: Definition,
    data_type: DataType,
    inputs: Vec<Node>,
    tables: Vec<Constant>,
    taint: Taint,
    /// Its blocks are numbers in the sense of [`crate::arrays`].
    is_numbers: bool,
    has_window: bool,
    /// It or a node that it rests on reads a table that is worth counting against the memory limit.
    has_long_table: bool,
    replay: Option<Node>,
}

impl Node {
    pub fn new(definition: Definition, data_type: DataType, inputs: Vec<Node>, tables: Vec<Constant>) -> Self {
        let mut hasher = Xxh3::new();
        hasher.update(&serde_json::to_vec(&(&definition, &data_type)).expect("operations serialise as JSON"));
        for id in inputs.iter().map(|input| input.id().0).chain(tables.iter().map(Constant::id)) {
            hasher.update(&id.to_le_bytes());
        }
        Self(Arc::new(Inner {
            id: NodeId(hasher.digest128()),
            taint: inputs.iter().fold(Taint::default(), |taint, input| taint.join(input.taint())),
            has_window: matches!(definition, Definition::Window(_)) || inputs.iter().any(Node::has_window),
            has_long_table: tables.iter().any(|table| table.array().len() >= LONG_TABLE)
                || inputs.iter().any(|input| input.0.has_long_table),
            is_numbers: false,
            replay: None,
            definition,
            data_type,
            inputs,
            tables,
        }))
    }

    pub fn source(name: &str, data_type: DataType) -> Self {
        Self::new(Definition::Source(name.to_owned()), data_type, Vec::new(), Vec::new())
    }

    pub fn map(op: impl Op, data_type: DataType, inputs: impl Into<Vec<Node>>) -> Self {
        Self::map_with(op, data_type, inputs, [])
    }

    /// A map that also reads learned tables.
    pub fn map_with(
        op: impl Op,
        data_type: DataType,
        inputs: impl Into<Vec<Node>>,
        tables: impl Into<Vec<Constant>>,
    ) -> Self {
        Self::new(Definition::Map(Arc::new(op)), data_type, inputs.into(), tables.into())
    }

    /// A map whose blocks are numbers: Float64 with NaN for missing, no null buffer and no infinity.
    pub fn numbers(op: impl Op, inputs: impl Into<Vec<Node>>) -> Self {
        Self::numbers_with(op, inputs, [])
    }

    /// Likewise, reading learned tables.
    pub fn numbers_with(op: impl Op, inputs: impl Into<Vec<Node>>, tables: impl Into<Vec<Constant>>) -> Self {
        Self::map_with(op, DataType::Float64, inputs, tables).changed(|inner| inner.is_numbers = true)
    }

    /// A materialised column.
    pub fn window(window: impl Window, data_type: DataType, group: Node, time: Node, values: Vec<Node>) -> Self {
        let inputs = [group, time].into_iter().chain(values).collect();
        Self::new(Definition::Window(Arc::new(window)), data_type, inputs, Vec::new())
    }

    fn changed(mut self, change: impl FnOnce(&mut Inner)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Declares how the target reaches this column, where that does not follow from its inputs.
    pub fn with_taint(self, taint: Taint) -> Self {
        self.changed(|inner| inner.taint = taint)
    }

    /// Marks an encoding in which training rows see only other rows' targets. `apply` computes `whole` instead.
    pub fn folded(self, whole: Node) -> Self {
        let taint = Taint { folded: true, ..whole.taint() };
        self.with_taint(taint).changed(|inner| inner.replay = Some(whole))
    }

    /// This column as numbers.
    pub fn number(&self) -> Node {
        if self.0.is_numbers { self.clone() } else { Self::numbers(AsNumber, [self.clone()]) }
    }

    /// Boolean: whether a row has a value.
    pub fn present(&self) -> Node {
        Self::map(Present, DataType::Boolean, [self.clone()])
    }

    pub fn id(&self) -> NodeId {
        self.0.id
    }

    pub fn definition(&self) -> &Definition {
        &self.0.definition
    }

    pub fn data_type(&self) -> &DataType {
        &self.0.data_type
    }

    pub fn inputs(&self) -> &[Node] {
        &self.0.inputs
    }

    pub fn tables(&self) -> &[Constant] {
        &self.0.tables
    }

    pub fn taint(&self) -> Taint {
        self.0.taint
    }

    /// Whether it is, or rests on, a materialised column.
    pub fn has_window(&self) -> bool {
        self.0.has_window
    }

    /// The node that `apply` computes for this one.
    pub fn replayed(&self) -> &Node {
        self.0.replay.as_ref().unwrap_or(self)
    }

    pub fn source_name(&self) -> Option<&str> {
        if let Definition::Source(name) = self.definition() { Some(name) } else { None }
    }

    pub fn op(&self) -> Option<&dyn Op> {
        if let Definition::Map(op) = self.definition() { Some(op.as_ref()) } else { None }
    }

    pub fn op_as<T: Op>(&self) -> Option<&T> {
        (self.op()? as &dyn Any).downcast_ref()
    }

    /// See [`Op::stands_in_for_input`].
    pub fn stands_in_for_input(&self) -> bool {
        self.op().is_some_and(Op::stands_in_for_input)
    }

    /// The names of its vectors' entries, if they have any.
    pub fn terms(&self) -> Option<arrow::array::ArrayRef> {
        self.op()?.terms(self)
    }

    /// Every node that `roots` rest on, once, each after its inputs.
    pub fn walk<'a>(roots: impl IntoIterator<Item = &'a Node>) -> Vec<&'a Node> {
        fn visit<'a>(node: &'a Node, seen: &mut HashSet<NodeId>, order: &mut Vec<&'a Node>) {
            if seen.insert(node.id()) {
                node.inputs().iter().for_each(|input| visit(input, seen, order));
                order.push(node);
            }
        }
        let (mut seen, mut order) = (HashSet::new(), Vec::new());
        roots.into_iter().for_each(|root| visit(root, &mut seen, &mut order));
        order
    }

    /// Counts the tables that `roots` rest on against the memory limit.
    pub fn hold_tables<'a>(roots: impl IntoIterator<Item = &'a Node>, memory: &Arc<Memory>) -> Result<()> {
        let roots = roots.into_iter().flat_map(|root| [root, root.replayed()]).filter(|root| root.0.has_long_table);
        Self::walk(roots).into_iter().try_for_each(|node| {
            node.tables().iter().try_for_each(|table| table.hold(memory, node.op_as::<LevelCode>().is_some()))
        })
    }

    /// The input columns that `apply` needs for it.
    pub fn sources(&self) -> Vec<String> {
        let mut flat = super::Flat::for_replay();
        flat.add(self);
        let name =
            |node: super::FlatNode| if let Definition::Source(name) = node.definition { Some(name) } else { None };
        flat.nodes.into_iter().filter_map(name).collect()
    }
}
