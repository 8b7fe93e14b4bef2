//! The ten searches. They only choose what to score: the explorer remembers what was best.

use std::collections::HashSet;

use itertools::Itertools;

use super::explorer::{Explorer, Flow, Subset, key};
use super::{Strategy, toggled};
use crate::kernels::random::word;

/// A queue is given up after this many expansions without a new best (Hall, 1999).
const PATIENCE: usize = 5;
/// From a larger random start, most moves would only shed columns.
const LARGEST_START: usize = 20;

impl Explorer<'_> {
    pub async fn search(&mut self) -> Flow {
        let (empty, search) = (self.visit(Vec::new()).await?, self.search);
        let everything = (0..search.columns).collect_vec();
        match search.strategy {
            Strategy::Exhaustive => self.exhaustive().await?,
            Strategy::BranchAndBound => self.branch_and_bound(empty).await?,
            Strategy::Beam => self.queued(empty, search.options.width.unwrap_or(5)).await?,
            Strategy::BestFirst => self.queued(empty, usize::MAX).await?,
            Strategy::Forward => self.forward(empty).await?,
            Strategy::Backward => self.backward(everything).await?,
            Strategy::Bidirectional => self.bidirectional(everything).await?,
            Strategy::PlusLMinusR => match search.options.round() {
                (add, remove) if add > remove => self.rounds_up(empty, add, remove).await?,
                (add, remove) => self.rounds_down(everything, add, remove).await?,
            },
            Strategy::Floating => self.floating(empty).await?,
            Strategy::Random => self.random(search.options.restarts.unwrap_or(10)).await?,
        }
        if self.falls_short(self.best()) {
            self.forward(self.leader().clone()).await?;
        }
        // A queue only adds, so it can end with a column that later ones have made useless.
        if self.at_ceiling(self.best()) || matches!(search.strategy, Strategy::Beam | Strategy::BestFirst) {
            self.backward(self.best().columns.clone()).await?;
        }
        Ok(())
    }

    /// Each subset is reached from the one that lacks its last column.
    async fn exhaustive(&mut self) -> Flow {
        for size in 0..self.search.most {
            if self.at_ceiling(self.leader()) {
                break;
            }
            for base in (0..self.search.columns - 1).combinations(size) {
                let additions = self.additions(&base, self.search.most).into_iter();
                self.neighbours(&base, additions.filter(|column| Some(column) > base.last())).await?;
            }
        }
        Ok(())
    }

    /// Depth first. No subset that goes on from `chosen` with columns from `next` beats the one that has them all.
    async fn branch_and_bound(&mut self, empty: Subset) -> Flow {
        // A good subset at the start cuts more branches.
        self.forward(empty).await?;
        let mut open = vec![(Vec::new(), 0)];
        while let Some((chosen, next)) = open.pop() {
            if next == self.search.columns || chosen.len() == self.search.most {
                continue;
            }
            let bound = self.visit(chosen.iter().copied().chain(next..self.search.columns).collect()).await?.score;
            if bound - self.toll() * (chosen.len() as f64 + 0.5) < self.leader().merit {
                continue;
            }
            let with = toggled(&chosen, Some(next));
            open.push((chosen.clone(), next + 1));
            if self.allows(&with) {
                self.neighbours(&chosen, [next]).await?;
                open.push((with, next + 1));
            }
        }
        Ok(())
    }

    async fn queued(&mut self, empty: Subset, width: usize) -> Flow {
        let (mut queue, mut seen, mut stale) = (vec![empty], HashSet::new(), 0);
        while stale < PATIENCE && !queue.is_empty() && !self.at_ceiling(self.leader()) {
            let (base, before) = (queue.remove(0).columns, self.leader().merit);
            let children = self.neighbours(&base, self.additions(&base, self.search.most)).await?.into_iter();
            let can_grow = |child: &Subset| child.columns.len() < self.search.most;
            queue.extend(children.filter(|child| can_grow(child) && seen.insert(key(child.columns.iter().copied()))));
            queue.sort_by(|a, b| b.merit.total_cmp(&a.merit));
            queue.truncate(width);
            stale = if self.leader().merit > before { 0 } else { stale + 1 };
        }
        Ok(())
    }

    /// The best addition, if it helps or the subset has to grow.
    async fn step_forward(&mut self, from: &Subset) -> Flow<Option<Subset>> {
        let next = if self.at_ceiling(from) { None } else { self.add_best(from).await? };
        Ok(next.filter(|next| next.merit > from.merit || self.falls_short(from)))
    }

    async fn forward(&mut self, mut current: Subset) -> Flow {
        while let Some(next) = self.step_forward(&current).await? {
            current = next;
        }
        Ok(())
    }

    /// Whether no smaller subset of it can be the answer.
    fn is_small_enough(&self, subset: &Subset) -> bool {
        self.allows(&subset.columns) && (self.search.exact || self.falls_short(subset))
    }

    async fn backward(&mut self, start: Vec<usize>) -> Flow {
        let mut current = self.visit(start).await?;
        while !self.is_small_enough(&current)
            && let Some(next) = self.remove_worst(&current).await?
        {
            current = next;
        }
        Ok(())
    }

    async fn bidirectional(&mut self, everything: Vec<usize>) -> Flow {
        let (mut small, mut large) = (Vec::new(), everything);
        loop {
            let open = self.additions(&small, self.search.most).into_iter().filter(|column| large.contains(column));
            let Some(grown) = self.best_move(&small, open.collect_vec()).await? else { return Ok(()) };
            if self.at_ceiling(&grown) {
                return Ok(());
            }
            small = grown.columns;
            let open = large.iter().copied().filter(|column| !small.contains(column)).collect_vec();
            let Some(shrunk) = self.best_move(&large, open).await? else { return Ok(()) };
            large = shrunk.columns;
        }
    }

    async fn rounds_up(&mut self, mut current: Subset, add: usize, remove: usize) -> Flow {
        loop {
            let before = self.leader().merit;
            for _ in 0..add {
                let additions = self.additions(&current.columns, self.search.most + remove);
                let Some(next) = self.best_move(&current.columns, additions).await? else { return Ok(()) };
                current = next;
            }
            for _ in 0..remove {
                current = self.remove_worst(&current).await?.unwrap_or(current);
            }
            if self.leader().merit <= before && !self.falls_short(self.best()) {
                return Ok(());
            }
        }
    }

    async fn rounds_down(&mut self, everything: Vec<usize>, add: usize, remove: usize) -> Flow {
        let mut current = self.visit(everything).await?;
        while !self.is_small_enough(&current) {
            for _ in 0..remove {
                let Some(next) = self.remove_worst(&current).await? else { return Ok(()) };
                current = next;
            }
            for _ in 0..add {
                current = self.best_move(&current.columns, self.others(&current.columns)).await?.unwrap_or(current);
            }
        }
        Ok(())
    }

    async fn floating(&mut self, mut current: Subset) -> Flow {
        while let Some(next) = self.step_forward(&current).await? {
            current = next;
            while current.columns.len() > 2 {
                let record = self.best_of_size(current.columns.len() - 1).map_or(f64::MIN, |best| best.score);
                match self.remove_worst(&current).await? {
                    Some(smaller) if smaller.score > record => current = smaller,
                    _ => break,
                }
            }
        }
        Ok(())
    }

    async fn random(&mut self, restarts: u64) -> Flow {
        for restart in 0..restarts {
            let (salt, mut start) = (word(self.search.salt, restart), Vec::new());
            let size = 1 + word(!salt, 0) as usize % self.search.most.min(LARGEST_START);
            for column in (0..self.search.columns).sorted_by_key(|&column| word(salt, column as u64)) {
                if start.len() < size && self.search.costs.allow(start.iter().chain([&column])) {
                    start = toggled(&start, Some(column));
                }
            }
            let mut current = self.visit(start).await?;
            loop {
                let moves = [self.additions(&current.columns, self.search.most), current.columns.clone()].concat();
                match self.best_move(&current.columns, moves).await? {
                    Some(next) if next.merit > current.merit => current = next,
                    _ => break,
                }
            }
            // A subset of full size may be met only as a start, so each climb is filled up to compete with those.
            self.forward(current).await?;
        }
        Ok(())
    }
}
