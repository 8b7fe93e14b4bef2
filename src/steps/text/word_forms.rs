//! Changes to single words, each made once per distinct word of a block.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

use super::grammar::{Lemmas, TAG_MARK};
use crate::arrays::{Memo, WordRows, words_type};
use crate::graph::Constant;
use crate::steps::prelude::*;

macro_rules! languages {
    ($($name:ident $code:literal),*) => {
        /// The languages of Snowball's stemmers.
        #[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        pub enum Language {
            $(#[serde(rename = $code)] $name),*
        }

        impl Language {
            fn stemmer(self) -> Stemmer {
                Stemmer::create(match self { $(Self::$name => Algorithm::$name),* })
            }
        }
    };
}

languages!(
    Arabic "ar", Danish "da", German "de", Greek "el", English "en", Spanish "es", Finnish "fi", French "fr",
    Hungarian "hu", Italian "it", Dutch "nl", Norwegian "no", Portuguese "pt", Romanian "ro", Russian "ru",
    Swedish "sv", Tamil "ta", Turkish "tr"
);

/// Drops stop words, and then reduces the rest.
#[derive(Serialize, Deserialize)]
pub struct Reduce {
    /// Lower-cased. A built-in list is stored too, so that a fit does not change when the list does.
    pub stop_words: BTreeSet<String>,
    pub lemmatize: bool,
    pub stem: Option<Language>,
    /// Each word ends in its part of speech, which stays.
    pub tagged: bool,
}

impl Reduce {
    pub fn of(self, words: Node) -> Node {
        let is_idle = self.stop_words.is_empty() && !self.lemmatize && self.stem.is_none();
        if is_idle { words } else { Node::map(self, words_type(), [words]) }
    }
}

/// Phones and word processors write the apostrophe curled; the lists and stemmers know it straight.
pub fn straightened(word: &str) -> Cow<'_, str> {
    if word.contains('’') { word.replace('’', "'").into() } else { word.into() }
}

#[typetag::serde(name = "reduce_words")]
impl Op for Reduce {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (stemmer, mut lemmas) = (self.stem.map(Language::stemmer), self.lemmatize.then(Lemmas::default));
        WordRows::of(&block.inputs[0]).map(|whole| {
            let (word, tag) = whole.split_at(whole.rfind(TAG_MARK).filter(|_| self.tagged).unwrap_or(whole.len()));
            let straight = straightened(word);
            if self.stop_words.contains(&*straight) {
                return None;
            }
            let lemma = lemmas.as_mut().and_then(|lemmas| lemmas.of(word));
            let stem = stemmer.as_ref().map(|it| it.stem(lemma.as_deref().unwrap_or(&straight)).into_owned());
            Some(stem.or(lemma).filter(|form| !form.is_empty()).map_or(whole.into(), |form| (form + tag).into()))
        })
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}

/// Leaves out the words that are not among `known`.
pub fn only(words: &Node, known: Constant) -> Node {
    Node::map_with(Only, words_type(), [words.clone()], [known])
}

#[derive(Serialize, Deserialize)]
struct Only;

#[typetag::serde(name = "known_words")]
impl Op for Only {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, known) = (WordRows::of(&block.inputs[0]), &block.tables[0]);
        let mut positions = known.index()?.find(rows.entries, &mut Memo::default())?.into_iter();
        rows.map(|word| positions.next().filter(|&at| (at as usize) < known.array().len()).map(|_| word.into()))
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}
