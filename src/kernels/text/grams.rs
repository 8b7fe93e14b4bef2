//! N-grams as paths in a trie: each is its prefix's number and one more word, so two integers whatever its length.

/// A word that is in no n-gram.
pub const NO_WORD: u32 = u32::MAX;
const EMPTY: u64 = u64::MAX;
/// Marks a slot that some key had to go past.
const PASSED: u32 = 1 << 31;

#[inline(always)]
fn key(node: u32, word: u32) -> u64 {
    u64::from(node) << 32 | u64::from(word)
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    child: u32,
}

/// A hash table from a node and a word to the next node. A general one branches on each miss, and half of all
/// look-ups here miss, in no pattern.
pub struct Edges {
    slots: Vec<Slot>,
    homes: u64,
}

impl Edges {
    /// For about this many edges, with nodes below 2³¹.
    pub fn with_capacity(edges: usize) -> Self {
        let homes = 2 * edges + 1;
        let mut slots = Vec::with_capacity(homes + 64);
        slots.resize(homes, Slot { key: EMPTY, child: 0 });
        Self { slots, homes: homes as u64 }
    }

    #[inline(always)]
    fn home(&self, key: u64) -> u32 {
        (((key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * self.homes) >> 32) as u32
    }

    /// The node that the edge leads to, which is `new()` if it was not there.
    #[inline]
    pub fn add(&mut self, node: u32, word: u32, new: impl FnOnce() -> u32) -> u32 {
        let key = key(node, word);
        let home = self.home(key) as usize;
        for slot in &mut self.slots[home..] {
            let known = slot.key;
            match known {
                EMPTY => *slot = Slot { key, child: new() },
                _ if known == key => {}
                _ => {
                    slot.child |= PASSED;
                    continue;
                }
            }
            return slot.child & !PASSED;
        }
        let child = new();
        self.slots.push(Slot { key, child });
        child
    }
}

/// An n-gram in a row: its node, and the position of its last word.
#[derive(Clone, Copy, Default)]
struct Gram {
    node: u32,
    last: u32,
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    key: u64,
    last: u32,
    slot: u32,
}

/// One row's n-grams of one length, in no set order. Loops write every item and count those that stay, so as not to
/// branch; the buffers only grow.
#[derive(Default)]
pub struct Walk {
    grams: Vec<Gram>,
    gram_count: usize,
    candidates: Vec<Candidate>,
    candidate_count: usize,
}

fn room<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    buffer
}

impl Walk {
    /// Starts from single words. `root` gives a word's node, or `None`.
    #[inline(always)]
    pub fn start(&mut self, words: &[u32], root: impl Fn(u32) -> Option<u32>) {
        let (grams, mut count) = (room(&mut self.grams, words.len()), 0);
        for (last, &word) in words.iter().enumerate() {
            let node = root(word);
            grams[count] = Gram { node: node.unwrap_or(0), last: last as u32 };
            count += usize::from(node.is_some());
        }
        self.gram_count = count;
    }

    #[inline(always)]
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = u32> {
        self.grams[..self.gram_count].iter().map(|gram| gram.node)
    }

    /// Pairs each n-gram with each word that follows it within `skip` others.
    #[inline(always)]
    pub fn extend(&mut self, words: &[u32], skip: usize) {
        let (candidates, mut count) = (room(&mut self.candidates, self.gram_count * (skip + 1)), 0);
        for step in 1..=skip as u32 + 1 {
            for gram in &self.grams[..self.gram_count] {
                let last = gram.last + step;
                let word = words.get(last as usize).copied().unwrap_or(NO_WORD);
                candidates[count] = Candidate { key: key(gram.node, word), last, slot: 0 };
                count += usize::from(word != NO_WORD);
            }
        }
        self.candidate_count = count;
    }

    /// The node and the word of each pair that [`Self::extend`] made.
    #[inline(always)]
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (u32, u32)> {
        self.candidates[..self.candidate_count].iter().map(|pair| ((pair.key >> 32) as u32, pair.key as u32))
    }

    /// Moves on to every pair, as the node that `child` gives it.
    #[inline(always)]
    pub fn follow_all(&mut self, child: impl Fn(u64) -> u32) {
        self.gram_count = self.candidate_count;
        for (gram, pair) in room(&mut self.grams, self.gram_count).iter_mut().zip(&self.candidates[..self.gram_count]) {
            *gram = Gram { node: child(pair.key), last: pair.last };
        }
    }

    /// Moves on to the pairs that are edges. Each round tries one slot for every pair left, so cache misses overlap.
    #[inline(always)]
    pub fn follow(&mut self, edges: &Edges) {
        let mut open = &mut self.candidates[..self.candidate_count];
        open.iter_mut().for_each(|pair| pair.slot = edges.home(pair.key));
        let (grams, mut found) = (room(&mut self.grams, open.len()), 0);
        while !open.is_empty() {
            let mut again = 0;
            for at in 0..open.len() {
                let pair = open[at];
                let Slot { key, child } = edges.slots[pair.slot as usize];
                grams[found] = Gram { node: child & !PASSED, last: pair.last };
                found += usize::from(key == pair.key);
                open[again] = Candidate { slot: pair.slot + 1, ..pair };
                again += usize::from((key != pair.key) & (child >= PASSED));
            }
            open = &mut open[..again];
        }
        self.gram_count = found;
    }
}
