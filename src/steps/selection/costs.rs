//! What a selection costs: each input column that it needs is charged once.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::column::find_name;
use crate::steps::prelude::*;

pub struct Costs {
    /// For each candidate, the priced inputs that it needs.
    needs: Vec<Vec<usize>>,
    prices: Vec<f64>,
    most: Option<f64>,
}

impl Costs {
    pub fn free(columns: usize) -> Self {
        Self { needs: vec![Vec::new(); columns], prices: Vec::new(), most: None }
    }

    /// For candidates that are inputs themselves.
    #[cfg(test)]
    pub fn apart(prices: &[f64], most: f64) -> Self {
        Self { needs: (0..prices.len()).map(|input| vec![input]).collect(), prices: prices.to_vec(), most: Some(most) }
    }

    /// An input that has no price is free.
    pub fn new(
        given: &IndexMap<String, f64>,
        most: Option<f64>,
        columns: &[Column],
        inputs: &[String],
    ) -> Result<Self> {
        let place = |name: &str| find_name(name, inputs.iter().map(String::as_str));
        let mut prices = vec![0.0; inputs.len()];
        for (name, &price) in given {
            let blame = |error: Error| error.context("`costs` are for columns of the input").in_option(name);
            prices[place(name).map_err(|error| blame(error).in_option("costs"))?] = price;
        }
        let needs = |column: &Column| column.node.sources().iter().filter_map(|name| place(name).ok()).collect();
        Ok(Self { needs: columns.iter().map(needs).collect(), prices, most })
    }

    /// How many candidates there are.
    pub fn columns(&self) -> usize {
        self.needs.len()
    }

    pub fn total<'a>(&self, columns: impl IntoIterator<Item = &'a usize>) -> f64 {
        let inputs = columns.into_iter().flat_map(|&column| &self.needs[column]).sorted_unstable().dedup();
        inputs.fold(0.0, |total, &input| total + self.prices[input])
    }

    pub fn allow<'a>(&self, columns: impl IntoIterator<Item = &'a usize>) -> bool {
        // The margin lets 0.1 and 0.2 fit in 0.3.
        self.most.is_none_or(|most| self.total(columns) <= most * (1.0 + 1e-12))
    }

    /// Why a column went.
    pub fn refusal(&self) -> String {
        format!("it would take the cost past {}", self.most.unwrap_or_default())
    }
}
