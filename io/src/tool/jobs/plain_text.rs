//! What a program writes to a terminal, as the lines that a person would see there.
//!
//! Only the current line can be rewritten, as by a progress bar or a line editor. Colours and all else are dropped.

use std::mem;

use vte::{Params, Parser, Perform};

/// A longer line is passed on in pieces, so that a flood with no line breaks takes no more memory than another.
const WIDEST: usize = 8_192;

/// Takes a terminal's bytes, and gives lines as they are finished.
#[derive(Default)]
pub struct PlainText {
    parser: Parser,
    lines: Lines,
}

#[derive(Default)]
struct Lines {
    finished: String,
    current: Vec<char>,
    column: usize,
    /// The current line as it stood when it was last taken.
    taken: Vec<char>,
}

impl PlainText {
    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.parser.advance(&mut self.lines, bytes);
        mem::take(&mut self.lines.finished)
    }

    pub fn has_unfinished_line(&self) -> bool {
        self.lines.current != self.lines.taken
    }

    /// What the current line adds to the text that has been taken.
    pub fn unfinished_line(&self) -> String {
        self.lines.untaken()
    }

    pub fn take_unfinished_line(&mut self) -> String {
        let text = self.lines.untaken();
        self.lines.taken.clone_from(&self.lines.current);
        text
    }
}

impl Lines {
    fn untaken(&self) -> String {
        match self.current.strip_prefix(&self.taken[..]) {
            Some(rest) => rest.iter().collect(),
            None => ['\n'].iter().chain(&self.current).collect(),
        }
    }

    fn pass_on(&mut self) {
        self.finished += &self.untaken();
        self.current.clear();
        self.taken.clear();
        self.column = 0;
    }
}

impl Perform for Lines {
    fn print(&mut self, character: char) {
        if self.column >= WIDEST {
            self.pass_on();
        }
        if self.current.len() <= self.column {
            self.current.resize(self.column + 1, ' ');
        }
        self.current[self.column] = character;
        self.column += 1;
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\n' => {
                self.pass_on();
                self.finished.push('\n');
            }
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            b'\x08' => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: char) {
        let first =
            parameters.iter().next().and_then(|numbers| numbers.first()).map_or(0, |number| usize::from(*number));
        match (action, first) {
            // Erase to the end of the line or the screen, or all of the line.
            ('K' | 'J', 0) => self.current.truncate(self.column),
            ('K', 2) => self.current.clear(),
            // Move right, left, or to a column.
            ('C', steps) => self.column = (self.column + steps.max(1)).min(WIDEST),
            ('D', steps) => self.column = self.column.saturating_sub(steps.max(1)),
            ('G', column) => self.column = column.clamp(1, WIDEST) - 1,
            // Text that is placed elsewhere on the screen is at least kept apart.
            ('H' | 'f', _) if !self.current.is_empty() => self.execute(b'\n'),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_person_would_see_is_left() {
        let bytes = "\x1b]0;title\x07\x1b[1;31mréd\x1b[0m\r\n10%\r100%\r\nabc\x08\x08\x1b[KX\x07\r\n".as_bytes();
        for split in 0..bytes.len() {
            let mut text = PlainText::default();
            assert_eq!(text.push(&bytes[..split]) + &text.push(&bytes[split..]), "réd\n100%\naX\n");
        }
    }

    #[test]
    fn a_prompt_is_given_once_and_a_rewritten_line_again() {
        let mut text = PlainText::default();
        assert_eq!((text.push(b">>> "), text.take_unfinished_line()), ("".into(), ">>> ".into()));
        assert!(!text.has_unfinished_line());
        assert_eq!((text.push(b"1\r\n10%"), text.take_unfinished_line()), ("1\n".into(), "10%".into()));
        assert_eq!(text.push(b"\r90%\r\n"), "\n90%\n");
    }

    #[test]
    fn fuzzed_output_leaves_no_control_character() {
        crystal_fuzz::text(&["a\x1b[99999Cb\x1b[2K\r\x1b[5;1H压\x1bP1$r\x1b\\\r\n"], |sample| {
            let mut text = PlainText::default();
            let plain = text.push(sample.as_bytes()) + &text.take_unfinished_line();
            assert!(!plain.contains(['\x1b', '\r', '\x07', '\x08']) && text.lines.current.len() <= WIDEST);
        });
    }
}
