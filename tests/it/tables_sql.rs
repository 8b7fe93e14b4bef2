//! `derive` and `filter`.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, RecordBatch};
use featmill::ErrorKind;
use featmill::kernels::random::word;

use crate::mill::{Mill, assert_close, floats, ints, names, numbers, strings, table, texts};

const NULL: f64 = f64::NAN;

fn rows() -> RecordBatch {
    table([
        ("n", ints([7, 0, -3])),
        ("N", ints([2, 0, 0])),
        ("x", Arc::new(Float64Array::from(vec![-0.0, f64::INFINITY, 4.0])) as ArrayRef),
        ("user", texts(["a", "", "12"])),
        ("y", ints([0, 1, 0])),
    ])
}

fn derive(sql: &str) -> String {
    format!("target: y\nsteps:\n- derive:\n    columns:\n      made: {sql:?}")
}

#[test]
fn numbers_follow_the_documented_rules() {
    let mill = Mill::new(&rows());
    for (sql, want) in [
        ("n / N", [3.5, NULL, NULL]),
        ("n % N", [1.0, NULL, NULL]),
        ("ln(n) > 0", [1.0, NULL, NULL]),
        ("coalesce(sqrt(n) / N, -1)", [7f64.sqrt() / 2.0, -1.0, -1.0]),
        ("x IS NULL", [0.0, 1.0, 0.0]),
        ("-x >= 0", [1.0, NULL, 0.0]),
        ("(n > 0) + (N > 0) * 2", [3.0, 0.0, 0.0]),
        ("n AND N", [1.0, 0.0, 0.0]),
        ("POWER(n, 2) + log(2, 8)", [52.0, 3.0, 12.0]),
        ("TRY_CAST(user AS INT)", [NULL, NULL, 12.0]),
        ("length(coalesce(user, 'none'))", [1.0, 4.0, 2.0]),
        ("CASE WHEN user LIKE '1%' THEN CAST(user AS DOUBLE) END", [NULL, NULL, 12.0]),
        ("round(greatest(n, 1) / 3, 1)", [2.3, 0.3, 0.3]),
        ("extract(year FROM DATE '2026-03-04') + n", [2033.0, 2026.0, 2023.0]),
        ("1", [1.0; 3]),
    ] {
        println!("{sql}");
        assert_close(&numbers(&mill.features(&derive(sql)), "made"), &want);
    }
}

#[test]
fn later_entries_see_earlier_ones_and_a_rewrite_keeps_its_place() {
    let got =
        Mill::new(&rows()).features("steps:\n- derive: {columns: {n: n + 1, big: n > 1, user: upper(user) || big}}");
    assert_eq!(names(&got), ["n", "N", "x", "user", "y", "big"]);
    assert_eq!(strings(&got, "user"), ["A1", "", "120"]);
}

#[test]
fn wrong_sql_is_refused_at_its_place_before_any_row_is_read() {
    let mill = Mill::new(&rows());
    let (chain, brackets) = (vec!["n"; 4000].join("+"), format!("{}n{}", "(".repeat(500), ")".repeat(500)));
    let doubling = format!("{}x{}", "coalesce(".repeat(40), ", x)".repeat(40));
    for (sql, says) in [
        ("n +", "does not parse"),
        ("n n", "does not parse"),
        ("X + 1", "did you mean `x`"),
        ("random()", "run to run"),
        ("current_date", "run to run"),
        ("sum(n)", "aggregate"),
        ("lag(n) OVER ()", "window"),
        ("n IN (SELECT 1)", "subquery"),
        ("log(n)", "log10"),
        ("n ^ 2", "power"),
        ("sqr(n)", "`sqrt`"),
        ("y * 2", "own target"),
        ("n + CAST('twelve' AS INT)", "twelve"),
        ("9223372036854775807 + 1", "Overflow"),
        ("user - x", "cannot be used"),
        (&chain, "limit of 100"),
        (&brackets, "limit of 100"),
        (&doubling, "limit of 50000"),
    ] {
        let planned = mill.recipe(&derive(sql)).and_then(|recipe| featmill::commands::plan(&recipe, &mill.runner));
        let error = planned.err().unwrap_or_else(|| panic!("{sql} was accepted"));
        let problem = &error.problems[0];
        assert!(error.kind == ErrorKind::Recipe && problem.message.contains(says), "{}", problem.message);
        assert_eq!(problem.place.as_ref().unwrap().line, 5);
    }
    assert_close(&numbers(&mill.features(&derive(&vec!["n"; 100].join("+"))), "made"), &[700.0, 0.0, -300.0]);
}

#[test]
fn overflow_counts_only_in_live_rows() {
    let values: Vec<i64> = (0..3000).map(|row| (word(1, row) >> (1 + row % 5)) as i64).collect();
    let sound: Vec<i64> = values.iter().filter_map(|n| n.checked_mul(3)).collect();
    let mill = Mill::new(&table([("n", ints(values.clone()))]));
    let step = "- derive: {columns: {big: n * 3}}";
    let error = mill.refusal(&format!("steps:\n{step}"));
    let says = format!("derive: {} values of `big` (such as `Overflow", values.len() - sound.len());
    assert!(error.kind == ErrorKind::Data && error.to_string().contains(&says), "{error}");
    let got = mill.features(&format!("steps:\n- filter: {{where: n <= {}}}\n{step}", i64::MAX / 3));
    assert_eq!(crate::mill::column(&got, "big"), &ints(sound));
}

#[test]
fn an_integer_that_is_only_computed_with_may_come_as_a_float() {
    let (mill, new) = (Mill::new(&table([("n", ints([1, 2]))])), table([("n", floats([2.5]))]));
    let applied = |sql: &str| {
        let fit = mill.train(&format!("steps:\n- derive: {{columns: {{n: {sql:?}}}}}")).unwrap();
        mill.apply(&fit.fitted, &new).map(|rows| numbers(&rows, "n")[0]).map_err(|error| error.kind)
    };
    assert_eq!([applied("(n + 1) / 2"), applied("n > 2")], [Ok(1.75), Ok(1.0)]);
    assert_eq!([applied("n + 1"), applied("CAST(n AS VARCHAR) = '2'")], [Err(ErrorKind::Data); 2]);
}

#[test]
fn a_filter_reaches_applied_rows_only_when_asked() {
    let mill = Mill::new(&rows());
    for (at_apply, kept) in [(false, 3), (true, 1)] {
        let fit = mill.train(&format!("steps:\n- filter: {{where: x > 0, at_apply: {at_apply}}}")).unwrap();
        assert_eq!((fit.written[0].rows, mill.apply(&fit.fitted, &rows()).unwrap().num_rows()), (1, kept));
    }
}
