//! Random draws that are the same on every platform.

use std::f64::consts::TAU;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct Random {
    seed: u64,
    draws: u64,
}

impl Random {
    /// Each sample has a stream of its own, so adding one moves no other.
    pub fn seeded_by(name: &str) -> Self {
        Self { seed: xxh3_64(name.as_bytes()), draws: 0 }
    }

    /// In [0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// By the Box-Muller transform.
    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.uniform())).sqrt();
        mean + deviation * radius * libm::cos(TAU * self.uniform())
    }

    /// One of the choices, in proportion to its weight.
    pub fn pick<T: Copy>(&mut self, choices: &[(T, f64)]) -> T {
        let mut left = self.uniform() * choices.iter().map(|(_, weight)| weight).sum::<f64>();
        let reached = choices.iter().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        reached.unwrap_or(&choices[0]).0
    }

    /// `value`, but missing in this share of the draws.
    pub fn gap<T>(&mut self, share: f64, value: T) -> Option<T> {
        (!self.chance(share)).then_some(value)
    }
}
