//! What a fit remembers of its input.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::spelling::{DateFormat, DateOrder, Spelling};
use super::{DecimalMark, InputOptions};
use crate::{Error, Result};

/// How the training input was read: what `apply` needs in order to read new files alike. Holds no paths, and nothing
/// that depends on how the rows were laid out in files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Reading {
    pub(super) options: InputOptions,
    #[serde(flatten)]
    pub(super) habits: Habits,
}

/// How columns of text spelled their numbers and dates, where their values showed it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Habits {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub decimal_marks: BTreeMap<String, DecimalMark>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub date_orders: BTreeMap<String, DateOrder>,
}

impl Reading {
    /// The partitions that were trained on say nothing about those to apply to.
    pub(super) fn of(options: InputOptions) -> Self {
        Self { options: InputOptions { partitions: Default::default(), ..options }, habits: Habits::default() }
    }

    pub(super) fn spelling(&self, column: &str) -> Result<Spelling> {
        let Self { options, habits } = self;
        let zone = |name: &String| {
            let message = format!(
                "`zone` is `{name}`; it takes a name such as Europe/Berlin or UTC, or an offset such as +02:00"
            );
            name.parse().map_err(|_| Error::recipe(message).in_option("zone"))
        };
        let date_format = options.date_format.as_ref().and_then(|format| format.of(column));
        Ok(Spelling {
            mark: options.decimal.or(habits.decimal_marks.get(column).copied()),
            order: habits.date_orders.get(column).copied(),
            date_format: date_format.map(|format| DateFormat::new(format)).transpose()?,
            zone: options.zone.as_ref().map(zone).transpose()?,
        })
    }
}
