//! Latent Dirichlet allocation, by stochastic collapsed variational Bayes (Foulds and others, 2013).
//!
//! Threads read a batch's documents against topics that stand still. What they found is then added up in the batch's
//! order, so the result does not depend on which thread read what.

use super::Document;
use crate::Result;
use crate::kernels::lanes::{LANES, Lanes, add_scaled, flat, flat_mut};
use crate::kernels::linalg::Matrix;
use crate::kernels::random::{shuffled, uniform, word};
use crate::kernels::simd::vectorized;
use crate::resources::Resources;

/// Every topic is credited with this many uses of every term.
const TERM_PRIOR: f32 = 0.05;
/// Every document is credited with this many words, spread evenly over the topics.
const DOCUMENT_PRIOR: f32 = 3.0;
const LARGEST_BATCH: usize = 2048;
const FEWEST_BATCHES: usize = 16;
/// The weight of a batch against all that came before it falls from this, to its share of the documents.
const FIRST_STEP: f64 = 0.7;
const TURN: usize = 64;

/// Reading a document ends after so many sweeps, or when one moves less than this share of its words.
#[derive(Clone, Copy)]
struct Patience(usize, f32);
const IN_TRAINING: Patience = Patience(20, 1e-2);
const AT_LAST: Patience = Patience(100, 1e-3);

pub struct Lda<'a> {
    pub terms: usize,
    pub count: usize,
    pub epochs: usize,
    pub salt: u64,
    pub resources: &'a Resources,
}

/// For each term, its chance in each topic.
pub struct TopicChances {
    count: usize,
    /// The registers that a term takes.
    width: usize,
    chances: Vec<Lanes>,
}

/// Shares a document's words out among topics.
pub struct Reader<'a> {
    topics: &'a TopicChances,
    /// The words in each topic, with the prior.
    words: Vec<Lanes>,
    /// Likewise, before the last sweep.
    earlier: Vec<Lanes>,
    /// For each of the document's terms, its count over the sum of its chances times `earlier`.
    ratios: Vec<Lanes>,
    /// For each run of the document's terms, a term to a lane: their counts, and then their chances in each topic.
    runs: Vec<Lanes>,
}

impl TopicChances {
    /// `chances` has `count` numbers for each term.
    pub fn new(chances: &[f64], count: usize) -> Self {
        let width = count.div_ceil(LANES);
        let mut lanes = vec![Lanes::default(); chances.len() / count * width];
        for (lanes, term) in lanes.chunks_exact_mut(width).zip(chances.chunks_exact(count)) {
            flat_mut(lanes).iter_mut().zip(term).for_each(|(lane, &chance)| *lane = chance as f32);
        }
        Self { count, width, chances: lanes }
    }

    pub fn reader(&self) -> Reader<'_> {
        let zeros = vec![Lanes::default(); self.width];
        Reader { topics: self, words: zeros.clone(), earlier: zeros, ratios: Vec::new(), runs: Vec::new() }
    }

    /// Makes the chances proportional to `uses`, which is laid out like them, and returns each topic's total.
    fn follow(&mut self, uses: &[Lanes]) -> Vec<f64> {
        let (mut totals, mut factors) = (vec![0.0; self.width * LANES], vec![Lanes::default(); self.width]);
        vectorized! {
            for term in uses.chunks_exact(self.width) {
                totals.iter_mut().zip(flat(term)).for_each(|(total, &uses)| *total += f64::from(uses));
            }
            totals.truncate(self.count);
            flat_mut(&mut factors).iter_mut().zip(&totals).for_each(|(factor, total)| *factor = total.recip() as f32);
            for (chances, term) in self.chances.chunks_exact_mut(self.width).zip(uses.chunks_exact(self.width)) {
                for ((chances, &uses), &factors) in chances.iter_mut().zip(term).zip(&factors) {
                    *chances = uses * factors;
                }
            }
        }
        totals
    }
}

impl Reader<'_> {
    /// Each topic's share of the document. They sum to 1.
    pub fn shares(&mut self, document: Document<'_>) -> impl Iterator<Item = f64> {
        self.read(document, AT_LAST);
        let words = flat(&self.words)[..self.topics.count].iter().copied().map(f64::from);
        let total: f64 = words.clone().sum();
        words.map(move |words| words / total)
    }

    fn read(&mut self, (terms, counts): Document<'_>, Patience(sweeps, settled): Patience) {
        let TopicChances { count, width, ref chances } = *self.topics;
        let (prior, length) = (DOCUMENT_PRIOR / count as f32, DOCUMENT_PRIOR + counts.iter().sum::<f32>());
        self.words.fill(Lanes::splat(prior));
        flat_mut(&mut self.words)[..count].fill(length / count as f32);
        self.ratios.resize(terms.len().div_ceil(LANES), Lanes::default());
        // Lanes beyond the last term keep any positive chances.
        self.runs.resize(self.ratios.len() * (1 + count), Lanes::splat(1.0));
        for (run, (terms, counts)) in
            self.runs.chunks_exact_mut(1 + count).zip(terms.chunks(LANES).zip(counts.chunks(LANES)))
        {
            run[0].0[..counts.len()].copy_from_slice(counts);
            for (lane, &term) in (0..LANES).zip(terms) {
                let chances = flat(&chances[term as usize * width..]);
                run[1..].iter_mut().zip(chances).for_each(|(topic, &chance)| topic.0[lane] = chance);
            }
        }
        vectorized! {
            for _ in 0..sweeps {
                std::mem::swap(&mut self.words, &mut self.earlier);
                for (ratios, run) in self.ratios.iter_mut().zip(self.runs.chunks_exact(1 + count)) {
                    let mut sums = Lanes::default();
                    for (&chances, &words) in run[1..].iter().zip(flat(&self.earlier)) {
                        sums = sums + Lanes::splat(words) * chances;
                    }
                    *ratios = run[0] / sums;
                }
                let (ratios, mut moved) = (flat(&self.ratios), Lanes::default());
                for (group, (words, &earlier)) in self.words.iter_mut().zip(&self.earlier).enumerate() {
                    let mut sums = Lanes::default();
                    for (&ratio, &term) in ratios.iter().zip(terms) {
                        sums = sums + Lanes::splat(ratio) * chances[term as usize * width + group];
                    }
                    *words = Lanes::splat(prior) + earlier * sums;
                    moved = moved + words.zip(earlier, #[inline(always)] |new, old| (new - old).abs());
                }
                if moved.sum() < settled * length {
                    break;
                }
            }
        }
    }
}

impl Lda<'_> {
    /// From counts of terms, in at least one document: each topic's share of all words, largest first, and a row of
    /// its chances.
    pub fn fit(&self, documents: &[Document<'_>]) -> Result<(Vec<f64>, Matrix)> {
        let Self { terms, count, epochs, salt, resources } = *self;
        let width = count.div_ceil(LANES);
        let held = resources.memory.reserve("the terms of topics, which `max_terms` would shrink");
        held.resize(terms * (3 * width * size_of::<Lanes>() + 16 * count))?;
        let [mut uses, mut found, chances] = [(); 3].map(|()| vec![Lanes::default(); terms * width]);
        flat_mut(&mut uses).iter_mut().zip(0..).for_each(|(uses, at)| *uses = 0.5 + uniform(salt, at) as f32);
        let mut topics = TopicChances { count, width, chances };
        let mut totals = topics.follow(&uses);

        let batches = documents.len().div_ceil(LARGEST_BATCH).max(FEWEST_BATCHES).min(documents.len());
        for epoch in 0..epochs {
            let order = shuffled(documents.len(), word(!salt, epoch as u64));
            for batch in 0..batches {
                let [start, end] = [batch, batch + 1].map(|bound| bound * order.len() / batches);
                let some: Vec<_> = order[start..end].iter().map(|&index| documents[index]).collect();
                self.gather(&topics, &some, &mut found);
                let progress = (epoch * batches + batch + 1) as f64 / (epochs * batches) as f64;
                let step = FIRST_STEP * libm::pow(1.0 / (FIRST_STEP * batches as f64), progress);
                let [kept, prior, weight] =
                    [1.0 - step, step * f64::from(TERM_PRIOR), step * batches as f64].map(|x| Lanes::splat(x as f32));
                vectorized! {
                    for ((uses, found), &chances) in uses.iter_mut().zip(&mut found).zip(&topics.chances) {
                        *uses = kept * *uses + prior + weight * std::mem::take(found) * chances;
                    }
                }
                totals = topics.follow(&uses);
            }
        }
        let mut ranked: Vec<usize> = (0..count).collect();
        ranked.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        let (all, chances): (f64, _) = (totals.iter().sum(), flat(&topics.chances));
        let chances = Matrix::from_fn(count, terms, |rank, term| chances[term * width * LANES + ranked[rank]].into());
        Ok((ranked.iter().map(|&topic| totals[topic] / all).collect(), chances))
    }

    /// Adds to `found` each term's uses in each topic, divided by its chance there.
    fn gather(&self, topics: &TopicChances, documents: &[Document<'_>], found: &mut [Lanes]) {
        let (turns, width) = (documents.chunks(TURN).collect::<Vec<_>>(), topics.width);
        let readings = self.resources.map(turns.len(), |turn| {
            let (mut reader, mut words, mut ratios) = (topics.reader(), Vec::new(), Vec::new());
            for &document in turns[turn] {
                reader.read(document, IN_TRAINING);
                words.extend_from_slice(&reader.earlier);
                ratios.extend_from_slice(&flat(&reader.ratios)[..document.0.len()]);
            }
            (words, ratios)
        });
        vectorized! {
            for (turn, (words, ratios)) in turns.iter().zip(&readings) {
                let mut ratios = ratios.iter();
                for ((terms, _), words) in turn.iter().zip(words.chunks_exact(width)) {
                    for (&term, &ratio) in terms.iter().zip(&mut ratios) {
                        add_scaled(&mut found[term as usize * width..][..width], ratio, words);
                    }
                }
            }
        }
    }
}
