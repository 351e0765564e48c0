//! A text file's content, apart from the form in which it is saved.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// The largest file that `write` and `edit` work on.
pub const LARGEST: u64 = 64 << 20;

/// Whether a file that starts with `bytes` is something other than text.
pub fn is_binary(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none() && bytes[..bytes.len().min(8_192)].contains(&0)
}

/// A text file, with what it takes to save another content in the same form.
pub struct TextFile<'a> {
    mark: &'a [u8],
    encoding: &'static Encoding,
    /// UTF-8, or the bytes of some older encoding as they are.
    pub content: Cow<'a, [u8]>,
}

impl<'a> TextFile<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        ensure!(!is_binary(bytes), "it is a binary file");
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (mark, body) = bytes.split_at(length);
        if encoding == UTF_8 {
            return Ok(Self { mark, encoding, content: body.into() });
        }
        let (text, damaged) = encoding.decode_without_bom_handling(body);
        ensure!(!damaged, "it is not valid UTF-16");
        Ok(Self { mark, encoding, content: text.into_owned().into_bytes().into() })
    }

    /// The bytes of this file with another `content`.
    pub fn encode(&self, content: &[u8]) -> Vec<u8> {
        if self.encoding == UTF_8 {
            return [self.mark, content].concat();
        }
        let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        self.mark.iter().copied().chain(String::from_utf8_lossy(content).encode_utf16().flat_map(order)).collect()
    }
}

/// Whether the first line break in `text`, if it has one, is CRLF.
pub fn breaks_with_crlf(text: &[u8]) -> Option<bool> {
    memchr::memchr(b'\n', text).map(|at| text[..at].ends_with(b"\r"))
}

pub fn with_line_breaks(text: &str, crlf: bool) -> String {
    let text = text.replace("\r\n", "\n");
    if crlf { text.replace('\n', "\r\n") } else { text }
}
