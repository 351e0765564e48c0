//! Private keys in PEM form, also when they are quoted, indented, numbered or part of a diff.

use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use crate::file;

/// The end of a key's first line. Its last line ends alike, and is followed by no body.
pub const OPENING: &str = "PRIVATE KEY";
/// The start of a key's first line, less the dashes that a stream may have passed on already.
pub const BEGIN: &str = "--BEGIN";
/// A key of 16,384 bits is a little shorter.
const LONGEST_KEY: usize = 16 * 1024;
/// Every line of a body but the last has 64 characters or more.
const SHORTEST_FULL_LINE: usize = 40;
/// The rest of the first line, an encrypted key's headers and a blank line come before the body.
const MOST_LINES_BEFORE_BODY: usize = 5;

/// The secret part of a key.
#[derive(Default)]
pub struct Body {
    /// Each is masked by itself, so that the text keeps its line numbers.
    pub lines: Vec<Range<usize>>,
    /// The text ended before the key did.
    is_cut_short: bool,
}

/// The body that follows the [`OPENING`] at `start`. It is empty if no key begins there.
pub fn body_at(text: &str, start: usize) -> Body {
    let mut body = Body::default();
    if !text[..start].trim_end_matches(|c: char| c.is_ascii_uppercase() || "2 ".contains(c)).ends_with("--")
        || !text[text.floor_char_boundary(start.saturating_sub(24))..start].contains("BEGIN ")
    {
        return body;
    }
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_KEY)];
    let end = rest.find("-----END");
    let mut position = start;
    let lines = rest[..end.unwrap_or(rest.len())].split_inclusive('\n').flat_map(|line| line.split_inclusive("\\n"));
    let mut after_body = 0;
    for (number, line) in lines.enumerate() {
        let runs = base64_runs(line.trim_end_matches("\\n").trim_end_matches("\\r"), position);
        position += line.len();
        let full: Vec<_> = runs.iter().filter(|run| run.len() >= SHORTEST_FULL_LINE).cloned().collect();
        match (full.is_empty(), body.lines.is_empty()) {
            (false, _) => body.lines.extend(full),
            (true, true) if number >= MOST_LINES_BEFORE_BODY => return body,
            (true, true) => {}
            // Source code may have a line of quotes and joints between two lines of a key.
            (true, false) if !line.contains(char::is_alphanumeric) => {}
            (true, false) if after_body == 2 => return body,
            (true, false) => {
                // The last line is shorter than the others, and comes in groups of four characters.
                let last = runs.into_iter().next_back().filter(|run| run.len() % 4 == 0);
                body.lines.extend(last.filter(|_| after_body == 0));
                after_body += 1;
            }
        }
    }
    Body { is_cut_short: end.is_none() && position == text.len(), ..body }
}

/// The stretches of base64 in a `line` that starts at `offset`. A leading `+` is taken for a diff's.
fn base64_runs(line: &str, offset: usize) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, byte) in line.bytes().enumerate().skip(usize::from(line.starts_with('+'))) {
        match runs.last_mut() {
            _ if !is_base64(&byte) => {}
            Some(run) if run.end == offset + index => run.end += 1,
            _ => runs.push(offset + index..offset + index + 1),
        }
    }
    runs
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// Where the line starts that opens a key which `text` does not finish.
pub fn open_at_end(text: &str) -> Option<usize> {
    let from = text.len().saturating_sub(LONGEST_KEY);
    let begin = from + memmem::find_iter(&text.as_bytes()[from..], BEGIN).last()?;
    let first_line = text[begin..].lines().next()?;
    let is_open = match first_line.find(OPENING) {
        Some(opening) => body_at(text, begin + opening).is_cut_short,
        None => begin + first_line.len() == text.len(),
    };
    is_open.then_some(begin)
}

/// Whether `line` has as much base64 in a row as a line of a key.
pub fn could_be_inside(line: &str) -> bool {
    line.as_bytes().split(|byte| !is_base64(byte)).any(|run| run.len() >= SHORTEST_FULL_LINE)
}

/// The secret lines of all keys in `file`. A file that is too large for settings is taken to have none.
pub fn lines_in(file: &Path) -> Vec<String> {
    let text = file::read_text(file).ok().flatten().unwrap_or_default();
    lines_of(&text).map(String::from).collect()
}

/// The lines of all keys in `text`, but for those too short to be told from other text.
pub fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    const SHORTEST: usize = 12;
    let lines = memmem::find_iter(text.as_bytes(), OPENING).flat_map(|start| body_at(text, start).lines);
    lines.filter(|line| line.len() >= SHORTEST).map(|line| &text[line])
}
