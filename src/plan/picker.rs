//! Which columns a step takes.

use std::collections::HashMap;

use crate::column::{Column, Criteria, OneOrMany, Role, Selector, Sketch};
use crate::steps::On;
use crate::{Error, Result};

pub enum Picker {
    /// Each name with its position in the recipe's list.
    Names(HashMap<String, usize>),
    Features(Criteria),
    Everything,
    Nothing,
}

impl Picker {
    /// For all but a list of names, which has to be looked up first.
    pub fn new(selector: Option<&Selector>, on: On) -> Result<Self> {
        let of_kinds =
            |kinds: &[_], criteria| Self::Features(Criteria { kind: OneOrMany::Many(kinds.to_vec()), ..criteria });
        Ok(match (selector, on) {
            (None, On::Nothing) => Self::Nothing,
            (Some(_), On::Nothing) => return Err(Error::recipe("it takes no `columns`")),
            (None, On::Named) => return Err(Error::recipe("it needs `columns`")),
            (None, On::Everything) => Self::Everything,
            (None, On::Features) => Self::Features(Criteria::default()),
            (None, On::Kinds(kinds)) => of_kinds(kinds, Criteria::default()),
            (Some(Selector::Names(_)), _) => Self::Names(HashMap::new()),
            // `except` alone narrows the step's default.
            (Some(Selector::Criteria(only)), On::Kinds(kinds))
                if only.kind.is_empty() && only.matching.is_empty() && only.from.is_empty() =>
            {
                of_kinds(kinds, only.clone())
            }
            (Some(Selector::Criteria(criteria)), _) => Self::Features(criteria.clone()),
        })
    }

    /// If it takes the column: its position in the list of names, or 0 where table order counts.
    pub fn rank(&self, column: &Column) -> Option<usize> {
        self.rank_of(Some(&column.name), column.role, |only| {
            only.admits(Some(&column.name), Some(column.kind), &column.touched_by)
        })
    }

    pub fn could_take(&self, sketch: &Sketch) -> bool {
        let name = sketch.exact_name();
        self.rank_of(name, sketch.role, |only| only.admits(name, sketch.kind, &sketch.touched_by)).is_some()
    }

    fn rank_of(&self, name: Option<&str>, role: Role, admits: impl Fn(&Criteria) -> bool) -> Option<usize> {
        match self {
            Self::Names(names) => names.get(name?).copied(),
            Self::Features(criteria) => (role == Role::Feature && admits(criteria)).then_some(0),
            Self::Everything => Some(0),
            Self::Nothing => None,
        }
    }

    /// The error for a step that found no column.
    pub fn found_nothing(&self, instead: Option<&str>) -> Error {
        let what = match self {
            Self::Features(criteria) if !criteria.kind.is_empty() => {
                format!("{} ", itertools::join(&*criteria.kind, " or "))
            }
            _ => String::new(),
        };
        let advice = instead.map_or(String::new(), |instead| format!("try {instead}, or "));
        Error::recipe(format!("it finds no {what}column to work on; {advice}add `optional: true` if that is expected"))
            .in_option("columns")
    }
}
