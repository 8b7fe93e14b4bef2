use std::sync::Arc;

use arrow::array::Int32Array;
use itertools::Itertools;
use serde_json::Value;

use crate::arrays::{Memo, from_json, join, spell};
use crate::graph::Constant;
use crate::graph::ops::Codes;
use crate::kernels::random::word;
use crate::stats::Levels;
use crate::steps::prelude::*;

const NAME: &str = "{column}_code";
const NUMBERED: &str = "{column}_code{i}";

/// Numbers the levels from 0, as `{column}_code`. Use it for trees, or for levels that have an order of their own.
/// Missing stays null, and an unseen level gets −1.
///
/// ```yaml
/// - ordinal: {columns: [season], order: [spring, summer, autumn, winter]}
/// - ordinal: {columns: [port], order: shuffled, shuffles: 2}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ordinal {
    /// `sorted` by value; by `frequency`, the commonest first; `shuffled` by the seed; or a list of the levels, which
    /// must have all that training has.
    order: Order,
    /// With `order: shuffled`, how many columns to make: `{column}_code{i}` from 0, each in another order.
    #[schemars(range(min = 1))]
    shuffles: usize,
}

#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Order {
    Learned(Learned),
    Given(Vec<Value>),
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Learned {
    Sorted,
    Frequency,
    Shuffled,
}

impl Default for Ordinal {
    fn default() -> Self {
        Self { order: Order::Learned(Learned::Sorted), shuffles: 1 }
    }
}

impl Step for Ordinal {
    fn signature(&self) -> Signature {
        let signature = Signature::on_categories().encoder().asks(&["levels"]);
        if self.shuffles == 1 {
            signature.adds(NAME, Kind::Numeric)
        } else {
            signature.may_add(NUMBERED, Kind::Numeric)
        }
    }

    fn check(&self) -> Result<()> {
        if self.shuffles > 1 && self.order != Order::Learned(Learned::Shuffled) {
            return Err(Error::recipe("`shuffles` goes with `order: shuffled`").in_option("shuffles"));
        }
        Ok(())
    }

    fn columns_made(&self, taken: usize) -> f64 {
        taken as f64 * self.shuffles as f64
    }
}

impl ColumnStep for Ordinal {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let levels = fit.stats.levels(&column.node).await?;
        super::cross::warn_if_mostly_rare(column, &levels, fit);
        let codes = match &self.order {
            Order::Given(list) => Codes::of_levels(&column.node, &listed(list, &levels)?),
            Order::Learned(_) => levels.codes(&column.node),
        };
        fit.learned(&column.name, json!({"distinct": levels.distinct}));
        let count = codes.size - 2;
        for shuffle in 0..self.shuffles {
            let salt = fit.salt(&format!("{} {shuffle}", column.name));
            let order = match self.order {
                Order::Learned(Learned::Frequency) => levels.by_frequency(),
                Order::Learned(Learned::Shuffled) => {
                    (0..count).sorted_by_key(|&level| word(salt, level as u64)).collect()
                }
                _ => (0..count).collect(),
            };
            let mut numbers = vec![None; count + 1];
            order.into_iter().zip(0..).for_each(|(level, number)| numbers[level] = Some(number));
            numbers.push(Some(-1));
            let template = if self.shuffles == 1 { NAME } else { NUMBERED };
            let name = fit.name(template, &[("column", &column.name), ("i", &shuffle.to_string())]);
            fit.add([column], name, codes.lookup(Arc::new(Int32Array::from(numbers))), Kind::Numeric);
        }
        Ok(())
    }
}

/// The list in the column's type, once it is known to have each training level just once.
fn listed(list: &[Value], levels: &Levels) -> Result<Constant> {
    let (seen, refuse) = (levels.values.array(), |message: String| Error::recipe(message).in_option("order"));
    let data_type = seen.data_type();
    let typed = |level| {
        from_json(level, data_type).ok_or_else(|| refuse(format!("its type, {data_type}, cannot hold {level}")))
    };
    let list = Constant::new(join(&list.iter().map(typed).collect::<Result<Vec<_>>>()?, data_type)?);
    let count = list.array().len();
    if let Some(twice) = (0..count).map(|place| spell(list.array(), place)).duplicates().next() {
        return Err(refuse(format!("`order` has `{twice}` twice")));
    }
    let places = list.index()?.find(seen, &mut Memo::default())?;
    let lacking = places.into_iter().positions(|place| place as usize >= count).collect_vec();
    if !lacking.is_empty() {
        let rows: u64 = lacking.iter().map(|&level| u64::from(levels.counts[level])).sum();
        let examples = lacking.iter().take(3).map(|&level| format!("`{}`", spell(seen, level))).join(", ");
        return Err(Error::data(format!("{rows} values (such as {examples}) are not in `order`")));
    }
    Ok(list)
}
