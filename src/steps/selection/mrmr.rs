//! Minimum redundancy, maximum relevance (Peng, Long and Ding, 2005).

use super::discrete::Discrete;
use crate::stats::Stats;
use crate::steps::prelude::*;

/// How many candidates are brought up to date at a time, at least. It changes the work, never the result.
const BATCH: usize = 12;

struct Candidate {
    column: usize,
    /// Its mutual information with the first `compared` picks.
    redundancy: f64,
    compared: usize,
}

/// The picks in order, each with the score at which it was picked, while `accept(picks so far, score)` holds.
///
/// Redundancy only grows, so a score from some of the picks bounds the score from all of them. Candidates whose bound
/// cannot win are never compared with the rest.
pub async fn pick(
    columns: &[(Discrete, f64)],
    accept: impl Fn(usize, f64) -> bool,
    stats: &Stats,
) -> Result<Vec<(usize, f64)>> {
    let mut candidates: Vec<_> =
        (0..columns.len()).map(|column| Candidate { column, redundancy: 0.0, compared: 0 }).collect();
    let mut picks: Vec<(usize, f64)> = Vec::new();
    loop {
        let bound = |one: &Candidate| columns[one.column].1 - one.redundancy / picks.len().max(1) as f64;
        candidates.sort_by(|a, b| bound(b).total_cmp(&bound(a)).then(a.column.cmp(&b.column)));
        let Some(best) = candidates.first().filter(|best| accept(picks.len(), bound(best))) else { return Ok(picks) };
        if best.compared == picks.len() {
            picks.push((best.column, bound(best)));
            candidates.remove(0);
            continue;
        }
        let stale =
            candidates.iter_mut().take(BATCH.max(columns.len() / 32)).take_while(|one| one.compared < picks.len());
        let compare = async |one: &mut Candidate| {
            one.redundancy +=
                columns[one.column].0.mutual_information(&columns[picks[one.compared].0].0, stats).await?;
            one.compared += 1;
            Ok(())
        };
        in_order(stale.map(compare)).await?;
    }
}
