//! A column's tokens, as single words and a rule for joining them. N-grams are spelled only if they reach the output.

use std::sync::Arc;

use arrow::array::{Array, AsArray, StringArray};
use arrow::compute::cast;

use crate::arrays::{TextBuilder, WordRows, WordsBuilder, list_array, plain, text_rows, tokens_type, words_type};
use crate::kernels::text::Splitter;
use crate::steps::prelude::*;

/// Which runs of words are tokens.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Grams {
    pub shortest: usize,
    pub longest: usize,
    /// The most words that may lie between two neighbours in a token.
    pub skip: usize,
}

impl Grams {
    pub const WORDS: Self = Self { shortest: 1, longest: 1, skip: 0 };
}

#[derive(Clone)]
pub struct Tokens {
    /// Of [`words_type`]: read its blocks with [`WordRows`].
    pub words: Node,
    pub grams: Grams,
}

impl Tokens {
    /// From the output of `tokenize`, from any lists of strings, or from plain text by `tokenize`'s defaults.
    pub fn of(column: &Column) -> Result<Self> {
        let is_text = |item: &DataType| matches!(item, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View);
        let words = match column.node.data_type() {
            _ if let Some(&Spell { grams }) = column.node.op_as() => {
                return Ok(Self { words: column.node.inputs()[0].clone(), grams });
            }
            DataType::List(item) | DataType::LargeList(item) if is_text(item.data_type()) => encode(&column.node),
            _ => split(&text(column)?, Unit::Word),
        };
        Ok(Self { words, grams: Grams::WORDS })
    }

    /// Lists of strings.
    pub fn spelled(&self) -> Node {
        Node::map(Spell { grams: self.grams }, tokens_type(), [self.words.clone()])
    }

    /// Of [`words_type`], with each n-gram as one word.
    pub fn flat(&self) -> Node {
        if self.grams == Grams::WORDS { self.words.clone() } else { encode(&self.spelled()) }
    }
}

/// A column's strings, or a recipe error if it holds something else.
pub fn text(column: &Column) -> Result<Node> {
    let holds = match column.node.data_type() {
        DataType::Utf8 => return Ok(column.node.clone()),
        DataType::Null => return Ok(ops::text(&column.node)),
        DataType::List(_) if column.kind == Kind::Text => "tokens, not text; put this step before `tokenize`".into(),
        other => format!("{other}, not text; cast it first"),
    };
    Err(Error::recipe(format!("`{}` holds {holds}", column.name)).in_option("columns"))
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Unit {
    #[default]
    Word,
    Char,
}

/// The lower-cased words, or characters, of strings.
pub fn split(text: &Node, unit: Unit) -> Node {
    Node::map(Split { unit }, words_type(), [text.clone()])
}

/// The words that `cut` leaves in a splitter, for each of a block's strings.
pub(super) fn split_rows(texts: &ArrayRef, mut cut: impl FnMut(&mut Splitter, &str)) -> Result<ArrayRef> {
    let text = text_rows(texts);
    let bytes: usize = (0..texts.len()).filter_map(&text).map(str::len).sum();
    let (mut splitter, mut words) = (Splitter::default(), WordsBuilder::new(bytes / 5));
    for row in 0..texts.len() {
        if let Some(text) = text(row) {
            cut(&mut splitter, text);
            let (buffer, spans) = splitter.spans();
            words.push_spans(buffer, spans);
        }
        words.end_row();
    }
    words.finish(texts.logical_nulls())
}

#[derive(Serialize, Deserialize)]
struct Split {
    unit: Unit,
}

#[typetag::serde(name = "split_text")]
impl Op for Split {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        match self.unit {
            Unit::Word => split_rows(&block.inputs[0], Splitter::split_words),
            Unit::Char => split_rows(&block.inputs[0], Splitter::split_characters),
        }
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}

fn encode(lists: &Node) -> Node {
    Node::map(Encode, words_type(), [lists.clone()])
}

#[derive(Serialize, Deserialize)]
struct Encode;

#[typetag::serde(name = "encode_tokens")]
impl Op for Encode {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let lists = cast(&plain(&block.inputs[0])?, &tokens_type())?;
        let (lists, items) = (lists.as_list::<i32>(), lists.as_list::<i32>().values().as_string::<i32>());
        let mut words = WordsBuilder::new(items.len());
        for (row, ends) in lists.value_offsets().windows(2).enumerate() {
            let present = (ends[0] as usize..ends[1] as usize).filter(|&at| lists.is_valid(row) && items.is_valid(at));
            present.for_each(|at| words.push(items.value(at)));
            words.end_row();
        }
        words.finish(lists.nulls().cloned())
    }

    fn stands_in_for_input(&self) -> bool {
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Spell {
    grams: Grams,
}

impl Spell {
    /// Spells each way of adding `more` words from `rest` to `gram`.
    fn finish(
        &self,
        gram: &mut String,
        rest: &[i32],
        more: usize,
        words: &StringArray,
        out: &mut TextBuilder,
    ) -> Result<()> {
        let length = gram.len();
        if more == 0 {
            return out.push(gram);
        }
        for (gap, &code) in rest.iter().enumerate().take(self.grams.skip + 1) {
            gram.extend([" ", words.value(code as usize)]);
            self.finish(gram, &rest[gap + 1..], more - 1, words, out)?;
            gram.truncate(length);
        }
        Ok(())
    }
}

#[typetag::serde(name = "spell_tokens")]
impl Op for Spell {
    /// Shorter n-grams come first, and those of one length by position.
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let rows = WordRows::of(&block.inputs[0]);
        let (words, mut tokens, mut ends, mut gram) = (rows.texts(), TextBuilder::default(), Vec::new(), String::new());
        for row in rows.iter().map(Option::unwrap_or_default) {
            for length in self.grams.shortest..=self.grams.longest {
                for (at, &code) in row.iter().enumerate() {
                    gram.clear();
                    gram.push_str(words.value(code as usize));
                    self.finish(&mut gram, &row[at + 1..], length - 1, words, &mut tokens)?;
                }
            }
            ends.push(tokens.count());
        }
        list_array(&ends, Arc::new(tokens.finish(None)?), rows.nulls())
    }
}
