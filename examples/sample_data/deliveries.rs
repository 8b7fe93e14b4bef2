//! Four weeks of meals taken across a city. The target is the minutes that one took.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray, TimestampMillisecondArray};
use arrow::error::ArrowError;

use crate::random::Random;

const ROWS: i64 = 4000;
/// 2026-03-02 in Shanghai, in seconds.
const START: i64 = 1_772_380_800;
const SPAN: i64 = 28 * 86_400;
const CENTRE: [f64; 2] = [31.23, 121.47];

struct Delivery {
    ordered: i64,
    kitchen: String,
    from: [f64; 2],
    to: [f64; 2],
    minutes: f64,
}

fn rounded(value: f64, scale: f64) -> f64 {
    (value * scale).round() / scale
}

fn delivery(row: i64, random: &mut Random) -> Delivery {
    let since_start = row * SPAN / ROWS + (500.0 * random.uniform()) as i64;
    let kitchen = format!("kitchen{}", (30.0 * random.uniform()) as u32);
    let mut own = Random::seeded_by(&kitchen);
    let from = CENTRE.map(|degrees| rounded(own.normal(degrees, 0.05), 1e5));
    let to = from.map(|degrees| rounded(random.normal(degrees, 0.015), 1e5));
    // A kitchen's pace changes from week to week, which only its recent orders show.
    let pace =
        own.normal(14.0, 3.0) + Random::seeded_by(&format!("{kitchen} {}", since_start / 604_800)).normal(0.0, 2.0);
    let rush = if matches!(since_start / 3600 % 24, 11..=12 | 17..=19) { 6.0 } else { 0.0 };
    let kilometres = libm::hypot(111.0 * (to[0] - from[0]), 95.0 * (to[1] - from[1]));
    let minutes = rounded(random.normal(pace + rush + 4.0 * kilometres, 2.0).max(5.0), 10.0);
    Delivery { ordered: 1000 * (START + since_start), kitchen, from, to, minutes }
}

pub fn generate(random: &mut Random) -> Result<RecordBatch, ArrowError> {
    let rows: Vec<Delivery> = (0..ROWS).map(|row| delivery(row, random)).collect();
    let numbers = |of: fn(&Delivery) -> f64| Arc::new(Float64Array::from_iter_values(rows.iter().map(of))) as ArrayRef;
    let times = TimestampMillisecondArray::from_iter_values(rows.iter().map(|row| row.ordered));
    RecordBatch::try_from_iter([
        ("order_id", Arc::new(Int64Array::from_iter_values(1..=ROWS)) as ArrayRef),
        ("ordered", Arc::new(times.with_timezone("UTC"))),
        ("kitchen", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row.kitchen)))),
        ("kitchen_lat", numbers(|row| row.from[0])),
        ("kitchen_lon", numbers(|row| row.from[1])),
        ("lat", numbers(|row| row.to[0])),
        ("lon", numbers(|row| row.to[1])),
        ("minutes", numbers(|row| row.minutes)),
    ])
}
