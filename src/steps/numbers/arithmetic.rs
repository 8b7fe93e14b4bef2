use itertools::Itertools;

use crate::graph::ops::Operation;
use crate::steps::prelude::*;
use crate::steps::selection::discrete::Cutting;
use crate::steps::{combinations, some_and_distinct};

const NAME: &str = "{a}_{operation}_{b}";
/// As `select` cuts by default.
const CUTTING: Cutting = Cutting { bins: 10, min_count: 5 };
/// Candidates that are scored in one go, which bounds the memory of their tables.
const BATCH: usize = 256;

/// Adds the sum, difference, product and ratio of each pair of columns, in the order given: `{a}_plus_{b}`,
/// `{a}_minus_{b}`, `{a}_times_{b}` and `{a}_over_{b}`. Trees cannot easily form these for themselves. Division by zero
/// gives null.
///
/// ```yaml
/// - arithmetic: {columns: [weight, carapace_width, age], operations: [subtract, divide], best: 3}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Arithmetic {
    /// All four by default.
    operations: Option<OneOrMany<Operation>>,
    /// Keeps only this many: those whose deciles have the highest mutual information with the target.
    #[schemars(range(min = 1))]
    best: Option<usize>,
}

impl Arithmetic {
    fn operations(&self) -> &[Operation] {
        use Operation::*;
        self.operations.as_deref().unwrap_or(&[Add, Subtract, Multiply, Divide])
    }
}

impl Step for Arithmetic {
    fn signature(&self) -> Signature {
        let signature = Signature::named().numbers().may_add(NAME, Kind::Numeric).supervised(self.best.is_some());
        signature.asks(if self.best.is_some() { &["quantiles", "counts by bin and class"] } else { &[] })
    }

    fn check(&self) -> Result<()> {
        some_and_distinct("operations", self.operations())
    }

    /// Candidates count too, since each is computed.
    fn columns_made(&self, taken: usize) -> f64 {
        combinations(taken, 2) * self.operations().len() as f64
    }
}

impl TableStep for Arithmetic {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        if columns.len() < 2 {
            return Err(Error::recipe("it needs 2 columns, and has 1").in_option("columns"));
        }
        let mut candidates = Vec::new();
        for [a, b] in columns.iter().array_combinations() {
            for operation in self.operations() {
                let word = ["plus", "minus", "times", "over"][*operation as usize];
                let name = fit.name(NAME, &[("a", &a.name), ("operation", word), ("b", &b.name)]);
                candidates.push(fit.made([a, b], name, operation.of(&a.number()?, &b.number()?), Kind::Numeric));
            }
        }
        if let Some(count) = self.best {
            candidates = best(candidates, count, fit).await?;
        }
        for made in candidates {
            fit.warn_of_faults(&made.made_from[0], &made.node, format!("have no `{}`, which is null", made.name));
            fit.edit(crate::steps::Edit::Add(made));
        }
        Ok(())
    }
}

/// The winners, in the order in which they came.
async fn best(candidates: Vec<Column>, count: usize, fit: &Fit<'_>) -> Result<Vec<Column>> {
    let outcome = fit.target()?.outcome(&fit.stats).await?;
    let (target, mut scores) = (CUTTING.target(&outcome).await?, Vec::new());
    for batch in candidates.chunks(BATCH) {
        let scored = in_order(batch.iter().map(|column| CUTTING.relevance(column, &target, &outcome.stats))).await?;
        scores.extend(scored.into_iter().map(|(_, information)| information));
    }
    let ranked = (0..scores.len()).sorted_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let keep = |winner: usize| {
        fit.learned(&candidates[winner].name, json!({"mutual_info": scores[winner]}));
        candidates[winner].clone()
    };
    Ok(ranked.take(count).sorted().map(keep).collect())
}
