//! Searches for the best subset of columns, under any score.

mod explorer;
mod strategies;
#[cfg(test)]
mod tests;

use futures::future::LocalBoxFuture;
use itertools::Itertools;

use self::explorer::{Explorer, Stop};
use super::choice::{Choice, rounded};
use super::costs::Costs;
use crate::steps::prelude::*;

const MOST_BUDGET: u64 = 10_000_000;

/// The worth of subsets. Higher is better.
pub trait SubsetScore {
    /// The score of `base`, which ascends, after each change by itself: none, or one column put in or taken out.
    /// Searches ask in this form so that work on `base` is shared.
    fn around<'a>(
        &'a mut self,
        base: &'a [usize],
        changes: &'a [Option<usize>],
    ) -> LocalBoxFuture<'a, Result<Vec<f64>>>;

    /// A column that adds less than this adds only rounding error.
    fn noise(&self) -> f64;

    /// For a score that no added column can lower: its highest value, which the search goes on until it reaches.
    fn ceiling(&self) -> Option<f64> {
        None
    }
}

/// `base` with `column` put in, or taken out if it is there.
pub fn toggled(base: &[usize], column: Option<usize>) -> Vec<usize> {
    let mut subset = base.to_vec();
    match column.map(|column| (column, base.binary_search(&column))) {
        Some((_, Ok(place))) => _ = subset.remove(place),
        Some((column, Err(place))) => subset.insert(place, column),
        None => {}
    }
    subset
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Strategy {
    /// Every subset, smallest first. It is refused if they are more than `budget`.
    Exhaustive,
    /// The same answer, skipping branches that cannot win. Only for `consistency`, whose score is monotone.
    BranchAndBound,
    /// Extends the best subset in a queue of `width` by each column, until five in a row bring nothing better.
    Beam,
    /// Likewise, with no limit on the queue.
    BestFirst,
    /// Adds the best column while that helps.
    Forward,
    /// Removes the worst column again and again, and keeps the best subset on the way.
    Backward,
    /// Both at once, neither undoing the other, until they meet.
    Bidirectional,
    /// Adds `add` and removes `remove` in each round: from the empty set if `add` is the greater, else from the full one.
    PlusLMinusR,
    /// Forward, removing after each addition for as long as that improves on the best of that size.
    Floating,
    /// Forward and backward moves from `restarts` seeded random subsets.
    Random,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct SearchOptions {
    /// How `cfs`, `consistency` and `wrapper` look for their subset; `best_first` for `cfs` by default, else `forward`.
    pub search: Option<Strategy>,
    /// The length of `beam`'s queue; 5 by default.
    #[schemars(range(min = 1))]
    width: Option<usize>,
    /// The columns that `plus_l_minus_r` adds in a round; 2 by default.
    #[schemars(range(min = 1, max = 1000))]
    add: Option<usize>,
    /// The columns that it removes in a round; 1 by default.
    #[schemars(range(min = 1, max = 1000))]
    remove: Option<usize>,
    /// How many subsets `random` starts from; 10 by default.
    #[schemars(range(min = 1, max = 100_000))]
    restarts: Option<u64>,
    /// The most subsets that a search scores: by default 100,000 for `wrapper`, else 1,000,000.
    #[schemars(range(min = 1, max = MOST_BUDGET))]
    budget: Option<u64>,
}

impl SearchOptions {
    fn round(&self) -> (usize, usize) {
        (self.add.unwrap_or(2), self.remove.unwrap_or(1))
    }

    pub fn check(&self, monotone: bool) -> Result<()> {
        let own = [
            ("width", self.width.is_some(), Strategy::Beam),
            ("add", self.add.is_some(), Strategy::PlusLMinusR),
            ("remove", self.remove.is_some(), Strategy::PlusLMinusR),
            ("restarts", self.restarts.is_some(), Strategy::Random),
        ];
        if let Some((option, _, owner)) = own.into_iter().find(|&(_, given, owner)| given && self.search != Some(owner))
        {
            return Err(Error::recipe(format!("`{option}` is for `search: {}`", super::word(owner))).in_option(option));
        }
        if self.round().0 == self.round().1 {
            return Err(Error::recipe("`add` and `remove` must differ, or the subset would never change its size"));
        }
        if self.search == Some(Strategy::BranchAndBound) && !monotone {
            return Err(Error::recipe(
                "branch_and_bound needs a score that no added column can lower, as `consistency` has; \
                 try `search: best_first` or `exhaustive`",
            )
            .in_option("search"));
        }
        Ok(())
    }
}

/// A search with all that limits it.
pub struct Search<'a> {
    options: &'a SearchOptions,
    strategy: Strategy,
    budget: u64,
    columns: usize,
    /// The largest subset that may be chosen.
    most: usize,
    /// The subset must have that size.
    exact: bool,
    costs: &'a Costs,
    salt: u64,
}

impl SearchOptions {
    /// `usual` holds the default strategy and budget.
    pub fn plan<'a>(
        &'a self,
        usual: (Strategy, u64),
        k: Option<usize>,
        costs: &'a Costs,
        salt: u64,
    ) -> Result<Search<'a>> {
        let (strategy, budget) = (self.search.unwrap_or(usual.0), self.budget.unwrap_or(usual.1));
        let (columns, most) = (costs.columns(), costs.columns().min(k.unwrap_or(usize::MAX)));
        let of_each_size = (0..most).scan(1.0, |ways, size| {
            *ways = *ways * (columns - size) as f64 / (size + 1) as f64;
            Some(*ways)
        });
        if strategy == Strategy::Exhaustive && of_each_size.sum::<f64>() > budget as f64 {
            return Err(Error::recipe(format!(
                "an exhaustive search for up to {most} of {columns} columns would score more than {budget} subsets; \
                 lower `k`, raise `budget`, or try `search: floating`"
            ))
            .in_option("search"));
        }
        Ok(Search { options: self, strategy, budget, columns, most, exact: false, costs, salt })
    }
}

impl Search<'_> {
    /// Asks for the largest size allowed, even if a smaller subset scores better.
    pub fn filling(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// A column's score is what the subset loses without it, or would gain with it. `unit` scales the scores.
    pub async fn run(&self, score: &mut dyn SubsetScore, unit: f64) -> Result<Choice> {
        let mut explorer = Explorer::new(self, score);
        let finished = match explorer.search().await {
            Ok(()) => true,
            Err(Stop::Spent) => false,
            Err(Stop::Failed(error)) => return Err(error),
        };
        let (best, scored) = (explorer.best().clone(), explorer.scored());
        let mut choice = Choice::new(self.columns);
        if !finished {
            let advice = format!("the search stopped at its `budget` of {} subsets", self.budget);
            if best.columns.is_empty() {
                return Err(
                    Error::recipe(format!("{advice}, before it found one to keep; raise it")).in_option("budget")
                );
            }
            choice.warnings.push(format!("{advice}, so a better one may exist"));
        }
        let judged = if finished { (0..self.columns).collect() } else { best.columns.clone() };
        for (&column, changed) in judged.iter().zip(explorer.look_around(&best.columns, &judged).await?) {
            let (mark, gain) = (&mut choice.marks[column], unit * (changed - best.score));
            mark.score = Some(if best.columns.contains(&column) { 0.0 - gain } else { gain });
        }
        for column in (0..self.columns).filter(|column| !best.columns.contains(column)) {
            let mark = &mut choice.marks[column];
            mark.why = match mark.score {
                _ if !self.costs.allow(&toggled(&best.columns, Some(column))) => self.costs.refusal(),
                Some(gain) => format!("adding it would change the subset's score by {}", rounded(gain)),
                None => "the search did not reach it".to_owned(),
            };
        }
        let worth = |column: usize| choice.marks[column].score.unwrap_or(0.0);
        choice.selected = best.columns.iter().copied().sorted_by(|&a, &b| worth(b).total_cmp(&worth(a))).collect();
        choice.note("search", self.strategy);
        choice.note("subsets", scored);
        choice.note("subset_score", unit * best.score);
        Ok(choice)
    }
}
