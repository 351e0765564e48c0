//! One row of styled text.

use std::ops::{Add, AddAssign, Range};

use crystal_state::image::MARKER_PREFIX;
use unicode_width::UnicodeWidthStr;

/// Colours of the terminal's own theme, which therefore suit its background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Red = 1,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
}

/// A faint wash behind a whole row, where the terminal can show one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tint {
    Neutral,
    Added,
    Removed,
}

/// How a stretch of text is drawn. The default is the plain text of the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub color: Option<Color>,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
    pub strike: bool,
    /// It stands out from its row, as the changed words of a diff do.
    pub marked: bool,
    /// It is the spaces that stand for tabs.
    pub is_tab: bool,
}

impl Style {
    pub const PLAIN: Self = Self {
        color: None,
        bold: false,
        dim: false,
        italic: false,
        underline: false,
        strike: false,
        marked: false,
        is_tab: false,
    };

    pub const fn colored(color: Color) -> Self {
        Self { color: Some(color), ..Self::PLAIN }
    }

    pub const fn marked(self) -> Self {
        Self { marked: true, ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }
}

/// One row of styled text. It cannot hold a control character, so no text can steer the terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    text: String,
    /// Each style, with where in the text it ends.
    runs: Vec<(Style, usize)>,
    pub tint: Option<Tint>,
    /// The next row is the same line, and the terminal is left to wrap it, so that a selection has no break there.
    pub is_wrapped: bool,
    /// Once it is finished, its tabs are written as tabs, so that a selection holds them.
    pub keeps_tabs: bool,
}

impl Line {
    pub const TAB: &str = "    ";

    pub fn new(style: Style, text: &str) -> Self {
        let mut line = Self::default();
        for (index, piece) in text.split('\t').enumerate() {
            if index > 0 {
                line.push(Style { is_tab: true, ..style }, Self::TAB);
            }
            let characters = piece.chars().map(|character| if character == '\n' { ' ' } else { character });
            let kept: String = characters.filter(|it| !it.is_control() && *it != MARKER_PREFIX).collect();
            if !kept.is_empty() {
                line.push(style, &kept);
            }
        }
        line
    }

    pub fn tinted(self, tint: Tint) -> Self {
        Self { tint: Some(tint), ..self }
    }

    /// The same line, with the style of the text at these bytes changed.
    pub fn restyled(&self, range: Range<usize>, change: fn(Style) -> Style) -> Self {
        let mut middle = self.slice(range.clone());
        middle.runs.iter_mut().for_each(|(style, _)| *style = change(*style));
        Self {
            is_wrapped: self.is_wrapped,
            ..self.slice(0..range.start) + middle + self.slice(range.end..self.text.len())
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The width of the line, in cells.
    pub fn width(&self) -> usize {
        self.text.width()
    }

    /// The part at these bytes of its text.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Self { tint: self.tint, ..Self::default() };
        let mut start = range.start;
        for &(style, end) in &self.runs[self.runs.partition_point(|&(_, end)| end <= range.start)..] {
            if start == range.end {
                break;
            }
            let end = end.min(range.end);
            part.push(style, &self.text[start..end]);
            start = end;
        }
        part
    }

    pub fn spans(&self) -> impl Iterator<Item = (Style, &str)> {
        let mut start = 0;
        self.runs.iter().map(move |&(style, end)| (style, &self.text[std::mem::replace(&mut start, end)..end]))
    }

    fn push(&mut self, style: Style, text: &str) {
        self.text.push_str(text);
        self.runs.pop_if(|(last, _)| *last == style);
        self.runs.push((style, self.text.len()));
    }
}

impl AddAssign for Line {
    fn add_assign(&mut self, other: Self) {
        other.spans().for_each(|(style, text)| self.push(style, text));
        self.tint = self.tint.or(other.tint);
    }
}

impl Add for Line {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}
