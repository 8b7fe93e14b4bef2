//! What a step takes and makes. `validate`, `plan` and the fit all work from this one description.

use crate::column::Kind;

/// What a step takes when `columns` is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum On {
    /// The features of these kinds.
    Kinds(&'static [Kind]),
    Features,
    /// Ids and the target too.
    Everything,
    /// `columns` is required.
    Named,
    /// It takes no `columns`, or gives that key a meaning of its own.
    Nothing,
}

/// Columns that a step makes.
#[derive(Clone)]
pub struct Make {
    /// `{column}` alone means that it rewrites.
    pub template: String,
    /// `None` if it is the source's, or depends on the data.
    pub kind: Option<Kind>,
    /// It is made for every source column, whatever the data.
    pub certain: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// It groups, orders or folds rows, so it must not come from the target.
    Key,
    Value,
}

/// A column that an option other than `columns` names.
#[derive(Clone)]
pub struct Read {
    pub option: &'static str,
    pub name: String,
    pub usage: Use,
}

#[derive(Clone)]
pub struct Signature {
    pub on: On,
    /// What to try if it finds no column.
    pub instead: Option<&'static str>,
    /// Its columns must hold numbers.
    pub takes_numbers: bool,
    /// The `name` option replaces the first one's template.
    pub makes: Vec<Make>,
    /// The default of `keep_source`.
    pub keeps_source: bool,
    /// It may drop some of its columns, or spare some that it would drop, depending on the data.
    pub may_drop: bool,
    pub reads: Vec<Read>,
    /// The one of the recipe's `tables` that its option `table` names.
    pub side_table: Option<String>,
    pub needs_target: bool,
    /// It may make features from the target, since it looks only at earlier rows.
    pub looks_back: bool,
    /// It has to tell training rows from held-out ones.
    pub learns: bool,
    /// A column step that needs the whole table before it starts. Those with `reads` get it anyway.
    pub needs_table: bool,
    /// A column step that removes rows, so that later steps must wait for all its columns.
    pub removes_rows: bool,
    /// The statistics that it asks for, in order, for `plan` to show.
    pub asks: Vec<&'static str>,
}

impl Signature {
    pub fn new(on: On) -> Self {
        Self {
            on,
            instead: None,
            takes_numbers: false,
            makes: Vec::new(),
            keeps_source: true,
            may_drop: false,
            reads: Vec::new(),
            side_table: None,
            needs_target: false,
            looks_back: false,
            learns: false,
            needs_table: false,
            removes_rows: false,
            asks: Vec::new(),
        }
    }

    pub fn on(kinds: &'static [Kind]) -> Self {
        Self::new(On::Kinds(kinds))
    }

    /// On numeric columns, and refusing any that hold no numbers.
    pub fn on_numbers() -> Self {
        Self::on(&[Kind::Numeric]).numbers()
    }

    pub fn on_categories() -> Self {
        Self::on(&[Kind::Categorical])
    }

    pub fn named() -> Self {
        Self::new(On::Named)
    }

    pub fn numbers(self) -> Self {
        Self { takes_numbers: true, ..self }
    }

    pub fn rewrites(self, kind: impl Into<Option<Kind>>) -> Self {
        self.adds("{column}", kind)
    }

    pub fn adds(mut self, template: impl Into<String>, kind: impl Into<Option<Kind>>) -> Self {
        self.makes.push(Make { template: template.into(), kind: kind.into(), certain: true });
        self
    }

    pub fn may_add(mut self, template: impl Into<String>, kind: impl Into<Option<Kind>>) -> Self {
        self.makes.push(Make { template: template.into(), kind: kind.into(), certain: false });
        self
    }

    /// Its sources go unless `keep_source` is given.
    pub fn encoder(self) -> Self {
        Self { keeps_source: false, ..self }
    }

    pub fn may_drop(self) -> Self {
        Self { may_drop: true, ..self }
    }

    pub fn supervised(self, needs_target: bool) -> Self {
        Self { needs_target, ..self }
    }

    /// It learns, from these statistics.
    pub fn asks(mut self, statistics: &[&'static str]) -> Self {
        self.asks.extend(statistics);
        self.learns |= !statistics.is_empty();
        self
    }

    pub fn keys<'a>(self, option: &'static str, names: impl IntoIterator<Item = &'a String>) -> Self {
        self.reading(option, names, Use::Key)
    }

    pub fn reads<'a>(self, option: &'static str, names: impl IntoIterator<Item = &'a String>) -> Self {
        self.reading(option, names, Use::Value)
    }

    fn reading<'a>(mut self, option: &'static str, names: impl IntoIterator<Item = &'a String>, usage: Use) -> Self {
        self.reads.extend(names.into_iter().map(|name| Read { option, name: name.clone(), usage }));
        self
    }
}

/// Rewrites each `{placeholder}` and each stretch of plain text, in one pass: a value is never read as a template.
pub fn fill_template(
    template: &str,
    mut placeholder: impl FnMut(&str) -> String,
    text: impl Fn(&str) -> String,
) -> String {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, (key, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        filled.extend([text(before), placeholder(key)]);
        rest = after;
    }
    filled + &text(rest)
}
