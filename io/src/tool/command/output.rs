//! A command's output: masked, held in bounded memory, and kept on disk when it is long.

use std::fs::File;
use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crystal_state::tool::{Allowance, Room, marker};
use encoding_rs::{Decoder, UTF_8};
use regex::Regex;

use crate::Secrets;
use crate::file::private;
use crate::home::expiry::{OUTPUT_BYTES, expire};

/// Programs that are told to use colour do so on a pipe too, where the codes cost more tokens than the text,
/// and would keep a secret with a highlighted part from being recognised. grep follows each with an erasure, `K`.
static COLOURS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:]*[mK]").expect("it is a regex"));

const LARGEST_KEPT: usize = 16 << 20;
/// When the middle of long output is dropped, these words stay if it had them. They are too far in to be shown, but the
/// sandbox's hint looks for them.
const DENIAL: &str = " Permission denied ";

/// The output of one program, from its first byte until the model has been told the last.
pub struct Output {
    decoder: Decoder,
    secrets: Secrets,
    /// Decoded, but held back as it may be the start of a key.
    held: String,
    /// What has come since the last `take`, less its middle if that is long.
    text: String,
    lines: usize,
    /// The lines that came before `text`.
    taken: usize,
    stem: PathBuf,
    log: Option<io::Result<Log>>,
}

impl Output {
    /// Should it need to be kept, that is under a path which starts with `stem`.
    pub fn new(secrets: Secrets, stem: PathBuf) -> Self {
        let decoder = UTF_8.new_decoder_without_bom_handling();
        Self { decoder, secrets, held: String::new(), text: String::new(), lines: 0, taken: 0, stem, log: None }
    }

    /// Takes in more `bytes`, and returns the text that they add.
    pub fn push(&mut self, bytes: &[u8]) -> &str {
        self.add(bytes, false)
    }

    /// Takes in whatever was held back. Nothing may be pushed afterwards.
    pub fn finish(&mut self) {
        self.add(&[], true);
        if let Some(Ok(log)) = &mut self.log {
            log.file = None;
        }
    }

    fn add(&mut self, bytes: &[u8], last: bool) -> &str {
        if self.text.len() > 4 * Allowance::BYTES {
            self.keep();
            let middle = Allowance::BYTES..self.text.len() - Allowance::BYTES;
            let middle = self.text.floor_char_boundary(middle.start)..self.text.floor_char_boundary(middle.end);
            let was_denied =
                memchr::memmem::find(self.text[middle.clone()].as_bytes(), DENIAL.trim().as_bytes()).is_some();
            self.text.replace_range(middle, if was_denied { DENIAL } else { "" });
        }
        self.held.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut self.held, last);
        if self.held.contains('\x1b') {
            self.held = COLOURS.replace_all(&self.held, "").into_owned();
        }
        let (ready, unfinished) =
            if last { (self.secrets.mask(&self.held), "") } else { self.secrets.mask_start(&self.held) };
        let ready = &*ready;

        let start = self.text.len();
        self.text += ready;
        self.lines += line_breaks(ready);
        if let Some(Ok(log)) = &mut self.log
            && let Err(error) = log.write(ready)
        {
            self.log = Some(Err(error));
        }
        self.held = unfinished.to_owned();
        &self.text[start..]
    }

    /// Starts to keep it on disk, unless that has begun.
    pub fn keep(&mut self) {
        self.log.get_or_insert_with(|| Log::create(&self.stem, &self.text));
    }

    /// What has come since the last time, or as much of its head and end as `room` holds.
    pub fn take(&mut self, room: Room) -> String {
        if !room.holds(&self.text) {
            self.keep();
            let rest = match &self.log {
                Some(Ok(log)) if log.length < LARGEST_KEPT => format!("Read or grep {}", log.path.display()),
                Some(Ok(log)) => format!("The first {} MiB are in {}", LARGEST_KEPT >> 20, log.path.display()),
                Some(Err(error)) => format!("They could not be saved: {error}"),
                None => String::new(),
            };
            let note = |first: usize, last: usize| format!("\n{}\n", marker::lines_cut(first, last, &rest));
            let (head, end) = room.less(&note(usize::MAX, usize::MAX)).ends(&self.text);
            let starts_whole = usize::from(self.text[head.len()..].starts_with('\n'));
            let ends_whole = usize::from(self.text[..self.text.len() - end.len()].ends_with('\n'));
            let first = self.taken + line_breaks(head) + 1 + starts_whole;
            let last = self.taken + self.lines - line_breaks(end) + 1 - ends_whole;
            self.text = [head, &note(first, last), end].concat();
        }
        self.taken += mem::take(&mut self.lines);
        mem::take(&mut self.text)
    }

    /// The file that holds it, once it has been too long for a result or has been told to [`keep`](Self::keep).
    pub fn saved(&self) -> Option<&Path> {
        Some(&self.log.as_ref()?.as_ref().ok()?.path)
    }

    /// The end of the output, if that may be the start of a secret. It must not be shown.
    pub fn held(&self) -> &str {
        &self.held
    }

    /// What has come since the last `take`, less its middle if that is long.
    pub fn untaken(&self) -> &str {
        &self.text
    }
}

fn line_breaks(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

struct Log {
    /// Closed at the end, as a job is remembered long after that.
    file: Option<File>,
    path: PathBuf,
    length: usize,
}

impl Log {
    fn create(stem: &Path, text: &str) -> io::Result<Self> {
        let (folder, prefix) = stem.parent().zip(stem.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        expire(folder.parent().unwrap_or(folder), OUTPUT_BYTES - LARGEST_KEPT as u64);
        private::create_folder(folder)?;
        let (file, path) = tempfile::Builder::new().prefix(prefix).suffix(".txt").tempfile_in(folder)?.keep()?;
        let mut log = Self { file: Some(file), path, length: 0 };
        log.write(text)?;
        Ok(log)
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        let length = text.len().min(LARGEST_KEPT - self.length);
        self.length += length;
        self.file.iter_mut().try_for_each(|file| file.write_all(&text.as_bytes()[..length]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_characters_survive_any_split() {
        let bytes = "键=sk-0123456789; sk-01".as_bytes();
        for split in 0..bytes.len() {
            let mut output = Output::new(Secrets::new(vec!["sk-0123456789".into()], Vec::new()), PathBuf::new());
            let streamed = output.push(&bytes[..split]).to_owned() + output.push(&bytes[split..]);
            output.finish();
            assert_eq!(streamed, "键=[secret hidden]; ");
            assert_eq!(output.take(Allowance { tokens: 100 }.room()), "键=[secret hidden]; sk-01");
        }
    }
}
