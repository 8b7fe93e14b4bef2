//! The steps that look at how a text is written.

use super::{features, recipe, rows};
use crate::mill::{Mill, assert_close, numbers, strings, table, texts};

const NULL: f64 = f64::NAN;

#[test]
fn each_option_of_clean_text_does_what_the_manual_says() {
    for (options, text, want) in [
        ("", " Ｆｕｌｌ  ﬁsh,\t\nÉTÉ ① ", "full fish, été 1"),
        ("lowercase: false, unicode: false", "Big   ﬁsh", "Big ﬁsh"),
        ("strip: html", "a<br>b &amp; c <3 <!-- <i> --><script>x < y</script> 1 < 2 > 0", "a b & c <3 1 < 2 > 0"),
        ("strip: urls", "See HTTPS://example.com/a?b=1, or www.example.org。好", "see , or 。好"),
        ("strip: digits", "room 101 is free", "room is free"),
        ("strip: accents", "Crème brûlée नमस्ते 한글", "creme brulee नमस्ते 한글"),
        ("punctuation: drop", "well,yes! don't “go” 好。", "well yes dont go 好"),
        ("punctuation: encode", "yes?!no", "yes _question_ _exclamation_ no"),
        ("replace: {':)': ' smile ', U: you, u2: you too}, punctuation: drop", "U2:) u", "you too smile you"),
    ] {
        assert_eq!(strings(&features(&[text], &format!("clean_text: {{{options}}}")), "t"), [want], "{options}");
    }
}

#[test]
fn clean_text_merges_the_spellings_of_a_category() {
    let mill = Mill::new(&table([("water", texts(["Lake", " lake", "sea", "LAKE ", ""]))]));
    let got = mill.features("steps: [clean_text: {columns: water}, count_encode]");
    assert_close(&numbers(&got, "water_count"), &[3.0, 3.0, 1.0, 3.0, 1.0]);
}

#[test]
fn a_stretch_of_text_is_one_entity_at_most() {
    let text = "On 2026-01-31, 3 March 2026 or 2月3日 call +1 202-555-0143 or (020) 7946 0958, mail a.1@example.com, \
                pay $12.50, 9 EUR or 88元 at https://example.com/7?x=1. We have 3 crabs of 4.5 kilos.";
    let want = [("url", 1.0), ("email", 1.0), ("phone", 2.0), ("money", 3.0), ("date", 3.0), ("number", 2.0)];
    let all = Mill::new(&rows(&[Some(text), Some(""), None])).features(&recipe("entities"));
    for (entity, count) in want {
        let name = format!("t_{entity}");
        assert_close(&numbers(&all, &name), &[count, 0.0, NULL]);
        assert_eq!(numbers(&features(&[text], &format!("entities: {{find: {entity}}}")), &name), [count]);
    }
}

#[test]
fn phrases_match_whole_words_and_get_their_tags() {
    let step = "entities: {find: money, dictionary: {part: [claw, Soft Shell, shell, 蟹黄, été]}, insert: true}";
    let got = features(&["SOFT shell, claws, a claw for $5, 有蟹黄吗 ÉTÉ"], step);
    assert_eq!(
        strings(&got, "t"),
        ["SOFT shell _part_, claws, a claw _part_ for $5 _money_, 有蟹黄 _part_ 吗 ÉTÉ _part_"]
    );
    assert_eq!(numbers(&got, "t_part"), [4.0]);
}

#[test]
fn text_stats_agree_with_counting_by_hand() {
    let texts = [Some("We paid 3.50. We left!"), Some("好吃。再来"), Some(""), None];
    let got = Mill::new(&rows(&texts)).features(&recipe("text_stats"));
    for (stat, want) in [
        ("chars", [22.0, 5.0, 0.0, NULL]),
        ("sentences", [2.0, 2.0, 0.0, NULL]),
        ("digit_share", [3.0 / 22.0, 0.0, NULL, NULL]),
        ("upper_share", [2.0 / 22.0, 0.0, NULL, NULL]),
        ("punctuation_share", [3.0 / 22.0, 0.2, NULL, NULL]),
    ] {
        assert_close(&numbers(&got, &format!("t_{stat}")), &want);
    }
    let first = ["words", "unique_words", "mean_word_length"].map(|stat| numbers(&got, &format!("t_{stat}"))[0]);
    assert_close(&first, &[5.0, 4.0, 16.0 / 5.0]);
}

#[test]
fn similarities_agree_with_arithmetic() {
    let pairs = table([("a", texts(["x x y", "café", "!", ""])), ("b", texts(["y z", "cafe", "x", "x"]))]);
    let mill = Mill::new(&pairs);
    // Of seven texts, three hold x, two y and one z.
    let [x, y, z] = [3.0, 2.0, 1.0].map(|rows: f64| (8.0 / (1.0 + rows)).ln() + 1.0);
    for (options, name, want) in [
        ("", "cosine", [0.1_f64.sqrt(), 0.0, NULL, NULL]),
        ("weights: tfidf", "cosine", [y * y / (2.0 * x).hypot(y) / y.hypot(z), 0.0, NULL, NULL]),
        ("method: jaccard, distance: true", "jaccard", [2.0 / 3.0, 1.0, 1.0, NULL]),
        ("method: levenshtein", "levenshtein", [4.0, 1.0, 1.0, NULL]),
    ] {
        let got = mill.features(&format!("steps: [similarity: {{columns: [a, b], {options}}}]"));
        assert_close(&numbers(&got, &format!("a_{name}_b")), &want);
    }
}

#[test]
fn edits_between_two_huge_texts_are_refused() {
    let mill = Mill::new(&table([("a", texts(["a".repeat(100_001)])), ("b", texts(["b".repeat(100_001)]))]));
    let refusal = mill.refusal("steps: [similarity: {columns: [a, b], method: levenshtein}]").to_string();
    assert!(refusal.contains("limit"), "{refusal}");
}
