//! From a recipe and an input's schema to a fitted graph.

mod check;
mod describe;
mod edits;
mod fit;
mod picker;
mod source;
mod split;
mod unreadable;

pub use describe::{Description, describe};
pub use fit::{Effect, Fitting, StepRecord};

use indexmap::IndexMap;

use crate::column::{Shape, Sketch, Table};
use crate::io::input::Dataset;
use crate::io::side::SideTable;
use crate::recipe::{Recipe, StepEntry};
use crate::resources::Resources;
use crate::steps::{Journal, Setting, Target};
use crate::{Error, Result};

/// A recipe that has been checked against its input's columns.
pub struct Plan<'r> {
    pub recipe: &'r Recipe,
    /// The input, with its roles and the target's transform.
    source: Table,
    source_journal: Journal,
    target: Option<Target>,
    tables: IndexMap<String, SideTable>,
    steps: Vec<Planned<'r>>,
    /// What is known of the output.
    shape: Shape,
    /// Why reading the columns that it needs will fail.
    pub read_faults: Vec<Error>,
}

struct Planned<'r> {
    entry: &'r StepEntry,
    setting: Setting,
    picker: picker::Picker,
    /// The columns that it may take and make.
    takes: Vec<Sketch>,
    makes: Vec<Sketch>,
}

impl<'r> Plan<'r> {
    /// Reports every error that no data could make right.
    pub fn new(recipe: &'r Recipe, dataset: &Dataset, resources: &Resources) -> Result<Self> {
        let mut errors = Vec::new();
        let (source, target, source_journal) = source::bind(recipe, dataset, &mut errors);
        let mut shape = Shape { columns: source.columns.iter().map(Sketch::from).collect() };
        let tables = source::side_tables(recipe, resources)?;
        let mut unreadable = unreadable::Unreadable::of(dataset);
        let steps = check::steps(recipe, &tables, &mut shape, &mut unreadable, &mut errors);
        // A CSV file of a header alone says nothing of its columns' kinds, so the recipe is not what is at fault.
        if !errors.is_empty() && dataset.rows() == 0 && source.columns.iter().all(|it| it.node.data_type().is_string())
        {
            return Err(Error::data("the input has no rows"));
        }
        Error::all(errors)?;
        let read_faults = unreadable.faults(&shape).collect();
        Ok(Self { recipe, source, source_journal, target, tables, steps, shape, read_faults })
    }
}

impl Planned<'_> {
    /// Names this step in an error, and puts the error at its place in the recipe.
    fn blame(&self, error: Error) -> Error {
        self.entry.at.locate(error.context(&self.entry.id))
    }
}
