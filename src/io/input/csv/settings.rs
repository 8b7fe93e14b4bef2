//! The options, checked and in the form that the reader uses.

use arrow::datatypes::DataType;
use encoding_rs::Encoding;

use super::layout::Layout;
use crate::io::input::missing::Sentinels;
use crate::io::input::spelling::{Family, Rules, Spelling};
use crate::io::input::{Format, Header, InputOptions, PerColumn, Reading, Wanted, names};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
}

impl Dialect {
    /// For a file of one column. Text never holds this byte.
    pub const NO_DELIMITER: u8 = 0;

    pub fn can_be(delimiter: u8, quote: Option<u8>) -> bool {
        !matches!(delimiter, 0 | b'\n' | b'\r') && Some(delimiter) != quote
    }

    pub fn is_one_column(self) -> bool {
        self.delimiter == Self::NO_DELIMITER
    }

    #[inline]
    pub fn is_padding(self, byte: u8) -> bool {
        (byte == b' ' || byte == b'\t') && byte != self.delimiter
    }
}

pub struct Settings<'a> {
    pub options: &'a InputOptions,
    reading: &'a Reading,
    wanted: Option<&'a [Wanted]>,
    pub is_replay: bool,
    pub delimiter: Option<u8>,
    pub quote: Option<u8>,
    pub encoding: &'static Encoding,
    pub skip_rows: usize,
    pub has_header: bool,
    pub insists_on_header: bool,
    pub names: Option<Vec<String>>,
}

/// A column of a file, and what is known of it beforehand.
#[derive(Clone)]
pub struct Plan {
    pub name: String,
    pub position: usize,
    /// Its declared or fitted type.
    pub data_type: Option<DataType>,
    pub any_number: bool,
    /// Its cells are kept as they are written, even those that are plain numbers.
    pub as_text: bool,
    pub missing: Sentinels,
    pub rules: Rules,
    pub spelling: Spelling,
}

impl<'a> Settings<'a> {
    pub fn new(reading: &'a Reading, wanted: Option<&'a [Wanted]>) -> Result<Self> {
        let options = &reading.options;
        let wrong = |key: &str, value: &str, takes: &str| {
            Error::recipe(format!("`{key}` is {value:?}; it takes {takes}")).in_option(key)
        };
        let character = |key, value: &str, takes| match *value.as_bytes() {
            [byte] if Dialect::can_be(byte, None) => Ok(byte),
            _ => Err(wrong(key, value, takes)),
        };
        let delimiter = match options.delimiter.as_deref() {
            None => (options.format == Some(Format::Tsv)).then_some(b'\t'),
            Some("tab" | "\\t") => Some(b'\t'),
            Some(value) => Some(character("delimiter", value, "one ASCII character, or `tab`")?),
        };
        let quote = match options.quote.as_deref().unwrap_or("\"") {
            "none" => None,
            value if value.trim().is_empty() || value.as_bytes() == delimiter.as_slice() => {
                return Err(wrong("quote", value, "neither a space nor the delimiter"));
            }
            value => Some(character("quote", value, "one ASCII character, or `none`")?),
        };
        let label = options.encoding.as_deref().unwrap_or("utf-8");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            wrong("encoding", label, "a name such as utf-8, utf-16le, windows-1252, latin1, gbk or shift_jis")
        })?;
        let names = match &options.header {
            Some(Header::Names(names)) => Some(names.iter().map(ToString::to_string).collect()),
            Some(Header::Name(name)) => Some(vec![name.clone()]),
            _ => None,
        };
        Ok(Self {
            options,
            reading,
            wanted,
            is_replay: wanted.is_some(),
            delimiter,
            quote,
            encoding,
            skip_rows: options.skip_rows.unwrap_or(0),
            has_header: matches!(options.header, None | Some(Header::Present(true))),
            insists_on_header: options.header == Some(Header::Present(true)),
            names,
        })
    }

    /// Whether a row has all the names that the fit needs, which shows that it is the header.
    pub fn knows_all(&self, cells: &[String]) -> bool {
        let index = names::Index::new(cells.iter().map(String::as_str));
        let mut needed = self.wanted.into_iter().flatten().filter(|want| want.required).peekable();
        needed.peek().is_some() && needed.all(|want| index.find(&want.name).is_some())
    }

    /// The columns of a file that are to be read.
    pub fn plans(&self, layout: &Layout) -> Result<Vec<Plan>> {
        let names: Vec<_> = layout.names.iter().map(String::as_str).collect();
        let Some(wanted) = self.wanted else {
            let reading = Reading { options: self.options.respelled(&names).0, ..Reading::default() };
            let plan = |(position, name): (usize, &String)| {
                let declared = reading.options.types.get(name).map(|declared| declared.data_type());
                Plan::new(name, position, declared, false, &reading)
            };
            return layout.names.iter().enumerate().map(plan).collect();
        };
        let index = names::Index::new(names);
        let found = wanted.iter().filter_map(|want| Some((want, index.find(&want.name)?)));
        found
            .map(|(want, position)| {
                Plan::new(&want.name, position, Some(want.data_type.clone()), want.any_number, self.reading)
            })
            .collect()
    }
}

impl Plan {
    fn new(
        name: &str,
        position: usize,
        data_type: Option<DataType>,
        any_number: bool,
        reading: &Reading,
    ) -> Result<Self> {
        let spelling = reading.spelling(name)?;
        let has_own_format =
            matches!(&reading.options.date_format, Some(PerColumn::Each(formats)) if formats.contains_key(name));
        let family = data_type.as_ref().map(Family::of).or(has_own_format.then_some(Family::Time));
        let as_text = match (&data_type, family) {
            (Some(known), Some(Family::Number)) => !known.is_integer() && *known != DataType::Float64,
            (_, Some(_)) => true,
            (_, None) => spelling.date_format.as_ref().is_some_and(|format| format.looks_numeric()),
        };
        let rules = Rules { family, date_format: spelling.date_format.clone() };
        let missing = Sentinels::of(name, &reading.options);
        Ok(Self { name: name.to_owned(), position, data_type, any_number, as_text, missing, rules, spelling })
    }
}
