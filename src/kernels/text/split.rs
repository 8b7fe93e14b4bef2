//! Cuts text into lower-cased words at Unicode's word boundaries (UAX #29), and Chinese by jieba's dictionary.

use std::sync::LazyLock;

use jieba_rs::Jieba;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

use crate::kernels::simd::vectorized;

const CHUNK: usize = 64;
/// Few chunks have more starts and ends of words than this, so as many are read with no branch.
const USUAL_EDGES: usize = 24;

pub static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Unicode's punctuation, and ASCII's symbols.
#[inline]
pub fn is_punctuation(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_punctuation()
    } else {
        c.general_category_group() == GeneralCategoryGroup::Punctuation
    }
}

/// Holds the words of the last text that it was given. None has a byte at or below the space, so n-grams that are
/// joined by spaces sort as their words do.
#[derive(Default)]
pub struct Splitter {
    text: Vec<u8>,
    /// Each word's start and end in `text`.
    edges: Vec<u32>,
    padded: Vec<u8>,
}

impl Splitter {
    /// A buffer, and each word's start and end in it.
    #[inline]
    pub fn spans(&self) -> (&[u8], &[[u32; 2]]) {
        (&self.text, self.edges.as_chunks().0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        let (text, spans) = self.spans();
        spans.iter().map(|&[start, end]| str::from_utf8(&text[start as usize..end as usize]).unwrap_or_default())
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.edges.clear();
    }

    pub fn split_words(&mut self, mut text: &str) {
        self.clear();
        // Every space is a boundary, so only the stretches between spaces that are not ASCII take the slow way.
        while !text.is_ascii() {
            let first = text.bytes().position(|byte| !byte.is_ascii()).unwrap_or(0);
            let start = text[..first].rfind(' ').unwrap_or(0);
            let end = text[first..].find(' ').map_or(text.len(), |after| first + after);
            self.ascii(&text.as_bytes()[..start]);
            self.mixed(&text[start..end]);
            text = &text[end..];
        }
        self.ascii(text.as_bytes());
    }

    /// Characters as a reader sees them, so that a letter keeps its accents. White space is left out.
    pub fn split_characters(&mut self, text: &str) {
        self.clear();
        text.graphemes(true).for_each(|character| self.push_lowered(character));
    }

    /// Appends a word as it is.
    pub fn push(&mut self, word: &str) {
        self.edges.push(self.text.len() as u32);
        self.text.extend_from_slice(word.as_bytes());
        self.edges.push(self.text.len() as u32);
    }

    fn push_lowered(&mut self, word: &str) {
        // A combining mark binds to whatever comes before it, even a space.
        match word.trim_start_matches(|c: char| c.is_whitespace() || c.is_control()) {
            "" => {}
            word if word.chars().all(char::is_lowercase) => self.push(word),
            word => self.push(&word.to_lowercase()),
        }
    }

    fn mixed(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (other, rest) = text.split_at(text.find(is_han).unwrap_or(text.len()));
            other.unicode_words().for_each(|word| self.push_lowered(word));
            let han;
            (han, text) = rest.split_at(rest.find(|c| !is_han(c)).unwrap_or(rest.len()));
            if !han.is_empty() {
                JIEBA.cut(han, true).iter().for_each(|token| self.push(token.word));
            }
        }
    }

    fn ascii(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let Self { text, edges, padded } = self;
        padded.clear();
        padded.push(b' ');
        padded.extend_from_slice(bytes);
        padded.extend_from_slice(&[b' '; CHUNK + 1]);
        let (first_edge, mut underscores) = (edges.len(), 0);
        vectorized! {
            let mut carry = 0;
            for start in (0..=bytes.len()).step_by(CHUNK) {
                let window = |shift: usize| padded[start + shift..].first_chunk::<CHUNK>().expect("it is padded");
                let (before, here, after) = (window(0), window(1), window(2));
                let (mut lowered, mut flags) = ([0; CHUNK], [0; CHUNK]);
                for at in 0..CHUNK {
                    lowered[at] = here[at].to_ascii_lowercase();
                    flags[at] = u8::from(is_inside(before[at], here[at], after[at])) | u8::from(here[at] == b'_') << 1;
                }
                let mut inside = 0;
                for (at, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
                    let eight = u64::from_le_bytes(*eight);
                    underscores |= eight & 0x0202_0202_0202_0202;
                    inside |= (eight & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * at);
                }
                push_positions(inside ^ (inside << 1 | carry), text.len() as u32, edges);
                text.extend_from_slice(&lowered);
                carry = inside >> 63;
            }
        }
        if underscores != 0 {
            let is_word = |[start, end]: &&[u32; 2]| text[*start as usize..*end as usize].iter().any(|&c| c != b'_');
            let found = edges.split_off(first_edge);
            edges.extend(found.as_chunks().0.iter().filter(is_word).flatten());
        }
    }
}

/// UAX #29 on ASCII: letters, digits and underscores hold together, as do `don't`, `a.b`, `3.50` and `1,000`.
#[inline(always)]
fn is_inside(before: u8, here: u8, after: u8) -> bool {
    let letter = |byte: u8| (byte | 0x20).wrapping_sub(b'a') < 26;
    let digit = |byte: u8| byte.wrapping_sub(b'0') < 10;
    let either = (here == b'.') | (here == b'\'');
    let joins_letters = (either | (here == b':')) & letter(before) & letter(after);
    let joins_digits = (either | (here == b',') | (here == b';')) & digit(before) & digit(after);
    letter(here) | digit(here) | (here == b'_') | joins_letters | joins_digits
}

#[inline(always)]
fn push_positions(mut bits: u64, base: u32, positions: &mut Vec<u32>) {
    let (length, mut usual) = (positions.len() + bits.count_ones() as usize, [0; USUAL_EDGES]);
    for position in &mut usual {
        *position = base + bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
    }
    positions.extend_from_slice(&usual);
    while bits != 0 {
        positions.push(base + bits.trailing_zeros());
        bits &= bits - 1;
    }
    positions.truncate(length);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::random::word;

    fn words(text: &str) -> Vec<String> {
        let mut splitter = Splitter::default();
        splitter.split_words(text);
        splitter.iter().map(str::to_owned).collect()
    }

    #[test]
    fn words_are_those_of_the_unicode_library() {
        let alphabet: Vec<char> = "abZ019 _.':,;\"-@[`{\t\n  É’σΣ\u{301}🦀".chars().collect();
        for seed in 0..3000 {
            let letters = if seed % 2 == 0 { alphabet.len() } else { alphabet.len() - 6 } as u64;
            let text: String = (0..seed % 200).map(|at| alphabet[(word(seed, at) % letters) as usize]).collect();
            let want: Vec<_> = text.unicode_words().map(str::to_lowercase).collect();
            assert_eq!(words(&text), want, "{text:?}");
        }
        assert_eq!(words(&"a ".repeat(100)).len(), 100);
    }

    #[test]
    fn chinese_is_cut_by_dictionary_among_other_scripts() {
        assert_eq!(words("We喜欢北京，OK 3.5元 नमस्ते"), ["we", "喜欢", "北京", "ok", "3.5", "元", "नमस्ते"]);
    }

    #[test]
    fn no_word_holds_a_space() {
        assert_eq!(words("a \u{93f} \u{1}\u{93f}"), ["a", "\u{93f}", "\u{93f}"]);
    }
}
