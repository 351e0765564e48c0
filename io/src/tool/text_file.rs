//! A text file's content, apart from the form in which it is saved.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The largest file that `write` and `edit` work on.
pub const LARGEST_FILE: u64 = 64 << 20;
/// What to do about a file that is not UTF-8.
pub const ASK_FOR_ENCODING: &str = "Read it with its `encoding`, such as windows-1252, gbk or shift_jis";

/// The encoding that a label names.
pub fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).with_context(|| {
        format!("`{label}` is no known encoding. Use a name such as windows-1252, gbk, shift_jis, euc-kr or utf-16le")
    })
}

/// Whether a file that starts with `bytes` is something other than text in `encoding`.
pub fn is_binary(bytes: &[u8], encoding: &'static Encoding) -> bool {
    !is_utf16(encoding) && Encoding::for_bom(bytes).is_none() && bytes[..bytes.len().min(8_192)].contains(&0)
}

fn is_utf16(encoding: &'static Encoding) -> bool {
    [UTF_16LE, UTF_16BE].contains(&encoding)
}

/// A text file, decoded as far as its encoding is known.
pub struct TextFile<'a> {
    mark: &'a [u8],
    encoding: &'static Encoding,
    /// UTF-8, or the bytes of some unknown encoding as they are.
    pub content: Cow<'a, [u8]>,
}

impl<'a> TextFile<'a> {
    /// A byte-order mark overrules `encoding`.
    pub fn decode(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Self> {
        ensure!(!is_binary(bytes, encoding), "it is a binary file");
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((encoding, 0));
        let (mark, body) = bytes.split_at(length);
        if encoding == UTF_8 {
            return Ok(Self { mark, encoding, content: body.into() });
        }
        let (text, damaged) = encoding.decode_without_bom_handling(body);
        ensure!(!damaged, "it is not valid {}", encoding.name());
        let file = Self { mark, encoding, content: text.into_owned().into_bytes().into() };
        // Some encodings have two codes for one character.
        let is_exact = file.encode(&file.content).is_ok_and(|encoded| encoded == bytes);
        ensure!(is_exact, "saving it as {} would alter other characters in it", encoding.name());
        Ok(file)
    }

    /// The bytes of this file with another `content`.
    pub fn encode(&self, content: &[u8]) -> Result<Vec<u8>> {
        if self.encoding == UTF_8 {
            return Ok([self.mark, content].concat());
        }
        let text = str::from_utf8(content)?;
        if is_utf16(self.encoding) {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(self.mark.iter().copied().chain(text.encode_utf16().flat_map(order)).collect());
        }
        let bytes = self.encoding.encode(text).0;
        // An encoder puts a look-alike or a numeric reference where it has no code.
        let read_back = self.encoding.decode_without_bom_handling(&bytes).0;
        if let Some((missing, _)) = text.chars().zip(read_back.chars()).find(|(wanted, got)| wanted != got) {
            bail!("its encoding, {}, has no `{missing}`", self.encoding.name());
        }
        Ok(bytes.into())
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
