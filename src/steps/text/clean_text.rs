use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use arrow::array::{Array, AsArray};
use indexmap::IndexMap;
use memchr::memchr2;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::entities::URL;
use super::tokens::text;
use crate::arrays::TextBuilder;
use crate::kernels::text::is_punctuation;
use crate::steps::prelude::*;

/// Makes equal the spellings that mean the same, in text or in a category that people typed. White space is always
/// collapsed. It strips markup and links, folds Unicode and case, replaces, and then deals with the rest.
///
/// ```yaml
/// - clean_text: {columns: [note], strip: [html, urls], punctuation: drop, replace: {":)": " smile "}}
/// ```
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CleanText {
    /// Lower-cases it.
    lowercase: bool,
    /// Folds full-width letters, ligatures and the like into their plain forms (NFKC).
    unicode: bool,
    /// What to take out: html (tags go, and entities are decoded), urls, digits, accents.
    strip: OneOrMany<Strip>,
    /// keep, drop, or encode: each mark becomes a word, such as `_exclamation_`, that `tokenize` keeps.
    punctuation: Punctuation,
    /// Plain pieces of text, each with what takes its place. They are folded as the text is, and the longest wins.
    replace: IndexMap<String, String>,
    #[serde(skip)]
    finder: OnceLock<Result<AhoCorasick>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Strip {
    Html,
    Urls,
    Digits,
    Accents,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Punctuation {
    Keep,
    Drop,
    Encode,
}

impl Default for CleanText {
    fn default() -> Self {
        let (strip, replace, finder) = Default::default();
        Self { lowercase: true, unicode: true, strip, punctuation: Punctuation::Keep, replace, finder }
    }
}

impl Step for CleanText {
    fn signature(&self) -> Signature {
        Signature::on(&[Kind::Text]).rewrites(None)
    }

    fn check(&self) -> Result<()> {
        if self.replace.contains_key("") {
            return Err(Error::recipe("`replace` cannot look for an empty text").in_option("replace"));
        }
        Ok(())
    }
}

impl ColumnStep for CleanText {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        fit.rewrite(column, Node::map(self.clone(), DataType::Utf8, [text(column)?]), column.kind);
        Ok(())
    }
}

/// A lone `<`, as in `a < b` or `<3`, starts no tag.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?is)<!--.*?-->|<script[\s>].*?</script\s*>|<style[\s>].*?</style\s*>|<[/!?]?[a-z][^<>]*>";
    Regex::new(pattern).expect("the pattern is valid")
});
static LINKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(URL).expect("the pattern is valid"));

fn change<'a>(text: Cow<'a, str>, edit: impl for<'t> FnOnce(&'t str) -> Cow<'t, str>) -> Cow<'a, str> {
    let changed = if let Cow::Owned(changed) = edit(&text) { Some(changed) } else { None };
    changed.map_or(text, Cow::Owned)
}

fn is_plain_lowercase(text: &str) -> bool {
    text.bytes().fold(true, |so_far, byte| so_far & byte.is_ascii() & !byte.is_ascii_uppercase())
}

fn mark_name(mark: char) -> Cow<'static, str> {
    Cow::Borrowed(match mark {
        '!' | '！' => "exclamation",
        '?' | '？' => "question",
        '.' | '。' => "period",
        ',' | '，' | '、' => "comma",
        ':' | '：' => "colon",
        ';' | '；' => "semicolon",
        '\'' | '‘' | '’' | '"' | '“' | '”' | '«' | '»' => "quote",
        '(' | '[' | '{' | '（' => "open",
        ')' | ']' | '}' | '）' => "close",
        '-' | '–' | '—' => "dash",
        other => return format!("mark{:x}", u32::from(other)).into(),
    })
}

impl CleanText {
    fn folded<'a>(&self, mut text: Cow<'a, str>) -> Cow<'a, str> {
        if self.unicode && !text.is_ascii() && !unicode_normalization::is_nfkc(&text) {
            text = text.nfkc().collect::<String>().into();
        }
        if self.lowercase && !is_plain_lowercase(&text) { text.to_lowercase().into() } else { text }
    }

    fn finder(&self) -> Result<&AhoCorasick> {
        let build = || {
            let pieces = self.replace.keys().map(|piece| self.folded(piece.into()).into_owned());
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(pieces).map_err(Error::recipe)
        };
        self.finder.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn clean(&self, text: &str, replacements: &[&String], out: &mut String) -> Result<()> {
        let mut text = Cow::Borrowed(text);
        // On a short text, starting a search for a pattern costs more than looking for what it needs.
        if self.strip.contains(&Strip::Html) && memchr2(b'<', b'&', text.as_bytes()).is_some() {
            text = change(text, |text| MARKUP.replace_all(text, " "));
            text = change(text, html_escape::decode_html_entities);
        }
        if self.strip.contains(&Strip::Urls) && memchr2(b':', b'.', text.as_bytes()).is_some() {
            text = change(text, |text| LINKS.replace_all(text, " "));
        }
        text = self.folded(text);
        if !replacements.is_empty() && self.finder()?.is_match(&*text) {
            text = self.finder()?.replace_all(&text, replacements).into();
        }
        if self.strip.contains(&Strip::Accents) && !text.is_ascii() {
            // Other combining marks, such as Devanagari's vowels, are letters of their words.
            text = text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect::<String>().into();
        }
        self.finish(&text, out);
        Ok(())
    }

    /// Appends the text less its digits, punctuation and spare white space.
    fn finish(&self, text: &str, out: &mut String) {
        let (start, strips_digits, mut gap) = (out.len(), self.strip.contains(&Strip::Digits), false);
        // A run of ASCII letters is copied whole.
        let mut next = 0;
        while let Some(c) = text[next..].chars().next() {
            let (at, letters) = (next, text[next..].bytes().take_while(u8::is_ascii_alphabetic).count());
            next += letters.max(c.len_utf8());
            let is_mark = self.punctuation != Punctuation::Keep && is_punctuation(c);
            if is_mark && matches!(c, '\'' | '’') {
                // An apostrophe inside a word does not end it.
                let beside = [text[..at].chars().next_back(), text[at..].chars().nth(1)];
                if beside.iter().all(|c| c.is_some_and(char::is_alphabetic)) {
                    continue;
                }
            }
            if c.is_whitespace() || is_mark && self.punctuation == Punctuation::Drop {
                gap = true;
            } else if !(strips_digits && c.is_numeric()) {
                if (gap || is_mark) && out.len() > start {
                    out.push(' ');
                }
                if is_mark {
                    out.extend(["_", &mark_name(c), "_"])
                } else {
                    out.push_str(&text[at..next])
                }
                gap = is_mark;
            }
        }
    }
}

#[typetag::serde(name = "clean_text")]
impl Op for CleanText {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let replacements: Vec<_> = self.replace.values().collect();
        block.memo.by_entry(&block.inputs[0], |texts| {
            let mut cleaned = TextBuilder::default();
            for text in texts.as_string::<i32>() {
                self.clean(text.unwrap_or_default(), &replacements, &mut cleaned.text)?;
                cleaned.end()?;
            }
            Ok(Arc::new(cleaned.finish(texts.nulls().cloned())?))
        })
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}
