//! What all searches share: cached scores, the budget, the best subsets so far, and greedy moves.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Search, SubsetScore, toggled};
use crate::kernels::random::word;
use crate::{Error, Result};

/// Why a search ends early.
pub enum Stop {
    Spent,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Flow<T = ()> = Result<T, Stop>;

#[derive(Clone)]
pub struct Subset {
    /// Ascending.
    pub columns: Vec<usize>,
    pub score: f64,
    /// The score, less a toll on each column that settles ties for the smaller subset.
    pub merit: f64,
}

/// A subset is known by the exclusive or of its columns' keys, so that none has to be stored.
pub fn key(columns: impl IntoIterator<Item = usize>) -> u128 {
    let of_column = |column: usize| u128::from(word(1, column as u64)) << 64 | u128::from(word(2, column as u64));
    columns.into_iter().fold(0, |key, column| key ^ of_column(column))
}

pub struct Explorer<'a> {
    pub search: &'a Search<'a>,
    score: &'a mut dyn SubsetScore,
    known: HashMap<u128, f64>,
    /// Among the subsets that cost little enough.
    best_of_size: Vec<Option<Subset>>,
}

impl<'a> Explorer<'a> {
    pub fn new(search: &'a Search<'a>, score: &'a mut dyn SubsetScore) -> Self {
        Self { search, score, known: HashMap::new(), best_of_size: vec![None; search.columns + 1] }
    }

    /// The empty subset, which every search starts by scoring, does not count.
    pub fn scored(&self) -> u64 {
        (self.known.len() as u64).saturating_sub(1)
    }

    pub fn toll(&self) -> f64 {
        self.score.noise()
    }

    pub fn allows(&self, columns: &[usize]) -> bool {
        columns.len() <= self.search.most && self.search.costs.allow(columns)
    }

    pub fn at_ceiling(&self, subset: &Subset) -> bool {
        self.score.ceiling().is_some_and(|ceiling| subset.score >= ceiling)
    }

    /// Whether the subset has to grow even if its score does not.
    pub fn falls_short(&self, subset: &Subset) -> bool {
        self.search.exact && subset.columns.len() < self.search.most
            || self.score.ceiling().is_some_and(|ceiling| subset.score < ceiling)
    }

    pub fn best_of_size(&self, size: usize) -> Option<&Subset> {
        self.best_of_size[size].as_ref()
    }

    /// The best of any size allowed.
    pub fn leader(&self) -> &Subset {
        let allowed = self.best_of_size[..=self.search.most].iter().flatten();
        allowed.reduce(|best, next| if next.merit > best.merit { next } else { best }).expect("the empty one is scored")
    }

    pub fn best(&self) -> &Subset {
        self.best_of_size(self.search.most).filter(|_| self.search.exact).unwrap_or_else(|| self.leader())
    }

    fn subset(&self, columns: Vec<usize>, score: f64) -> Subset {
        Subset { merit: score - self.toll() * columns.len() as f64, columns, score }
    }

    /// Scores at most `room` subsets that are not known yet, and fails if that is too few.
    async fn scores(&mut self, base: &[usize], changes: &[Option<usize>], room: u64) -> Flow<Vec<f64>> {
        let base_key = key(base.iter().copied());
        let key_of = |change: Option<usize>| base_key ^ key(change);
        let mut new = changes.iter().copied().filter(|&change| !self.known.contains_key(&key_of(change))).collect_vec();
        let spent = new.len() as u64 > room;
        new.truncate(room.min(new.len() as u64) as usize);
        let scores = if new.is_empty() { Vec::new() } else { self.score.around(base, &new).await? };
        for (&change, score) in new.iter().zip(scores) {
            let subset = self.subset(toggled(base, change), if score.is_finite() { score } else { 0.0 });
            self.known.insert(key_of(change), subset.score);
            let best = &mut self.best_of_size[subset.columns.len()];
            let wins = |best: &Subset| (subset.score, &best.columns) > (best.score, &subset.columns);
            if best.as_ref().is_none_or(wins) && self.search.costs.allow(&subset.columns) {
                *best = Some(subset);
            }
        }
        if spent { Err(Stop::Spent) } else { Ok(changes.iter().map(|&change| self.known[&key_of(change)]).collect()) }
    }

    /// The scores with each column toggled, whatever the budget.
    pub async fn look_around(&mut self, base: &[usize], columns: &[usize]) -> Result<Vec<f64>> {
        match self.scores(base, &columns.iter().copied().map(Some).collect_vec(), u64::MAX).await {
            Err(Stop::Failed(error)) => Err(error),
            scores => Ok(scores.unwrap_or_default()),
        }
    }

    pub async fn visit(&mut self, columns: Vec<usize>) -> Flow<Subset> {
        let score = self.scores(&columns, &[None], self.search.budget - self.scored()).await?[0];
        Ok(self.subset(columns, score))
    }

    /// `base` with each of `columns` toggled.
    pub async fn neighbours(&mut self, base: &[usize], columns: impl IntoIterator<Item = usize>) -> Flow<Vec<Subset>> {
        let changes = columns.into_iter().map(Some).collect_vec();
        let scores = self.scores(base, &changes, self.search.budget - self.scored()).await?;
        Ok(changes.into_iter().zip(scores).map(|(change, score)| self.subset(toggled(base, change), score)).collect())
    }

    /// The best neighbour. Of equal ones, that with the earlier columns.
    pub async fn best_move(
        &mut self,
        base: &[usize],
        columns: impl IntoIterator<Item = usize>,
    ) -> Flow<Option<Subset>> {
        let neighbours = self.neighbours(base, columns).await?.into_iter();
        Ok(neighbours.min_by(|a, b| b.merit.total_cmp(&a.merit).then_with(|| a.columns.cmp(&b.columns))))
    }

    /// The columns outside `base`.
    pub fn others(&self, base: &[usize]) -> Vec<usize> {
        (0..self.search.columns).filter(|column| base.binary_search(column).is_err()).collect()
    }

    /// Those of them that it can afford, while it has fewer than `most`.
    pub fn additions(&self, base: &[usize], most: usize) -> Vec<usize> {
        let fits = |column: &usize| base.len() < most && self.search.costs.allow(base.iter().chain([column]));
        self.others(base).into_iter().filter(fits).collect()
    }

    pub async fn add_best(&mut self, base: &Subset) -> Flow<Option<Subset>> {
        self.best_move(&base.columns, self.additions(&base.columns, self.search.most)).await
    }

    /// While the subset costs too much, the column to go is the one that is worth least for its price.
    pub async fn remove_worst(&mut self, base: &Subset) -> Flow<Option<Subset>> {
        let costs = self.search.costs;
        if costs.allow(&base.columns) {
            return self.best_move(&base.columns, base.columns.clone()).await;
        }
        let priced = base.columns.iter().rev().map(|column| (*column, costs.total([column])));
        let (columns, prices): (Vec<_>, Vec<_>) = priced.filter(|(_, price)| *price > 0.0).unzip();
        let loss = |(subset, price): &(Subset, f64)| (base.score - subset.score) / price;
        let neighbours = self.neighbours(&base.columns, columns).await?.into_iter().zip(prices);
        Ok(neighbours.min_by(|a, b| loss(a).total_cmp(&loss(b))).map(|(subset, _)| subset))
    }
}
