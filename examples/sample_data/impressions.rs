//! A week of advertisements shown, whose users and sites have long tails. The target is whether one was clicked.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray, TimestampMillisecondArray};
use arrow::error::ArrowError;

use crate::random::Random;

const ROWS: i64 = 8000;
/// 2026-01-05, in seconds.
const START: i64 = 1_767_571_200;
const WEEK: i64 = 7 * 86_400;

struct Impression {
    user: String,
    site: String,
    ad: String,
    device: &'static str,
    slot: i64,
    clicked: bool,
}

/// One of `count` levels, of which the first are the most frequent, with its own effect on the log odds.
fn level(random: &mut Random, prefix: &str, count: f64, spread: f64) -> (String, f64) {
    let name = format!("{prefix}{}", (count * libm::pow(random.uniform(), 3.0)) as u32);
    let effect = Random::seeded_by(&name).normal(0.0, spread);
    (name, effect)
}

fn impression(random: &mut Random) -> Impression {
    let (user, of_user) = level(random, "user", 3000.0, 0.3);
    let (site, of_site) = level(random, "site", 150.0, 0.8);
    let (ad, of_ad) = level(random, "ad", 40.0, 0.6);
    let device = random.pick(&[("phone", 6.0), ("desktop", 3.0), ("tablet", 1.0)]);
    let slot = random.pick(&[(1, 3.0), (2, 2.0), (3, 1.0)]);
    // Only a cross shows that each advertisement suits some devices.
    let of_pair = Random::seeded_by(&format!("{ad} {device}")).normal(0.0, 0.6);
    let log_odds = -1.6 + of_user + of_site + of_ad + of_pair - 0.3 * slot as f64;
    Impression { clicked: random.chance(1.0 / (1.0 + libm::exp(-log_odds))), user, site, ad, device, slot }
}

pub fn generate(random: &mut Random) -> Result<RecordBatch, ArrowError> {
    let rows: Vec<Impression> = (0..ROWS).map(|_| impression(random)).collect();
    let texts = |of: fn(&Impression) -> &str| Arc::new(StringArray::from_iter_values(rows.iter().map(of))) as ArrayRef;
    let times = (0..ROWS).map(|row| 1000 * (START + row * WEEK / ROWS));
    RecordBatch::try_from_iter([
        ("impression_id", Arc::new(Int64Array::from_iter_values(1..=ROWS)) as ArrayRef),
        ("shown", Arc::new(TimestampMillisecondArray::from_iter_values(times))),
        ("user", texts(|row| &row.user)),
        ("site", texts(|row| &row.site)),
        ("ad", texts(|row| &row.ad)),
        ("device", texts(|row| row.device)),
        ("slot", Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.slot)))),
        ("clicked", Arc::new(BooleanArray::from_iter(rows.iter().map(|row| Some(row.clicked))))),
    ])
}
