//! What holds for every method: the same bits, results on awkward tables, and clear refusals.

use featmill::ErrorKind;
use featmill::engine::Placement;
use featmill::resources::{BLOCK_ROWS, Resources};

use super::*;
use crate::mill::{ints, texts};

const FOR_CLASSES: [&str; 3] = ["fisher", "naive_bayes", "iv"];
const FOR_ANY_TARGET: [&str; 11] = [
    "coverage",
    "variance",
    "pearson",
    "spearman",
    "chi2",
    "mutual_info",
    "mrmr",
    "qpfs",
    "spec_cmi",
    "cfs",
    "consistency",
];
const MODELS: [&str; 9] = [
    "wrapper, folds: 2",
    "wrapper, folds: 2, model: naive_bayes",
    "wrapper, folds: 2, model: tree",
    "lasso, folds: 2",
    "group_lasso, alpha: 0.05",
    "lasso, alpha: 0.05, model: fm, factors: 1",
    "lasso, alpha: 0.05, model: ffm, factors: 1",
    "lasso, alpha: 0.05, model: mlp, units: 2",
    "forest, trees: 7",
];

/// The options of every method that suits the target.
fn methods(classes: bool) -> impl Iterator<Item = String> {
    let filters = FOR_ANY_TARGET.into_iter().chain(FOR_CLASSES.into_iter().chain(["anova"]).filter(move |_| classes));
    filters.map(str::to_owned).chain(MODELS.map(|model| format!("{model}, sample: 150")))
}

#[test]
fn every_method_gives_the_same_bits_on_1_2_and_5_threads() {
    for classes in [false, true] {
        let columns = planted_columns(BLOCK_ROWS + 500, if classes { two_classes } else { amount });
        let mut mill = Mill::new(&table(columns).project(&[0, 1, 4, 6]).unwrap());
        // Each keeps all three columns, or finds them again under new names, so that one run holds every method.
        let step = |(index, options)| {
            let copies = format!("a{index}: x0, b{index}: x1, c{index}: x4");
            format!(
                "- derive: {{columns: {{{copies}}}}}\n- select: {{columns: [a{index}, b{index}, c{index}], k: 2, method: {options}}}\n"
            )
        };
        let steps: String = methods(classes).enumerate().map(step).collect();
        let recipe = format!("target: y\nsteps:\n- evaluate: {{sample: 300}}\n{steps}- keep: {{columns: [x0]}}");
        let places = [(1, Placement::Threads), (2, Placement::Threads), (5, Placement::Scattered(3))];
        let reports = places.map(|(threads, placement)| {
            (mill.runner.resources, mill.runner.placement) = (Resources::new(Some(threads), None, None), placement);
            mill.train(&recipe).unwrap().fitting.reports
        });
        assert_eq!(reports[0]["selection"].len(), methods(classes).count());
        assert!(reports.iter().all_equal());
    }
}

#[test]
fn constant_duplicate_empty_and_separating_columns_give_a_result() {
    for classes in [false, true] {
        let y = draws(0, 40).into_iter().map(|y| if classes { f64::from(y > 0.0) } else { y }).collect_vec();
        let mill = Mill::new(&table([
            ("constant", floats([3.0; 40])),
            ("empty", floats([f64::NAN; 40])),
            ("noise", floats(draws(1, 40))),
            ("answer", floats(y.clone())),
            ("answer_again", floats(y.clone())),
            ("y", floats(y)),
        ]));
        for options in methods(classes).skip(2) {
            let entry = mill.selection(&format!("{options}, k: 1"));
            assert!(best_first(&entry)[0].starts_with("answer"), "{options}: {entry}");
            assert!(entry["scores"].as_object().unwrap().values().all(Value::is_f64), "{options}: {entry}");
            let reasons = entry["dropped"].as_object().unwrap();
            assert!(reasons.len() == 4 && reasons.values().all(|why| why != ""), "{options}: {entry}");
        }
    }
}

#[test]
fn more_columns_than_rows_give_a_result() {
    let names = (0..16).map(|column| format!("x{column}")).collect_vec();
    for classes in [false, true] {
        let y = floats(draws(3, 12).into_iter().map(|y| if classes { f64::from(y > 0.0) } else { y }));
        let columns = names.iter().zip(0..).map(|(name, seed)| (name.as_str(), floats(draws(seed, 12))));
        let mill = Mill::new(&table(columns.chain([("y", y)])));
        for options in methods(classes) {
            assert!(best_first(&mill.selection(&format!("{options}, k: 2"))).len() <= 2, "{options}");
        }
        mill.assert_selects("lasso, k: 1, alpha: 0.01", &["x3"]);
        assert!(mill.entry("evaluation", "target: y\nsteps: [evaluate]")["models"]["linear"]["weights"]["x3"].is_f64());
    }
}

#[test]
fn a_refusal_names_the_cause_and_what_would_work() {
    let (amounts, classes) = (planted(30, amount), three_classes(30));
    let words = Mill::new(&table([("word", texts(["p", "q"])), ("y", ints([0, 1]))]));
    let cases = [
        (&amounts, "fisher, k: 1", "needs a target with classes; try pearson"),
        (&amounts, "anova, k: 1", "`x0` is a number; try pearson"),
        (&amounts, "wrapper, metric: auc", "try rmse or r2"),
        (&classes, "iv, k: 1", "needs a binary target; try mutual_info"),
        (&classes, "spearman, k: 1", "try anova or mutual_info"),
        (&classes, "forest", "with `k` or `threshold`"),
        (&classes, "mrmr, k: 1, trees: 5", "mrmr takes no `trees`, which is for forest"),
        (&classes, "cfs, search: branch_and_bound", "try `search: best_first`"),
        (&classes, "wrapper, search: exhaustive, budget: 62", "more than 62 subsets"),
        (&classes, "wrapper, model: mlp", "`lasso` takes this one"),
        (&classes, "group_lasso, groups: [[x1], [x1]]", "`x1` is in `groups` twice"),
        (&words, "lasso", "no numeric or flag column to work on; try mutual_info"),
    ];
    for (mill, options, words) in cases {
        let error = mill.refusal(&selecting(options));
        assert!(error.kind == ErrorKind::Recipe && error.to_string().contains(words), "{options}: {error}");
    }
    let error = planted(30, |_| 1.0).refusal(&selecting("forest, k: 1"));
    assert!(error.kind == ErrorKind::Data && error.to_string().contains("one class"), "{error}");
}
