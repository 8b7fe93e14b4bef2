use super::grammar::{Part, tagged};
use super::spelling::corrected;
use super::stop_words::{CHINESE, ENGLISH};
use super::tokens::{Grams, Tokens, Unit, split, text};
use super::word_forms::{Language, Reduce, only, straightened};
use crate::stats::Frequency;
use crate::steps::prelude::*;

const NAME: &str = "{column}_tokens";
const LONGEST_GRAM: usize = 10;
/// The most n-grams of one length that may start at one word.
const MOST_SKIP_GRAMS: usize = 100;

/// Cuts text into lower-cased words at Unicode's word boundaries. Chinese is segmented by dictionary, with no option
/// needed. Options take effect in the order below; [Text](text.md) says which languages each serves. Missing text
/// gives null.
///
/// ```yaml
/// - tokenize: {columns: [note], stop_words: en, stem: true, min_count: 2, ngrams: [1, 2]}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tokenize {
    /// word, or char: each character but white space.
    unit: Unit,
    /// Changes a word that training saw under 3 times to the nearest that it saw more often: within one edit for 4 to
    /// 7 letters, and two for more.
    spelling: bool,
    /// `tag` appends each word's part of speech, as in `crab/noun`. A list keeps the words of those parts alone.
    pos: Option<Pos>,
    /// Words to leave out: en, zh, or a list of your own. The built-in lists keep negations.
    stop_words: Option<StopWords>,
    /// Changes English words to their dictionary forms, such as mice to mouse.
    lemmatize: bool,
    /// Cuts words to their Snowball stems: true for English, or a language's code.
    stem: Option<Stem>,
    /// Leaves out words that occur fewer times in the training rows.
    min_count: Option<u64>,
    /// The fewest and the most words in a token, which are joined by a space; [1, 1] by default.
    #[schemars(inner(range(min = 1, max = LONGEST_GRAM)))]
    ngrams: Option<[usize; 2]>,
    /// Allows gaps of up to this many words between an n-gram's words.
    #[schemars(range(max = MOST_SKIP_GRAMS - 1))]
    skip: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Pos {
    Append(Tag),
    Keep(OneOrMany<Part>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Tag {
    Tag,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum StopWords {
    BuiltIn(BuiltIn),
    Listed(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum BuiltIn {
    En,
    Zh,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Stem {
    English(bool),
    Language(Language),
}

impl Tokenize {
    fn grams(&self) -> Grams {
        let [shortest, longest] = self.ngrams.unwrap_or([1, 1]);
        Grams { shortest, longest, skip: self.skip }
    }

    fn reduce(&self) -> Reduce {
        let listed: Vec<&str> = match &self.stop_words {
            None => Vec::new(),
            Some(StopWords::BuiltIn(BuiltIn::En)) => ENGLISH.split(' ').collect(),
            Some(StopWords::BuiltIn(BuiltIn::Zh)) => CHINESE.split(' ').collect(),
            Some(StopWords::Listed(words)) => words.iter().map(String::as_str).collect(),
        };
        let stem = self.stem.and_then(|stem| match stem {
            Stem::English(wanted) => wanted.then_some(Language::English),
            Stem::Language(language) => Some(language),
        });
        let stop_words = listed.into_iter().map(|word| straightened(word).to_lowercase()).collect();
        Reduce { stop_words, lemmatize: self.lemmatize, stem, tagged: matches!(self.pos, Some(Pos::Append(_))) }
    }

    fn min_count(&self) -> Option<u64> {
        self.min_count.filter(|&least| least > 0)
    }
}

impl Step for Tokenize {
    fn signature(&self) -> Signature {
        let asks: &[&str] = if self.min_count().is_some() || self.spelling { &["words"] } else { &[] };
        Signature::on(&[Kind::Text]).adds(NAME, Kind::Text).encoder().asks(asks)
    }

    fn check(&self) -> Result<()> {
        let Grams { shortest, longest, skip } = self.grams();
        let refuse = |option: &str, message: String| Err(Error::recipe(message).in_option(option));
        if shortest > longest {
            return refuse("ngrams", "`ngrams` gives the fewest words first, and then the most".into());
        }
        if skip > 0 && longest == 1 {
            return refuse("skip", "`skip` leaves gaps in n-grams, so it needs `ngrams`, such as [1, 2]".into());
        }
        if (skip + 1).saturating_pow(longest as u32 - 1) > MOST_SKIP_GRAMS {
            let limit = format!("more than the limit of {MOST_SKIP_GRAMS} n-grams at each word");
            return refuse("skip", format!("`skip: {skip}` with n-grams of {longest} would start {limit}"));
        }
        Ok(())
    }
}

impl ColumnStep for Tokenize {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let mut words = split(&text(column)?, self.unit);
        if self.spelling {
            words = corrected(&words, &fit.stats).await?;
        }
        if let Some(pos) = &self.pos {
            words = tagged(&words, if let Pos::Keep(parts) = pos { Some(parts.to_vec()) } else { None });
        }
        words = self.reduce().of(words);
        if let Some(total) = self.min_count() {
            let common = fit.stats.words(std::slice::from_ref(&words), Frequency { rows: 1, total }).await?;
            fit.learned(&column.name, json!({"words": common.frequencies.len()}));
            words = only(&words, common.table());
        }
        fit.derive(column, NAME, Tokens { words, grams: self.grams() }.spelled(), Kind::Text);
        Ok(())
    }
}
