//! The steps that learn what texts are about.

use featmill::kernels::random::word;
use itertools::Itertools;

use super::{entries, features, present, recipe, rows};
use crate::mill::{Mill, assert_close, auc, ints, joined, names, numbers, table, texts};

/// Even ones are about the sea, and odd ones about the land.
fn documents(seed: u64, count: u64) -> Vec<String> {
    let one = |row: u64| {
        let subject = |draw: u64| if draw % 10 < 3 { "any" } else { ["sea", "land"][row as usize % 2] };
        (0..15).map(|at| word(seed, row * 15 + at)).map(|draw| format!("{}{}", subject(draw), draw / 10 % 20)).join(" ")
    };
    (0..count).map(one).collect()
}

#[test]
fn each_embedding_has_a_column_that_tells_new_texts_apart() {
    let (train, new) = (documents(0, 300), documents(1, 60));
    let mill = Mill::new(&table([("t", texts(train))]));
    let labels = (0..60).map(|row| f64::from(row % 2)).collect_vec();
    for step in ["topics: {count: 2}", "topics: {count: 2, method: lda}", "word2vec: {dimensions: 4, epochs: 15}"] {
        let got = mill.apply(&mill.train(&recipe(step)).unwrap().fitted, &table([("t", texts(&new))])).unwrap();
        let scores = names(&got)[1..].iter().map(|name| (auc(&numbers(&got, name), &labels) - 0.5).abs()).collect_vec();
        assert!(scores.iter().any(|&score| score > 0.48), "{step}: {scores:?}");
    }
}

#[test]
fn lsa_makes_no_more_topics_than_the_rank() {
    let got = features(&["a b", "a b", "b a", "c"], "topics: {count: 3}");
    assert_eq!(names(&got), ["t", "t_topic1", "t_topic2"]);
    for (name, want) in [("t_topic1", [1.0, 1.0, 1.0, 0.0]), ("t_topic2", [0.0, 0.0, 0.0, 1.0])] {
        assert!(numbers(&got, name).iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-6), "{name}");
    }
}

#[test]
fn a_text_with_no_known_word_has_a_place_of_its_own() {
    let mill = Mill::new(&present(&["a a b", "b c c", "a c"]));
    for (step, name, unknown) in [
        ("topics: {count: 2}", "t_topic1", 0.0),
        ("topics: {count: 2, method: lda}", "t_topic1", 0.5),
        ("word2vec: {dimensions: 2, min_count: 1}", "t_w2v1", f64::NAN),
    ] {
        let got = mill.apply(&mill.train(&recipe(step)).unwrap().fitted, &rows(&[Some("z"), None])).unwrap();
        assert_close(&numbers(&got, name), &[unknown, f64::NAN]);
    }
}

#[test]
fn select_shrinks_a_vector_to_the_telling_terms() {
    let written = (0..40).map(|row| format!("any {} {}", ["odd", "zig zig"][row % 2], ["b", "c"][row / 2 % 2]));
    let mill = Mill::new(&table([("t", texts(written)), ("y", ints((0..40).map(|row| row % 2)))]));
    for (method, score) in [("chi2", 40.0), ("mutual_info", 2_f64.ln())] {
        let steps = format!("vectorize: {{method: count}}, select: {{columns: t_vector, method: {method}, k: 2}}");
        let yaml = format!("target: y\n{}", recipe(&steps));
        let got = joined(&mill.train(&yaml).unwrap().written[0]);
        assert_eq!(entries(&got, "t_vector")[..2], [Some(vec![(0, 1.0)]), Some(vec![(1, 2.0)])]);
        mill.publish_run(&yaml);
        assert_eq!(mill.json("run/features.json")[1]["terms"], serde_json::json!(["odd", "zig"]));
        assert_close(&[mill.json("run/selection.json")[0]["scores"]["zig"].as_f64().unwrap()], &[score]);
    }
    let steps = "vectorize, select: {columns: t_vector, method: mrmr, k: 2}";
    assert!(mill.refusal(&format!("target: y\n{}", recipe(steps))).to_string().contains("chi2 or mutual_info"));
}
