//! A catch of crabs, with the flaws of real measurements. The target is whether a crab is full of roe.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::error::ArrowError;

use crate::random::Random;

const ROWS: i64 = 2000;

struct Crab {
    /// Grams. A few were typed ten times too large.
    weight: Option<f64>,
    /// Newtons, with spikes from the gauge.
    claw_force: Option<f64>,
    /// Millimetres. Width and length are collinear.
    shell_width: f64,
    shell_length: f64,
    belly_depth: Option<f64>,
    legs: i64,
    /// Known only for the few tagged crabs.
    tag_age: Option<f64>,
    season: &'static str,
    water: Option<&'static str>,
    shell_colour: Option<&'static str>,
    /// These three are noise.
    boat: &'static str,
    air_pressure: f64,
    crate_number: i64,
    full_roe: bool,
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn catch(random: &mut Random) -> Crab {
    let season = random.pick(&[("spring", 2.0), ("summer", 2.5), ("autumn", 4.0), ("winter", 1.5)]);
    let water = random.pick(&[("lake", 4.5), ("river", 3.5), ("sea", 2.0)]);
    let (size, plumpness) = (random.normal(0.0, 1.0), random.normal(0.0, 1.0));
    // Season and water matter together, which is what `cross` is for.
    let habitat = match (season, water) {
        ("autumn", "lake") | ("spring", "sea") => 1.8,
        ("autumn", "river") => 0.5,
        ("summer", _) => -1.0,
        _ => -0.3,
    };
    let log_odds = -0.9 + 0.8 * size + 1.2 * plumpness + habitat;

    let weight = libm::exp(5.1 + 0.22 * size + 0.1 * plumpness) * if random.chance(0.008) { 10.0 } else { 1.0 };
    let claw_force = random.normal(40.0 + 5.0 * size, 4.0) + if random.chance(0.015) { 60.0 } else { 0.0 };
    let shell_width = random.normal(72.0 + 6.0 * size, 1.5);
    let belly_depth = random.normal(34.0 + 1.5 * size + 2.5 * plumpness, 1.5);
    let tag_age = random.normal(18.0 + 3.0 * size, 2.0).round();
    let gold = libm::exp(0.7 * plumpness);
    let shell_colour = random.pick(&[("green", 5.0), ("brown", 3.0), ("gold", gold), ("blue", 0.05)]);
    Crab {
        weight: random.gap(0.05, tenths(weight)),
        claw_force: random.gap(0.1, tenths(claw_force)),
        shell_width: tenths(shell_width),
        shell_length: tenths(random.normal(0.9 * shell_width, 0.5)),
        belly_depth: random.gap(0.15, tenths(belly_depth)),
        legs: random.pick(&[(8, 90.0), (7, 8.0), (6, 2.0)]),
        tag_age: random.gap(0.88, tag_age),
        season,
        water: random.gap(0.02, water),
        shell_colour: random.gap(0.04, shell_colour),
        boat: random.pick(&[("heron", 3.0), ("egret", 3.0), ("otter", 2.0), ("tern", 1.0)]),
        air_pressure: tenths(random.normal(1013.0, 7.0)),
        crate_number: 1 + (random.uniform() * 40.0) as i64,
        full_roe: random.chance(1.0 / (1.0 + libm::exp(-log_odds))),
    }
}

pub fn generate(random: &mut Random) -> Result<RecordBatch, ArrowError> {
    let crabs: Vec<Crab> = (0..ROWS).map(|_| catch(random)).collect();
    macro_rules! column {
        ($field:ident, $array:ty) => {{
            let values: Vec<_> = crabs.iter().map(|crab| crab.$field).collect();
            (stringify!($field), Arc::new(<$array>::from(values)) as ArrayRef)
        }};
    }
    RecordBatch::try_from_iter([
        ("crab_id", Arc::new(Int64Array::from_iter_values(1..=ROWS)) as ArrayRef),
        column!(weight, Float64Array),
        column!(claw_force, Float64Array),
        column!(shell_width, Float64Array),
        column!(shell_length, Float64Array),
        column!(belly_depth, Float64Array),
        column!(legs, Int64Array),
        column!(tag_age, Float64Array),
        column!(season, StringArray),
        column!(water, StringArray),
        column!(shell_colour, StringArray),
        column!(boat, StringArray),
        column!(air_pressure, Float64Array),
        column!(crate_number, Int64Array),
        column!(full_roe, BooleanArray),
    ])
}
