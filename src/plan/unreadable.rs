//! Foresees a run's failure on a column that only some files have. That is a fault only if something needs the column.

use super::Planned;
use crate::Error;
use crate::column::{Presence, Shape};
use crate::io::input::Dataset;

pub struct Unreadable {
    /// The input columns that are still in the table and unused, each with its fault.
    unused: Vec<(String, Error)>,
    needed: Vec<Error>,
}

impl Unreadable {
    pub fn of(dataset: &Dataset) -> Self {
        let unused = dataset.faults().map(|(name, fault)| (name.to_owned(), fault.clone())).collect();
        Self { unused, needed: Vec::new() }
    }

    /// `shape` is what the step starts from.
    pub(super) fn meet(&mut self, step: &Planned<'_>, shape: &Shape) {
        self.unused.retain(|(name, _)| is_certain(name, shape));
        let used = self.unused.extract_if(.., |(name, _)| uses(step, name, shape));
        self.needed.extend(used.map(|(_, fault)| fault));
    }

    /// The faults of the columns that a step uses, or that reach the output.
    pub fn faults(self, output: &Shape) -> impl Iterator<Item = Error> {
        let written = self.unused.into_iter().filter(|(name, _)| is_certain(name, output));
        self.needed.into_iter().chain(written.map(|(_, fault)| fault))
    }
}

fn is_certain(name: &str, shape: &Shape) -> bool {
    shape.columns.iter().any(|sketch| sketch.name == name && sketch.presence == Presence::Certain)
}

fn uses(step: &Planned<'_>, name: &str, shape: &Shape) -> bool {
    let signature = &step.setting.signature;
    let computes = signature.learns || !signature.makes.is_empty();
    // A step that names columns in a way of its own, as in SQL, shows it by refusing a table that lacks them.
    let accepts = |mut shape: Shape| {
        let picked = vec![false; shape.columns.len()];
        step.entry.step.reshape(&mut shape, &picked, &step.entry.id).is_ok()
    };
    let without = Shape { columns: shape.columns.iter().filter(|sketch| sketch.name != name).cloned().collect() };
    computes && step.takes.iter().any(|sketch| sketch.name == name)
        || signature.reads.iter().any(|read| read.name == name)
        || accepts(shape.clone()) && !accepts(without)
}
