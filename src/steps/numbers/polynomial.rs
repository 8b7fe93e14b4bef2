use itertools::Itertools;

use crate::arrays::{floats, map_numbers};
use crate::kernels::simd;
use crate::steps::combinations;
use crate::steps::prelude::*;

const NAME: &str = "{term}";

/// Adds products and powers of degree 2 and up, named like `a_pow2`, `a_times_b` and `a_pow2_times_b`, so that a linear
/// model can follow curves and interactions. Scale the columns first if their sizes differ widely.
///
/// ```yaml
/// - polynomial: {columns: [weight, age], degree: 3}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Polynomial {
    /// The most factors in a term.
    #[schemars(range(min = 2, max = 32))]
    degree: usize,
    /// Leaves out the terms that have a column more than once.
    interactions_only: bool,
}

impl Default for Polynomial {
    fn default() -> Self {
        Self { degree: 2, interactions_only: false }
    }
}

impl Step for Polynomial {
    fn signature(&self) -> Signature {
        Signature::named().numbers().may_add(NAME, Kind::Numeric)
    }

    fn columns_made(&self, taken: usize) -> f64 {
        let terms = |degree| combinations(if self.interactions_only { taken } else { taken + degree - 1 }, degree);
        (2..=self.degree).map(terms).sum()
    }
}

impl TableStep for Polynomial {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        if self.interactions_only && columns.len() < 2 {
            return Err(Error::recipe("with `interactions_only` it needs 2 columns, and has 1").in_option("columns"));
        }
        let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
        let terms = |degree| match self.interactions_only {
            true => (0..columns.len()).combinations(degree).collect_vec(),
            false => (0..columns.len()).combinations_with_replacement(degree).collect(),
        };
        for factors in (2..=self.degree).flat_map(terms) {
            let spell = |(power, &factor): (usize, &usize)| match power {
                1 => columns[factor].name.clone(),
                _ => format!("{}_pow{power}", columns[factor].name),
            };
            let name = fit.name(NAME, &[("term", &factors.iter().dedup_with_count().map(spell).join("_times_"))]);
            let product = Node::numbers(Product, factors.iter().map(|&factor| numbers[factor].clone()).collect_vec());
            fit.warn_of_faults(
                &columns[factors[0]].name,
                &product,
                format!("are too large for `{name}`, which is null"),
            );
            fit.add(factors.iter().dedup().map(|&factor| &columns[factor]), name, product, Kind::Numeric);
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Product;

#[typetag::serde(name = "product")]
impl Op for Product {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let times = |a: &[f64], b: &ArrayRef| simd::zip(a, floats(b), |a, b| a * b);
        let first = times(block.floats(0), &block.inputs[1]);
        Ok(map_numbers(&block.inputs[2..].iter().fold(first, |product, next| times(&product, next)), |x| x + 0.0))
    }
}
