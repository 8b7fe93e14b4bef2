//! Loan applications, with a credit bureau's special codes. The target is whether a loan defaulted.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow::error::ArrowError;

use crate::random::Random;

const ROWS: i64 = 5000;
/// 2025-01-01.
const FIRST_DAY: i32 = 20_089;
/// The bureau's codes for no file, and for a file with no arrears.
const NO_FILE: i64 = -9;
const NEVER: i64 = -7;

struct Loan {
    age: i64,
    /// Not always stated.
    income: Option<f64>,
    amount: f64,
    bureau_score: i64,
    months_since_arrears: i64,
    housing: &'static str,
    purpose: &'static str,
    /// Noise.
    branch: &'static str,
    defaulted: bool,
}

fn loan(random: &mut Random) -> Loan {
    let (age, standing) = ((21.0 + 50.0 * random.uniform() * random.uniform()) as i64, random.normal(0.0, 1.0));
    let income = (libm::exp(random.normal(10.5 + 0.1 * standing, 0.4)) / 100.0).round() * 100.0;
    let amount = (libm::exp(random.normal(9.0, 0.6)) / 100.0).round() * 100.0;
    let (has_file, had_arrears) = (random.chance(0.92), random.chance(if standing < 0.0 { 0.5 } else { 0.2 }));
    let (score, months) = (random.normal(680.0 + 50.0 * standing, 20.0) as i64, (60.0 * random.uniform()) as i64);
    let (housing, of_housing) = random.pick(&[(("own", -0.5), 3.0), (("rent", 0.3), 5.0), (("family", 0.0), 2.0)]);
    let purposes = [
        (("car", -0.3), 40.0),
        (("debts", 0.5), 30.0),
        (("home", -0.1), 29.0),
        (("boat", 0.0), 0.5),
        (("wedding", 0.0), 0.5),
    ];
    let (purpose, of_purpose) = random.pick(&purposes);
    let of_arrears = if had_arrears { 1.2 - 0.02 * months as f64 } else { 0.0 };
    let log_odds = -2.4 - 0.8 * standing + 2.0 * amount / income - 0.03 * (age - 30) as f64;
    Loan {
        income: random.gap(0.06, income),
        bureau_score: if has_file { score } else { NO_FILE },
        months_since_arrears: match (has_file, had_arrears) {
            (false, _) => NO_FILE,
            (true, false) => NEVER,
            (true, true) => months,
        },
        branch: random.pick(&[("north", 1.0), ("south", 1.0), ("online", 2.0)]),
        defaulted: random.chance(1.0 / (1.0 + libm::exp(-(log_odds + of_housing + of_purpose + of_arrears)))),
        age,
        amount,
        housing,
        purpose,
    }
}

pub fn generate(random: &mut Random) -> Result<RecordBatch, ArrowError> {
    let loans: Vec<Loan> = (0..ROWS).map(|_| loan(random)).collect();
    let ints = |of: fn(&Loan) -> i64| Arc::new(Int64Array::from_iter_values(loans.iter().map(of))) as ArrayRef;
    let floats = |of: fn(&Loan) -> Option<f64>| Arc::new(Float64Array::from_iter(loans.iter().map(of))) as ArrayRef;
    let texts = |of: fn(&Loan) -> &str| Arc::new(StringArray::from_iter_values(loans.iter().map(of))) as ArrayRef;
    let days = (0..ROWS).map(|row| FIRST_DAY + (row * 365 / ROWS) as i32);
    RecordBatch::try_from_iter([
        ("loan_id", Arc::new(Int64Array::from_iter_values(1..=ROWS)) as ArrayRef),
        ("applied", Arc::new(Date32Array::from_iter_values(days))),
        ("age", ints(|loan| loan.age)),
        ("income", floats(|loan| loan.income)),
        ("amount", floats(|loan| Some(loan.amount))),
        ("bureau_score", ints(|loan| loan.bureau_score)),
        ("months_since_arrears", ints(|loan| loan.months_since_arrears)),
        ("housing", texts(|loan| loan.housing)),
        ("purpose", texts(|loan| loan.purpose)),
        ("branch", texts(|loan| loan.branch)),
        ("defaulted", Arc::new(BooleanArray::from_iter(loans.iter().map(|loan| Some(loan.defaulted))))),
    ])
}
