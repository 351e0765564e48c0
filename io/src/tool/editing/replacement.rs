//! Replacing text inside a file's content. A line break matches whether it is LF or CRLF.

use anyhow::{Result, bail, ensure};
use crystal_state::text::count;
use memchr::memmem;

use super::miss;
use crate::tool::text_file::{ASK_FOR_ENCODING, LARGEST_FILE, with_line_breaks};

/// The new content, and how many matches were replaced.
pub fn replace(content: &[u8], old: &str, new: &str, all: bool) -> Result<(Vec<u8>, usize)> {
    let is_decoded = str::from_utf8(content).is_ok();
    ensure!(is_decoded || old.is_ascii() && new.is_ascii(), "it is not UTF-8. {ASK_FOR_ENCODING}");
    let plain = Plain::new(content);
    let old = with_line_breaks(old, false);
    let finder = memmem::Finder::new(&old);
    let mut starts: Vec<_> = finder.find_iter(&plain.text).collect();
    let Some(&first) = starts.first() else {
        bail!(miss::explain(&String::from_utf8_lossy(&plain.text), &old, "old_string"))
    };
    // In some encodings the byte after one that is not ASCII is the rest of a character, whatever it looks like.
    let may_split = |&start: &usize| plain.text[..start].last().is_some_and(|byte| !byte.is_ascii());
    ensure!(
        is_decoded || !starts.iter().any(may_split),
        "it is not UTF-8, and a match may be part of another character. {ASK_FOR_ENCODING}"
    );
    if !all && starts.len() == 1 {
        // A second match that overlaps the first makes it just as unclear which is meant.
        starts.extend(plain.text.get(first + 1..).and_then(|rest| finder.find(rest)).map(|start| first + 1 + start));
    }
    if !all && starts.len() > 1 {
        let line = |&start: &usize| (memchr::memchr_iter(b'\n', &plain.text[..start]).count() + 1).to_string();
        bail!(
            "old_string matches {}, at lines {}{}. Add surrounding lines to pick one, or set replace_all",
            count(starts.len(), "time"),
            starts.iter().take(8).map(line).collect::<Vec<_>>().join(", "),
            if starts.len() > 8 { " and more" } else { "" },
        );
    }

    let forms = [false, true].map(|crlf| with_line_breaks(new, crlf));
    let grown = starts.len().saturating_mul(new.len().saturating_sub(old.len()));
    ensure!(grown as u64 <= LARGEST_FILE, "the result would be over the limit of 64 MiB");
    let (mut edited, mut copied) = (Vec::with_capacity(content.len() + grown), 0);
    let (mut line_end, mut crlf) = plain.line_end(first);
    for &start in &starts {
        if start > line_end {
            (line_end, crlf) = plain.line_end(start);
        }
        edited.extend(&content[copied..plain.original(start)]);
        edited.extend(forms[usize::from(crlf)].as_bytes());
        copied = plain.original(start + old.len());
    }
    edited.extend(&content[copied..]);
    Ok((edited, starts.len()))
}

/// Content with every CRLF turned into LF.
struct Plain {
    text: Vec<u8>,
    /// Where in `text` each LF is that lost its CR.
    crlfs: Vec<u32>,
}

impl Plain {
    fn new(content: &[u8]) -> Self {
        let (mut text, mut crlfs, mut copied) = (Vec::with_capacity(content.len()), Vec::new(), 0);
        for at in memmem::find_iter(content, "\r\n") {
            text.extend(&content[copied..at]);
            crlfs.push(text.len() as u32);
            copied = at + 1;
        }
        text.extend(&content[copied..]);
        Self { text, crlfs }
    }

    fn original(&self, offset: usize) -> usize {
        offset + self.crlfs.partition_point(|&at| (at as usize) < offset)
    }

    /// Where the line at `offset` ends, and whether with CRLF. A last line with no break goes by the one before.
    fn line_end(&self, offset: usize) -> (usize, bool) {
        let end = memchr::memchr(b'\n', &self.text[offset..]).map(|at| offset + at);
        let model = end.or_else(|| memchr::memrchr(b'\n', &self.text));
        (end.unwrap_or(self.text.len()), model.is_some_and(|at| self.crlfs.binary_search(&(at as u32)).is_ok()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(content: &str, old: &str, new: &str, all: bool) -> String {
        match replace(content.as_bytes(), old, new, all) {
            Ok((bytes, _)) => String::from_utf8(bytes).unwrap(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn new_lines_end_as_the_line_that_they_replace() {
        assert_eq!(edited("a\r\nb\r\nc", "a\nb", "x\ny\nz", false), "x\r\ny\r\nz\r\nc");
        assert_eq!(edited("a\r\nb\r\nc", "\nb\n", "\n", false), "a\r\nc");
        assert_eq!(edited("a\r\nc", "c", "c\nd", false), "a\r\nc\r\nd");
        assert_eq!(edited("a\na\r\n", "a", "1\r\n2", true), "1\n2\n1\r\n2\r\n");
        assert_eq!(edited("a", "a", "1\n2", false), "1\n2");
    }

    #[test]
    fn several_matches_are_refused_with_their_lines() {
        assert!(edited("x\ny\nx\n", "x", "z", false).contains("2 times, at lines 1, 3."));
        assert!(edited("}\n}\n}\n", "}\n}", "}", false).contains("2 times, at lines 1, 2."));
    }

    #[test]
    fn a_miss_shows_the_nearest_text() {
        let file = "fn a() {\n\tone();\n}\nfn b() {\n\tlet total = two();\n}\n";
        assert!(edited(file, "fn b() {\n    let total = two();", "", false).ends_with(
            "The file has tabs where old_string has spaces. The nearest text is:\n4\tfn b() {\n5\t\tlet total = two();"
        ));
        assert!(edited(file, "let totals = two(1);", "", false).ends_with("is:\n5\t\tlet total = two();"));
        assert!(edited(file, "SELECT * FROM", "", false).contains("nor is anything like it"));
    }

    #[test]
    fn a_miss_names_the_characters_that_only_look_alike() {
        for (file, old, named) in [
            (
                "x\nsay “it’s” now",
                "\"it's\"",
                "The file has `“` (U+201C), `’` (U+2019), `”` (U+201D). The nearest text is:\n2\t",
            ),
            ("a\u{a0}b\u{200b}c", "a bc", "(U+00A0), `\u{200b}` (U+200B)."),
            ("a - b", "a – b", "old_string has `–` (U+2013)."),
            ("cafe\u{301}", "café", "(U+0301). old_string has `é` (U+00E9)."),
        ] {
            let miss = edited(file, old, "", false);
            assert!(miss.contains("look alike") && miss.contains(named), "{miss}");
        }
    }

    #[test]
    fn fuzzed_edits_are_plain_replacements_but_for_line_endings() {
        let samples = ["a\nb|x\ny|a\r\nb\r\nc a\nb", "  two(1);||\tone();\n\ttwo(); 压\n"];
        crystal_fuzz::text(&samples, |text| {
            let [old, new, content] = text.splitn(3, '|').collect::<Vec<_>>()[..] else { return };
            let plain = |text: &str| text.replace("\r\n", "\n");
            // A lone CR that comes to stand before an LF would be taken for part of a line ending.
            if old.is_empty() || [new, content].iter().any(|text| plain(text).contains('\r')) {
                return;
            }
            match replace(content.as_bytes(), old, new, true) {
                Ok((edited, _)) => {
                    assert_eq!(
                        plain(str::from_utf8(&edited).unwrap()),
                        plain(content).replace(&plain(old), &plain(new))
                    )
                }
                Err(_) => assert!(!plain(content).contains(&plain(old))),
            }
        });
    }
}
