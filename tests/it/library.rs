//! The public API, through its own names alone.

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use featmill::{ErrorKind, Fitted, Limits, Recipe};

use crate::mill::{Mill, contents, floats, ints, names, numbers, read_parts, table, texts};

const STEPS: &str = "target: y\nsteps: [impute, {count_encode: {keep_source: true}}, target_encode, scale]";

fn sales(rows: i64) -> RecordBatch {
    table([
        ("price", floats((0..rows).map(|row| if row % 7 == 0 { f64::NAN } else { (row * 37 % 101) as f64 }))),
        ("shop", texts((0..rows).map(|row| format!("s{}", row * row % 4001)))),
        ("y", ints((0..rows).map(|row| i64::from(row % 3 == 0)))),
    ])
}

fn joined(batches: &[RecordBatch]) -> RecordBatch {
    concat_batches(&batches[0].schema(), batches).unwrap()
}

fn featmill(mill: &Mill, line: &str) {
    assert_cmd::cargo::cargo_bin_cmd!().args(line.split(' ')).current_dir(mill.path("")).assert().success();
}

#[test]
fn the_library_and_the_command_give_the_same_bits_and_open_each_others_fits() {
    let rows = sales(20_000);
    let mill = Mill::new(&rows);
    std::fs::write(mill.path("r.yaml"), format!("input: in\nsplit: {{holdout: \"${{share}}\"}}\n{STEPS}")).unwrap();
    featmill(&mill, "run r.yaml --var share=0.25 --output run");
    let recipe = Recipe::load(mill.path("r.yaml"), &[("share", "0.25")]).unwrap();
    let recipe = recipe.with_limits(Limits { threads: Some(3), ..Limits::default() });
    for fit in [recipe.fit(), recipe.fit_batches(&[rows.slice(0, 9), rows.slice(9, 19_991)])].map(Result::unwrap) {
        assert_eq!(joined(&fit.features), read_parts(&mill.path("run/features")));
        assert_eq!(joined(&fit.holdout), read_parts(&mill.path("run/holdout")));
        fit.fitted.save(mill.path("saved")).unwrap();
    }
    featmill(&mill, "apply saved --input in --output applied --allow-training-rows");
    let (applied, fitted) = (read_parts(&mill.path("applied")), Fitted::load(mill.path("run")).unwrap());
    for (first, count) in [(0, 20_000), (5, 100), (19_999, 1), (0, 0)] {
        assert_eq!(fitted.apply(&rows.slice(first, count)).unwrap().rows, applied.slice(first, count));
    }
}

#[test]
fn threads_share_a_fit_and_one_call_s_failure_stops_no_other() {
    let recipe = Recipe::parse(&format!("input: unread\n{STEPS}"), &[]).unwrap();
    let fitted = recipe.fit_batches(&[sales(300)]).unwrap().fitted;
    let (good, bad) = (sales(20), table([("price", texts(["dear"])), ("shop", texts(["s1"]))]));
    let wanted = fitted.apply(&good).unwrap().rows;
    std::thread::scope(|scope| {
        scope.spawn(|| (0..50).for_each(|_| assert_eq!(fitted.apply(&bad).unwrap_err().kind, ErrorKind::Data)));
        scope.spawn(|| (0..50).for_each(|_| assert_eq!(fitted.apply(&good).unwrap().rows, wanted)));
    });
    let in_async_code = async { recipe.fit_batches(&[sales(300)]).unwrap().fitted.apply(&good).unwrap().rows };
    assert_eq!(tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(in_async_code), wanted);
}

#[test]
fn input_options_hold_for_batches() {
    let recipe = Recipe::parse("{input: {path: unread, missing: [-1]}, steps: [impute]}", &[]).unwrap();
    let fit = recipe.fit_batches(&[table([("x", ints([1, -1, 5]))])]).unwrap();
    assert_eq!((numbers(&fit.features[0], "x"), fit.holdout.len()), (vec![1.0, 3.0, 5.0], 0));
    let applied = fit.fitted.apply(&table([("other", ints([0])), ("x", floats([-1.0]))])).unwrap().rows;
    assert_eq!((names(&applied), numbers(&applied, "x")), (vec!["x".to_owned()], vec![3.0]));
}

#[test]
fn a_side_table_must_be_given_can_be_refreshed_and_is_never_saved() {
    let (mill, rows) = (Mill::empty(), table([("k", ints([2, 1]))]));
    let write = |values: [f64; 2]| mill.write("side.parquet", &table([("k", ints([1, 2])), ("v", floats(values))]));
    let (side, yaml) = (mill.path("side.parquet"), "input: unread\ntables: {side: \"${side}\"}\nsteps:");
    write([10.0, 20.0]);
    let recipe = Recipe::parse(&format!("{yaml} [join: {{table: side, on: k}}]"), &[("side", side.to_str().unwrap())]);
    let mut fitted = recipe.unwrap().fit_batches(std::slice::from_ref(&rows)).unwrap().fitted;
    assert!(fitted.apply(&rows).unwrap_err().to_string().contains("the table `side`"));
    fitted.save(mill.path("before")).unwrap();
    for values in [[10.0, 20.0], [11.0, 21.0]] {
        write(values);
        fitted = fitted.with_table("side", &side).unwrap();
        assert_eq!(numbers(&fitted.apply(&rows).unwrap().rows, "v"), [values[1], values[0]]);
    }
    fitted.save(mill.path("after")).unwrap();
    assert!(contents(&mill.path("before")) == contents(&mill.path("after")));
}

#[test]
fn wrong_calls_are_errors_that_name_the_cause() {
    let recipe = Recipe::parse("{input: unread, steps: [scale]}", &[]).unwrap();
    let (x, y) = (table([("x", ints([1, 2]))]), table([("y", ints([3]))]));
    let twice = table([("x", ints([1])), ("x", ints([2]))]);
    let fitted = recipe.fit_batches(std::slice::from_ref(&x)).unwrap().fitted;
    for (error, says) in [
        (Recipe::parse("{input: a, steps: [scael]}", &[]).unwrap_err(), "`scale`"),
        (Recipe::parse("input: a", &[("day", "1")]).unwrap_err(), "no variable `day`"),
        (recipe.fit_batches(&[]).unwrap_err(), "no batches"),
        (recipe.fit_batches(&[x, y.clone()]).unwrap_err(), "batch 2 has other columns"),
        (fitted.apply(&y).unwrap_err(), "the batch has no column `x`"),
        (fitted.apply(&twice).unwrap_err(), "two columns named `x`"),
    ] {
        assert!(error.to_string().contains(says), "{error}");
    }
}
