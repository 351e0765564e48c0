//! Text being edited, with the keys of readline.
//!
//! An attached image or a folded paste is a token: its label behind the marker prefix, which nothing typed can hold.
//! The cursor never rests inside a token, so it is moved over and deleted whole.

use std::ops::Range;

use crystal_io::terminal::{Caret, Key, Line};
use crystal_state::image::MARKER_PREFIX;
use unicode_segmentation::UnicodeSegmentation;

use crate::chat::layout::{Breaks, cells, row_ranges, window};
use crate::chat::theme::{accent, plain};

/// Only this many bytes either side of the cursor are laid out, however long the text.
const NEARBY: usize = 4_096;
const LONGEST_TOKEN: usize = 64;

#[derive(Clone, Default)]
pub struct Draft {
    text: String,
    cursor: usize,
    killed: String,
    /// The text and cursor before the last change that removed more than a character.
    before: Option<(String, usize)>,
}

impl Draft {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, text);
    }

    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
    }

    /// Returns the text that it held.
    pub fn set(&mut self, text: String) -> String {
        (self.cursor, self.before) = (text.len(), None);
        std::mem::replace(&mut self.text, text)
    }

    /// Whether `token` is in the text, or could be put back into it.
    pub fn holds(&self, token: &str) -> bool {
        [&self.text, &self.killed]
            .into_iter()
            .chain(self.before.iter().map(|(text, _)| text))
            .any(|text| text.contains(token))
    }

    pub fn tokens(&self) -> impl Iterator<Item = Range<usize>> {
        self.text.match_indices(MARKER_PREFIX).filter_map(|(start, _)| self.token_at(start))
    }

    pub fn edit(&mut self, key: Key) {
        let cursor = self.cursor;
        match key {
            Key::Char(character) if character != MARKER_PREFIX && !character.is_control() => {
                self.insert(character.encode_utf8(&mut [0; 4]));
            }
            Key::Left | Key::Ctrl('b') => self.cursor = self.previous(),
            Key::Right | Key::Ctrl('f') => self.cursor = self.next(),
            Key::WordLeft | Key::Alt('b') => self.cursor = self.word_start(char::is_alphanumeric),
            Key::WordRight | Key::Alt('f') => self.cursor = self.word_end(),
            Key::Home | Key::Ctrl('a') => self.cursor = self.line().start,
            Key::End | Key::Ctrl('e') => self.cursor = self.line().end,
            Key::Backspace => self.replace(self.previous()..cursor, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(cursor..self.next(), ""),
            Key::WordBackspace => self.kill(self.word_start(char::is_alphanumeric)..cursor),
            Key::Ctrl('w') => self.kill(self.word_start(|character| !character.is_whitespace())..cursor),
            Key::Alt('d') => self.kill(cursor..self.word_end()),
            Key::Ctrl('u') => self.kill(self.line().start.min(self.previous())..cursor),
            Key::Ctrl('k') => self.kill(cursor..self.line().end.max(self.next())),
            Key::Ctrl('y') => self.insert(&self.killed.clone()),
            Key::Ctrl('_') => {
                if let Some((text, cursor)) = self.before.take() {
                    self.before = Some((std::mem::replace(&mut self.text, text), self.cursor));
                    self.cursor = cursor;
                }
            }
            _ => {}
        }
    }

    /// Moves a row up or down, unless the cursor is on the first or last already.
    pub fn move_row(&mut self, step: isize, width: usize) -> bool {
        let (ranges, caret) = self.layout(width);
        let Some(row) = caret.row.checked_add_signed(step).and_then(|row| ranges.get(row)) else { return false };
        let mut column = 0;
        let past = self.text[row.clone()].grapheme_indices(true).find(|(_, grapheme)| {
            column += cells(grapheme);
            column > caret.column
        });
        let wraps = ranges.iter().any(|next| next.start == row.end && next != row);
        let end = if wraps { self.text.floor_char_boundary(row.end - 1) } else { row.end };
        self.cursor = self.outside_token(past.map_or(end, |(at, _)| row.start + at)).start;
        true
    }

    /// At most `height` rows, around the caret.
    pub fn rows(&self, width: usize, height: usize) -> (Vec<Line>, Caret) {
        let (ranges, caret) = self.layout(width);
        let shown = window(caret.row, ranges.len(), height);
        let caret = Caret { row: caret.row - shown.start, ..caret };
        (ranges[shown].iter().map(|range| self.styled(range.clone())).collect(), caret)
    }

    fn layout(&self, width: usize) -> (Vec<Range<usize>>, Caret) {
        let mut start = self.text.floor_char_boundary((self.cursor / NEARBY).saturating_sub(1) * NEARBY);
        let end = self.text.ceil_char_boundary(self.cursor + NEARBY);
        let mut ranges = Vec::new();
        for line in self.text[start..end].split('\n') {
            // Two cells are kept free: for a space that overhangs, and for the cursor after it.
            let rows = row_ranges(line, width - 2, Breaks::BetweenWords);
            ranges.extend(rows.into_iter().map(|row| start + row.start..start + row.end));
            start += line.len() + 1;
        }
        let row = ranges.partition_point(|range| range.start <= self.cursor) - 1;
        let column = self.styled(ranges[row].start..self.cursor).width();
        (ranges, Caret { row, column })
    }

    fn styled(&self, Range { mut start, end }: Range<usize>) -> Line {
        let mut line = Line::default();
        while start < end {
            let token = self.token_at(start);
            let next_token =
                || self.text[start..end].find(MARKER_PREFIX).filter(|&at| at > 0).map_or(end, |at| start + at);
            let stop = token.as_ref().map_or_else(next_token, |token| token.end.min(end));
            line += if token.is_some() { accent } else { plain }(&self.text[start..stop]);
            start = stop;
        }
        line
    }

    /// The token that holds this byte.
    fn token_at(&self, at: usize) -> Option<Range<usize>> {
        let from = self.text.floor_char_boundary(at.saturating_sub(LONGEST_TOKEN));
        let start = from + self.text[from..self.text.ceil_char_boundary(at + 1)].rfind(MARKER_PREFIX)?;
        let end = start + self.text[start..].find(']')? + 1;
        (at < end).then_some(start..end)
    }

    /// The nearest places for the cursor before and after `at`.
    fn outside_token(&self, at: usize) -> Range<usize> {
        self.token_at(at).filter(|token| token.start < at).unwrap_or(at..at)
    }

    fn previous(&self) -> usize {
        let previous = self.before_cursor().grapheme_indices(true).next_back();
        self.outside_token(previous.map_or(0, |(at, _)| at)).start
    }

    fn next(&self) -> usize {
        self.outside_token(self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)).end
    }

    fn word_start(&self, in_word: impl Fn(char) -> bool) -> usize {
        let before = self.before_cursor().trim_end_matches(|character| !in_word(character));
        self.outside_token(before.trim_end_matches(in_word).len()).start
    }

    fn word_end(&self) -> usize {
        let after = self.text[self.cursor..].trim_start_matches(|character: char| !character.is_alphanumeric());
        self.outside_token(self.text.len() - after.trim_start_matches(char::is_alphanumeric).len()).end
    }

    fn line(&self) -> Range<usize> {
        let start = self.before_cursor().rfind('\n').map_or(0, |newline| newline + 1);
        start..self.text[self.cursor..].find('\n').map_or(self.text.len(), |length| self.cursor + length)
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.before = Some((self.text.clone(), self.cursor));
            self.killed = self.text[range.clone()].into();
            self.replace(range, "");
        }
    }
}

#[cfg(test)]
mod tests {
    use crystal_state::image::marker;

    use super::*;

    /// The text after these keys, with a bar at the cursor.
    fn edited(text: &str, keys: &[Key]) -> String {
        let mut draft = Draft::default();
        draft.insert(text);
        keys.iter().for_each(|&key| draft.edit(key));
        draft.insert("|");
        draft.text
    }

    #[test]
    fn readline_keys_move_kill_and_yank() {
        assert_eq!(edited("one two/three", &[Key::WordBackspace]), "one two/|");
        assert_eq!(edited("one two/three", &[Key::Ctrl('w'), Key::Home, Key::Ctrl('y')]), "two/three|one ");
        assert_eq!(edited("a\nb c", &[Key::Home, Key::Alt('f'), Key::Ctrl('k')]), "a\nb|");
        assert_eq!(edited("a\nb c", &[Key::Ctrl('u'), Key::Ctrl('_')]), "a\nb c|");
        assert_eq!(edited("a👨‍👩‍👧e\u{301}", &[Key::Left, Key::Backspace]), "a|e\u{301}");
    }

    #[test]
    fn a_token_is_one_character_and_cannot_be_typed() {
        let text = format!("see {}", marker(1));
        assert_eq!(edited(&text, &[Key::Backspace]), "see |");
        assert_eq!(edited(&text, &[Key::WordLeft, Key::Delete]), "see |");
        assert_eq!(edited("", &[Key::Char(MARKER_PREFIX)]), "|");
    }

    #[test]
    fn no_keys_tear_a_token_or_put_the_caret_outside_the_box() {
        use Key::*;
        let keys =
            [Left, Right, WordLeft, WordRight, Home, End, Backspace, Delete, WordBackspace, Ctrl('w'), Ctrl('y')];
        let pieces = ["word ", "你好", "\n", "\t", "]", "  ", "\u{301}", &marker(7)];
        let (mut draft, mut random) = (Draft::default(), fastrand::Rng::with_seed(3));
        for _ in 0..3_000 {
            match random.u8(..5) {
                0 | 1 => draft.insert(pieces[random.usize(..pieces.len())]),
                2 => drop(draft.move_row(if random.bool() { 1 } else { -1 }, 12)),
                _ => draft.edit(keys[random.usize(..keys.len())]),
            }
            assert!(!draft.text.replace(&marker(7), "").contains([MARKER_PREFIX, '#']), "{:?}", draft.text);
            let (rows, caret) = draft.rows(12, 4);
            assert!(caret.row < rows.len() && caret.column < 12, "{caret:?} in {:?}", draft.text);
            if draft.text.len() > 200 {
                draft = Draft::default();
            }
        }
    }
}
