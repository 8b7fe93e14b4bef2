//! Damaged recipes load or are refused at a place; none panics. `PROPTEST_CASES` makes this a long fuzz.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const RECIPE: &str = r#"# A catch.
version: 1
vars: {n: 3, day: 2026-01-01, cuts: [1, 2.5]}
input: {path: ["in/${day}", b.csv]}
tables: {shops: shops.csv}
target: {column: größe, task: regression, transform: log}
ids: [id]
split: {holdout: 0.2, group: user}
steps:
  - bin
  - bin: &shared {columns: {kind: numeric, except: "*_id"}, bins: "${n}", method: {constant: 1}}
  - bin:
      <<: *shared
      id: 'second'
      edges: ${cuts}
      range: [0, 1]
  - derive:
      columns:
        ratio: >
          a / b
output: {path: out, rows_per_file: 10}
"#;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", " ", "  ", "\t", "\n", "\r", "\n  - ", ": ", ",", "[", "]", "{", "}", "\"", "'", "“", "\u{a0}", "\u{feff}", "\u{85}",
    "\u{2028}", "\0", "é", "🦀", "\\", "#", "? ", "|", "!", "!!str ", "!!int ", "&shared ", "*shared", "<<: ", "${", "${n}", "$",
    "\n---\n", "\n...\n", "%", "null", "~", "/", "-1", "1e400", ".nan", "18446744073709551616", "include: ", "steps", "id",
];

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_damaged_recipe_loads_or_is_refused_at_a_place(
        edits in prop::collection::vec((any::<Index>(), 0..8_usize, select(PIECES)), 1..5),
    ) {
        let mut characters: Vec<char> = RECIPE.chars().collect();
        for (at, removed, piece) in edits {
            let at = at.index(characters.len());
            characters.splice(at..(at + removed).min(characters.len()), piece.chars());
        }
        let text = String::from_iter(characters);
        let loaded = load_with(&text, &[]);
        prop_assert!(loaded.recipe.is_some() || loaded.error.is_some(), "{text}");
        for problem in loaded.error.iter().flat_map(|error| &error.problems) {
            let inside = |at: &crate::error::Place| at.column + at.width <= at.source_line.chars().count() + 1;
            prop_assert!(problem.place.as_ref().is_some_and(inside), "{problem}\n{text}");
        }
    }
}

#[test]
fn the_undamaged_recipe_loads() {
    assert_eq!(load(RECIPE).steps.len(), 4);
}
