//! Markdown, drawn as it streams.
//!
//! A line is drawn for good as soon as it ends, so the work grows with the reply and no faster.
//! Only a table is held back, as each row may widen its columns.

mod code;
mod prose;
mod table;

pub use code::CodeBlock;
use crystal_io::terminal::Line;
use table::Table;

use super::layout::Paragraph;
use crate::printable::printable;

/// A line that grows past this many bytes is drawn in pieces.
const LONGEST_PIECE: usize = 2_048;

#[derive(Default)]
pub struct Markdown {
    /// The line that has not ended, less the pieces that were taken from it.
    unfinished: String,
    /// The last row of those pieces, which the next one continues.
    carried: Option<Paragraph>,
    code: Option<CodeBlock>,
    table: Table,
    in_list: bool,
    spacing: Spacing,
}

/// Blank lines are drawn only between others, and one at a time.
#[derive(Clone, Copy, Default, PartialEq)]
enum Spacing {
    #[default]
    AtStart,
    AfterText,
    GapOwed,
}

impl Markdown {
    pub fn render(text: &str, width: usize) -> Vec<Line> {
        let mut markdown = Self::default();
        let mut rows = markdown.push(text, width);
        rows.extend(markdown.finish(width));
        rows
    }

    /// The rows that `text` finishes.
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        let mut rows = Vec::new();
        for mut rest in text.split_inclusive('\n') {
            while !rest.is_empty() {
                let (taken, left) = rest.split_at(rest.ceil_char_boundary(LONGEST_PIECE + 1 - self.unfinished.len()));
                self.unfinished.push_str(taken);
                rest = left;
                if self.unfinished.ends_with('\n') {
                    self.end_line(width, &mut rows);
                }
                while self.unfinished.len() > LONGEST_PIECE {
                    self.take_piece(width, &mut rows);
                }
            }
        }
        rows
    }

    pub fn finish(mut self, width: usize) -> Vec<Line> {
        let mut rows = Vec::new();
        if !self.unfinished.is_empty() || self.carried.is_some() {
            self.end_line(width, &mut rows);
        }
        self.end_table(width, &mut rows);
        rows
    }

    /// The rows that are not finished, as they would be if the reply ended here.
    pub fn preview(&self, width: usize) -> Vec<Line> {
        let is_only_markup = self.unfinished.trim_start_matches([' ', '`', '~', '|', '-', '*', '#']).is_empty();
        let unfinished = if is_only_markup { String::new() } else { self.unfinished.clone() };
        let code = self.code.as_ref().map(CodeBlock::without_colors);
        Self { unfinished, code, carried: self.carried.clone(), table: self.table.clone(), ..*self }.finish(width)
    }

    fn end_line(&mut self, width: usize, rows: &mut Vec<Line>) {
        let source = std::mem::take(&mut self.unfinished);
        let source = printable(source.trim_end_matches('\n'));
        if self.carried.is_none() {
            if self.code.take_if(|code| code.is_closed_by(&source)).is_some() {
                return self.owe_gap();
            }
            if self.code.is_none() {
                if self.table.accept(&source) {
                    let full = self.table.take_if_full(width);
                    return self.draw(full, rows);
                }
                self.end_table(width, rows);
                self.code = CodeBlock::opened_by(&source);
                if self.code.is_some() || source.trim().is_empty() {
                    return self.owe_gap();
                }
                if self.table.accept(&source) {
                    return;
                }
            }
        }
        let paragraph = self.paragraph(&source, width);
        self.draw(paragraph.rows(width), rows);
    }

    /// Cuts before a word if it can, where the next piece will not be taken for a heading or a list.
    fn take_piece(&mut self, width: usize, rows: &mut Vec<Line>) {
        let mut words = self.unfinished.rmatch_indices(' ').map(|(space, _)| space + 1);
        let cut = words.find(|&start| self.unfinished[start..].starts_with(char::is_alphabetic));
        let rest = self.unfinished.split_off(cut.unwrap_or(self.unfinished.len()));
        let piece = std::mem::replace(&mut self.unfinished, rest);
        self.end_table(width, rows);
        let (settled, last) = self.paragraph(&printable(&piece), width).settled_rows(width);
        self.carried = Some(last);
        self.draw(settled, rows);
    }

    fn paragraph(&mut self, source: &str, width: usize) -> Paragraph {
        let paragraph = match (&mut self.code, &self.carried) {
            (Some(code), None) => code.line(source),
            (Some(code), _) => code.without_colors().line(source),
            (None, _) => prose::line(source, &mut self.in_list, width),
        };
        match self.carried.take() {
            Some(carried) => Paragraph { body: carried.body + paragraph.body, ..carried },
            None => paragraph,
        }
    }

    fn end_table(&mut self, width: usize, rows: &mut Vec<Line>) {
        let table = std::mem::take(&mut self.table).rows(&mut self.in_list, width);
        self.draw(table, rows);
    }

    fn owe_gap(&mut self) {
        if self.spacing == Spacing::AfterText {
            self.spacing = Spacing::GapOwed;
        }
    }

    fn draw(&mut self, new: Vec<Line>, rows: &mut Vec<Line>) {
        if !new.is_empty() {
            rows.extend((self.spacing == Spacing::GapOwed).then(Line::default));
            rows.extend(new);
            self.spacing = Spacing::AfterText;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::layout::texts;

    const SAMPLE: &str = "# Plan\n\n\nUse **bold**, `code` and [docs](https://a.test).\n- one\n  - [x] two\n3. three\n\
        > quoted\n```rust\nfn main() {\n\n    // # not *markup*\n}\n```\na | b\n| Name | N |\n|---|--:|\n| 你好 | 12 |\nEnd";

    #[test]
    fn each_kind_of_block_is_drawn() {
        let expected = [
            "  Plan",
            "",
            "  Use bold, code and docs (https://a.test).",
            "  • one",
            "    • ✓ two",
            "  3. three",
            "  │ quoted",
            "",
            "fn main() {",
            "",
            "    // # not *markup*",
            "}",
            "",
            "  a | b",
            "  Name   N",
            "  ────  ──",
            "  你好  12",
            "  End",
        ];
        assert_eq!(texts(&Markdown::render(SAMPLE, 60)), expected);
    }

    #[test]
    fn a_huge_line_wraps_as_one_and_little_of_it_stays_live() {
        let mut markdown = Markdown::default();
        let rows = markdown.push(&"word ".repeat(8_000), 41);
        assert!(rows.iter().all(|row| row.text() == "  word word word word word word word word"));
        assert!(markdown.preview(41).len() <= 2 + LONGEST_PIECE / 40);
        assert_eq!(rows.len() + markdown.finish(41).len(), 1_000);
    }

    #[test]
    fn a_long_table_is_drawn_in_parts_and_loses_no_row() {
        let source = format!("|head|\n|-|\n{}", "|row|\n".repeat(1_000));
        let mut markdown = Markdown::default();
        let mut rows = markdown.push(&source, 40);
        assert!(rows.len() > 800);
        rows.extend(markdown.finish(40));
        assert_eq!(texts(&rows).iter().filter(|row| **row == "  row").count(), 1_000);
    }

    #[test]
    fn entities_cannot_smuggle_in_controls() {
        assert_eq!(texts(&Markdown::render("a&#27;b&#x202e;c \x1b[31md", 40)), ["  abc d"]);
    }

    #[test]
    fn fuzzed_replies_give_the_same_rows_however_they_are_split() {
        crystal_fuzz::text(&[SAMPLE.into(), format!("{SAMPLE}\n{}", "长 long line ".repeat(160))], |text| {
            let (mut markdown, mut rows, mut rest) = (Markdown::default(), Vec::new(), text);
            let width = 16 + text.len() % 64;
            while !rest.is_empty() {
                let (piece, left) = rest.split_at(rest.ceil_char_boundary(1 + rest.len() % 29));
                rows.extend(markdown.push(piece, width));
                assert!(markdown.preview(width).iter().all(|row| row.width() <= width));
                rest = left;
            }
            rows.extend(markdown.finish(width));
            assert_eq!(rows, Markdown::render(text, width));
        });
    }
}
