//! Genetic search for formulas (Koza, 1992). Each is judged by what it adds to a linear fit on the columns themselves
//! and on the formulas found before it, so that none repeats another.

mod formula;
mod judge;

use std::collections::HashMap;

use itertools::Itertools;

pub use formula::Formula;
use formula::Symbol;
use judge::Judge;

use super::linalg::Matrix;
use super::random::word;
use crate::resources::Resources;

/// The linear fit starts from the best so many columns, which bounds the cost of judging a formula.
const LINEAR_TERMS: usize = 16;
const MOST_SYMBOLS: usize = 15;
/// A symbol must raise the gain by this factor to earn its place, and by a little more than noise would.
const THRIFT: f64 = 1.02;
const NOISE_PER_SYMBOL: f64 = 2.0;
const TOURNAMENT: usize = 4;
const TURN: usize = 16;

pub struct Search<'a> {
    /// With no gaps.
    pub columns: &'a [&'a [f64]],
    pub generations: usize,
    pub population: usize,
    pub salt: u64,
    pub resources: &'a Resources,
}

impl Search<'_> {
    /// Up to `count` formulas, each with the share of variance that it adds. `outputs` has a row for the target's
    /// amounts, or for each class's flag.
    pub fn run(&self, outputs: Matrix, count: usize) -> Vec<(Formula, f64)> {
        let Some(mut judge) = Judge::new(outputs) else { return Vec::new() };
        for _ in 0..LINEAR_TERMS {
            let gains = self.resources.map(self.columns.len(), |index| judge.gain(self.columns[index].to_vec()));
            let Some(best) = first_best(gains.iter().map(|gain| gain.map(|gain| gain.0))) else { break };
            judge.admit(self.columns[best].to_vec());
        }
        let next = |number: usize| {
            let formula = self.fittest(&judge, word(self.salt, number as u64))?;
            let values = formula.values(self.columns);
            let (gain, _) = judge.gain(values.clone())?;
            judge.admit(values);
            Some((formula, gain))
        };
        (0..count).map_while(next).collect()
    }

    fn fitness(&self, judge: &Judge, formula: &Formula) -> Option<f64> {
        let size = formula.0.len();
        let (gain, extreme) = (size > 1).then(|| judge.gain(formula.values(self.columns)))??;
        // A quotient that explodes in one row fits that row, and no other.
        let steady = (0..size).fold(gain * (1.0 - extreme), |gain, _| gain / THRIFT);
        Some(steady - NOISE_PER_SYMBOL * size as f64 / self.columns[0].len() as f64 * gain.sqrt().max(0.01))
    }

    fn fittest(&self, judge: &Judge, salt: u64) -> Option<Formula> {
        let mut breeder = Breeder { salt, draws: 0, columns: self.columns.len() };
        let mut formulas = (0..self.population).map(|index| Formula(breeder.branch(1 + index % 4 / 3))).collect_vec();
        let mut known: HashMap<Formula, Option<f64>> = HashMap::new();
        for generation in 0.. {
            let new = formulas.iter().filter(|formula| !known.contains_key(formula)).unique().collect_vec();
            let turns = new.chunks(TURN).collect_vec();
            let scores = self
                .resources
                .map(turns.len(), |turn| turns[turn].iter().map(|formula| self.fitness(judge, formula)).collect_vec());
            known.extend(new.into_iter().cloned().zip(scores.concat()));
            let scores = formulas.iter().map(|formula| known[formula]).collect_vec();
            let best = first_best(scores.iter().copied()).map(|best| formulas[best].clone());
            if generation == self.generations {
                return best;
            }
            let children = std::iter::repeat_with(|| breeder.child(&formulas, &scores));
            formulas = best.into_iter().chain(children).take(self.population).collect();
        }
        None
    }
}

fn first_best(scores: impl Iterator<Item = Option<f64>>) -> Option<usize> {
    let scored = scores.enumerate().filter_map(|(index, score)| Some((index, score?)));
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
}

struct Breeder {
    salt: u64,
    draws: u64,
    columns: usize,
}

impl Breeder {
    fn below(&mut self, end: usize) -> usize {
        self.draws += 1;
        (word(self.salt, self.draws) % end as u64) as usize
    }

    /// A random tree of at most this depth.
    fn branch(&mut self, depth: usize) -> Vec<Symbol> {
        if depth == 0 {
            return vec![Symbol::Column(self.below(self.columns))];
        }
        let mut symbols = vec![Symbol::FUNCTIONS[self.below(Symbol::FUNCTIONS.len())]];
        for _ in 0..symbols[0].arity() {
            let depth = self.below(depth);
            symbols.extend(self.branch(depth));
        }
        symbols
    }

    fn parent<'f>(&mut self, formulas: &'f [Formula], scores: &[Option<f64>]) -> &'f Formula {
        let rivals = [(); TOURNAMENT].map(|()| self.below(formulas.len()));
        &formulas[rivals[first_best(rivals.iter().map(|&rival| scores[rival])).unwrap_or(0)]]
    }

    fn child(&mut self, formulas: &[Formula], scores: &[Option<f64>]) -> Formula {
        let mother = self.parent(formulas, scores);
        let start = self.below(mother.0.len());
        let branch = match self.below(10) {
            // Crossover.
            0..3 => {
                let father = self.parent(formulas, scores);
                let from = self.below(father.0.len());
                father.0[from..father.end(from)].to_vec()
            }
            // A new subtree.
            3..6 => {
                let depth = self.below(2);
                self.branch(depth)
            }
            // The subtree becomes an argument of a new function.
            6..8 => {
                let wrapper = Formula(self.branch(1));
                let argument = 1 + self.below(wrapper.0.len() - 1);
                wrapper.grafted(argument, &mother.0[start..mother.end(start)]).0
            }
            8 => return Formula(mother.0[start..mother.end(start)].to_vec()),
            _ => return Formula(self.branch(2)),
        };
        Some(mother.grafted(start, &branch)).filter(|child| child.0.len() <= MOST_SYMBOLS).unwrap_or(mother.clone())
    }
}
