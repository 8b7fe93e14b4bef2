//! Parts of speech in English and Chinese, and English lemmas.

use std::sync::LazyLock;

use arrow::array::{Array, StringArray};
use english_pos_tagger::Tagger;
use itertools::Itertools;

use crate::arrays::{WordRows, WordsBuilder, words_type};
use crate::kernels::text::{JIEBA, is_han};
use crate::steps::prelude::*;
use crate::steps::word_for;

/// Stands between a word and its tag.
pub const TAG_MARK: char = '/';
/// A long text is tagged in pieces of this many words, which bounds the tagger's memory.
const PIECE: usize = 512;

static ENGLISH: LazyLock<Tagger> = LazyLock::new(Tagger::new);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Part {
    Noun,
    Verb,
    Adjective,
    Adverb,
    Pronoun,
    Determiner,
    Preposition,
    Conjunction,
    Number,
    Other,
}

impl Part {
    fn of_penn(tag: &str) -> Self {
        match tag.get(..2).unwrap_or_default() {
            "NN" => Self::Noun,
            "VB" | "MD" => Self::Verb,
            "JJ" => Self::Adjective,
            "RB" | "WR" => Self::Adverb,
            "PR" | "WP" | "EX" => Self::Pronoun,
            "DT" | "PD" | "WD" => Self::Determiner,
            "IN" | "TO" => Self::Preposition,
            "CC" => Self::Conjunction,
            "CD" => Self::Number,
            _ => Self::Other,
        }
    }

    /// By the first letter of the dictionary's ICTCLAS tag.
    fn of_chinese(word: &str) -> Self {
        match JIEBA.tag(word, true).last().and_then(|tagged| tagged.tag.chars().next()) {
            Some('n' | 's' | 't' | 'f' | 'j') => Self::Noun,
            Some('v') => Self::Verb,
            Some('a' | 'b' | 'z') => Self::Adjective,
            Some('d') => Self::Adverb,
            Some('r') => Self::Pronoun,
            Some('p') => Self::Preposition,
            Some('c') => Self::Conjunction,
            Some('m' | 'q') => Self::Number,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Lemmas(Tagger);

impl Lemmas {
    /// As the word's most usual part of speech has it.
    pub fn of(&mut self, word: &str) -> Option<String> {
        let is_english = word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let token = is_english.then(|| self.0.tag_raw_tokens(&[word]).pop()).flatten()?;
        if word.ends_with('s') || !matches!(token.pos.as_deref(), Some("NN" | "NNP")) {
            return token.lemma;
        }
        // The tagger takes most irregular plurals for singulars, though it knows their lemmas.
        self.0.update_lexicon([(word, ["NNS"])]);
        self.0.tag_raw_tokens(&[word]).pop()?.lemma
    }
}

/// Keeps the words that are of some parts of speech or, for `None`, appends to each its own.
pub fn tagged(words: &Node, keep: Option<Vec<Part>>) -> Node {
    Node::map(Tag { keep }, words_type(), [words.clone()])
}

#[derive(Serialize, Deserialize)]
struct Tag {
    keep: Option<Vec<Part>>,
}

/// `chinese` has the part of each distinct word that is Chinese. The others' depend on their neighbours.
fn parts(codes: &[i32], texts: &StringArray, chinese: &[Option<Part>]) -> Vec<Part> {
    let others = codes.iter().filter(|&&code| chinese[code as usize].is_none()).map(|&code| texts.value(code as usize));
    let mut english = ENGLISH.tag_raw_tokens(&others.collect_vec()).into_iter();
    let mut next = || english.next().and_then(|token| token.pos).map_or(Part::Other, |tag| Part::of_penn(&tag));
    codes.iter().map(|&code| chinese[code as usize].unwrap_or_else(&mut next)).collect()
}

#[typetag::serde(name = "tag_words")]
impl Op for Tag {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let rows = WordRows::of(&block.inputs[0]);
        let (texts, mut words) = (rows.texts(), WordsBuilder::new(rows.total()));
        let of_chinese = |word: &str| word.starts_with(is_han).then(|| Part::of_chinese(word));
        let chinese = (0..texts.len()).map(|entry| of_chinese(texts.value(entry))).collect_vec();
        for row in rows.iter() {
            for piece in row.unwrap_or_default().chunks(PIECE) {
                for (&code, part) in piece.iter().zip(parts(piece, texts, &chinese)) {
                    let word = texts.value(code as usize);
                    match &self.keep {
                        None => words.push(&format!("{word}{TAG_MARK}{}", word_for(&part))),
                        Some(kept) if kept.contains(&part) => words.push(word),
                        Some(_) => {}
                    }
                }
            }
            words.end_row();
        }
        words.finish(rows.nulls())
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}
