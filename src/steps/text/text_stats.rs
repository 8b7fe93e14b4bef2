use std::sync::Arc;

use arrow::array::{Array, Int64Array};

use super::tokens::{Unit, split, text};
use crate::arrays::{WordRows, number_array, results, results_type, text_rows};
use crate::kernels::text::is_punctuation;
use crate::steps::prelude::*;

const NAME: &str = "{column}_{stat}";
const COUNTS: [&str; 4] = ["chars", "words", "unique_words", "sentences"];
const RATIOS: [&str; 4] = ["mean_word_length", "digit_share", "upper_share", "punctuation_share"];

/// Describes how a text is written, whatever it says: `{column}_chars`, `_words`, `_unique_words`, `_sentences`,
/// `_mean_word_length`, `_digit_share`, `_upper_share` and `_punctuation_share`. Words are those of `tokenize`, and
/// shares are of all characters. Put it before `clean_text`, which would hide shouting.
///
/// ```yaml
/// - text_stats: {columns: [note]}
/// ```
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextStats {}

impl Step for TextStats {
    fn signature(&self) -> Signature {
        Signature::on(&[Kind::Text]).may_add(NAME, Kind::Numeric)
    }
}

impl ColumnStep for TextStats {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let types = COUNTS.map(|_| DataType::Int64).into_iter().chain(RATIOS.map(|_| DataType::Float64));
        let text = text(column)?;
        let all = Node::map(Self {}, results_type(types), [split(&text, Unit::Word), text]);
        for (index, stat) in COUNTS.into_iter().chain(RATIOS).enumerate() {
            let name = fit.name(NAME, &[("column", &column.name), ("stat", stat)]);
            fit.add([column], name, ops::field(&all, index), Kind::Numeric);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Characters {
    all: usize,
    digits: usize,
    capitals: usize,
    marks: usize,
    sentences: usize,
}

impl Characters {
    /// A sentence has a letter or digit. It ends with its line, at a Chinese stop, or at a stop before white space.
    fn of(text: impl Iterator<Item = char>) -> Self {
        let (mut counts, mut in_sentence, mut after_stop) = (Self::default(), false, false);
        for c in text {
            let (is_wordy, is_mark) = (c.is_alphanumeric(), is_punctuation(c));
            counts.all += 1;
            counts.digits += usize::from(c.is_numeric());
            counts.capitals += usize::from(c.is_uppercase());
            counts.marks += usize::from(is_mark);
            counts.sentences += usize::from(is_wordy & !in_sentence);
            let ends = matches!(c, '\n' | '。' | '！' | '？') | after_stop & c.is_whitespace();
            in_sentence = (in_sentence | is_wordy) & !ends;
            after_stop = matches!(c, '.' | '!' | '?') | after_stop & is_mark;
        }
        counts
    }
}

#[typetag::serde(name = "text_stats")]
impl Op for TextStats {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (words, texts) = (WordRows::of(&block.inputs[0]), text_rows(&block.inputs[1]));
        let lengths: Vec<usize> = words.texts().iter().flatten().map(|word| word.chars().count()).collect();
        let mut last_rows = vec![usize::MAX; words.entries.len()];
        let (mut counts, mut ratios) = (COUNTS.map(|_| Vec::new()), RATIOS.map(|_| Vec::new()));
        for (row, codes) in words.iter().map(Option::unwrap_or_default).enumerate() {
            let text = texts(row).unwrap_or_default();
            let Characters { all, digits, capitals, marks, sentences } = match text.is_ascii() {
                true => Characters::of(text.bytes().map(|byte| char::from(byte & 0x7f))),
                false => Characters::of(text.chars()),
            };
            let letters = codes.iter().map(|&code| lengths[code as usize]).sum();
            let unique = codes.iter().filter(|&&code| std::mem::replace(&mut last_rows[code as usize], row) != row);
            for (column, count) in counts.iter_mut().zip([all, codes.len(), unique.count(), sentences]) {
                column.push(count as i64);
            }
            let parts = [(letters, codes.len()), (digits, all), (capitals, all), (marks, all)];
            ratios.iter_mut().zip(parts).for_each(|(column, (part, whole))| column.push(part as f64 / whole as f64));
        }
        let counts = counts.map(|counts| Arc::new(Int64Array::new(counts.into(), words.nulls())) as ArrayRef);
        results(counts.into_iter().chain(ratios.map(number_array)).collect())
    }
}
