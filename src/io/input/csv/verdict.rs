//! Decides a column's type, and how to read its doubtful cells, from the evidence of every file.

use std::path::Path;

use arrow::datatypes::{DataType, TimeUnit};
use itertools::Itertools;

use super::{Plan, Settings};
use crate::io::input::limits::excerpt;
use crate::io::input::spelling::{DateOrder, Evidence, Example, Family, Spelling};
use crate::io::input::{ColumnType, DecimalMark};
use crate::{Error, Result};

/// What one file shows of a column.
pub struct Witness<'a> {
    pub path: &'a Path,
    pub evidence: &'a Evidence,
    pub is_comma_separated: bool,
    /// The only decimal mark that the file's columns of numbers plainly use.
    pub usual_mark: Option<DecimalMark>,
}

pub struct Verdict {
    pub data_type: DataType,
    /// One for each witness.
    pub spellings: Vec<Spelling>,
    /// What `apply` should remember.
    pub mark: Option<DecimalMark>,
    pub order: Option<DateOrder>,
    pub warning: Option<String>,
}

impl Verdict {
    fn of(data_type: DataType) -> Self {
        Self { data_type, spellings: Vec::new(), mark: None, order: None, warning: None }
    }
}

pub fn usual_mark(columns: &[Evidence]) -> Option<DecimalMark> {
    let numeric =
        columns.iter().filter(|column| column.numbers.count == column.values && column.numbers.are_quantities());
    numeric.filter_map(|column| only(&column.numbers.marks())).all_equal_value().ok()
}

fn only<T: Copy>(choices: &[T]) -> Option<T> {
    choices.iter().copied().exactly_one().ok()
}

pub fn decide(plan: &Plan, witnesses: &[Witness], settings: &Settings) -> Result<Verdict> {
    let mut all = Evidence::default();
    witnesses.iter().for_each(|witness| all.merge(witness.evidence));
    let column = Column { plan, witnesses, settings, all };
    let family = plan.rules.family.unwrap_or_else(|| column.infer_family());
    if family != Family::Text
        && let Some((witness, word)) = column.first(|evidence| evidence.words.first())
    {
        let (what, option) = match family {
            Family::Number => ("a number", ""),
            Family::Time => ("a date", "`date_format` can say how dates are spelled, and "),
            _ => ("true or false", ""),
        };
        return Err(column.fault(
            witness,
            word,
            &format!("is not {what}; {option}`missing` can list it as a missing value"),
        ));
    }

    match family {
        Family::Number => column.numbers(),
        Family::Time => column.times(),
        Family::Flag => Ok(Verdict::of(DataType::Boolean)),
        Family::Text => Ok(Verdict {
            warning: plan.rules.family.is_none().then(|| column.why_text()).flatten(),
            ..Verdict::of(DataType::Utf8)
        }),
    }
}

struct Column<'a> {
    plan: &'a Plan,
    witnesses: &'a [Witness<'a>],
    settings: &'a Settings<'a>,
    all: Evidence,
}

impl Column<'_> {
    fn infer_family(&self) -> Family {
        let Evidence { values, numbers, times, flags, formatted, .. } = &self.all;
        let each = |holds: fn(&Evidence) -> bool| self.witnesses.iter().all(|witness| holds(witness.evidence));
        match *values {
            0 => Family::Text,
            values if *formatted == values => Family::Time,
            values
                if numbers.count == values
                    && numbers.are_quantities()
                    && numbers.share_a_unit()
                    && each(|file| !file.numbers.marks().is_empty()) =>
            {
                Family::Number
            }
            values if times.count == values && each(|file| !file.times.orders().is_empty()) => Family::Time,
            values if *flags == values => Family::Flag,
            _ => Family::Text,
        }
    }

    fn first(&self, example: impl Fn(&Evidence) -> Option<&Example>) -> Option<(&Witness<'_>, &Example)> {
        self.witnesses.iter().find_map(|witness| Some((witness, example(witness.evidence)?)))
    }

    fn fault(&self, witness: &Witness, example: &Example, what: &str) -> Error {
        let (path, name, cell) = (witness.path.display(), &self.plan.name, excerpt(&example.cell));
        Error::data(format!("{path}: line {}: {cell} in column `{name}` {what}", example.line))
    }

    fn numbers(&self) -> Result<Verdict> {
        let mut verdict = Verdict { mark: only(&self.all.numbers.marks()), ..Verdict::of(DataType::Null) };
        let mut is_fractional = false;
        for witness in self.witnesses {
            let numbers = &witness.evidence.numbers;
            let mark = match (only(&numbers.marks()), &witness.evidence.doubtful) {
                (Some(mark), _) => mark,
                (None, None) => DecimalMark::Point,
                (None, Some(example)) => {
                    let hint = "has two readings; set `decimal` to \".\" or \",\"";
                    let mark = self.settle_mark(witness).ok_or_else(|| self.fault(witness, example, hint))?;
                    verdict.mark.get_or_insert(mark);
                    mark
                }
            };
            is_fractional |= numbers.fractional[mark as usize];
            verdict.spellings.push(Spelling { mark: Some(mark), ..Spelling::default() });
        }
        let whole =
            if self.all.numbers.above_int64 && !self.all.numbers.negative { DataType::UInt64 } else { DataType::Int64 };
        verdict.data_type = match &self.plan.data_type {
            Some(known) if known.is_integer() && self.plan.any_number && is_fractional => DataType::Float64,
            Some(known) if self.plan.any_number && known.is_integer() => whole,
            Some(known) if self.plan.any_number && !known.is_floating() => DataType::Float64,
            Some(known) => known.clone(),
            None if is_fractional => DataType::Float64,
            None => whole,
        };
        Ok(verdict)
    }

    /// For a file in which every number, like `1,234`, can be read with either mark.
    fn settle_mark(&self, witness: &Witness) -> Option<DecimalMark> {
        let numbers = &witness.evidence.numbers;
        if numbers.marks().is_empty() {
            return self.settings.options.decimal;
        }
        let written = if numbers.has_comma { DecimalMark::Comma } else { DecimalMark::Point };
        let is_declared_whole = self.settings.options.types.get(&self.plan.name) == Some(&ColumnType::Int);
        let is_both = numbers.fractional == [true; 2];
        (self.settings.options.decimal)
            .or((witness.is_comma_separated && !numbers.has_comma).then_some(DecimalMark::Point))
            .or(only(&self.all.numbers.marks()))
            .or(self.plan.spelling.mark)
            .or(witness.usual_mark.filter(|usual| *usual == written || witness.is_comma_separated))
            .or((is_declared_whole && !is_both).then_some(written.other()))
    }

    fn times(&self) -> Result<Verdict> {
        let times = &self.all.times;
        let mut verdict = Verdict { order: only(&times.orders()), ..Verdict::of(DataType::Null) };
        for witness in self.witnesses {
            let orders = witness.evidence.times.orders();
            let order =
                only(&orders).or(verdict.order).or(self.plan.spelling.order.filter(|fitted| orders.contains(fitted)));
            if let (None, Some(example)) = (order, &witness.evidence.doubtful)
                && self.all.formatted < self.all.values
            {
                return Err(self.fault(
                    witness,
                    example,
                    "has two readings; set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\"",
                ));
            }
            if let Some(format) = self.plan.rules.date_format.as_ref().filter(|_| witness.evidence.formatted > 0)
                && witness.evidence.formatted < witness.evidence.values
                && orders.len() < DateOrder::ALL.len()
            {
                let (path, name, format) = (witness.path.display(), &self.plan.name, &format.text);
                return Err(Error::data(format!(
                    "{path}: only some dates in column `{name}` follow the `date_format` {format}"
                )));
            }
            verdict.spellings.push(Spelling { order, ..self.plan.spelling.clone() });
        }
        let unit = if times.nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        let zone = self.settings.options.zone.as_deref().or(times.with_offset.then_some("UTC"));
        verdict.data_type = match &self.plan.data_type {
            Some(known) if self.settings.is_replay || *known == DataType::Date32 => known.clone(),
            None if !times.clock => DataType::Date32,
            _ => DataType::Timestamp(unit, zone.map(Into::into)),
        };
        verdict.warning = times
            .short_year
            .then(|| format!("column `{}` has two-digit years, which are read as 1969 to 2068", self.plan.name));
        Ok(verdict)
    }

    /// A warning for a column that is very nearly numbers or dates.
    fn why_text(&self) -> Option<String> {
        let Evidence { values, numbers, times, words, .. } = &self.all;
        let name = &self.plan.name;
        let quantities = if numbers.are_quantities() { numbers.count } else { 0 };
        let (count, kind) = (quantities, "numbers").max((times.count, "dates"));
        if count == 0 || 2 * count < *values || !self.all.has_few_words() {
            return None;
        }
        if words.is_empty() {
            return Some(format!(
                "column `{name}` is read as strings, since its {kind} are not all written in one way or one unit"
            ));
        }
        let quoted = self
            .witnesses
            .iter()
            .flat_map(|witness| witness.evidence.words.iter().map(move |word| (witness.path, word)));
        let mut quoted = quoted
            .unique_by(|(_, word)| &word.cell)
            .map(|(path, word)| format!("{} (line {} of {})", excerpt(&word.cell), word.line, path.display()));
        Some(format!(
            "column `{name}` is read as strings, not {kind}, because of {}; if that means no value, list it under `missing`",
            quoted.join(", ")
        ))
    }
}
