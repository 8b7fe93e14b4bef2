//! A file as a stream of text.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::io::input::files::Found;
use crate::io::storage::blame;
use crate::io::storage::s3::{Download, Object};
use crate::{Error, Result};

const READ_BYTES: u64 = 128 << 10;

pub struct Text {
    found: Found,
    /// `None` for an object, whose version each request checks.
    file: Option<File>,
    bytes: Box<dyn Read + Send>,
    decoder: Decoder,
    raw: Vec<u8>,
    decoded: String,
    /// Text that has been read and not yet taken. Once the file is through, it ends with a line end.
    pub pending: String,
    /// The line on which `pending` starts.
    pub line: usize,
    pub is_through: bool,
    pub lacks_last_line_end: bool,
}

impl Text {
    pub fn open(found: &Found, encoding: &'static Encoding) -> Result<Self> {
        let (bytes, file): (Box<dyn Read + Send>, _) = match Object::at(&found.path)? {
            Some(object) => (Box::new(Download::new(object, found.bytes, found.version.clone())), None),
            None => {
                let file = File::open(&found.path).map_err(Error::data)?;
                (Box::new(file.try_clone().map_err(Error::data)?), Some(file))
            }
        };
        let mut bytes = BufReader::new(bytes);
        let bytes: Box<dyn Read + Send> = match bytes.fill_buf().map_err(|cause| blame(cause, Error::data))? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(bytes).map_err(Error::data)?)
            }
            _ => Box::new(bytes),
        };
        let (raw, decoded, pending) = Default::default();
        let (found, decoder) = (found.clone(), encoding.new_decoder());
        Ok(Self {
            found,
            file,
            bytes,
            decoder,
            raw,
            decoded,
            pending,
            line: 1,
            is_through: false,
            lacks_last_line_end: false,
        })
    }

    /// Reads until `length` bytes are pending, or the file is through.
    pub fn fill(&mut self, length: usize) -> Result<()> {
        while self.pending.len() < length && !self.is_through {
            self.raw.clear();
            let read = self.bytes.by_ref().take(READ_BYTES).read_to_end(&mut self.raw);
            let damaged = |cause| Error::data(format!("it is damaged or cut off ({cause})"));
            self.is_through = read.map_err(|cause| blame(cause, damaged))? < READ_BYTES as usize;
            self.decode()?;
            if self.is_through {
                self.file.iter().try_for_each(|file| self.found.check_unchanged(file)).map_err(Error::data)?;
                self.lacks_last_line_end = !self.pending.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
                self.pending.push('\n');
            }
        }
        Ok(())
    }

    fn decode(&mut self) -> Result<()> {
        let start = self.pending.len();
        self.decoded.clear();
        self.decoded.reserve(3 * self.raw.len() + 16);
        let (outcome, _) =
            self.decoder.decode_to_string_without_replacement(&self.raw, &mut self.decoded, self.is_through);
        self.pending.push_str(&self.decoded);
        let zero = memchr::memchr(0, &self.pending.as_bytes()[start..]);
        if outcome == DecoderResult::InputEmpty && zero.is_none() {
            return Ok(());
        }
        let line = self.line_at(zero.map_or(self.pending.len(), |zero| start + zero));
        Err(Error::data(match zero {
            Some(_) => {
                format!("line {line} has a zero byte, so it is damaged, not text, or needs `encoding: utf-16le`")
            }
            None => format!(
                "line {line} is not {} text; set `encoding` to the file's, such as windows-1252",
                self.decoder.encoding().name()
            ),
        }))
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line + line_ends(&self.pending.as_bytes()[..offset]).count()
    }

    pub fn take(&mut self, length: usize) -> String {
        self.line = self.line_at(length);
        let mut rest = String::with_capacity(if self.is_through { 0 } else { self.pending.capacity() });
        rest.push_str(&self.pending[length..]);
        self.pending.truncate(length);
        std::mem::replace(&mut self.pending, rest)
    }
}

/// The position of each line end's last byte.
pub fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n'))
}
