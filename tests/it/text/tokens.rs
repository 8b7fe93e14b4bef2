use super::{features, present, recipe, refusal, rows, token_lists};
use crate::mill::Mill;

/// The first text's tokens, joined by bars.
#[track_caller]
fn tokens(options: &str, texts: &[&str]) -> String {
    token_lists(&features(texts, &format!("tokenize: {{{options}}}")), "t_tokens").remove(0).unwrap().join("|")
}

#[test]
fn each_option_gives_the_tokens_that_the_manual_describes() {
    for (options, text, want) in [
        ("", "Don't pay 3.50, (EVER)! 🦀 我们喜欢北京", "don't|pay|3.50|ever|我们|喜欢|北京"),
        ("unit: char", "Ne\u{301} 🦀!", "n|e\u{301}|🦀|!"),
        ("stop_words: en", "It’s the crab that isn't good, not at all", "crab|isn't|good|not"),
        ("stop_words: zh", "北京的天气不好", "北京|天气|不好"),
        ("stop_words: [The, 42]", "the 42 crabs", "crabs"),
        ("stem: true", "ponies running crab’s", "poni|run|crab"),
        ("stem: de", "Katzen", "katz"),
        ("lemmatize: true", "mice ponies went running 螃蟹", "mouse|pony|go|run|螃蟹"),
        ("pos: tag", "the crab swims 喜欢北京", "the/determiner|crab/noun|swims/verb|喜欢/verb|北京/noun"),
        ("pos: [noun, adjective]", "we ate the big crabs", "big|crabs"),
        ("pos: tag, stop_words: en, lemmatize: true", "the mice", "mouse/noun"),
        ("spelling: true", "lobstr lobster lobster lobster lob clam", "lobster|lobster|lobster|lobster|lob|clam"),
        ("min_count: 2", "a b a c", "a|a"),
        ("ngrams: [1, 2]", "a b c", "a|b|c|a b|b c"),
        ("ngrams: [3, 3], skip: 1", "a b c d", "a b c|a b d|a c d|b c d"),
        ("ngrams: [2, 2], stop_words: en", "crab of the river", "crab river"),
    ] {
        assert_eq!(tokens(options, &[text]), want, "{options}");
    }
}

#[test]
fn missing_text_is_null_and_text_with_no_words_is_empty() {
    let got = Mill::new(&rows(&[None, Some(""), Some("?! 🦀")])).features(&recipe("tokenize: {ngrams: [1, 2]}"));
    assert_eq!(token_lists(&got, "t_tokens"), [None, Some(vec![]), Some(vec![])]);
}

#[test]
fn words_that_were_rare_in_training_stay_out_at_apply() {
    let mill = Mill::new(&present(&["a a b"]));
    let fit = mill.train(&recipe("tokenize: {min_count: 2}")).unwrap();
    let got = mill.apply(&fit.fitted, &present(&["b b a z z"])).unwrap();
    assert_eq!(token_lists(&got, "t_tokens"), [Some(vec!["a".to_owned()])]);
}

#[test]
fn options_that_cannot_work_are_refused() {
    for (steps, want) in [
        ("tokenize: {stem: klingon}", "sv"),
        ("tokenize: {stop_words: english}", "zh"),
        ("tokenize: {ngrams: [2, 1]}", "fewest"),
        ("tokenize: {ngrams: [0, 1]}", "ngrams"),
        ("tokenize: {skip: 1}", "needs `ngrams`"),
        ("tokenize: {ngrams: [1, 9], skip: 9}", "limit"),
        ("tokenize, tokenize", "holds tokens"),
        ("vectorize: {buckets: 8, min_df: 2}", "no vocabulary"),
        ("vectorize: {min_df: 2.5}", "whole number"),
        ("vectorize: {min_df: 5, max_df: 2}", "above"),
        ("word2vec: {vectors: absent.txt}", "absent.txt"),
        ("word2vec: {vectors: absent.txt, window: 2}", "nothing is trained"),
        ("word2vec", "no word occurs"),
        ("topics: {min_df: 2}", "no terms"),
        ("similarity: {columns: [t]}", "two columns"),
        ("entities: {dictionary: {part: ['']}}", "empty"),
        ("clean_text: {replace: {'': x}}", "empty"),
    ] {
        assert!(refusal(steps).contains(want), "{steps}: {}", refusal(steps));
    }
}
