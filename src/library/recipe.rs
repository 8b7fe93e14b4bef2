use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::{Fitted, Limits, with_runner};
use crate::commands::{Trained, train};
use crate::io::input::Dataset;
use crate::resources::Resources;
use crate::transform::{Destination, Written};
use crate::{Error, Result};

/// A recipe that has passed its JSON Schema.
pub struct Recipe {
    inner: crate::recipe::Recipe,
    resources: Resources,
}

/// What a fit gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fit {
    pub fitted: Fitted,
    /// The training rows, transformed and in input order: at least one batch, which may have no rows. Train on these,
    /// and not on what [`Fitted::apply`] makes of the same rows: here no row's target encoding rests on its own target.
    pub features: Vec<RecordBatch>,
    /// The rows that the recipe's `split` held out, likewise. No batches if there is no `split`.
    pub holdout: Vec<RecordBatch>,
    pub warnings: Vec<String>,
}

impl Recipe {
    /// Reads a YAML file. `vars` set its variables, as `--var` does.
    pub fn load(path: impl AsRef<Path>, vars: &[(&str, &str)]) -> Result<Self> {
        Self::new(crate::recipe::Recipe::load(path.as_ref(), &owned(vars))?)
    }

    /// Likewise from text, whose paths are relative to the working directory.
    pub fn parse(yaml: &str, vars: &[(&str, &str)]) -> Result<Self> {
        Self::new(crate::recipe::Recipe::parse(yaml, Path::new("recipe"), &owned(vars))?)
    }

    fn new(inner: crate::recipe::Recipe) -> Result<Self> {
        let unused = inner.unused_vars.iter();
        Error::all(unused.map(|name| Error::recipe(format!("the recipe has no variable `{name}`"))))?;
        Ok(Self { inner, resources: Resources::default() })
    }

    /// For its fits, and for the applies of what they return.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { resources: limits.into(), ..self }
    }

    /// Learns from the recipe's `input`. Its `output` is not written.
    pub fn fit(&self) -> Result<Fit> {
        self.fit_on(|| Dataset::open(&self.inner.input, &self.resources))
    }

    /// Learns from batches of one schema in place of the path under `input`, whose `types` and `missing` still hold.
    pub fn fit_batches(&self, batches: &[RecordBatch]) -> Result<Fit> {
        let schema = batches.first().ok_or_else(|| Error::data("there are no batches to learn from"))?.schema();
        self.fit_on(|| Dataset::from_batches_with(schema, batches.to_vec(), self.inner.input.options.clone()))
    }

    fn fit_on(&self, open: impl FnOnce() -> Result<Dataset> + Send) -> Result<Fit> {
        with_runner(self.resources.clone(), |runner| {
            let Trained { fitted, written, warnings, .. } =
                train(&self.inner, &Arc::new(open()?), Destination::Memory, runner)?;
            let rows = |folder| written.iter().find(|sink| sink.folder == folder).map(batches).unwrap_or_default();
            let fitted = Fitted::new(fitted, self.resources.clone())?;
            Ok(Fit { fitted, features: rows("features"), holdout: rows("holdout"), warnings })
        })
    }
}

fn owned(vars: &[(&str, &str)]) -> Vec<(String, String)> {
    vars.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// With no rows, an empty batch still gives the schema.
fn batches(sink: &Written) -> Vec<RecordBatch> {
    if sink.batches.is_empty() { vec![RecordBatch::new_empty(sink.schema.clone())] } else { sink.batches.clone() }
}

impl std::fmt::Debug for Recipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recipe").field("name", &self.inner.name).finish_non_exhaustive()
    }
}
