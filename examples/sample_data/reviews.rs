//! Reviews of meals in English and Chinese, put together from phrases. The target is whether the guest came back.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow::error::ArrowError;

use crate::random::Random;

const ROWS: i64 = 1500;

struct Phrases {
    subjects: [&'static str; 5],
    verb: &'static str,
    negation: &'static str,
    good: [&'static str; 4],
    bad: [&'static str; 4],
    asides: [&'static str; 4],
    stop: &'static str,
}

const ENGLISH: Phrases = Phrases {
    subjects: ["The crab", "The dumplings", "Our noodles", "The soup", "Everything"],
    verb: " seemed ",
    negation: " seemed not ",
    good: ["fresh", "delicious", "GREAT", "tasty"],
    bad: ["cold", "greasy", "AWFUL", "bland"],
    asides: ["We paid $24.50", "<b>Second</b> visit", "Photos at https://example.com/meal", "Came by bike"],
    stop: ". ",
};

const CHINESE: Phrases = Phrases {
    subjects: ["螃蟹", "饺子", "面条", "鱼汤", "味道"],
    verb: "很",
    negation: "并不",
    good: ["新鲜", "好吃", "美味", "满意"],
    bad: ["油腻", "难吃", "糟糕", "一般"],
    asides: ["花了88元", "第二次来", "和朋友一起", "骑车过来"],
    stop: "。",
};

fn any(random: &mut Random, choices: &[&'static str]) -> &'static str {
    choices[(random.uniform() * choices.len() as f64) as usize]
}

fn review(random: &mut Random, returned: bool) -> String {
    let (phrases, mut text) = (if random.chance(0.6) { &ENGLISH } else { &CHINESE }, String::new());
    for _ in 0..random.pick(&[(1, 1.0), (2, 2.0), (3, 2.0)]) {
        // Only a pair of words shows that a negation turns praise round.
        let (is_praise, is_negated) = (returned == random.chance(0.85), random.chance(0.25));
        let quality = any(random, if is_praise == is_negated { &phrases.bad } else { &phrases.good });
        let verb = if is_negated { phrases.negation } else { phrases.verb };
        text.extend([any(random, &phrases.subjects), verb, quality, phrases.stop]);
    }
    if random.chance(0.4) {
        text += any(random, &phrases.asides);
    }
    text
}

pub fn generate(random: &mut Random) -> Result<RecordBatch, ArrowError> {
    let returned: Vec<bool> = (0..ROWS).map(|_| random.chance(0.55)).collect();
    let texts: Vec<String> = returned.iter().map(|&returned| review(random, returned)).collect();
    RecordBatch::try_from_iter([
        ("review_id", Arc::new(Int64Array::from_iter_values(1..=ROWS)) as ArrayRef),
        ("review", Arc::new(StringArray::from(texts))),
        ("returned", Arc::new(BooleanArray::from(returned))),
    ])
}
