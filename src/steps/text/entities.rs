use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use arrow::array::{Array, Int64Array};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::bytes::Regex;

use super::tokens::text;
use crate::arrays::{TextBuilder, results, results_type, text_rows};
use crate::kernels::text::is_han;
use crate::steps::prelude::*;
use crate::steps::{some_and_distinct, word_for};

const NAME: &str = "{column}_{entity}";

/// Counts links, addresses, amounts and the phrases of your own lists, as `{column}_{entity}`. A stretch of text is
/// one built-in entity at most, so the digits of a date are no number.
///
/// ```yaml
/// - entities: {columns: [note], find: [money, number], dictionary: {part: [claw, soft shell]}, insert: true}
/// ```
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Entities {
    /// Any of url, email, phone, money, date and number. All by default, or none if there is a `dictionary`.
    find: Option<OneOrMany<Entity>>,
    /// Entities of your own, each with its phrases. They match whole words, in any case.
    dictionary: IndexMap<String, Vec<String>>,
    /// Also adds a tag, such as `_money_`, to the text after each match, which `tokenize` keeps as a word.
    insert: bool,
    #[serde(skip)]
    finders: OnceLock<Result<Vec<AhoCorasick>>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Entity {
    Url,
    Email,
    Phone,
    Money,
    Date,
    Number,
}

/// Punctuation at its end belongs to the sentence.
pub(super) const URL: &str = r#"(?-u:\b(?i:https?://|ftp://|www\.))[!-~&&[^<>"]]*[[:alnum:]/_=#~-]"#;

/// Earlier ones claim their text first.
static PATTERNS: LazyLock<[(Entity, Regex); 6]> = LazyLock::new(|| {
    let (digit, edge) = ("[0-9]", r"(?-u:\b)");
    let amount = format!("{digit}+(?:[.,]{digit}+)*");
    let currency = "(?-u:(?i:usd|eur|gbp|cny|rmb|jpy))";
    let months = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|\
                  oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
    let (month, day) = (format!("(?-u:(?i:{months}))"), format!("{digit}{{1,2}}(?:st|nd|rd|th)?"));
    let (short, year) = (format!("{digit}{{1,2}}"), format!("{digit}{{4}}"));
    let money = format!(
        r"\p{{Sc}} ?{amount}|{edge}{currency} ?{amount}|{amount} ?(?:[€£¥元块円]|(?:{currency}|dollars?|euros?){edge})"
    );
    let date = format!(
        "{edge}(?:{year}[-/.]{short}[-/.]{short}|{short}[-/.]{short}[-/.]{year}|{short}/{short}/{digit}{{2}}|\
         {day} (?:of )?{month}(?:,? {year})?|{month}\\.? (?:{year}|{day}(?:,? {year})?)){edge}|\
         (?:{year}年)?{short}月{short}[日号]"
    );
    let phone = format!(
        r"(?:\+{digit}(?:[ ().-]{{0,2}}{digit}){{7,14}}|(?:\({digit}{{2,4}}\) ?|{edge}{digit}{{2,5}}[ -]){digit}{{3,4}}[ -]{digit}{{4}}|{edge}[01]{digit}{{9,10}}){edge}"
    );
    let email = r"[[:word:].%+-]+@[[:alnum:]-]+(?:\.[[:alnum:]-]+)+".to_owned();
    [
        (Entity::Url, URL.to_owned()),
        (Entity::Email, email),
        (Entity::Money, money),
        (Entity::Date, date),
        (Entity::Phone, phone),
        (Entity::Number, format!("{edge}{amount}")),
    ]
    .map(|(entity, pattern)| (entity, Regex::new(&pattern).expect("the pattern is valid")))
});

/// Lower-cases without moving any byte.
fn lowered(text: &str) -> String {
    let lower = |c: char| c.to_lowercase().exactly_one().ok().filter(|new| new.len_utf8() == c.len_utf8()).unwrap_or(c);
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().map(lower).collect() }
}

/// Whether a word may end here. Chinese marks no such places, so all count.
fn is_word_edge(text: &str, at: usize) -> bool {
    let beside = [text[..at].chars().next_back(), text[at..].chars().next()];
    !beside.iter().all(|c| c.is_some_and(|c| c.is_alphanumeric() && !is_han(c)))
}

impl Entities {
    fn built_in(&self) -> &[Entity] {
        use Entity::*;
        match &self.find {
            Some(listed) => listed,
            None if self.dictionary.is_empty() => &[Url, Email, Phone, Money, Date, Number],
            None => &[],
        }
    }

    fn names(&self) -> Vec<String> {
        self.built_in().iter().map(word_for).chain(self.dictionary.keys().cloned()).collect()
    }

    fn finders(&self) -> Result<&Vec<AhoCorasick>> {
        let finder = |phrases: &Vec<String>| AhoCorasick::new(phrases.iter().map(|it| lowered(it.trim())));
        let build = || self.dictionary.values().map(finder).try_collect().map_err(Error::recipe);
        self.finders.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// Lists each match's end, and its entity's place among the names.
    fn search(&self, text: &str, patterns: &[(Option<usize>, Regex)], found: &mut Vec<(usize, usize)>) -> Result<()> {
        let mut unclaimed = std::borrow::Cow::Borrowed(text.as_bytes());
        // Every pattern needs one of these, and most texts have none.
        if text.bytes().any(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b':')) {
            for (place, pattern) in patterns {
                for span in pattern.find_iter(&unclaimed).map(|hit| hit.range()).collect_vec() {
                    found.extend(place.map(|place| (span.end, place)));
                    unclaimed.to_mut()[span].fill(0);
                }
            }
        }
        let text = &if self.dictionary.is_empty() { String::new() } else { lowered(text) };
        for (place, finder) in (self.built_in().len()..).zip(self.finders()?) {
            let is_whole = |span: &Range<usize>| is_word_edge(text, span.start) && is_word_edge(text, span.end);
            let spans = finder.find_overlapping_iter(text).map(|hit| hit.range()).filter(is_whole);
            let mut end = 0;
            for span in spans.sorted_by_key(|span| (span.start, Reverse(span.end))) {
                if span.start >= end {
                    end = span.end;
                    found.push((end, place));
                }
            }
        }
        Ok(())
    }
}

impl Step for Entities {
    fn signature(&self) -> Signature {
        let counts = Signature::on(&[Kind::Text]).may_add(NAME, Kind::Numeric);
        if self.insert { counts.rewrites(None) } else { counts }
    }

    fn check(&self) -> Result<()> {
        if self.dictionary.values().any(|phrases| phrases.is_empty() || phrases.iter().any(|it| it.trim().is_empty())) {
            return Err(Error::recipe("each entity needs phrases, and none may be empty").in_option("dictionary"));
        }
        some_and_distinct(if self.dictionary.is_empty() { "find" } else { "dictionary" }, &self.names())
    }
}

impl ColumnStep for Entities {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let names = self.names();
        let types = names.iter().map(|_| DataType::Int64).chain(self.insert.then_some(DataType::Utf8));
        let all = Node::map(self.clone(), results_type(types), [text(column)?]);
        for (index, entity) in names.iter().enumerate() {
            let name = fit.name(NAME, &[("column", &column.name), ("entity", entity)]);
            fit.add([column], name, ops::field(&all, index), Kind::Numeric);
        }
        if self.insert {
            fit.rewrite(column, ops::field(&all, names.len()), column.kind);
        }
        Ok(())
    }
}

#[typetag::serde(name = "entities")]
impl Op for Entities {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let place = |entity: &Entity| self.built_in().iter().position(|wanted| wanted == entity);
        let needed = PATTERNS.iter().rposition(|(entity, _)| place(entity).is_some()).map_or(0, |last| last + 1);
        // Copies, since threads would contend for a shared pattern's scratch space.
        let patterns = PATTERNS[..needed].iter().map(|(entity, it)| (place(entity), it.clone())).collect_vec();
        let (names, texts, nulls) = (self.names(), text_rows(&block.inputs[0]), block.inputs[0].logical_nulls());
        let (mut counts, mut tagged, mut found) =
            (vec![vec![0; block.rows]; names.len()], TextBuilder::default(), vec![]);
        for (row, text) in (0..block.rows).map(|row| (row, texts(row).unwrap_or_default())) {
            found.clear();
            self.search(text, &patterns, &mut found)?;
            found.iter().for_each(|&(_, place)| counts[place][row] += 1);
            if self.insert {
                found.sort_unstable();
                let mut copied = 0;
                for &(end, place) in &found {
                    let gap = if text[end..].starts_with(char::is_alphanumeric) { " " } else { "" };
                    tagged.text.extend([&text[copied..end], " _", &names[place], "_", gap]);
                    copied = end;
                }
                tagged.push(&text[copied..])?;
            }
        }
        let column = |counts: Vec<i64>| Arc::new(Int64Array::new(counts.into(), nulls.clone())) as ArrayRef;
        let mut columns = counts.into_iter().map(column).collect_vec();
        if self.insert {
            columns.push(Arc::new(tagged.finish(nulls)?));
        }
        results(columns)
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
