//! What holds for every registered step, tried on the example in its doc comment.

pub mod catch;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::{concat_batches, take};
use arrow::datatypes::{DataType, Float64Type};
use catch::{HEAD, TARGET, catch, mill};
use featmill::column::{Presence, Role, Shape};
use featmill::commands::{self, Trained};
use featmill::engine::Placement;
use featmill::fitted::Fitted;
use featmill::resources::{BLOCK_ROWS, Resources};
use featmill::steps::{REGISTRY, Registration};
use featmill::transform::digest;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use crate::mill::{Mill, column, joined, names, numbers, table, write_parquet};

const ROWS: usize = 600;
/// These read other rows, by design.
const WINDOWS: &[&str] = &["lag", "rolling"];

fn schema(step: &Registration) -> Value {
    (step.schema)(&mut schemars::SchemaGenerator::default()).to_value()
}

fn example(step: &Registration) -> String {
    format!("{HEAD}steps:\n{}", catch::example_steps(step))
}

/// Runs `check` on each step's example recipe, and names all that fail. `CONTRACT_STEP=a,b` tries those alone.
fn for_each_step(exempt: &[&str], check: impl Fn(&Registration, &str)) {
    let wanted =
        |name: &str| std::env::var("CONTRACT_STEP").map_or(true, |only| only.split(',').any(|one| one == name));
    let steps = REGISTRY.iter().filter(|step| wanted(step.name) && !exempt.contains(&step.name));
    let failed = steps.filter(|step| catch_unwind(AssertUnwindSafe(|| check(step, &example(step)))).is_err());
    assert_eq!(failed.map(|step| step.name).collect::<Vec<_>>(), [""; 0]);
}

fn trained(mill: &Mill, recipe: &str) -> Trained {
    mill.train(recipe).unwrap_or_else(|error| panic!("{error}"))
}

/// The table with `change` applied to each column.
fn changed(rows: &RecordBatch, change: impl Fn(&str, &ArrayRef) -> ArrayRef) -> RecordBatch {
    table(names(rows).iter().zip(rows.columns()).map(|(name, values)| (name.as_str(), change(name, values))))
}

/// The output columns that a step made or rewrote.
fn computed(fit: &Trained) -> Vec<&str> {
    let made = fit.fitting.table.columns.iter().filter(|column| column.node.source_name().is_none());
    made.map(|column| column.name.as_str()).collect()
}

#[test]
fn options_are_described_and_unknown_ones_refused() {
    for_each_step(&[], |step, _| {
        for (option, schema) in schema(step)["properties"].as_object().into_iter().flatten() {
            assert!(
                schema["description"].as_str().is_some_and(|text| !text.is_empty()),
                "`{option}` has no description"
            );
        }
        let refusal = Mill::empty().recipe(&format!("steps:\n- {}: {{no_such_option: 1}}", step.name)).err();
        assert!(refusal.expect("a refusal").to_string().contains("no_such_option"));
    });
}

#[test]
fn bits_do_not_depend_on_threads_memory_layout_or_placement() {
    let rows = catch(2 * BLOCK_ROWS + 100, 0);
    let (mut whole, mut pieces, mut scattered) = (mill(&rows), mill(&rows.slice(0, 1)), mill(&rows));
    let cut_up = |dictionary| {
        WriterProperties::builder().set_max_row_group_row_count(Some(3001)).set_dictionary_enabled(dictionary)
    };
    write_parquet(&pieces.path("in/second.parquet"), &rows.slice(1, 20_000), cut_up(true).build());
    write_parquet(
        &pieces.path("in/third.parquet"),
        &rows.slice(20_001, rows.num_rows() - 20_001),
        cut_up(false).build(),
    );
    whole.runner.resources = Resources::new(Some(1), None, None);
    pieces.runner.resources = Resources::new(Some(5), Some(48 << 20), None);
    scattered.runner.placement = Placement::Scattered(7);
    let mut clustered = mill(&rows);
    clustered.runner.cluster = crate::cluster::nearby(&clustered.path("shared"));
    for_each_step(&[], |_, recipe| {
        let [first, others @ ..] = [&whole, &pieces, &scattered, &clustered].map(|mill| {
            let fit = trained(mill, &format!("split: {{holdout: 0.1}}\n{recipe}"));
            (digest(&fit.written), fit.fitting.reports.clone(), mill.stored(&fit.fitted))
        });
        assert!(
            others.iter().all(|other| *other == first),
            "digests {} and {:?}",
            first.0,
            others.each_ref().map(|other| &other.0)
        );
    });
}

#[test]
fn a_reloaded_fit_transforms_new_rows_as_the_run_did_its_holdout() {
    let (rows, new) = (catch(ROWS, 0), catch(100, 1));
    let mill = mill(&rows);
    for_each_step(&[], |step, recipe| {
        let fit = trained(&mill, &format!("split: {{time: crab_id, after: 499}}\n{recipe}"));
        let folder = mill.path(step.name);
        fit.fitted.save(&folder, &mill.runner.resources).unwrap();
        let reloaded = Fitted::load(&folder).unwrap();
        assert!(mill.stored(&reloaded) == mill.stored(&fit.fitted));
        assert_eq!(mill.apply(&reloaded, &new).unwrap(), mill.apply(&fit.fitted, &new).unwrap());
        if !WINDOWS.contains(&step.name) {
            assert_eq!(mill.apply(&reloaded, &rows.slice(500, 100)).unwrap(), joined(&fit.written[1]));
        }
    });
}

#[test]
fn degenerate_tables_give_a_result_or_a_clear_error() {
    let rows = catch(60, 0);
    let features = |change: fn(&ArrayRef) -> ArrayRef| {
        changed(&rows, |name, values| if [TARGET, "crab_id"].contains(&name) { values.clone() } else { change(values) })
    };
    let constant = features(|values| {
        let present = (0..values.len()).find(|&row| values.is_valid(row)).unwrap() as u32;
        take(values, &UInt32Array::from(vec![present; values.len()]), None).unwrap()
    });
    let missing = features(|values| new_null_array(values.data_type(), values.len()));
    let mills = [rows.slice(0, 0), rows.slice(0, 1), rows.slice(0, 2), constant.clone(), missing.clone()]
        .map(|rows| mill(&rows));
    let sound = mill(&catch(ROWS, 0));
    let clear = |error: featmill::Error| assert!(!error.to_string().contains("featmill itself"), "{error}");
    for_each_step(&[], |_, recipe| {
        for mill in &mills {
            mill.train(recipe).and_then(|fit| mill.apply(&fit.fitted, &rows)).map_or_else(clear, drop);
        }
        let fit = trained(&sound, recipe);
        [&constant, &missing].into_iter().for_each(|rows| sound.apply(&fit.fitted, rows).map_or_else(clear, drop));
    });
}

#[test]
fn null_nan_and_infinity_are_alike_and_never_computed() {
    let rows = catch(ROWS, 0);
    let spelled = changed(&rows, |_, values| {
        let Some(values) = values.as_primitive_opt::<Float64Type>() else { return values.clone() };
        let gaps = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().cycle();
        Arc::new(Float64Array::from_iter_values(values.iter().zip(gaps).map(|(x, gap)| x.unwrap_or(gap))))
    });
    let (plain, spelled) = (mill(&rows), mill(&spelled));
    for_each_step(&[], |_, recipe| {
        let fit = trained(&plain, recipe);
        let (want, got) = (joined(&fit.written[0]), spelled.features(recipe));
        assert_eq!((names(&got), got.num_rows()), (names(&want), want.num_rows()));
        for name in computed(&fit) {
            assert_eq!(column(&got, name), column(&want, name), "{name}");
            let floats = column(&got, name).as_primitive_opt::<Float64Type>();
            assert!(floats.into_iter().flatten().flatten().all(f64::is_finite), "{name}");
        }
    });
}

#[test]
fn the_planned_shape_admits_what_is_made() {
    let mill = mill(&catch(ROWS, 0));
    for_each_step(&[], |_, recipe| {
        let shape = Shape { columns: commands::plan(&mill.recipe(recipe).unwrap(), &mill.runner).unwrap().0.output };
        let made = trained(&mill, recipe).fitting.table;
        for column in &made.columns {
            let sketch = shape.find(&column.name).unwrap();
            assert!(sketch.kind.is_none_or(|kind| kind == column.kind), "{} is {}", column.name, column.kind);
        }
        shape
            .columns
            .iter()
            .filter(|sketch| sketch.presence == Presence::Certain)
            .for_each(|sketch| _ = made.find(&sketch.name).unwrap());
    });
}

#[test]
fn apply_keeps_the_schema_and_every_row_and_needs_no_target() {
    let (mill, new) = (mill(&catch(ROWS, 0)), catch(100, 1));
    let mut unlabelled = new.clone();
    unlabelled.remove_column(new.num_columns() - 1);
    for_each_step(&[], |step, recipe| {
        let fit = trained(&mill, recipe);
        let got = mill.apply(&fit.fitted, &new).unwrap();
        assert_eq!(got.schema(), fit.written[0].schema);
        assert_eq!(mill.apply(&fit.fitted, &new.slice(0, 0)).unwrap().schema(), got.schema());
        for untouched in &fit.fitting.table.columns {
            if let Some(source) = untouched.node.source_name() {
                assert_eq!(column(&got, &untouched.name), column(&new, source));
            }
        }
        let features = fit.fitting.table.columns.iter().enumerate().filter(|(_, column)| column.role != Role::Target);
        let features = got.project(&features.map(|(position, _)| position).collect::<Vec<_>>()).unwrap();
        assert_eq!(mill.apply(&fit.fitted, &unlabelled).unwrap(), features);
        for row in [0, 41, 99].into_iter().filter(|_| !WINDOWS.contains(&step.name)) {
            assert_eq!(mill.apply(&fit.fitted, &new.slice(row, 1)).unwrap(), got.slice(row, 1));
        }
    });
}

#[test]
fn held_out_rows_change_no_state() {
    let rows = catch(ROWS, 0);
    let other = concat_batches(&rows.schema(), &[rows.slice(0, 500), catch(ROWS, 1).slice(500, 100)]).unwrap();
    let mills = [mill(&rows), mill(&other)];
    for_each_step(&[], |_, recipe| {
        let recipe = format!("split: {{time: crab_id, after: 499}}\n{recipe}");
        let [first, second] = mills.each_ref().map(|mill| mill.stored(&trained(mill, &recipe).fitted));
        assert!(first == second);
    });
}

#[test]
fn a_folded_encoding_does_not_move_with_its_own_target() {
    const ROW: usize = 17;
    let rows = catch(ROWS, 0);
    let flipped = changed(&rows, |name, values| match (name, values.data_type()) {
        (TARGET, DataType::Boolean) => Arc::new(
            values
                .as_boolean()
                .values()
                .iter()
                .enumerate()
                .map(|(row, y)| Some(y ^ (row == ROW)))
                .collect::<BooleanArray>(),
        ),
        _ => values.clone(),
    });
    let (before, after, folded) = (mill(&rows), mill(&flipped), std::cell::Cell::new(0));
    for_each_step(&[], |_, recipe| {
        let fit = trained(&before, recipe);
        for encoding in fit.fitting.table.columns.iter().filter(|column| column.node.taint().folded) {
            let [old, new] =
                [joined(&fit.written[0]), after.features(recipe)].map(|rows| numbers(&rows, &encoding.name));
            assert!(old[ROW].to_bits() == new[ROW].to_bits() && old != new);
            folded.set(folded.get() + 1);
        }
    });
    assert!(folded.get() > 0 || std::env::var("CONTRACT_STEP").is_ok());
}
