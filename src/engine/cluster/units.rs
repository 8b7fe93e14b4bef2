//! Packs a round's requests into passes, and cuts those into units of about equal work.
//!
//! A job is divided by columns before it is by rows, since the driver has to merge what was divided by rows.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;

use crate::engine::Pass;
use crate::graph::{Node, NodeId};
use crate::stats::Request;

/// Work is counted in blocks of one node. This much outweighs the scheduling of a unit.
const USUAL_WORK: usize = 2048;
/// A small job is still spread, and a large one has units that do not swamp the scheduler.
const UNITS: (usize, usize) = (8, 512);

/// Some of the requests, by position, which are scanned together.
#[derive(Default)]
struct Bundle {
    members: Vec<usize>,
    nodes: HashSet<NodeId>,
    work: usize,
}

impl Bundle {
    fn add(&mut self, position: usize, request: &Request) {
        let (mut waiting, mut added): (Vec<&Node>, _) = (request.nodes().collect(), 1);
        while let Some(node) = waiting.pop() {
            if self.nodes.insert(node.id()) {
                waiting.extend(node.inputs());
                added += 1;
            }
        }
        self.work += added * request.blocks.len();
        self.members.push(position);
    }

    /// Whether it computes all that the request reads anyway.
    fn covers(&self, request: &Request) -> bool {
        request.nodes().all(|node| self.nodes.contains(&node.id()))
    }
}

/// Each pass with the positions of its requests, and its units' blocks.
pub fn pack(requests: &[Request], fills_cache: bool) -> Vec<(Pass, Vec<usize>, Vec<Range<usize>>)> {
    let mut alike = IndexMap::<_, Bundle>::new();
    for (position, request) in requests.iter().enumerate() {
        alike.entry((request.blocks.clone(), request.statistic.is_divisible())).or_default().add(position, request);
    }
    let total: usize = alike.values().map(|bundle| bundle.work).sum();
    let unit_work = USUAL_WORK.min(total / UNITS.0).max(total / UNITS.1).max(1);

    let mut bundles = Vec::new();
    for ((_, is_divisible), all) in alike {
        // What is not divisible makes up one part of the output, whose columns are computed once.
        if !is_divisible {
            bundles.push(all);
            continue;
        }
        let mut open = Bundle::default();
        for position in all.members {
            if open.work >= unit_work && !open.covers(&requests[position]) {
                bundles.push(std::mem::take(&mut open));
            }
            open.add(position, &requests[position]);
        }
        bundles.push(open);
    }
    let cut = |Bundle { members, work, .. }| {
        let pass = Pass { requests: members.iter().map(|&member| requests[member].clone()).collect(), fills_cache };
        let units = pass.units(work / unit_work);
        (pass, members, units)
    };
    bundles.into_iter().map(cut).collect()
}
