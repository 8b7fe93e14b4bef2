//! The table that every step's example runs on.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, TimestampMicrosecondArray};
use featmill::kernels::random::{salted, uniform};
use featmill::steps::Registration;

use crate::mill::{Mill, floats, ints, table, texts};

pub const TARGET: &str = "full_roe";
pub const HEAD: &str = "input: {path: in, types: {note: text, remark: text}}\ntarget: full_roe\nids: [crab_id]\n\
    tables: {ports: ports.parquet}\n";
const WORDS: [&str; 12] =
    ["soft", "hard", "shell", "claw", "missing", "not", "blue", "heavy", "roe", "fresh", "The", "crabs"];

/// Another `seed` gives other values, and levels that seed 0 lacks.
pub fn catch(rows: usize, seed: u64) -> RecordBatch {
    let draws = |name: &str| {
        let salt = salted(seed, name);
        (0..rows as u64).map(move |row| uniform(salt, row))
    };
    let size: Vec<f64> = draws("size").zip(draws("build")).map(|(a, b)| (a + b) * (1 + seed) as f64).collect();
    let measure = |name: &str, unit: f64, noise: f64, gaps: f64| {
        let values =
            size.iter().zip(draws(name)).map(|(size, error)| unit * (1.0 + size + noise * error * error * error));
        floats(values.zip(draws(&format!("{name} gaps"))).map(|(x, gap)| if gap < gaps { f64::NAN } else { x }))
    };
    let pick = |name: &str, levels: &[&str]| texts(draws(name).map(|u| levels[(u * u * levels.len() as f64) as usize]));
    let times = |delay: f64| -> ArrayRef {
        let hours = draws("caught").zip(draws("delay")).map(|(day, u)| (day * 2000.0 + delay * u) as i64);
        Arc::new(TimestampMicrosecondArray::from_iter_values(hours.map(|hour| (490_000 + hour) * 3_600_000_000)))
    };
    let sentences = |name: &str| {
        let words = |u: f64| (0..(u * 9.0) as u64).map(move |i| WORDS[(uniform(u.to_bits(), i) * 12.0) as usize]);
        texts(draws(name).map(|u| words(u).collect::<Vec<_>>().join(" ")))
    };
    let flags = |values: Vec<bool>| Arc::new(BooleanArray::from(values)) as ArrayRef;
    table([
        ("crab_id", ints(0..rows as i64)),
        ("weight", measure("weight", 80.0, 2.0, 0.06)),
        ("claw_force", measure("claw_force", 20.0, 6.0, 0.1)),
        ("carapace_width", measure("carapace_width", 30.0, 0.1, 0.0)),
        ("carapace_length", measure("carapace_length", 27.0, 0.1, 0.0)),
        ("tag_depth", measure("tag_depth", 3.0, 9.0, 0.8)),
        ("age", ints(draws("age").map(|u| (u * u * 9.0) as i64))),
        ("season", pick("season", &["autumn", "spring", "summer", "winter", ""])),
        ("water", pick("water", if seed == 0 { &["lake", "river", "sea"] } else { &["pond", "lake", "sea", ""] })),
        (
            "port",
            texts(draws("port").map(|u| (u * u * 400.0) as u64).map(|port| format!("r{}/p{}", port % 7, port + seed))),
        ),
        ("tagged", flags(draws("tagged").map(|u| u < 0.3).collect())),
        ("caught", times(0.0)),
        ("landed", times(48.0)),
        ("lat", floats(draws("lat").map(|u| 31.0 + u))),
        ("lon", floats(draws("lon").map(|u| 120.0 + u))),
        ("note", sentences("note")),
        ("remark", sentences("remark")),
        (TARGET, flags(size.iter().zip(draws(TARGET)).map(|(size, u)| size + u > 1.6).collect())),
    ])
}

/// The list of steps in a step's doc comment.
pub fn example_steps(step: &Registration) -> String {
    let schema = (step.schema)(&mut schemars::SchemaGenerator::default()).to_value();
    let manual = schema["description"].as_str().unwrap_or_default();
    let block = manual.split_once("```yaml\n").and_then(|(_, rest)| rest.split_once("```")).expect("an example").0;
    assert!(block.contains(&format!("- {}", step.name)), "the example does not use the step");
    block.to_owned()
}

/// A side table, which lacks some of the ports.
pub fn ports() -> RecordBatch {
    let names = texts((0..350).map(|port| format!("r{}/p{port}", port % 7)));
    table([("port", names), ("berths", ints((0..350).map(|port| 2 + port % 23)))])
}

/// In word2vec's text format, for all words but the first.
pub fn word_vectors() -> String {
    let line = |(salt, word)| format!("{word} {} {} {}\n", uniform(salt, 1), uniform(salt, 2), uniform(salt, 3));
    format!("{} 3\n{}", WORDS.len() - 1, (0..).zip(&WORDS[1..]).map(line).collect::<String>())
}

pub fn mill(rows: &RecordBatch) -> Mill {
    let mill = Mill::new(rows);
    mill.write("ports.parquet", &ports());
    std::fs::write(mill.path("vectors.txt"), word_vectors()).unwrap();
    mill
}
