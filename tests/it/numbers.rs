//! The steps on numbers, against hand arithmetic.

use featmill::ErrorKind;
use featmill::commands;
use featmill::kernels::random::uniform;

use crate::mill::*;

const NAN: f64 = f64::NAN;

#[test]
fn clip_and_scale_follow_their_formulas() {
    let x = [-2.0, 0.0, 2.0, 4.0, 16.0, NAN];
    assert_close(&of_x("clip: {min: -1, max: 3}", &x, "x"), &[-1.0, 0.0, 2.0, 3.0, 3.0, NAN]);
    assert_close(&of_x("clip: {quantiles: [0.125, 0.875]}", &x, "x"), &[-1.0, 0.0, 2.0, 4.0, 10.0, NAN]);
    for (method, centre, divisor) in [
        ("standard", 4.0, 40f64.sqrt()),
        ("mean", 4.0, 18.0),
        ("minmax", -2.0, 18.0),
        ("maxabs", 0.0, 16.0),
        ("robust", 2.0, 4.0),
    ] {
        assert_close(&of_x(&format!("scale: {{method: {method}}}"), &x, "x"), &x.map(|x| (x - centre) / divisor));
    }
    assert_eq!(of_x("scale", &[0.1; 3], "x"), [0.0; 3]);
}

#[test]
fn rounding_gives_the_decimals_that_a_person_would_write() {
    assert_eq!(of_x("round", &[0.5, 1.5, -2.5, 1e300], "x"), [0.0, 2.0, -2.0, 1e300]);
    assert_eq!(of_x("round: {digits: 2, mode: down}", &[0.29, 1.239, -0.291, 1e308], "x"), [0.29, 1.23, -0.3, 1e308]);
    assert_eq!(of_x("round: {multiple: 0.1, mode: truncate}", &[0.3, 0.39, -0.79], "x"), [0.3, 0.3, -0.7]);
    assert_eq!(of_x("round: {digits: -2}", &[149.0, 250.0], "x"), [100.0, 200.0]);
    assert_close(&of_x("binarize: {threshold: 1}", &[1.0, 1.5, NAN], "x_flag"), &[0.0, 1.0, NAN]);
}

#[test]
fn rows_are_normalized_over_their_present_values() {
    let mill = Mill::new(&table([
        ("a", floats([3.0, 0.0, -2.0, 3e200, 3e-200])),
        ("b", floats([-4.0, 0.0, NAN, 4e200, 4e-200])),
    ]));
    for (norm, share) in [("l1", 3.0 / 7.0), ("l2", 0.6), ("max", 0.75)] {
        let got = mill.features(&format!("steps: [normalize: {{norm: {norm}}}]"));
        assert_close(&numbers(&got, "a"), &[share, 0.0, -1.0, share, share]);
    }
}

#[test]
fn values_outside_a_domain_are_null_and_counted() {
    let x = [100.0, 0.0, -1.0, NAN];
    assert_close(&of_x("transform: {function: log}", &x, "x"), &[100f64.ln(), NAN, NAN, NAN]);
    assert_close(&of_x("transform: {function: log1p}", &x, "x"), &[101f64.ln(), 0.0, NAN, NAN]);
    assert_close(&of_x("transform: {function: log10}", &x, "x"), &[2.0, NAN, NAN, NAN]);
    assert_close(&of_x("transform: {function: sqrt}", &x, "x"), &[10.0, 0.0, NAN, NAN]);
    let fit = Mill::new(&table([("x", floats(x))])).train("steps: [transform: {function: log}]").unwrap();
    assert!(fit.warnings.iter().any(|warning| warning.contains("2 values of `x`")), "{:?}", fit.warnings);
}

#[test]
fn lambda_is_the_likeliest_on_all_rows() {
    let bend = |x: f64, power: f64, signed: bool| match (signed, x < 0.0) {
        (false, _) => (x.powf(power) - 1.0) / power,
        (true, false) => ((x + 1.0).powf(power) - 1.0) / power,
        (true, true) => (1.0 - (1.0 - x).powf(2.0 - power)) / (2.0 - power),
    };
    for (function, shift, sign) in
        [("box_cox", 0.0, 1.0), ("yeo_johnson", -2.0, 1.0), ("yeo_johnson", 0.0, 1.0), ("yeo_johnson", 0.0, -1.0)]
    {
        let x: Vec<f64> =
            (0..3000).map(|row| shift + sign * (1.0 + uniform(1, row) + uniform(2, row)).powi(3) / 3.0).collect();
        let fit = Mill::new(&table([("x", floats(x.clone()))]))
            .train(&format!("steps: [transform: {{function: {function}}}]"))
            .unwrap();
        let (lambda, signed) = (fit.fitting.steps[0].learned["x"]["lambda"].as_f64().unwrap(), function != "box_cox");
        let bent = |power| x.iter().map(move |&x| bend(x, power, signed));
        let logs: f64 = x.iter().map(|&x| if signed { x.abs().ln_1p().copysign(x) } else { x.ln() }).sum();
        let likelihood = |power: f64| {
            let mean = bent(power).sum::<f64>() / 3000.0;
            (power - 1.0) * logs - 1500.0 * bent(power).map(|y| (y - mean).powi(2)).sum::<f64>().ln()
        };
        assert!(likelihood(lambda) > likelihood(lambda - 1e-5).max(likelihood(lambda + 1e-5)), "{function}: {lambda}");
        assert_close(&numbers(&joined(&fit.written[0]), "x"), &bent(lambda).collect::<Vec<_>>());
    }
}

#[test]
fn ranks_interpolate_and_share_ties() {
    let (training, new) =
        (table([("x", floats([0.0, 2.0, 2.0, 4.0, 8.0]))]), table([("x", floats([-1.0, 1.0, 2.0, 3.0, 9.0, NAN]))]));
    let (_, ranks) = fit_and_apply("steps: [transform: {function: rank}]", &training, &new);
    assert_close(&numbers(&ranks, "x"), &[0.0, 0.125, 0.375, 0.625, 1.0, NAN]);
    let normal = of_x("transform: {function: normal}", &[1e-9, 2e-9, 3e-9, 4e-9, 5e-9], "x");
    assert_close(&normal[..4], &[-5.199_337_582_192_817, -0.674_489_750_196_081_7, 0.0, 0.674_489_750_196_081_7]);
}

#[test]
fn pairs_and_terms_are_named_in_order() {
    let mill = Mill::new(&table([("a", floats([2.0, 0.0])), ("b", ints([3, 5]))]));
    let got = mill.features("steps: [arithmetic: {columns: [b, a]}, polynomial: {columns: [a, b], degree: 3}]");
    let want = [
        ("b_plus_a", [5.0, 5.0]),
        ("b_minus_a", [1.0, 5.0]),
        ("b_times_a", [6.0, 0.0]),
        ("b_over_a", [1.5, NAN]),
        ("a_pow2", [4.0, 0.0]),
        ("a_times_b", [6.0, 0.0]),
        ("b_pow2", [9.0, 25.0]),
        ("a_pow3", [8.0, 0.0]),
        ("a_pow2_times_b", [12.0, 0.0]),
        ("a_times_b_pow2", [18.0, 0.0]),
        ("b_pow3", [27.0, 125.0]),
    ];
    assert_eq!(names(&got)[2..], want.map(|(name, _)| name));
    want.iter().for_each(|(name, values)| assert_close(&numbers(&got, name), values));
}

#[test]
fn the_best_pair_is_the_one_behind_the_target() {
    let draws = |salt| (0..1000).map(move |row| uniform(salt, row) - 0.5);
    let y = ints(draws(1).zip(draws(3)).map(|(a, c)| i64::from(a > c)));
    let rows = table([("a", floats(draws(1))), ("b", floats(draws(2))), ("c", floats(draws(3))), ("y", y)]);
    let got = Mill::new(&rows).features("target: y\nsteps: [arithmetic: {columns: [a, b, c], best: 1}]");
    assert_eq!(names(&got)[4..], ["a_minus_c"]);
}

#[test]
fn row_statistics_cover_the_present_values() {
    let rows = table([
        ("a", floats([-1.0, 0.1, NAN, 2.0])),
        ("b", floats([0.0, 0.1, NAN, NAN])),
        ("c", floats([4.0, 0.1, NAN, 4.0])),
    ]);
    let got = Mill::new(&rows).features("steps: [row_stats]");
    for (stat, want) in [
        ("missing", [0.0, 0.0, 3.0, 1.0]),
        ("zeros", [1.0, 0.0, 0.0, 0.0]),
        ("positives", [1.0, 3.0, 0.0, 2.0]),
        ("negatives", [1.0, 0.0, 0.0, 0.0]),
        ("sum", [3.0, 0.3, NAN, 6.0]),
        ("mean", [1.0, 0.1, NAN, 3.0]),
        ("variance", [14.0 / 3.0, 0.0, NAN, 1.0]),
        ("min", [-1.0, 0.1, NAN, 2.0]),
        ("max", [4.0, 0.1, NAN, 4.0]),
        ("skewness", [6.0 / (14f64 / 3.0).powf(1.5), NAN, NAN, 0.0]),
        ("kurtosis", [-1.5, NAN, NAN, -2.0]),
    ] {
        assert_close(&numbers(&got, &format!("row_{stat}")), &want);
    }
}

#[test]
fn too_many_columns_are_refused_before_any_row_is_read() {
    let all: Vec<String> = (0..300).map(|index| format!("x{index}")).collect();
    let mill = Mill::new(&table(all.iter().map(|name| (name.as_str(), ints([1])))));
    for (step, count) in [
        ("arithmetic: {columns: {match: x*}}", "179400"),
        ("polynomial: {columns: {match: x*}, degree: 3}", "4590250"),
        ("polynomial: {columns: {match: x*}, degree: 32}", "over 10^15"),
        ("cross: {columns: {match: x*}, size: 3}", "4455100"),
        ("ordinal: {columns: [x0], order: shuffled, shuffles: 100001}", "100001"),
    ] {
        let error = commands::plan(&mill.recipe(&format!("steps: [{step}]")).unwrap(), &mill.runner).err().expect(step);
        assert!(error.kind == ErrorKind::Recipe && error.to_string().contains(count), "{step}: {error}");
    }
}
