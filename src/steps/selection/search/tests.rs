use futures::FutureExt;

use super::*;
use crate::kernels::random::uniform;

struct Table<F> {
    score: F,
    ceiling: Option<f64>,
    asked: Vec<Vec<usize>>,
}

impl<F: Fn(&[usize]) -> f64> SubsetScore for Table<F> {
    fn around<'a>(
        &'a mut self,
        base: &'a [usize],
        changes: &'a [Option<usize>],
    ) -> LocalBoxFuture<'a, Result<Vec<f64>>> {
        let subsets = changes.iter().map(|&change| toggled(base, change)).collect_vec();
        let scores = subsets.iter().map(|subset| (self.score)(subset)).collect();
        self.asked.extend(subsets);
        std::future::ready(Ok(scores)).boxed_local()
    }

    fn noise(&self) -> f64 {
        1e-9
    }

    fn ceiling(&self) -> Option<f64> {
        self.ceiling
    }
}

/// The chosen columns, ascending. No subset may be scored twice.
fn chosen(
    options: &str,
    k: Option<usize>,
    costs: &Costs,
    ceiling: Option<f64>,
    score: impl Fn(&[usize]) -> f64,
) -> Vec<usize> {
    let options: SearchOptions = serde_yaml::from_str(&format!("{{search: {options}}}")).unwrap();
    let search =
        options.plan((Strategy::Forward, 10_000), k, costs, 3).unwrap().filling(k.is_some() && ceiling.is_none());
    let mut table = Table { score, ceiling, asked: Vec::new() };
    let choice = search.run(&mut table, 1.0).now_or_never().unwrap().unwrap();
    assert!(table.asked.iter().all_unique());
    choice.selected.into_iter().sorted().collect()
}

const SEARCHES: [&str; 10] = [
    "exhaustive",
    "beam",
    "best_first",
    "forward",
    "backward",
    "bidirectional",
    "plus_l_minus_r",
    "plus_l_minus_r, add: 1, remove: 3",
    "floating",
    "random",
];

#[test]
fn every_search_finds_the_columns_that_pay_within_size_and_cost() {
    let worth = [-1.0, 5.0, -0.5, 3.0, 4.0, 0.0, -2.0];
    let sum = |subset: &[usize]| subset.iter().map(|&column| worth[column]).sum();
    let (free, priced) = (Costs::free(7), Costs::apart(&[1.0, 1.0, 1.0, 1.0, 9.0, 1.0, 1.0], 5.0));
    for search in SEARCHES {
        assert_eq!(chosen(search, None, &free, None, sum), [1, 3, 4], "{search}");
        assert_eq!(chosen(search, Some(2), &free, None, sum), [1, 4], "{search}");
        assert_eq!(chosen(search, Some(5), &free, None, sum), [1, 2, 3, 4, 5], "{search}");
        assert_eq!(chosen(search, None, &priced, None, sum), [1, 3], "{search}");
        assert_eq!(chosen(search, Some(4), &Costs::free(1), None, sum), [0], "{search}");
    }
}

#[test]
fn searches_that_can_turn_back_escape_a_greedy_first_pick() {
    // Column 0 is the best alone, and worth nothing beside 1, 2 and 3 together.
    let score = |subset: &[usize]| {
        let parts = subset.iter().filter(|column| (1..=3).contains(*column)).count();
        let whole = if subset.contains(&0) { [3.0, 4.0, 6.0, 9.0] } else { [0.0, 2.0, 7.0, 9.0] };
        whole[parts] - 0.1 * subset.len() as f64
    };
    assert_eq!(chosen("forward", Some(3), &Costs::free(6), None, score), [0, 1, 2]);
    for search in ["exhaustive", "best_first", "beam, width: 9", "backward", "plus_l_minus_r", "floating", "random"] {
        assert_eq!(chosen(search, Some(3), &Costs::free(6), None, score), [1, 2, 3], "{search}");
    }
}

#[test]
fn branch_and_bound_agrees_with_exhaustive_on_random_covers() {
    for seed in 0..60 {
        let covers = |column: usize, item: u64| uniform(seed, 12 * column as u64 + item) < 0.3;
        let missed = |subset: &[usize]| (0..12).filter(|&item| !subset.iter().any(|&c| covers(c, item))).count() as f64;
        let ceiling = Some(-missed(&[0, 1, 2, 3, 4, 5, 6, 7]));
        let costs = Costs::apart(&[1.0, 2.0, 3.0, 1.0, 2.0, 3.0, 1.0, 2.0], if seed % 2 == 0 { 5.0 } else { 99.0 });
        let k = (seed % 3 == 0).then_some(2);
        let [quick, whole] = ["branch_and_bound", "exhaustive"]
            .map(|search| chosen(search, k, &costs, ceiling, |subset| -missed(subset)));
        assert_eq!(quick, whole, "seed {seed}");
    }
}
