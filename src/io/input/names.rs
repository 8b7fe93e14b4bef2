//! Finds columns by name, and names those that a file does not tell apart.

use std::path::Path;

use hashbrown::{HashMap, HashSet};

fn loose(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Finds a name as it is written, or else the only one that differs from it in case or surrounding spaces.
pub struct Index<'a> {
    exact: HashMap<&'a str, usize>,
    loose: std::cell::OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> Index<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { exact: names.into_iter().zip(0..).collect(), loose: Default::default() }
    }

    pub fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let by_loose_name = || {
            let mut found = HashMap::new();
            for (name, &index) in &self.exact {
                found.entry(loose(name)).and_modify(|only| *only = None).or_insert(Some(index));
            }
            found
        };
        self.exact(name).or_else(|| *self.loose.get_or_init(by_loose_name).get(&loose(name))?)
    }
}

/// Gives the second `x` the name `x_2`, and so on, with a warning.
pub fn make_distinct(names: &mut [String], path: &Path, warnings: &mut Vec<String>) {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    if taken.len() == names.len() {
        return;
    }
    let mut copies: HashMap<String, usize> = HashMap::new();
    for name in names {
        let copy = copies.entry(name.clone()).or_default();
        *copy += 1;
        if *copy > 1 {
            while !taken.insert(format!("{name}_{copy}")) {
                *copy += 1;
            }
            warnings
                .push(format!("{}: the name `{name}` is repeated; its next column is `{name}_{copy}`", path.display()));
            *name = format!("{name}_{copy}");
        }
    }
}
