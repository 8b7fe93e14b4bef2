//! Word vectors by skip-gram with negative sampling (Mikolov and others, 2013).
//!
//! The vocabulary is dealt into parts, and a round's pairs of a word and its neighbour are sorted into a cell for each
//! two parts. Cells on one diagonal share no vector, so threads learn from them at once with no update racing or lost
//! (Gemulla and others, 2011). A pair's negative samples come from its neighbour's part.

use itertools::Itertools;
use parking_lot::Mutex;

use super::lanes::{LANES, Lanes, flat, flat_mut};
use super::random::{salted, shuffled, uniform, word};
use super::simd::{nearest_i32, vectorized};
use crate::Result;
use crate::resources::Resources;

/// Parts one row's words from the next row's.
pub const BREAK: u32 = u32::MAX;

/// The neighbour, and five negative samples.
const SAMPLES: usize = 6;
/// The learning rate falls from this to nothing.
const FIRST_RATE: f64 = 0.025;
/// Words with more than about this share of the text are thinned out.
const COMMON: f64 = 1e-3;
const MOST_PARTS: usize = 16;
/// A part must be large enough to stand for the whole vocabulary as a source of negative samples.
const SMALLEST_PART: usize = 1000;
/// Slots for each word, on average, in the table that negative samples are drawn from.
const SLOTS: usize = 16;
/// The text is shuffled in pieces of this many words.
const PIECE: usize = 1024;
const PIECES_PER_TURN: usize = 16;
const PAIRS_PER_ROUND: usize = 1 << 21;
const FEWEST_ROUNDS: usize = 16;
/// The logistic function is tabulated at this many steps to either side of 0, up to `REACH`.
const STEPS: usize = 512;
const REACH: f32 = 8.0;

pub struct SkipGram<'a> {
    /// Words as their ranks, the commonest being 0, and [`BREAK`]s.
    pub text: &'a [u32],
    /// By rank; none is 0.
    pub counts: &'a [u64],
    pub dimensions: usize,
    pub window: usize,
    pub epochs: usize,
    pub salt: u64,
    pub resources: &'a Resources,
}

/// The places of a word and of its neighbour in their parts.
type Pair = [u32; 2];

/// The words whose rank leaves one remainder.
struct Part {
    vectors: Mutex<Vec<Lanes>>,
    as_neighbours: Mutex<Vec<Lanes>>,
    /// Places, each about as often as it is to be drawn.
    noise: Vec<u32>,
}

impl SkipGram<'_> {
    /// Each word's vector in turn.
    pub fn train(&self) -> Result<Vec<f32>> {
        let (words, width) = (self.counts.len(), self.dimensions.div_ceil(LANES));
        let pieces = self.text.chunks(PIECE).collect_vec();
        let per_round = (PAIRS_PER_ROUND / PIECE / (self.window + 1)).min(pieces.len() / FEWEST_ROUNDS).max(1);
        let held = self.resources.memory.reserve("word vectors, which `min_count` would make fewer");
        let pairs = 2 * per_round * PIECE * (self.window + 1) * size_of::<Pair>();
        held.resize(words * (3 * width * size_of::<Lanes>() + 4 * SLOTS) + pairs)?;

        let count = 1 << (words / SMALLEST_PART).clamp(1, MOST_PARTS).ilog2();
        let parts = (0..count).map(|part| self.part(part, count)).collect_vec();
        let common = COMMON * self.counts.iter().sum::<u64>() as f64;
        let kept = self.counts.iter().map(|&uses| common / uses as f64).map(|x| x.sqrt() + x).collect_vec();
        let logistic = std::array::from_fn(|at| 1.0 / (1.0 + libm::expf(REACH * (1.0 - at as f32 / STEPS as f32))));
        let rounds = pieces.len().div_ceil(per_round);
        for epoch in 0..self.epochs {
            let order = shuffled(pieces.len(), word(salted(self.salt, "order"), epoch as u64));
            for (round, some) in (epoch * rounds..).zip(order.chunks(per_round)) {
                let rate = (FIRST_RATE * (1.0 - round as f64 / (self.epochs * rounds) as f64)) as f32;
                let [pairing, drawing] =
                    ["pairs", "noise"].map(|purpose| word(salted(self.salt, purpose), round as u64));
                let turns = some.chunks(PIECES_PER_TURN).collect_vec();
                let cells = self.resources.map(turns.len(), |turn| {
                    let text = turns[turn].iter().map(|&piece| pieces[piece]);
                    self.cells(text, &kept, count, word(pairing, turn as u64))
                });
                for diagonal in shuffled(count, drawing) {
                    self.resources.map(count, |own| {
                        let other = (own + diagonal) % count;
                        let (cell, salt) = (own * count + other, word(drawing, (count + own * count + other) as u64));
                        let (mut vectors, mut neighbours) =
                            (parts[own].vectors.lock(), parts[other].as_neighbours.lock());
                        let lesson = Lesson { noise: &parts[other].noise, logistic: &logistic, rate, width };
                        for (turn, cells) in (0..).zip(&cells) {
                            lesson.teach(&cells[cell], &mut vectors, &mut neighbours, word(salt, turn));
                        }
                    });
                }
            }
        }
        let vectors = parts.into_iter().map(|part| part.vectors.into_inner()).collect_vec();
        let vector = |rank: usize| &flat(&vectors[rank % count][rank / count * width..])[..self.dimensions];
        Ok((0..words).flat_map(vector).copied().collect())
    }

    fn part(&self, remainder: usize, parts: usize) -> Part {
        let weights = self.counts[remainder..].iter().step_by(parts).map(|&uses| libm::pow(uses as f64, 0.75));
        let (weights, width) = (weights.collect_vec(), self.dimensions.div_ceil(LANES));
        let (mut noise, mut so_far) = (Vec::new(), 0.0);
        let slots = (SLOTS * weights.len()) as f64 / weights.iter().sum::<f64>();
        for (place, weight) in (0..).zip(&weights) {
            so_far += weight;
            noise.resize((so_far * slots).round() as usize, place);
        }
        let (zeros, salt) = (vec![Lanes::default(); weights.len() * width], word(self.salt, remainder as u64));
        let mut vectors = zeros.clone();
        let entries = vectors.chunks_exact_mut(width).flat_map(|vector| &mut flat_mut(vector)[..self.dimensions]);
        entries.zip(0..).for_each(|(x, at)| *x = (2.0 * uniform(salt, at) - 1.0) as f32 / self.dimensions as f32);
        Part { vectors: Mutex::new(vectors), as_neighbours: Mutex::new(zeros), noise }
    }

    /// The pairs in some pieces of text. `kept` has each word's chance to stay, and `parts` is a power of two.
    fn cells<'t>(
        &self,
        text: impl Iterator<Item = &'t [u32]>,
        kept: &[f64],
        parts: usize,
        salt: u64,
    ) -> Vec<Vec<Pair>> {
        let (mut cells, mut row, mut draws) = (vec![Vec::new(); parts * parts], Vec::new(), 0..);
        let mut draw = || uniform(salt, draws.next().unwrap_or(0));
        let (bits, part) = (parts.ilog2(), |rank: u32| rank as usize & (parts - 1));
        for whole in text.flat_map(|piece| piece.split(|&rank| rank == BREAK)) {
            row.clear();
            row.extend(whole.iter().filter(|&&rank| draw() < kept[rank as usize]));
            for (at, &own) in row.iter().enumerate() {
                // A window of random reach gives near neighbours more weight.
                let reach = 1 + (draw() * self.window as f64) as usize;
                for &other in row[at.saturating_sub(reach)..at].iter().chain(row[at + 1..].iter().take(reach)) {
                    cells[part(own) * parts + part(other)].push([own >> bits, other >> bits]);
                }
            }
        }
        cells
    }
}

/// What the steps of gradient descent in one cell share.
#[derive(Clone, Copy)]
struct Lesson<'a> {
    noise: &'a [u32],
    logistic: &'a [f32; 2 * STEPS],
    rate: f32,
    width: usize,
}

impl Lesson<'_> {
    fn teach(self, pairs: &[Pair], vectors: &mut [Lanes], neighbours: &mut [Lanes], salt: u64) {
        let Self { noise, logistic, rate, width } = self;
        vectorized! {
            for (&[own, neighbour], number) in pairs.iter().zip(0u64..) {
                let vector = &mut vectors[own as usize * width..][..width];
                let mut starts = [neighbour as usize * width; SAMPLES];
                for (start, sample) in starts[1..].iter_mut().zip(number * SAMPLES as u64..) {
                    *start = noise[(((word(salt, sample) >> 32) * noise.len() as u64) >> 32) as usize] as usize * width;
                }
                let mut products = [Lanes::default(); SAMPLES];
                for (group, &lanes) in vector.iter().enumerate() {
                    for sample in 0..SAMPLES {
                        products[sample] = products[sample] + lanes * neighbours[starts[sample] + group];
                    }
                }
                // Opaque, or the sums below would split the loop above into narrow registers.
                let (products, mut slopes) = (std::hint::black_box(&products), [0.0; SAMPLES]);
                for sample in 0..SAMPLES {
                    let step = (products[sample].sum() + REACH) * (STEPS as f32 / REACH);
                    let chance = logistic[nearest_i32(step.clamp(0.0, (2 * STEPS - 1) as f32).into()) as usize % (2 * STEPS)];
                    let is_own_negative = sample > 0 && starts[sample] == starts[0];
                    slopes[sample] = if is_own_negative { 0.0 } else { rate * (f32::from(sample == 0) - chance) };
                }
                for (group, lanes) in vector.iter_mut().enumerate() {
                    let (before, mut after) = (*lanes, *lanes);
                    for sample in 0..SAMPLES {
                        let (other, slope) = (&mut neighbours[starts[sample] + group], Lanes::splat(slopes[sample]));
                        after = after + slope * *other;
                        *other = *other + slope * before;
                    }
                    *lanes = after;
                }
            }
        }
    }
}
