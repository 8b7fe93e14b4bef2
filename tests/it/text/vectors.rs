use std::collections::BTreeMap;

use featmill::commands;
use featmill::kernels::random::{uniform, word};
use featmill::resources::{BLOCK_ROWS, Resources};
use featmill::transform::digest;
use itertools::Itertools;

use super::{entries, features, present, recipe, rows, token_lists};
use crate::mill::{Mill, assert_close, joined, names, numbers, read_parts};

/// Up to `longest` words a row, the low numbers far more often. Some rows are missing.
fn corpus(count: usize, longest: u64, words: f64, seed: u64) -> arrow::array::RecordBatch {
    let text = |row| {
        let salt = word(seed, row);
        let mut all = (0..salt % (longest + 1)).map(|at| format!("w{}", (uniform(salt, at).powi(3) * words) as u64));
        (row % 17 != 3).then(|| all.join(" "))
    };
    let texts = (0..count as u64).map(text).collect_vec();
    rows(&texts.iter().map(Option::as_deref).collect_vec())
}

#[test]
fn counts_are_those_of_the_spelled_tokens_under_any_limits() {
    let shapes = ["[1, 1]", "[1, 2]", "[2, 3]", "[1, 3], skip: 1", "[3, 3], skip: 2"];
    let limits = [(1, 999, 9999), (3, 999, 9999), (1, 9, 12), (2, 999, 40), (1, 999, 1)];
    for (seed, (shape, (min_df, max_df, max_terms))) in (0..).zip(shapes.into_iter().cartesian_product(limits)) {
        let mill = Mill::new(&corpus(60, 14, 15.0, seed));
        let options = format!("method: count, min_df: {min_df}, max_df: {max_df}, max_terms: {max_terms}");
        let steps = format!("tokenize: {{ngrams: {shape}}}, vectorize: {{{options}, keep_source: true, name: v}}");
        let fit = mill.train(&recipe(&steps)).unwrap();
        let got = joined(&fit.written[0]);
        let (lists, mut known) = (token_lists(&got, "t_tokens"), BTreeMap::<_, (usize, usize)>::new());
        for (term, count) in lists.iter().flatten().flat_map(|list| list.iter().counts()) {
            let (rows, total) = known.entry(term).or_default();
            (*rows, *total) = (*rows + 1, *total + count);
        }
        let allowed = known.iter().filter(|(_, (rows, _))| (min_df..=max_df).contains(rows));
        let best = allowed.sorted_by_key(|(_, (_, total))| std::cmp::Reverse(total)).take(max_terms);
        let terms = best.map(|(term, _)| *term).sorted().collect_vec();
        let vector = |list: &Vec<String>| {
            let found = list.iter().filter_map(|token| terms.binary_search(&token).ok()).counts();
            found.into_iter().sorted().map(|(term, count)| (term as i32, count as f32)).collect_vec()
        };
        assert_eq!(entries(&got, "v"), lists.iter().map(|list| list.as_ref().map(vector)).collect_vec(), "{steps}");
        assert_eq!(fit.fitted.replay().unwrap().features()[1]["terms"], serde_json::json!(terms), "{steps}");
    }
}

#[test]
fn tf_idf_is_smooth_and_of_unit_length_and_ignores_missing_rows() {
    let got = Mill::new(&rows(&[Some("a a b"), Some("a"), None, Some("")])).features(&recipe("vectorize"));
    let (a, b) = (2.0 * ((4.0f64 / 3.0).ln() + 1.0), 2f64.ln() + 1.0);
    let first = vec![(0, (a / a.hypot(b)) as f32), (1, (b / a.hypot(b)) as f32)];
    assert_eq!(entries(&got, "t_vector"), [Some(first), Some(vec![(0, 1.0)]), None, Some(vec![])]);
}

#[test]
fn a_decimal_point_makes_a_limit_a_share() {
    for (limit, want) in
        [("max_df: 1", "t_b"), ("max_df: 1.0", "t_a t_b"), ("max_df: 0.5", "t_b"), ("min_df: 0.4", "t_a")]
    {
        let got = features(&["a b", "a", "a"], &format!("vectorize: {{dense: true, {limit}}}"));
        assert_eq!(names(&got).join(" "), want, "{limit}");
    }
}

#[test]
fn dense_columns_have_safe_names() {
    for (method, want) in [("count", [2.0, 0.0]), ("set", [1.0, 0.0])] {
        let got = features(&["don't don't", "go"], &format!("vectorize: {{dense: true, method: {method}}}"));
        assert_eq!(numbers(&got, "t_don_t"), want);
    }
}

#[test]
fn tokens_read_from_a_file_give_the_same_vectors() {
    let (mill, tokenize) = (Mill::new(&corpus(50, 9, 12.0, 0)), "tokenize: {ngrams: [1, 3], skip: 1}");
    let stored = Mill::new(&mill.features(&recipe(tokenize)));
    for options in ["min_df: 2", "buckets: 61"] {
        let vectorize = format!("vectorize: {{columns: [t_tokens], {options}}}");
        let want = mill.features(&recipe(&format!("{tokenize}, {vectorize}")));
        assert_eq!(stored.features(&format!("steps: [{vectorize}]")), want);
    }
}

#[test]
fn a_word_goes_to_the_bucket_of_its_murmur_hash() {
    let got = features(&["hello hello"], "vectorize: {buckets: 1000, method: count}");
    assert_eq!(entries(&got, "t_vector"), [Some(vec![(0x248b_fa47 % 1000, 2.0)])]);
}

#[test]
fn written_vectors_read_back_as_they_were_computed() {
    for (count, longest) in [(1, 0), (1, 1), (4, 1), (40, 400), (BLOCK_ROWS + 50, 3)] {
        let (mill, steps) = (Mill::new(&corpus(count, longest, 3000.0, 1)), recipe("vectorize"));
        commands::run(&mill.recipe(&steps).unwrap(), &mill.runner).unwrap();
        assert_eq!(read_parts(&mill.path("run/features")), mill.features(&steps));
    }
}

#[test]
fn a_vocabulary_that_is_counted_in_slices_is_the_same() {
    let mut mill = Mill::new(&corpus(6000, 30, 60_000.0, 2));
    let steps = recipe("tokenize: {ngrams: [1, 2]}, vectorize: {max_terms: 300}");
    let run = |mill: &Mill| {
        let before = mill.runner.progress.passes();
        (digest(&mill.train(&steps).unwrap().written), mill.runner.progress.passes() - before)
    };
    let ample = run(&mill);
    mill.runner.resources = Resources::new(Some(1), Some(3 << 19), None);
    let tight = run(&mill);
    assert!(tight.0 == ample.0 && tight.1 > ample.1, "{ample:?} and {tight:?}");
}

#[test]
fn word_vectors_are_averaged_over_the_words_that_have_one() {
    let (mill, steps) = (Mill::new(&present(&["Crab crab RIVER x", "x"])), recipe("word2vec: {vectors: v.txt}"));
    for file in ["3 2\nCrab 9 9\ncrab 1 2 \nRiver 4 -1\n", "crab 1 2\r\n. . . 5 5\r\nriver 4 -1"] {
        std::fs::write(mill.path("v.txt"), file).unwrap();
        let got = mill.features(&steps);
        assert_close(&[numbers(&got, "t_w2v1"), numbers(&got, "t_w2v2")].concat(), &[2.0, f64::NAN, 1.0, f64::NAN]);
    }
    for (file, want) in
        [("2 2\na 1 2\n", "promises 2"), ("a 1 2\nb 1\n", "v.txt:2"), ("a 1 nan", "finite"), ("", "no vectors")]
    {
        std::fs::write(mill.path("v.txt"), file).unwrap();
        assert!(mill.refusal(&steps).to_string().contains(want), "{file}");
    }
}
