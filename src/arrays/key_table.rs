//! A hash table that numbers 64-bit keys. It looks many up at once, in stages with no branch, so that their cache
//! misses overlap.

use std::hash::BuildHasher;

use crate::kernels::simd;

pub const ABSENT: u32 = u32::MAX;
/// Up to this many keys the table is small whatever its load, and is kept sparser.
const FEW_KEYS: usize = 1 << 15;

pub struct KeyTable {
    /// Numbers, each at its key's home or the next free place after it.
    slots: Vec<u32>,
    /// By number.
    keys: Vec<u64>,
    seed: u64,
    /// It grows when it has this many keys.
    capacity: usize,
}

impl Default for KeyTable {
    fn default() -> Self {
        let seed = foldhash::fast::RandomState::default().hash_one(0);
        Self { slots: vec![ABSENT], keys: Vec::new(), seed, capacity: 0 }
    }
}

#[inline(always)]
fn home(key: u64, seed: u64, slots: usize) -> u32 {
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = (key ^ key >> 32 ^ seed).wrapping_mul(SPREAD);
    let hash = (spread ^ spread >> 29).wrapping_mul(SPREAD) >> 32;
    ((hash * u64::from(slots as u32)) >> 32) as u32
}

impl KeyTable {
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    pub fn bytes(&self) -> usize {
        4 * self.slots.len() + 8 * self.keys.capacity()
    }

    #[inline(always)]
    fn after(&self, place: u32) -> u32 {
        if place as usize + 1 == self.slots.len() { 0 } else { place + 1 }
    }

    /// Makes room for this many keys in all.
    pub fn reserve(&mut self, capacity: usize) {
        if capacity <= self.capacity {
            return;
        }
        let slots = (capacity * if capacity <= FEW_KEYS { 8 } else { 2 }).max(8 * FEW_KEYS.min(capacity));
        // Freed first, so that the old and the new are never held together.
        self.slots = Vec::new();
        (self.slots, self.capacity) = (vec![ABSENT; slots.min(ABSENT as usize)], capacity);
        self.keys.reserve_exact(capacity - self.keys.len());
        for (number, &key) in self.keys.iter().enumerate() {
            let mut place = home(key, self.seed, self.slots.len());
            while self.slots[place as usize] != ABSENT {
                place = self.after(place);
            }
            self.slots[place as usize] = number as u32;
        }
    }

    /// A key's number, or the free place where it would go.
    #[inline(always)]
    fn probe(&self, key: u64) -> Result<u32, u32> {
        let mut place = home(key, self.seed, self.slots.len());
        loop {
            match self.slots[place as usize] {
                ABSENT => return Err(place),
                number if self.keys[number as usize] == key => return Ok(number),
                _ => place = self.after(place),
            }
        }
    }

    #[inline(always)]
    pub fn find(&self, key: u64) -> Option<u32> {
        self.probe(key).ok()
    }

    /// A new key gets the next number.
    #[inline(always)]
    pub fn add(&mut self, key: u64) -> u32 {
        if self.keys.len() == self.capacity {
            self.reserve((2 * self.capacity).max(16));
        }
        self.probe(key).unwrap_or_else(|place| {
            self.slots[place as usize] = self.keys.len() as u32;
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    /// Each key's number, or [`ABSENT`]. About a thousand at a time suits it best.
    pub fn find_all(&self, keys: &[u64]) -> Vec<u32> {
        let Some(last) = self.keys.len().checked_sub(1) else { return vec![ABSENT; keys.len()] };
        let (seed, slots) = (self.seed, self.slots.len());
        let mut places = simd::map(keys, move |key| home(key, seed, slots));
        let mut numbers: Vec<u32> = places.iter().map(|&place| self.slots[place as usize]).collect();
        let mut open: Vec<u32> = (0..keys.len() as u32).collect();
        while !open.is_empty() {
            let mut still_open = 0;
            for index in 0..open.len() {
                let row = open[index];
                let number = numbers[row as usize];
                open[still_open] = row;
                let is_other = self.keys[(number as usize).min(last)] != keys[row as usize];
                still_open += usize::from(is_other & (number != ABSENT));
            }
            open.truncate(still_open);
            for &row in &open {
                places[row as usize] = self.after(places[row as usize]);
                numbers[row as usize] = self.slots[places[row as usize] as usize];
            }
        }
        numbers
    }
}
