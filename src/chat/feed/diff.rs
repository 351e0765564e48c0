//! A change to a file, with line numbers, the colours of its language, and its changed words marked.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use crystal_io::diff::changes;
use crystal_io::terminal::{Line, Style, Tint};
use crystal_state::Text;
use crystal_state::change::Diff;
use unicode_segmentation::UnicodeSegmentation;

use crate::chat::layout::Paragraph;
use crate::chat::syntax::{Highlighter, language_of};
use crate::chat::theme::{BAD, GOOD, dim, plain, spaces, styled};

/// In a longer run of removed lines, or in a longer line, no words are marked.
const LONGEST_RUN: usize = 16;
const LONGEST_LINE: usize = 400;

pub fn counts(diff: &Diff) -> Line {
    let count =
        |style, sign, lines| if lines == 0 { Line::default() } else { styled(style, &format!(" {sign}{lines}")) };
    count(GOOD, '+', diff.added) + count(BAD, '-', diff.removed)
}

/// A paragraph for each line of a diff. Each is made only when it is asked for, as a diff may be huge.
pub struct Paragraphs {
    hunks: Text,
    /// Where in `hunks` the next line starts.
    next: usize,
    show: fn(&str) -> Cow<str>,
    language: String,
    highlighter: Highlighter,
    /// The numbers of the next line in the old file and in the new.
    numbers: (usize, usize),
    digits: usize,
    ready: VecDeque<Paragraph>,
}

/// The text of each line goes through `show`.
pub fn paragraphs(path: &Path, diff: &Diff, show: fn(&str) -> Cow<str>) -> Paragraphs {
    let last_start = diff.hunks.lines().rev().find_map(Diff::hunk_starts).map_or(0, |(old, new)| old.max(new));
    Paragraphs {
        hunks: diff.hunks.clone(),
        next: 0,
        show,
        language: language_of(path).into(),
        highlighter: Highlighter::default(),
        numbers: (0, 0),
        digits: last_start.saturating_add(diff.hunks.lines().count()).to_string().len(),
        ready: VecDeque::new(),
    }
}

impl Iterator for Paragraphs {
    type Item = Paragraph;

    fn next(&mut self) -> Option<Paragraph> {
        while self.ready.is_empty() {
            let (hunks, is_first) = (self.hunks.clone(), self.next == 0);
            let line = hunks[self.next..].lines().next()?;
            match (Diff::hunk_starts(line), line.chars().next()) {
                (Some(starts), _) => {
                    self.take_lines('@', 1);
                    self.numbers = starts;
                    self.highlighter.skip(&self.language);
                    self.ready.extend((!is_first).then(|| Paragraph::hanging(spaces(self.digits + 1), dim("⋮"))));
                }
                (None, Some('-')) => self.exchange(),
                (None, Some(sign @ ('+' | ' '))) => {
                    let text = self.take_lines(sign, 1).concat();
                    let body = self.highlighter.line(&text);
                    self.add(sign, body);
                }
                (None, _) => {
                    self.next += hunks[self.next..].split_inclusive('\n').next().map_or(0, str::len);
                    self.ready
                        .push_back(Paragraph::hanging(spaces(self.digits + 4), dim(line.trim_start_matches('\\'))));
                }
            }
        }
        self.ready.pop_front()
    }
}

impl Paragraphs {
    /// The text of the next lines that have this `sign`, up to `most` of them.
    fn take_lines(&mut self, sign: char, most: usize) -> Vec<String> {
        let mut texts = Vec::new();
        for line in self.hunks[self.next..].split_inclusive('\n').take(most) {
            let Some(text) = line.lines().next().and_then(|line| line.strip_prefix(sign)) else { break };
            // A carriage return inside a line would otherwise vanish, and join what it parts.
            texts.push((self.show)(&text.replace('\r', "<U+000D>")).into_owned());
            self.next += line.len();
        }
        texts
    }

    /// Takes removed lines with the added ones that follow, and marks where each differs from its counterpart.
    fn exchange(&mut self) {
        let mut removed: Vec<Line> = self.take_lines('-', LONGEST_RUN).iter().map(|text| plain(text)).collect();
        let added = self.take_lines('+', LONGEST_RUN);
        let mut added: Vec<Line> = added.iter().map(|text| self.highlighter.line(text)).collect();
        let mut unpaired = &mut added[..];
        for old in &mut removed {
            // Its counterpart is the next added line that is much like it.
            let mut near = unpaired.iter().take(3).enumerate();
            let Some((index, changed)) =
                near.find_map(|(index, new)| Some((index, changed_words(old.text(), new.text())?)))
            else {
                continue;
            };
            for (in_old, in_new) in changed {
                (*old, unpaired[index]) =
                    (old.restyled(in_old, Style::marked), unpaired[index].restyled(in_new, Style::marked));
            }
            unpaired = &mut unpaired[index + 1..];
        }
        removed.into_iter().for_each(|body| self.add('-', body));
        added.into_iter().for_each(|body| self.add('+', body));
    }

    fn add(&mut self, sign: char, mut body: Line) {
        let (old, new) = self.numbers;
        let (number, mark) = match sign {
            '+' => (new, styled(GOOD, "+ ").tinted(Tint::Added)),
            '-' => (old, styled(BAD, "- ").tinted(Tint::Removed)),
            _ => (new, spaces(2)),
        };
        self.numbers = (old.saturating_add(usize::from(sign != '+')), new.saturating_add(usize::from(sign != '-')));
        body.tint = mark.tint;
        let gutter = dim(&format!("  {number:>0$} ", self.digits)) + mark;
        self.ready.push_back(Paragraph::hanging(gutter, body).verbatim());
    }
}

/// The bytes of each change in the `old` line and in the `new`. `None` unless most of them is the same.
fn changed_words(old: &str, new: &str) -> Option<Vec<(Range<usize>, Range<usize>)>> {
    if old.len().max(new.len()) > LONGEST_LINE {
        return None;
    }
    // A dot or a colon between letters does not end a word of prose, but it ends one of code.
    let [old_words, new_words] = [old, new]
        .map(|line| Vec::from_iter(line.split_word_bounds().flat_map(|word| word.split_inclusive(['.', ':']))));
    let bytes = |words: &[&str], range: Range<usize>| {
        let offset = |index: usize| words[..index].iter().map(|word| word.len()).sum::<usize>();
        offset(range.start)..offset(range.end)
    };
    let changes = changes(&old_words, &new_words).into_iter();
    let changes: Vec<_> = changes.map(|(old, new)| (bytes(&old_words, old), bytes(&new_words, new))).collect();
    let changed: usize = changes.iter().map(|(in_old, in_new)| in_old.len() + in_new.len()).sum();
    (changed * 2 <= old.trim().len() + new.trim().len()).then_some(changes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::layout::{rows, texts};
    use crate::printable::revealed;

    #[test]
    fn lines_carry_their_numbers_in_the_file() {
        let hunks = "@@ -8,2 +8,3 @@\n keep\r\n-old\n+new\n+\u{202e}\n@@ -40 +41 @@\n-a\n+b\n".into();
        let paragraphs: Vec<_> = paragraphs("a".as_ref(), &Diff { hunks, added: 3, removed: 2 }, revealed).collect();
        let expected = ["   8   keep", "   9 - old", "   9 + new", "  10 + <U+202E>", "   ⋮", "  40 - a", "  41 + b"];
        assert_eq!(texts(&rows(&paragraphs, 40)), expected);
    }

    #[test]
    fn code_is_coloured_and_only_changed_words_are_marked() {
        let hunks =
            "@@ -1,2 +1,3 @@\n-let total = old(1);\n-gone();\n+// new\n+let total = new(1);\n+other = 2;\n".into();
        let lines: Vec<_> = paragraphs("a.rs".as_ref(), &Diff { hunks, added: 3, removed: 2 }, revealed).collect();
        let marked =
            |line: &Paragraph| String::from_iter(line.body.spans().filter(|span| span.0.marked).map(|span| span.1));
        assert_eq!(lines.iter().map(marked).collect::<Vec<_>>(), ["old", "", "", "new", ""]);
        assert_eq!(lines[3].body.spans().next(), Some((crate::chat::theme::SPECIAL, "let")));
    }
}
