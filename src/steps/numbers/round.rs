use crate::arrays::map_numbers;
use crate::steps::prelude::*;

/// From here on, every float is a whole number.
const WHOLE: f64 = (1u64 << 52) as f64;

/// Drops precision that is only noise, such as the cents of an income. Rewrites each column as Float64.
///
/// ```yaml
/// - round: {columns: [weight], multiple: 5, mode: down}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Round {
    /// Decimal places to keep; 0 by default. −2 rounds to hundreds.
    #[schemars(range(min = -22, max = 22))]
    digits: Option<i32>,
    /// Rounds to the multiples of this, in place of `digits`.
    multiple: Option<f64>,
    /// `nearest` sends halves to the even neighbour; `down` goes towards minus infinity, and `truncate` towards zero.
    mode: Mode,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Mode {
    #[default]
    Nearest,
    Down,
    Truncate,
}

impl Step for Round {
    fn signature(&self) -> Signature {
        Signature::on_numbers().rewrites(Kind::Numeric)
    }

    fn check(&self) -> Result<()> {
        let refuse = |message| Err(Error::recipe(message).in_option("multiple"));
        match (self.digits, self.multiple) {
            (Some(_), Some(_)) => refuse("give `digits` or `multiple`, not both"),
            (_, Some(multiple)) if multiple <= 0.0 => refuse("`multiple` must be above 0"),
            _ => Ok(()),
        }
    }
}

impl ColumnStep for Round {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let ten_to = |power: i32| (0..power).fold(1.0, |product, _| product * 10.0);
        let digits = self.digits.unwrap_or(0);
        let (times, over) = self.multiple.map_or((ten_to(-digits), ten_to(digits)), |multiple| {
            let mut fractions = (0..16).map(ten_to).map(|over| ((multiple * over).round(), over));
            fractions.find(|(times, over)| times / over == multiple).unwrap_or((multiple, 1.0))
        });
        let rounded = Node::numbers(Rounded { times, over, mode: self.mode }, [column.number()?]);
        fit.rewrite(column, rounded, Kind::Numeric);
        Ok(())
    }
}

/// To the multiples of `times / over`. As a fraction, three tenths come out as 0.3 and not as 3 × 0.1.
#[derive(Serialize, Deserialize)]
struct Rounded {
    times: f64,
    over: f64,
    mode: Mode,
}

#[typetag::serde(name = "round")]
impl Op for Rounded {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (values, Self { times, over, mode }) = (block.floats(0), self);
        let (times, over) = (*times, *over);
        let value = move |units: f64| units * times / over;
        let nearest = move |x: f64| (x * over / times).round_ties_even();
        // The floor of 0.29 × 100 is 28, so start from the nearest, and step back if that is above.
        let down = move |x: f64| nearest(x) - if value(nearest(x)) > x { 1.0 } else { 0.0 };
        let result = move |x: f64, units: f64| if units.abs() < WHOLE { value(units) + 0.0 } else { x };
        Ok(match mode {
            Mode::Nearest => map_numbers(values, move |x| result(x, nearest(x))),
            Mode::Down => map_numbers(values, move |x| result(x, down(x))),
            Mode::Truncate => map_numbers(values, move |x| result(x, down(x.abs()).copysign(x))),
        })
    }
}
