//! The rules of `check`, as they are stored and judged.

use arrow::array::Array;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use itertools::Itertools;

use crate::arrays::spell;
use crate::error::counted;
use crate::graph::ops::Codes;
use crate::stats::{LevelLimits, Stats};
use crate::steps::prelude::*;
use crate::steps::{Rule, Verdict};

const EXAMPLES: usize = 3;
const EXAMPLE_CHARACTERS: usize = 80;
/// Keeps the index finite when a bin is empty.
const LEAST_SHARE: f64 = 1e-4;

/// Each says what its inputs are.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    MinRows(u64),
    /// Whether a row has a value.
    MaxMissing(f64),
    /// The values.
    Unique,
    /// Whether a row is at fault, and the values. The text follows "has 3 values".
    Never(String),
    /// Whether both columns have a value, whether those are equal, and the values.
    Agrees {
        with: String,
        share: f64,
    },
    /// Codes, of which `counts` are the training rows'.
    MaxPsi {
        most: f64,
        least_rows: u64,
        counts: Vec<u32>,
    },
}

#[typetag::serde(name = "limit")]
impl Rule for Limit {
    fn judge<'a>(&'a self, inputs: &'a [Node], stats: &'a Stats) -> LocalBoxFuture<'a, Result<Verdict>> {
        self.verdict(inputs, stats).boxed_local()
    }
}

impl Limit {
    async fn verdict(&self, inputs: &[Node], stats: &Stats) -> Result<Verdict> {
        let rows = stats.count().await?;
        let failure = match (self, inputs) {
            (&Self::MinRows(least), _) => {
                (rows < least).then(|| format!("has {}, and `min_rows` is {least}", counted(rows, "row")))
            }
            (&Self::MaxMissing(most), [present]) => {
                let gaps = stats.only(&ops::not(present));
                let missing = gaps.count().await?;
                if missing == 0 || missing as f64 / rows as f64 <= most {
                    return Ok(Verdict::Held);
                }
                let first = gaps.extent(&ops::position()).await?.min + 1.0;
                let allowed = if most == 0.0 { "none may be".to_owned() } else { format!("`max_missing` is {most}") };
                Some(format!(
                    "is missing in {missing} of {} (first in row {first}), and {allowed}",
                    counted(rows, "row")
                ))
            }
            (Self::Unique, [values]) => {
                let (present, distinct) = futures::try_join!(stats.count_present(values), stats.distinct(values))?;
                match present - distinct as u64 {
                    0 => None,
                    repeats => Some(format!(
                        "must be unique, but has {} of an earlier value{}",
                        counted(repeats, "repeat"),
                        examples(values, 2, stats).await?
                    )),
                }
            }
            (Self::Never(what), [at_fault, values]) => {
                let faulty = stats.only(at_fault);
                match faulty.count().await? {
                    0 => None,
                    count => {
                        Some(format!("has {} {what}{}", counted(count, "value"), examples(values, 1, &faulty).await?))
                    }
                }
            }
            (Self::Agrees { with, share }, [both, equal, values]) => {
                let (compared, differing) = (stats.only(both), stats.only(both).only(&ops::not(equal)));
                let (all, wrong) = futures::try_join!(compared.count(), differing.count())?;
                if all == 0 {
                    return Ok(Verdict::NotJudged(format!("was not compared with `{with}`: no row has both")));
                }
                if (all - wrong) as f64 / all as f64 >= *share {
                    return Ok(Verdict::Held);
                }
                let examples = examples(values, 1, &differing).await?;
                Some(format!(
                    "differs from `{with}` in {wrong} of {}{examples}, and {share} of them must agree",
                    counted(all, "row")
                ))
            }
            (Self::MaxPsi { least_rows, .. }, _) if rows < *least_rows => {
                let why = format!(
                    "was not judged for drift: it has {}, and `psi_min_rows` is {least_rows}",
                    counted(rows, "row")
                );
                return Ok(Verdict::NotJudged(why));
            }
            (Self::MaxPsi { most, counts, .. }, [codes]) => {
                let psi = psi(counts, &stats.counts(&Codes { node: codes.clone(), size: counts.len() }).await?);
                (psi > *most)
                    .then(|| format!("has drifted: its PSI over {rows} rows is {psi:.4}, and `max_psi` is {most}"))
            }
            _ => return Err(Error::data("a stored check lacks its columns")),
        };
        Ok(failure.map_or(Verdict::Held, Verdict::Broken))
    }
}

/// The most frequent values, in brackets.
async fn examples(values: &Node, min_count: u32, stats: &Stats) -> Result<String> {
    let levels = stats.levels_within(values, LevelLimits { min_count, max_levels: Some(EXAMPLES) }).await?;
    let levels = levels.values.array();
    let quoted = |level| format!("`{}`", spell(levels, level).chars().take(EXAMPLE_CHARACTERS).collect::<String>());
    Ok(format!(" (such as {})", (0..levels.len()).map(quoted).join(", ")))
}

/// The population stability index.
fn psi(trained: &[u32], new: &[u32]) -> f64 {
    fn shares(counts: &[u32]) -> impl Iterator<Item = f64> {
        let rows: f64 = counts.iter().copied().map(f64::from).sum();
        counts.iter().map(move |&count| (f64::from(count) / rows).max(LEAST_SHARE))
    }
    shares(trained).zip(shares(new)).map(|(p, q)| (p - q) * libm::log(p / q)).sum()
}
