//! The statistics layer against sorting and counting by hand, on seeded columns of awkward shapes.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use featmill::ErrorKind;
use featmill::engine::{Engine, Placement, Progress};
use featmill::graph::{Node, ops};
use featmill::io::input::Dataset;
use featmill::kernels::random::uniform;
use featmill::resources::{BLOCK_ROWS, Resources};
use featmill::stats::{LevelLimits, Stats};

use crate::mill::{floats, ints, table, texts};

/// Asks about one column, and also returns how many passes that took.
fn ask<T>(
    values: &ArrayRef,
    memory_limit: Option<usize>,
    placement: Placement,
    question: impl AsyncFnOnce(&Stats, &Node) -> featmill::Result<T>,
) -> (featmill::Result<T>, u64) {
    let rows = table([("x", values.clone())]);
    let dataset = Arc::new(Dataset::from_batches(rows.schema(), vec![rows]).unwrap());
    let (resources, progress) = (Resources::new(Some(3), memory_limit, None), Arc::new(Progress::default()));
    let engine = Engine::new(dataset, &resources, progress.clone(), usize::MAX, placement).unwrap();
    (engine.drive(question(&engine.stats(), &Node::source("x", values.data_type().clone()))), progress.passes())
}

fn awkward(seed: u64, rows: usize) -> Vec<f64> {
    let value = |row: u64| {
        let u = uniform(seed, row);
        match seed % 7 {
            _ if uniform(!seed, row) < (seed % 3) as f64 / 4.0 => f64::NAN,
            0 => u - 0.5,
            1 => (u * u * 40.0).floor() - 3.0,
            2 => (u - 0.5).signum() * libm::exp10(600.0 * uniform(seed + 99, row) - 300.0),
            3 => {
                if row == 5 {
                    1e30
                } else {
                    1.0 + u * 1e-12
                }
            }
            4 => {
                if u < 0.7 {
                    0.1
                } else {
                    u
                }
            }
            5 => (u * 9.0).floor() * 5e-324,
            _ => (u - 0.5) * 2.0 * f64::MAX,
        }
    };
    (0..rows as u64).map(value).collect()
}

#[test]
fn ranks_and_distinct_counts_equal_a_sort_also_through_a_fill_and_a_clip() {
    for seed in 0..21 {
        let values = awkward(seed, if seed % 2 == 0 { 2 * BLOCK_ROWS + 5 } else { 300 });
        let pick = |from: usize| values[from..].iter().copied().find(|x| !x.is_nan()).unwrap();
        let (fill, high) = (pick(10), pick(20));
        let mut plain: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        let mut changed: Vec<f64> = values.iter().map(|&x| if x.is_nan() { fill } else { x }.min(high)).collect();
        plain.sort_by(f64::total_cmp);
        changed.sort_by(f64::total_cmp);
        let ranks = |count: usize| (0..=seed).map(|i| i * (count as u64 - 1) / seed.max(1)).rev().collect::<Vec<_>>();
        let at = |sorted: &[f64]| ranks(sorted.len()).iter().map(|&rank| sorted[rank as usize]).collect::<Vec<_>>();
        let want = (at(&plain), at(&changed), plain.chunk_by(|a, b| a == b).count());

        // The small limit makes crowded cells take the refining path.
        let (limit, placement) =
            if seed % 4 == 0 { (Some(2 << 20), Placement::Threads) } else { (None, Placement::Scattered(seed)) };
        let (got, _) = ask(&floats(values.iter().copied()), limit, placement, async |stats, x| {
            let through = ops::clamp(&ops::fill_number(x, fill), None, Some(high));
            Ok((
                stats.ranked(x, &ranks(plain.len())).await?,
                stats.ranked(&through, &ranks(changed.len())).await?,
                stats.distinct(x).await?,
            ))
        });
        assert_eq!(got.unwrap(), want, "seed {seed}");
    }
}

#[test]
fn integers_are_told_apart_beyond_what_a_float_holds() {
    for (values, distinct) in
        [(vec![1 << 60, (1 << 60) + 1, 1 << 60], 2), (vec![-2, 5, 5, 0], 3), (vec![0, 1 << 40], 2)]
    {
        assert_eq!(
            ask(&ints(values), None, Placement::Threads, async |stats, x| stats.distinct(x).await).0,
            Ok(distinct)
        );
    }
}

#[test]
fn a_level_table_that_does_not_fit_is_counted_in_slices() {
    let level = |row: u64| format!("a level with a long name, {}", (uniform(1, row).powi(2) * 1e5) as u64);
    let values: Vec<String> = (0..5 * BLOCK_ROWS as u64).map(level).collect();
    let mut counts = BTreeMap::new();
    values.iter().for_each(|value| *counts.entry(value.as_str()).or_insert(0) += 1);
    let frequent: Vec<(&str, u32)> =
        counts.iter().map(|(&value, &count)| (value, count)).filter(|level| level.1 >= 4).collect();

    let limits = LevelLimits { min_count: 4, max_levels: None };
    let count = |memory| {
        ask(&texts(&values), memory, Placement::Threads, async |stats, x| stats.levels_within(x, limits).await)
    };
    let [(whole, one_pass), (sliced, several)] = [None, Some(3 << 20)].map(count);
    assert!(one_pass == 1 && several > 4, "{one_pass} and {several} passes");
    for levels in [whole.unwrap(), sliced.unwrap()] {
        let found: Vec<_> =
            levels.values.array().as_string::<i32>().iter().flatten().zip(levels.counts.iter().copied()).collect();
        assert!(found == frequent && levels.distinct == counts.len());
    }
}

#[test]
fn a_limit_that_nothing_fits_in_is_a_memory_error() {
    let (answer, _) =
        ask(&ints(0..20_000), Some(10_000), Placement::Threads, async |stats, x| stats.levels(x).await.map(drop));
    let error = answer.unwrap_err();
    assert!(error.kind == ErrorKind::Memory && error.to_string().contains("--memory-limit"), "{error}");
}

#[test]
fn requests_on_one_column_share_a_pass_and_are_answered_once() {
    let (answers, passes) = ask(&ints([1, 1, 4]), None, Placement::Threads, async |stats, x| {
        let (moments, levels) = futures::try_join!(stats.moments(x), stats.levels(x))?;
        Ok((moments.mean(), levels.counts.clone(), stats.moments(x).await?.variance()))
    });
    assert_eq!((answers.unwrap(), passes), ((2.0, vec![2, 1], 2.0), 1));
}
