//! Numbers with decimal commas, thousands separators, currency signs and percent.

use crate::io::input::DecimalMark;

/// Longer signs come before those that they contain.
const CURRENCIES: [&str; 30] = [
    "US$", "R$", "A$", "C$", "HK$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "₱", "元", "USD",
    "EUR", "GBP", "CHF", "JPY", "CNY", "SEK", "kr.", "kr", "zł", "Kč",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bare,
    Percent,
    Currency(&'static str),
}

/// A cell without its sign and unit.
pub struct Written<'a> {
    body: &'a str,
    pub negative: bool,
    plus: bool,
    pub unit: Unit,
}

/// A number as Rust would spell it.
#[derive(PartialEq)]
pub struct Number {
    pub text: String,
    /// Written without a fraction, an exponent or percent.
    pub is_whole: bool,
    /// Digits that are more likely to name something than to count it: `00123`, or a telephone number.
    pub is_code: bool,
}

/// A cell's value under the first decimal mark that gives it one.
pub fn any_number(cell: &str) -> Option<f64> {
    let written = Written::new(cell)?;
    written.read(DecimalMark::Point).or_else(|| written.read(DecimalMark::Comma)).map(|number| number.float())
}

impl<'a> Written<'a> {
    pub fn new(cell: &'a str) -> Option<Self> {
        let mut written = Self { body: cell.trim(), negative: false, plus: false, unit: Unit::Bare };
        let is_bare =
            |body: &str| body.starts_with(|c: char| c.is_ascii_digit()) && body.ends_with(|c: char| c.is_ascii_digit());
        if is_bare(written.body) {
            return Some(written);
        }
        written.take_sign();
        written.take_unit();
        // Accounts write a loss as (5.00) or 5.00-, while (5) and 5- are more often a footnote and a range.
        if !written.negative && (written.unit != Unit::Bare || written.body.contains(['.', ',', '$', '€', '£', '%']))
        {
            let bracketed = written.body.strip_prefix('(').and_then(|body| body.strip_suffix(')'));
            if let Some(body) = bracketed.or(written.body.strip_suffix('-')) {
                (written.body, written.negative) = (body.trim(), true);
                written.take_unit();
            }
        }
        written.take_sign();
        (written.body.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') || written.is_infinite())
            .then_some(written)
    }

    fn take_sign(&mut self) {
        if self.negative || self.plus {
        } else if let Some(body) = self.body.strip_prefix(['-', '−']) {
            (self.body, self.negative) = (body, true);
        } else if let Some(body) = self.body.strip_prefix('+') {
            (self.body, self.plus) = (body, true);
        }
    }

    fn take_unit(&mut self) {
        if self.unit != Unit::Bare
            || self.body.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
        {
            return;
        }
        let without = |sign: &'static str| {
            let body = self.body.strip_prefix(sign).or_else(|| self.body.strip_suffix(sign))?;
            // Letters that touch digits, as in EUR7, make a code.
            let stands_apart = body.trim().len() < body.len() || !sign.bytes().all(|byte| byte.is_ascii_alphabetic());
            stands_apart.then(|| (body.trim(), Unit::Currency(sign)))
        };
        let percent = self.body.strip_suffix('%').map(|body| (body.trim(), Unit::Percent));
        if let Some(found) = percent.or_else(|| CURRENCIES.into_iter().find_map(without)) {
            (self.body, self.unit) = found;
        }
    }

    pub fn is_infinite(&self) -> bool {
        self.unit == Unit::Bare && ["inf", "infinity"].iter().any(|word| word.eq_ignore_ascii_case(self.body))
    }

    pub fn is_zero(&self) -> bool {
        self.body.bytes().all(|byte| matches!(byte, b'0' | b'.' | b','))
    }

    pub fn has_comma(&self) -> bool {
        self.body.contains(',')
    }

    /// `None` if it is no number with this decimal mark.
    pub fn read(&self, mark: DecimalMark) -> Option<Number> {
        let mut text = String::with_capacity(self.body.len() + 6);
        text.extend(self.negative.then_some('-'));
        if self.is_infinite() {
            return Some(Number { text: text + "inf", is_whole: false, is_code: false });
        }
        let (mantissa, exponent) = split(self.body, |byte| byte | 0x20 == b'e');
        let (whole, fraction) = split(mantissa, |byte| byte == mark.byte());
        // Nobody prices in thousandths of a dollar or pound with a decimal comma.
        let is_price = matches!(self.unit, Unit::Currency("$" | "US$" | "£" | "¥" | "￥" | "₹"));
        if mark == DecimalMark::Comma && is_price && fraction.is_some_and(|digits| digits.len() == 3) {
            return None;
        }
        if whole.is_empty() && fraction.is_none_or(str::is_empty) || !fraction.is_none_or(is_digits) {
            return None;
        }
        if is_digits(whole) {
            text.push_str(whole);
        } else if exponent.is_none() && is_grouped(whole, mark) {
            text.extend(whole.chars().filter(char::is_ascii_digit));
        } else {
            return None;
        }
        if let Some(digits) = fraction {
            text.push('.');
            text.push_str(digits);
        }
        // Moving the point rounds once, where dividing by 100 would round twice.
        let shift = if self.unit == Unit::Percent { -2 } else { 0 };
        let power = exponent.map_or(Some(0), |digits| digits.parse::<i16>().ok())?.checked_add(shift)?;
        if power != 0 {
            text = format!("{text}e{power}");
        }
        let is_whole = fraction.is_none() && exponent.is_none() && shift == 0;
        let is_code = whole.len() > 1 && whole.starts_with('0') || is_whole && self.plus && whole.len() >= 8;
        let number = Number { text, is_whole, is_code };
        (power <= 0 && whole.len() < 300 || number.float().is_finite()).then_some(number)
    }
}

impl Number {
    pub fn float(&self) -> f64 {
        let value = self.text.parse().unwrap_or(f64::NAN);
        // The integer -0 is 0.
        if self.is_whole { value + 0.0 } else { value }
    }

    /// `None` unless it is whole, however that is spelled.
    pub fn integer(&self) -> Option<i128> {
        let (whole, fraction) = split(&self.text, |byte| byte == b'.');
        let exact =
            whole.parse().ok().filter(|_| fraction.is_none_or(|digits| digits.bytes().all(|digit| digit == b'0')));
        exact.or_else(|| Some(self.float()).filter(|x| x.fract() == 0.0 && x.abs() < 2f64.powi(53)).map(|x| x as i128))
    }
}

fn split(text: &str, at: impl Fn(u8) -> bool) -> (&str, Option<&str>) {
    text.bytes().position(at).map_or((text, None), |index| (&text[..index], Some(&text[index + 1..])))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1,234,567`, or India's `12,34,567`.
fn is_grouped(whole: &str, mark: DecimalMark) -> bool {
    let other_mark = char::from(mark.other().byte());
    let is_separator = |c: &char| *c == other_mark || [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'].contains(c);
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()).filter(is_separator) else { return false };
    let has_groups_of = |size: usize| {
        let mut groups = whole.split(separator);
        groups.next().is_some_and(|first| (1..=size).contains(&first.len()) && !first.starts_with('0'))
            && groups.next_back().is_some_and(|last| last.len() == 3)
            && groups.all(|group| group.len() == size)
    };
    whole.split(separator).all(is_digits) && (has_groups_of(3) || separator == ',' && has_groups_of(2))
}
