//! Minimum redundancy, maximum relevance (Peng, Long and Ding, 2005).

use super::choice::{Choice, Cut, Mark, rounded};
use super::discrete::{Discrete, REPEATED_SHARE};
use crate::stats::Stats;
use crate::steps::prelude::*;

/// How many candidates are brought up to date at a time, at least. It changes the work, never the picks.
const BATCH: usize = 12;

#[derive(Default)]
struct Candidate {
    column: usize,
    /// Its mutual information with the first `compared` picks.
    redundancy: f64,
    compared: usize,
    /// Of those, the one that it shares most with, and how much.
    closest: (usize, f64),
}

/// Each pick has the score at which it was picked.
///
/// Redundancy only grows, so a score from some of the picks bounds the score from all of them. Candidates whose bound
/// cannot win are never compared with the rest, and so the losers have no score.
pub async fn pick(columns: &[(Discrete, f64)], cut: &Cut<'_>, stats: &Stats) -> Result<Choice> {
    let mut candidates: Vec<_> = (0..columns.len()).map(|column| Candidate { column, ..Default::default() }).collect();
    let mut choice = Choice::new(columns.len());
    let Choice { selected: picks, marks, .. } = &mut choice;
    let bound = |one: &Candidate, picks: &[usize]| columns[one.column].1 - one.redundancy / picks.len().max(1) as f64;
    loop {
        candidates.sort_by(|a, b| bound(b, picks).total_cmp(&bound(a, picks)).then(a.column.cmp(&b.column)));
        let passes = |best: &&Candidate| cut.threshold.is_none_or(|least| bound(best, picks) >= least);
        let Some(best) = candidates.first().filter(passes).filter(|_| cut.k != Some(picks.len())) else { break };
        if !cut.costs.allow(picks.iter().chain([&best.column])) {
            marks[candidates.remove(0).column].why = cut.costs.refusal();
            continue;
        }
        if best.compared == picks.len() {
            marks[best.column] = Mark::scored(bound(best, picks));
            picks.push(candidates.remove(0).column);
            continue;
        }
        let stale =
            candidates.iter_mut().take(BATCH.max(columns.len() / 32)).take_while(|one| one.compared < picks.len());
        let compare = async |one: &mut Candidate| {
            let pick = picks[one.compared];
            let shared = columns[one.column].0.mutual_information(&columns[pick].0, stats).await?;
            if shared > one.closest.1 {
                one.closest = (pick, shared);
            }
            one.redundancy += shared;
            one.compared += 1;
            Ok(())
        };
        in_order(stale.map(compare)).await?;
    }
    for loser in &candidates {
        let ((column, relevance), mark) = (&columns[loser.column], &mut marks[loser.column]);
        mark.repeats = (loser.closest.1 > REPEATED_SHARE * column.entropy).then_some(loser.closest.0);
        mark.why =
            format!("its relevance is {}, and it scores at most {}", rounded(*relevance), rounded(bound(loser, picks)));
    }
    Ok(choice)
}
