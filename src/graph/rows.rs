//! Row sets. Rows are marked, never removed, until they are counted or written.

use super::Node;
use super::ops::{all_of, not};

/// The rows where a Boolean column is true, or all of them.
#[derive(Clone, Default)]
pub struct Rows(pub Option<Node>);

impl Rows {
    pub const ALL: Self = Self(None);

    /// Those of these rows where `condition` is true.
    pub fn and(&self, condition: &Node) -> Self {
        Self(Some(all_of(self.0.iter().chain([condition]).cloned().collect())))
    }

    /// Those of these rows where `condition` is false or null.
    pub fn and_not(&self, condition: &Node) -> Self {
        self.and(&not(condition))
    }

    pub fn intersect(&self, other: &Self) -> Self {
        other.0.as_ref().map_or_else(|| self.clone(), |condition| self.and(condition))
    }
}
