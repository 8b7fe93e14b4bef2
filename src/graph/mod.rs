//! The lazy graph of columns. Steps add nodes to it; only the engine computes them.

mod constant;
mod flat;
mod node;
mod op;
pub mod ops;
mod rows;
mod window;

pub use constant::{Constant, SideColumn};
pub use flat::{Flat, FlatNode};
pub use node::{Definition, Node, NodeId, Taint};
pub use op::{Eval, Op, Order};
pub use rows::Rows;
pub use window::{Sorted, Window};
