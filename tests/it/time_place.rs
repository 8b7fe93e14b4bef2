//! Calendar parts, elapsed time and coordinates.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit};
use featmill::ErrorKind;

use crate::mill::{Mill, assert_close, floats, names, numbers, strings, table, texts};

const NAN: f64 = f64::NAN;

fn times(spelled: &[&str], data_type: DataType) -> ArrayRef {
    let spelled: ArrayRef = Arc::new(StringArray::from(spelled.to_vec()));
    cast(&spelled, &data_type).unwrap()
}

fn mill() -> Mill {
    let instants = ["2025-03-30T00:30:00Z", "2025-03-30T01:30:00Z", "1969-12-31T23:59:59.5Z", ""];
    Mill::new(&table([
        ("t", times(&instants, DataType::Timestamp(TimeUnit::Millisecond, Some("Europe/Berlin".into())))),
        ("d", times(&["2021-01-03", "2024-12-30", "1970-01-01", "2024-02-29"], DataType::Date32)),
        ("lat", floats([57.64911, 90.0, 0.0, 90.5])),
        ("lon", floats([10.40744, 180.0, -179.0, 0.0])),
        ("k", texts(["a", "b", "", "d"])),
    ]))
}

#[test]
fn parts_follow_the_columns_zone_unless_another_is_named() {
    let got = mill().features("steps: [time_parts: {parts: [year, week, hour, is_weekend], cyclic: true}]");
    assert_close(&numbers(&got, "t_hour"), &[1.0, 3.0, 0.0, NAN]);
    assert_close(&numbers(&got, "t_hour_cos"), &[15f64.to_radians().cos(), 0.5f64.sqrt(), 1.0, NAN]);
    assert_close(&numbers(&got, "d_week"), &[53.0, 1.0, 1.0, 9.0]);
    assert_close(&numbers(&got, "d_is_weekend"), &[1.0, 0.0, 0.0, 0.0]);
    let got = mill().features("steps: [time_parts: {parts: [day, minute], zone: '-05:45'}]");
    assert_close(&numbers(&got, "t_minute"), &[45.0, 45.0, 14.0, NAN]);
    assert_close(&numbers(&got, "t_day"), &[29.0, 29.0, 31.0, NAN]);
    assert_close(&numbers(&got, "d_day"), &[3.0, 30.0, 1.0, 29.0]);
}

#[test]
fn a_date_and_a_timestamp_can_be_subtracted() {
    let got = mill().features("steps: [time_diff: {from: d, to: t, unit: seconds, keep_source: false}]");
    assert_close(&numbers(&got, "t_minus_d")[1..], &[90.0 * 86_400.0 + 5400.0, -0.5, NAN]);
    assert_eq!(names(&got), ["lat", "lon", "k", "t_minus_d"]);
}

#[test]
fn places_reach_the_poles_and_cross_the_date_line() {
    let recipe = "steps:\n- geohash: {lat: lat, lon: lon, precision: 11}\n- distance: {from: [lat, lon], to: [0, 179]}\n\
                  - distance: {from: [lat, lon], to: [1, 179], method: manhattan, name: streets}";
    let (got, degree) = (mill().features(recipe), 6371.0088f64.to_radians());
    assert_eq!([0, 1, 3].map(|row| strings(&got, "geohash")[row].clone()), ["u4pruydqqvj", "zzzzzzzzzzz", ""]);
    assert_close(&numbers(&got, "distance_km")[1..], &[90.0 * degree, 2.0 * degree, NAN]);
    assert_close(&numbers(&got, "streets")[2..], &[(1.0 + 2.0 * 0.5f64.to_radians().cos()) * degree, NAN]);
    assert!(mill().train(recipe).unwrap().warnings[0].contains("out of range"));
}

#[test]
fn any_column_can_be_counted() {
    let got = mill().features("steps: [rolling: {columns: k, time: d, window: 9999w, stats: count}]");
    assert_close(&numbers(&got, "k_count_9999w"), &[0.0, 2.0, 0.0, 1.0]);
}

#[test]
fn wrong_options_are_recipe_errors_that_give_the_choices() {
    let mill = mill();
    for (step, cause) in [
        ("time_parts: {zone: Europe/Olso}", "`Europe/Oslo`?"),
        ("time_parts: {parts: [fortnight]}", "day_of_year"),
        ("time_parts: {columns: k}", "not dates or timestamps"),
        ("lag: {columns: lat, time: t, periods: [1mo]}", "s, m, h, d or w"),
        ("lag: {columns: lat, time: t, periods: [0]}", "does not look back"),
        ("lag: {columns: lat, time: t, periods: [0d]}", "does not look back"),
        ("lag: {columns: lat, time: k}", "dates, timestamps or numbers"),
        ("rolling: {columns: lat, time: d, window: 36h}", "whole days"),
        ("rolling: {columns: lat, time: lon, window: 1d}", "dates or timestamps"),
        ("rolling: {columns: k, time: t, window: 2}", "not numbers"),
        ("distance: {from: [lat, lon], to: [121, 31]}", "latitude from -90 to 90"),
    ] {
        let error = mill.refusal(&format!("steps:\n- {step}"));
        assert!(error.kind == ErrorKind::Recipe && error.to_string().contains(cause), "{step}: {error}");
    }
}
