//! Text, and lists of words. Between steps a block's words are codes into its own dictionary of distinct ones, so
//! string work is done once per word and block, and no code means anything outside its block.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StringArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Int32Type};

use super::{Interner, as_dictionary, dictionary};
use crate::{Error, Result};

/// Lists of strings, as token columns are written.
pub fn tokens_type() -> DataType {
    DataType::new_list(DataType::Utf8, true)
}

/// Lists of codes with their dictionary.
pub fn words_type() -> DataType {
    DataType::new_list(DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()), true)
}

/// A row's text, in an array of strings or a dictionary of them.
pub fn text_rows<'a>(array: &'a ArrayRef) -> impl Fn(usize) -> Option<&'a str> {
    let encoded = as_dictionary(array);
    let texts = encoded.map_or(array, |encoded| encoded.values()).as_string::<i32>();
    move |row| {
        let entry = encoded.map_or(Some(row), |encoded| encoded.key(row))?;
        texts.is_valid(entry).then(|| texts.value(entry))
    }
}

/// Lists that end after these numbers of `items`.
pub fn list_array(ends: &[usize], items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if items.len() > i32::MAX as usize {
        return Err(Error::data(format!("a block of lists has more than the limit of {} items", i32::MAX)));
    }
    let offsets = OffsetBuffer::new([0].iter().chain(ends).map(|&end| end as i32).collect());
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, items, nulls)?))
}

/// Builds a plain array of strings, and refuses more text than that can hold.
pub struct TextBuilder {
    ends: Vec<i32>,
    /// Append a string here, and then end it.
    pub text: String,
}

impl Default for TextBuilder {
    fn default() -> Self {
        Self { ends: vec![0], text: String::new() }
    }
}

impl TextBuilder {
    #[inline]
    pub fn end(&mut self) -> Result<()> {
        let too_long = |_| Error::data("it would make more than the limit of 2 GiB of text at once");
        self.ends.push(i32::try_from(self.text.len()).map_err(too_long)?);
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        self.text.push_str(text);
        self.end()
    }

    pub fn count(&self) -> usize {
        self.ends.len() - 1
    }

    pub fn finish(self, nulls: Option<NullBuffer>) -> Result<StringArray> {
        Ok(StringArray::try_new(OffsetBuffer::new(self.ends.into()), self.text.into_bytes().into(), nulls)?)
    }
}

/// A block of [`words_type`].
pub struct WordRows<'a> {
    lists: &'a ListArray,
    codes: &'a [i32],
    /// Distinct strings. Some may be in no row.
    pub entries: &'a ArrayRef,
}

impl<'a> WordRows<'a> {
    pub fn of(array: &'a ArrayRef) -> Self {
        let lists = array.as_list::<i32>();
        let items = lists.values().as_dictionary::<Int32Type>();
        Self { lists, codes: items.keys().values(), entries: items.values() }
    }

    pub fn texts(&self) -> &'a StringArray {
        self.entries.as_string()
    }

    pub fn nulls(&self) -> Option<NullBuffer> {
        self.lists.nulls().cloned()
    }

    /// How many words all rows have.
    pub fn total(&self) -> usize {
        let offsets = self.lists.value_offsets();
        (offsets[offsets.len() - 1] - offsets[0]) as usize
    }

    /// Each row's positions in `entries`; `None` for a missing row.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Option<&'a [i32]>> + use<'a> {
        let (lists, codes) = (self.lists, self.codes);
        let spans = lists.value_offsets().windows(2).enumerate();
        spans.map(move |(row, ends)| lists.is_valid(row).then(|| &codes[ends[0] as usize..ends[1] as usize]))
    }

    /// The same rows with each word replaced, or left out for `None`. `replace` sees each distinct word once.
    pub fn map<'w>(&self, mut replace: impl FnMut(&'a str) -> Option<Cow<'w, str>>) -> Result<ArrayRef> {
        let (mut words, mut ends) = (WordsBuilder::new(self.entries.len()), Vec::with_capacity(self.lists.len()));
        let mut push = |word| replace(word).map(|new| words.push(&new)).is_some();
        let stays: Vec<bool> = self.texts().iter().flatten().map(&mut push).collect();
        let (distinct, entries) = words.into_codes()?;
        let mut distinct = distinct.into_iter();
        let new_codes: Vec<i32> =
            stays.iter().map(|stays| stays.then(|| distinct.next()).flatten().unwrap_or(-1)).collect();
        let (mut codes, mut kept) = (vec![0; self.total()], 0);
        for row in self.iter() {
            for &code in row.unwrap_or_default() {
                codes[kept] = new_codes[code as usize];
                kept += usize::from(codes[kept] >= 0);
            }
            ends.push(kept);
        }
        codes.truncate(kept);
        list_array(&ends, dictionary(codes.into(), entries)?, self.nulls())
    }
}

/// Builds a block of [`words_type`]. Words are numbered as they first come.
pub struct WordsBuilder {
    text: Vec<u8>,
    word_ends: Vec<i32>,
    row_ends: Vec<usize>,
}

impl WordsBuilder {
    /// With room for this many words in all.
    pub fn new(total: usize) -> Self {
        let mut word_ends = Vec::with_capacity(total + 1);
        word_ends.push(0);
        Self { text: Vec::new(), word_ends, row_ends: Vec::new() }
    }

    pub fn push(&mut self, word: &str) {
        self.push_spans(word.as_bytes(), &[[0, word.len() as u32]]);
    }

    /// Pushes the words that start and end at these places in `text`.
    #[inline]
    pub fn push_spans(&mut self, text: &[u8], spans: &[[u32; 2]]) {
        for &[start, end] in spans {
            self.text.extend_from_slice(&text[start as usize..end as usize]);
            self.word_ends.push(self.text.len().min(i32::MAX as usize) as i32);
        }
    }

    /// A missing row has to be ended too.
    #[inline]
    pub fn end_row(&mut self) {
        self.row_ends.push(self.word_ends.len() - 1);
    }

    /// Each word's position among the distinct ones, and those.
    pub fn into_codes(self) -> Result<(Vec<i32>, ArrayRef)> {
        i32::try_from(self.text.len()).map_err(|_| Error::data("a block has more than the limit of 2 GiB of words"))?;
        let words = StringArray::try_new(OffsetBuffer::new(self.word_ends.into()), self.text.into(), None)?;
        let mut distinct = Interner::default();
        let codes = (0..words.len()).map(|at| distinct.add_text(&words, at) as i32).collect();
        Ok((codes, distinct.values(&Vec::from_iter(0..distinct.len() as u32))?.restore(&DataType::Utf8)?))
    }

    pub fn finish(mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let ends = std::mem::take(&mut self.row_ends);
        let (codes, entries) = self.into_codes()?;
        list_array(&ends, dictionary(codes.into(), entries)?, nulls)
    }
}
