//! Steps that choose between features, and one that judges the result.

mod cfs;
mod choice;
mod consistency;
mod contingency;
mod costs;
pub mod decorrelate;
pub mod discrete;
mod embedded;
pub mod evaluate;
mod filters;
mod folds;
mod groups;
mod method;
mod mrmr;
mod options;
mod search;
pub mod select;
mod study;
mod vector;
mod weighting;
mod wrapper;

/// One of an option's values, as a recipe spells it.
fn word(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
