//! Merges per-block float results along a tree that is fixed by the block numbers alone.

use serde::{Deserialize, Serialize};

/// Complete subtrees, in block order: the first block, the number of blocks, and their merged result.
#[derive(Serialize, Deserialize)]
pub struct Tree<T>(Vec<(usize, usize, T)>);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Tree<T> {
    pub fn push(&mut self, block: usize, result: T, merge: impl Fn(&mut T, &T)) {
        self.append(Self(vec![(block, 1, result)]), merge);
    }

    pub fn append(&mut self, later: Self, merge: impl Fn(&mut T, &T)) {
        for mut right in later.0 {
            while let Some(mut left) = self.0.pop_if(|(first, size, _)| {
                *size == right.1 && *first + *size == right.0 && first.is_multiple_of(2 * *size)
            }) {
                merge(&mut left.2, &right.2);
                right = (left.0, 2 * left.1, left.2);
            }
            self.0.push(right);
        }
    }

    /// How many results it holds.
    pub fn held(&self) -> usize {
        self.0.len()
    }

    /// `None` if there were no blocks.
    pub fn finish(self, merge: impl Fn(&mut T, &T)) -> Option<T> {
        self.0.into_iter().map(|(_, _, result)| result).reduce(|mut all, next| {
            merge(&mut all, &next);
            all
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_is_the_same_wherever_the_blocks_are_divided() {
        let merge = |left: &mut String, right: &String| *left = format!("({left} {right})");
        for cut in 0..=7 {
            let mut parts = [Tree::default(), Tree::default()];
            (0..7).for_each(|block| parts[usize::from(block >= cut)].push(block, block.to_string(), merge));
            let [mut first, second] = parts;
            first.append(second, merge);
            assert_eq!(first.finish(merge).unwrap(), "((((0 1) (2 3)) (4 5)) 6)");
        }
    }
}
