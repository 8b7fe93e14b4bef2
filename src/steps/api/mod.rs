//! What a step is, and what it may use. It never sees a file, a thread or a DataFusion plan.

mod check;
mod duration;
mod fit;
mod journal;
mod share;
mod signature;
mod target;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

pub use check::{Check, Rule, Verdict};
pub use duration::{Duration, tick_nanoseconds};
pub use fit::{Fit, Setting, Shared, SplitKeys};
pub use journal::{Edit, Export, Journal, RowEdit, TargetWindow, Watch};
pub use share::Share;
pub use signature::{Make, On, Read, Signature, Use, fill_template};
pub use target::{Classes, MOST_AMBIGUOUS_VALUES, Outcome, Target, Task, usual_positive};

use crate::Result;
use crate::column::{Column, Shape};
use crate::io::side::SideTable;

/// A step's options. The struct's doc comments are its manual, and its first `yaml` block is run by the tests.
pub trait Step: Send + Sync + 'static {
    /// What it takes and makes, as far as its options tell.
    fn signature(&self) -> Signature;

    /// Refuses options that no data could make right. Errors blame an option with `in_option`.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// How many columns it makes from `taken` columns, where its options tell. Too many are refused before it starts.
    fn columns_made(&self, _taken: usize) -> f64 {
        0.0
    }

    /// Changes to the table that the signature cannot express. `picked` marks the step's columns; `id` is its own.
    fn reshape(&self, _shape: &mut Shape, _picked: &[bool], _id: &str) -> Result<()> {
        Ok(())
    }

    /// Likewise, with the side table that its signature names.
    fn reshape_with(&self, _shape: &mut Shape, _side: &SideTable, _id: &str) -> Result<()> {
        Ok(())
    }
}

/// A step that fits each column apart, and so waits only for that column.
#[expect(async_fn_in_trait, reason = "fits are polled on one thread")]
pub trait ColumnStep: Step {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()>;
}

/// A step that fits its columns together.
#[expect(async_fn_in_trait, reason = "fits are polled on one thread")]
pub trait TableStep: Step {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()>;
}

trait Fits: Send + Sync {
    fn step(&self) -> &(dyn Step + 'static);
    fn fit<'a>(&'a self, columns: &'a [Column], fit: &'a Fit<'_>) -> LocalBoxFuture<'a, Result<()>>;
}

struct ByColumn<S>(S);

impl<S: ColumnStep> Fits for ByColumn<S> {
    fn step(&self) -> &(dyn Step + 'static) {
        &self.0
    }

    fn fit<'a>(&'a self, columns: &'a [Column], fit: &'a Fit<'_>) -> LocalBoxFuture<'a, Result<()>> {
        self.0.fit(&columns[0], fit).boxed_local()
    }
}

struct Together<S>(S);

impl<S: TableStep> Fits for Together<S> {
    fn step(&self) -> &(dyn Step + 'static) {
        &self.0
    }

    fn fit<'a>(&'a self, columns: &'a [Column], fit: &'a Fit<'_>) -> LocalBoxFuture<'a, Result<()>> {
        self.0.fit(columns, fit).boxed_local()
    }
}

/// A step of either sort.
pub struct AnyStep {
    fits: Box<dyn Fits>,
    /// It is fitted on one column at a time.
    pub by_column: bool,
}

impl AnyStep {
    pub fn fit<'a>(&'a self, columns: &'a [Column], fit: &'a Fit<'_>) -> LocalBoxFuture<'a, Result<()>> {
        self.fits.fit(columns, fit)
    }
}

impl std::ops::Deref for AnyStep {
    type Target = dyn Step;

    fn deref(&self) -> &Self::Target {
        self.fits.step()
    }
}

pub struct Registration {
    pub name: &'static str,
    /// The path of its struct, which tells its family.
    pub type_name: fn() -> &'static str,
    /// The schema of the step's own options: always an inline object schema with the struct's doc comment.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// Takes the step's own options. A shared key, such as `columns`, is among them only if `schema` declares it.
    pub parse: fn(serde_json::Value) -> serde_json::Result<AnyStep>,
}

pub const fn column<S: ColumnStep + DeserializeOwned + JsonSchema>(name: &'static str) -> Registration {
    let parse =
        |options| Ok(AnyStep { fits: Box::new(ByColumn(serde_json::from_value::<S>(options)?)), by_column: true });
    Registration { name, type_name: std::any::type_name::<S>, schema: S::json_schema, parse }
}

pub const fn table<S: TableStep + DeserializeOwned + JsonSchema>(name: &'static str) -> Registration {
    let parse =
        |options| Ok(AnyStep { fits: Box::new(Together(serde_json::from_value::<S>(options)?)), by_column: false });
    Registration { name, type_name: std::any::type_name::<S>, schema: S::json_schema, parse }
}

/// What nearly every step file needs.
pub(crate) mod prelude {
    pub use arrow::array::ArrayRef;
    pub use arrow::datatypes::DataType;

    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::json;

    pub use super::{ColumnStep, Fit, Share, Signature, Step, TableStep};
    pub use crate::column::{Column, Kind, OneOrMany};
    pub use crate::graph::{Eval, Node, Op, ops};
    pub use crate::stats::in_order;
    pub use crate::{Error, Result};
}

/// Refuses a learned number that overflowed.
pub fn finite(value: f64) -> Result<f64> {
    let overflow = || crate::Error::data("its values are too large to sum or square; clip or transform them first");
    value.is_finite().then_some(value).ok_or_else(overflow)
}

/// The ways to choose `size` of `count` things. As a float, it cannot wrap.
pub fn combinations(count: usize, size: usize) -> f64 {
    let Some(rest) = count.checked_sub(size) else { return 0.0 };
    (0..size.min(rest)).fold(1.0, |ways, i| ways * (count - i) as f64 / (i + 1) as f64)
}

/// Refuses a list that is empty or has an entry twice.
pub fn some_and_distinct<T: PartialEq>(option: &str, list: &[T]) -> Result<()> {
    let problem = match (1..list.len()).any(|index| list[..index].contains(&list[index])) {
        true => "has an entry twice",
        false if list.is_empty() => "is empty",
        false => return Ok(()),
    };
    Err(crate::Error::recipe(format!("`{option}` {problem}")).in_option(option))
}

/// An option's choice as a recipe spells it, for names.
pub fn word_for(choice: &impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}
