use std::sync::Arc;

use arrow::array::Int64Array;
use arrow::buffer::BooleanBuffer;
use itertools::Itertools;

use super::across::{fold, fold_beside};
use crate::arrays::{floats, map_numbers, mask, present};
use crate::kernels::simd;
use crate::steps::prelude::*;

const NAME: &str = "row_{stat}";

/// Adds `row_{stat}`: a summary of each row's present values. Use it on many columns of one sort, such as monthly
/// balances, or to count a row's gaps. A statistic that is undefined for a row is null.
///
/// ```yaml
/// - row_stats: {columns: [weight, claw_force, carapace_width], stats: [missing, mean, max, skewness]}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RowStats {
    /// All by default. The first four are counts. Moments are the population's, and the kurtosis is the excess.
    stats: Option<OneOrMany<Stat>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Stat {
    Missing,
    Zeros,
    Positives,
    Negatives,
    Sum,
    Mean,
    Variance,
    Min,
    Max,
    Skewness,
    Kurtosis,
}

use Stat::*;

const ALL: [Stat; 11] = [Missing, Zeros, Positives, Negatives, Sum, Mean, Variance, Min, Max, Skewness, Kurtosis];

impl Step for RowStats {
    fn signature(&self) -> Signature {
        Signature::on_numbers().may_add(NAME, Kind::Numeric)
    }

    fn check(&self) -> Result<()> {
        self.stats.as_ref().map_or(Ok(()), |stats| crate::steps::some_and_distinct("stats", stats))
    }
}

impl TableStep for RowStats {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
        for stat in self.stats.as_deref().unwrap_or(&ALL) {
            let (name, node) = (fit.name(NAME, &[("stat", &format!("{stat:?}").to_lowercase())]), stat.of(&numbers));
            if !stat.is_count() {
                fit.warn_of_faults(&columns[0].name, &node, format!("are in rows with no `{name}`, which is null"));
            }
            fit.add(columns, name, node, Kind::Numeric);
        }
        Ok(())
    }
}

impl Stat {
    fn is_count(self) -> bool {
        matches!(self, Missing | Zeros | Positives | Negatives)
    }

    /// The statistics that it builds on. They follow the columns among its inputs.
    fn needs(self) -> &'static [Self] {
        match self {
            Mean => &[Missing, Sum, Min, Max],
            Variance => &[Missing, Mean],
            Skewness | Kurtosis => &[Missing, Mean, Variance],
            _ => &[],
        }
    }

    fn of(self, numbers: &[Node]) -> Node {
        let needed = self.needs().iter().map(|stat| stat.of(numbers).number());
        let inputs = numbers.iter().cloned().chain(needed).collect_vec();
        if self.is_count() { Node::map(self, DataType::Int64, inputs) } else { Node::numbers(self, inputs) }
    }
}

#[typetag::serde(name = "row_stat")]
impl Op for Stat {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (columns, needed) = block.inputs.split_at(block.inputs.len() - self.needs().len());
        let (known, width) = (|index: usize| floats(&needed[index]), columns.len());
        let counts = |counts: Vec<i64>| Ok(Arc::new(Int64Array::from(counts)) as ArrayRef);
        let mean_of = |sums: &[f64]| simd::zip(sums, known(0), move |sum, missing| sum / (width as f64 - missing));
        // In units of the standard deviation, higher powers cannot overflow.
        let standards = || simd::zip(known(1), known(2), |mean, variance| (mean, 1.0 / variance.sqrt()));
        let values = match self {
            Missing => return counts(fold(columns, width as i64, |missing, _| missing - 1)),
            Zeros => return counts(fold(columns, 0, |count, x| count + i64::from(x == 0.0))),
            Positives => return counts(fold(columns, 0, |count, x| count + i64::from(x > 0.0))),
            Negatives => return counts(fold(columns, 0, |count, x| count + i64::from(x < 0.0))),
            Sum => fold(columns, f64::NAN, |sum, x| if sum.is_nan() { x } else { sum + x }),
            Min => fold(columns, f64::INFINITY, |least, x| if x < least { x } else { least }),
            Max => fold(columns, f64::NEG_INFINITY, |most, x| if x > most { x } else { most }),
            Mean => {
                // Held between the ends, the mean of equal values is exactly their value.
                let raised = simd::zip(&mean_of(known(1)), known(2), |mean, min| if mean < min { min } else { mean });
                simd::zip(&raised, known(3), |mean, max| if mean > max { max } else { mean })
            }
            Variance => mean_of(&fold_beside(columns, known(1), 0.0, |sum, x, mean| sum + (x - mean) * (x - mean))),
            Skewness => mean_of(&fold_beside(columns, &standards(), 0.0, |sum, x, (mean, scale)| {
                let z = (x - mean) * scale;
                sum + z * z * z
            })),
            Kurtosis => mean_of(&fold_beside(columns, &standards(), 0.0, |sum, x, (mean, scale)| {
                let z = (x - mean) * scale;
                sum + ((z * z) * (z * z) - 3.0)
            })),
        };
        Ok(map_numbers(&values, |x| x + 0.0))
    }

    /// A row with no value at all is only missing.
    fn faults(&self, inputs: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        let absent = !present(result)?.inner();
        let columns = &inputs[..inputs.len() - self.needs().len()];
        Some(&absent & &mask(&fold(columns, 0i64, |_, _| 1), |any| any == 1))
    }
}
