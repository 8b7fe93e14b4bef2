//! Naive Bayes over levels, from one count table for each column.

use super::Cases;

/// The rows of each class that every level is credited with, as in `woe`.
const SMOOTHING: f64 = 0.5;

/// A column of codes in `0..size`.
pub struct Levelled {
    pub codes: Vec<u32>,
    pub size: usize,
}

pub struct Bayes<'a> {
    cases: &'a Cases,
    columns: &'a [Levelled],
    /// The classes, or the bins of an amount.
    classes: &'a Levelled,
    /// For each column, by fold, level and class.
    counts: Vec<Vec<u32>>,
    /// By fold and class: the rows, and their sum of the target.
    totals: Vec<Vec<(f64, f64)>>,
}

impl<'a> Bayes<'a> {
    pub fn new(cases: &'a Cases, columns: &'a [Levelled], classes: &'a Levelled) -> Self {
        let class = |row: usize| classes.codes[row] as usize;
        let count = |column: &Levelled| {
            let mut counts = vec![0; cases.folds.len() * column.size * classes.size];
            for (rows, counts) in cases.folds.iter().zip(counts.chunks_mut(column.size * classes.size)) {
                rows.clone().for_each(|row| counts[column.codes[row] as usize * classes.size + class(row)] += 1);
            }
            counts
        };
        let mut totals = vec![vec![(0.0, 0.0); classes.size]; cases.folds.len()];
        for (rows, totals) in cases.folds.iter().zip(&mut totals) {
            for row in rows.clone() {
                totals[class(row)].0 += 1.0;
                totals[class(row)].1 += cases.target[row];
            }
        }
        Self { cases, columns, classes, counts: columns.iter().map(count).collect(), totals }
    }

    /// For each class: its rows and their mean target.
    fn priors(&self, fold: Option<usize>) -> Vec<(f64, f64)> {
        let of_class = |class: usize| {
            let learning = self.totals.iter().enumerate().filter(|(index, _)| Some(*index) != fold);
            let (rows, sum) = learning.fold((0.0, 0.0), |all, (_, one)| (all.0 + one[class].0, all.1 + one[class].1));
            (rows, sum / f64::max(rows, 1.0))
        };
        (0..self.classes.size).map(of_class).collect()
    }

    /// ln P(level | class), by level and class. A level that was not seen has zeros.
    fn evidence(&self, column: usize, fold: Option<usize>) -> Vec<f64> {
        let (classes, priors) = (self.classes.size, self.priors(fold));
        let mut table = vec![0.0; self.columns[column].size * classes];
        for (_, counts) in self.counts[column].chunks(table.len()).enumerate().filter(|(index, _)| Some(*index) != fold)
        {
            table.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += f64::from(count));
        }
        let seen: Vec<_> = table.chunks_mut(classes).filter(|level| level.iter().any(|&rows| rows > 0.0)).collect();
        let credited = SMOOTHING * seen.len() as f64;
        for (cell, prior) in seen.into_iter().flat_map(|level| level.iter_mut().zip(&priors)) {
            *cell = libm::log((*cell + SMOOTHING) / (prior.0 + credited));
        }
        table
    }

    /// What each level of a column says by itself: a class's log-odds against the others, or the expected amount.
    pub fn effects(&self, column: usize, output: usize, fold: Option<usize>) -> Vec<f64> {
        let (classes, priors) = (self.classes.size, self.priors(fold));
        let effect = |level: &[f64]| {
            if self.cases.classes.is_some() {
                let own = level[classes - self.cases.outputs() + output];
                return own - (level.iter().sum::<f64>() - own) / (classes - 1) as f64;
            }
            let odds = || level.iter().zip(&priors).map(|(log, bin)| (libm::exp(*log) * bin.0, bin.1));
            odds().map(|(odds, mean)| odds * mean).sum::<f64>() / odds().map(|(odds, _)| odds).sum::<f64>()
        };
        self.evidence(column, fold).chunks(classes).map(effect).collect()
    }

    /// ln P(class, levels), for each row of a fold and each class.
    pub fn logs(&self, subset: &[usize], fold: usize) -> Vec<f64> {
        let priors: Vec<_> = self.priors(Some(fold)).iter().map(|prior| libm::log(prior.0.max(1e-100))).collect();
        let mut logs = priors.repeat(self.cases.folds[fold].len());
        subset.iter().for_each(|&column| self.weigh(&mut logs, column, fold, 1.0));
        logs
    }

    /// Adds a column's evidence to [`Self::logs`] or, with a `sign` of −1, takes it away.
    pub fn weigh(&self, logs: &mut [f64], column: usize, fold: usize, sign: f64) {
        let (classes, evidence) = (self.classes.size, self.evidence(column, Some(fold)));
        let levels = &self.columns[column].codes[self.cases.folds[fold].clone()];
        for (logs, &level) in logs.chunks_exact_mut(classes).zip(levels) {
            logs.iter_mut().zip(&evidence[level as usize * classes..]).for_each(|(log, more)| *log += sign * more);
        }
    }

    /// For a fold, row by row. An amount is predicted as the bins' means, weighted by their chances.
    pub fn predict(&self, mut logs: Vec<f64>, fold: usize) -> Vec<f64> {
        let (rows, classes, priors) = (&self.cases.folds[fold], self.classes.size, self.priors(Some(fold)));
        let mut predictions = Vec::with_capacity(rows.len() * self.cases.outputs());
        for odds in logs.chunks_exact_mut(classes) {
            let greatest = odds.iter().copied().fold(f64::MIN, f64::max);
            odds.iter_mut().for_each(|log| *log = libm::exp(*log - greatest));
            let total: f64 = odds.iter().sum();
            match self.cases.classes {
                None => predictions.push(odds.iter().zip(&priors).map(|(odds, bin)| odds * bin.1).sum::<f64>() / total),
                Some(_) => predictions.extend(odds[classes - self.cases.outputs()..].iter().map(|odds| odds / total)),
            }
        }
        predictions
    }
}
