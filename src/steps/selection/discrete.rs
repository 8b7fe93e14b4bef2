//! Columns as the discrete methods see them.

use crate::graph::ops::Codes;
use crate::kernels::counts::entropy;
use crate::stats::{LevelLimits, Stats};
use crate::steps::Outcome;
use crate::steps::prelude::*;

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
    pub async fn codes(self, column: &Column, stats: &Stats) -> Result<Codes> {
        let node = &column.node;
        if column.kind == Kind::Numeric {
            return Ok(ops::bin_codes(node, stats.quantile_cuts(node, self.bins).await?));
        }
        if column.kind == Kind::Flag {
            return Ok(ops::bin_codes(node, vec![0.5]));
        }
        let levels = stats.levels_within(node, LevelLimits { min_count: self.min_count, max_levels: None }).await?;
        let (codes, kept) = (levels.codes(node), levels.counts.len());
        if (1..self.min_count).contains(&levels.missing) {
            return Ok(codes.recode((0..=kept as i32).chain([kept as i32]).collect(), kept + 1));
        }
        Ok(codes)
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
        let own = joint.0.chunk_by(|a, b| a.0[0] == b.0[0]).map(|level| level.iter().map(|cell| cell.1).sum());
        let column = Discrete { codes, entropy: entropy(own) };
        let information = column.shared(target, joint.entropy());
        Ok((column, information))
    }
}

impl Discrete {
    async fn of(codes: Codes, stats: &Stats) -> Result<Self> {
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
