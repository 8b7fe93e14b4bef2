//! An option that lies between 0 and 1.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Share(#[schemars(range(min = 0, max = 1))] pub f64);

impl Share {
    /// The fewest of `rows` that make up this share. The product alone may round up: 0.07 × 100 is over 7.
    pub fn least_of(self, rows: u64) -> u64 {
        let near = (self.0 * rows as f64).round();
        near as u64 + u64::from(near / (rows as f64) < self.0)
    }
}
