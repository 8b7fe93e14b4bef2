//! Columns as the discrete methods see them.

use crate::arrays::spell;
use crate::graph::ops::Codes;
use crate::kernels::counts::entropy;
use crate::stats::{LevelLimits, Stats};
use crate::steps::Outcome;
use crate::steps::prelude::*;
use crate::steps::profile::{intervals, short};

/// A dropped column is said to repeat a kept one that holds more than this share of its information.
pub const REPEATED_SHARE: f64 = 0.5;

/// How columns are made discrete. Missing is a level.
#[derive(Clone, Copy)]
pub struct Cutting {
    /// Numbers are cut at this many quantiles.
    pub bins: usize,
    /// A category's levels with fewer rows are pooled.
    pub min_count: u32,
}

pub struct Discrete {
    pub codes: Codes,
    pub entropy: f64,
}

impl Cutting {
    pub const USUAL: Self = Self { bins: 10, min_count: 5 };

    fn limits(self) -> LevelLimits {
        LevelLimits { min_count: self.min_count, max_levels: None }
    }

    pub async fn codes(self, column: &Column, stats: &Stats) -> Result<Codes> {
        let node = &column.node;
        if column.kind == Kind::Numeric {
            return Ok(ops::bin_codes(node, stats.quantile_cuts(node, self.bins).await?));
        }
        if column.kind == Kind::Flag {
            return Ok(ops::bin_codes(node, vec![0.5]));
        }
        let levels = stats.levels_within(node, self.limits()).await?;
        let (codes, kept) = (levels.codes(node), levels.counts.len());
        if (1..self.min_count).contains(&levels.missing) {
            return Ok(codes.recode((0..=kept as i32).chain([kept as i32]).collect(), kept + 1));
        }
        Ok(codes)
    }

    /// A name for each of [`Self::codes`].
    pub async fn labels(self, column: &Column, stats: &Stats) -> Result<Vec<String>> {
        let (missing, rare) = ("(missing)".to_owned(), "(rare)".to_owned());
        match column.kind {
            Kind::Numeric => {
                let ends: Vec<_> = stats.quantile_cuts(&column.node, self.bins).await?.into_iter().map(short).collect();
                Ok(intervals(&ends).chain([missing]).collect())
            }
            Kind::Flag => Ok(vec!["0".to_owned(), "1".to_owned(), missing]),
            _ => {
                let levels = stats.levels_within(&column.node, self.limits()).await?;
                let names = (0..levels.counts.len()).map(|level| spell(levels.values.array(), level));
                let pooled = (1..self.min_count).contains(&levels.missing);
                Ok(names.chain((!pooled).then_some(missing)).chain([rare]).collect())
            }
        }
    }

    /// The classes, or a regression target cut as numbers are.
    pub async fn target(self, outcome: &Outcome) -> Result<Discrete> {
        let codes = match &outcome.classes {
            Some(classes) => classes.codes.clone(),
            None => ops::bin_codes(&outcome.number(), outcome.stats.quantile_cuts(&outcome.number(), self.bins).await?),
        };
        Discrete::of(codes, &outcome.stats).await
    }

    /// The column, and its mutual information with the target, from one table.
    pub async fn relevance(self, column: &Column, target: &Discrete, stats: &Stats) -> Result<(Discrete, f64)> {
        let codes = self.codes(column, stats).await?;
        let joint = stats.joint(&codes, &target.codes).await?;
        let column = Discrete { codes, entropy: joint.first_entropy() };
        let information = column.shared(target, joint.entropy());
        Ok((column, information))
    }
}

impl Discrete {
    pub async fn of(codes: Codes, stats: &Stats) -> Result<Self> {
        Ok(Self { entropy: entropy(stats.counts(&codes).await?.iter().copied()), codes })
    }

    /// In nats.
    pub async fn mutual_information(&self, other: &Self, stats: &Stats) -> Result<f64> {
        Ok(self.shared(other, stats.joint(&self.codes, &other.codes).await?.entropy()))
    }

    fn shared(&self, other: &Self, joint_entropy: f64) -> f64 {
        (self.entropy + other.entropy - joint_entropy).max(0.0)
    }
}
