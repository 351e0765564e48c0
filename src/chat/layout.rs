//! Fitting text to a width, measured in cells.

use std::ops::Range;

use crystal_io::terminal::{Line, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::theme::{bold, dim, margin, spaces, styled};

/// A row of Chinese or Japanese may start anywhere but at one of these.
const CLOSING_MARKS: &str = "，。、；：！？）】》」』";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Breaks {
    #[default]
    BetweenWords,
    Anywhere,
}

/// One line of text that is yet to be wrapped, with what stands before its first row and before the others.
#[derive(Clone, Debug, Default)]
pub struct Paragraph {
    pub first: Line,
    pub rest: Line,
    pub body: Line,
    pub breaks: Breaks,
}

impl Paragraph {
    /// Later rows line up under the start of the body.
    pub fn hanging(first: Line, body: Line) -> Self {
        Self { rest: spaces(first.width()), first, body, breaks: Breaks::BetweenWords }
    }

    pub fn indented(body: Line) -> Self {
        Self::hanging(margin(), body)
    }

    /// A paragraph for each line of `text`, with `first` before the first alone.
    pub fn each_line(first: Line, style: Style, text: &str) -> Vec<Self> {
        let rest = spaces(first.width());
        let leads = std::iter::once(first).chain(std::iter::repeat(rest));
        leads.zip(text.lines()).map(|(lead, line)| Self::hanging(lead, styled(style, line))).collect()
    }

    pub fn verbatim(self) -> Self {
        Self { breaks: Breaks::Anywhere, ..self }
    }

    pub fn rows(&self, width: usize) -> Vec<Line> {
        let (mut rows, last) = self.settled_rows(width);
        let mut row = clip(last.first, width / 2) + trimmed(last.body);
        row.keeps_tabs = self.is_wrapped_by_terminal();
        rows.push(row);
        rows
    }

    /// Whether it is code with no margin, of which a selection should hold exactly the text.
    fn is_wrapped_by_terminal(&self) -> bool {
        self.breaks == Breaks::Anywhere && self.rest.text().is_empty()
    }

    /// The rows that more text could not change, and the last row as a paragraph that can go on.
    pub fn settled_rows(&self, width: usize) -> (Vec<Line>, Self) {
        let text = self.body.text();
        let mut ranges = row_ranges(text, width - self.first.width().min(width / 2), self.breaks);
        let last = ranges.pop().unwrap_or_default();
        let (mut lead, mut rows) = (&self.first, Vec::new());
        for range in ranges {
            let mut row = self.body.slice(range);
            row.is_wrapped = self.is_wrapped_by_terminal();
            rows.push(if row.is_wrapped { row } else { clip(lead.clone(), width / 2) + trimmed(row) });
            lead = &self.rest;
        }
        (rows, Self { first: lead.clone(), rest: self.rest.clone(), body: self.body.slice(last), breaks: self.breaks })
    }
}

fn trimmed(line: Line) -> Line {
    if line.text().ends_with(' ') { line.slice(0..line.text().trim_end_matches(' ').len()) } else { line }
}

pub fn rows(paragraphs: &[Paragraph], width: usize) -> Vec<Line> {
    paragraphs.iter().flat_map(|paragraph| paragraph.rows(width)).collect()
}

pub fn cells(grapheme: &str) -> usize {
    if grapheme == "\t" { Line::TAB.len() } else { grapheme.width() }
}

/// The bytes of each row of one line of text; there is always a row. Between words, one space may overhang a row.
pub fn row_ranges(text: &str, width: usize, breaks: Breaks) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let (mut start, mut used) = (0, 0);
    let mut last_chance: Option<(usize, usize)> = None;
    let mut may_break = false;
    for (at, grapheme) in text.grapheme_indices(true) {
        let cells = cells(grapheme);
        let overhangs = breaks == Breaks::BetweenWords && grapheme == " " && used <= width;
        if breaks == Breaks::BetweenWords && !overhangs && (may_break || cells > 1) && !CLOSING_MARKS.contains(grapheme)
        {
            last_chance = Some((at, used)).filter(|_| at > start);
        }
        while used + cells > width && !overhangs && at > start {
            let (end, cells_before) = last_chance.take().unwrap_or((at, used));
            ranges.push(start..end);
            (start, used) = (end, used - cells_before);
        }
        used += cells;
        may_break = grapheme == " " || cells > 1;
    }
    ranges.push(start..text.len());
    ranges
}

/// `line`, ending in an ellipsis if it is wider than `width`.
pub fn clip(line: Line, width: usize) -> Line {
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let mut graphemes = line.text().grapheme_indices(true);
    let past = graphemes.find(|(_, grapheme)| {
        used += cells(grapheme);
        used >= width
    });
    line.slice(0..past.map_or(0, |(at, _)| at)) + dim(if width > 0 { "…" } else { "" })
}

pub fn pad(line: Line, width: usize) -> Line {
    let missing = width.saturating_sub(line.width());
    line + spaces(missing)
}

/// Names in a column, each with its text beside it.
pub fn columns(entries: Vec<(Line, Line)>, width: usize) -> Vec<Line> {
    let widths = entries.iter().map(|(name, _)| name.width());
    let column = widths.filter(|name| name + 4 <= width / 2).max().unwrap_or_default();
    let entry = |(name, text): (Line, Line)| {
        let (above, beside) = if name.width() > column { (Some(name), Line::default()) } else { (None, name) };
        let text = Paragraph::hanging(margin() + pad(beside, column + 2), text);
        above.map(Paragraph::indented).into_iter().chain([text])
    };
    rows(&entries.into_iter().flat_map(entry).collect::<Vec<_>>(), width)
}

/// A rounded box of `width` cells around what `content` makes to fit inside it.
pub fn panel(title: &str, width: usize, content: impl FnOnce(usize) -> Vec<Line>) -> Vec<Line> {
    let inner = width.min(100) - 4;
    let title = clip(bold(title), inner - 2);
    let rule = "─".repeat(inner - 1 - title.width());
    let mut rows = vec![dim("╭─ ") + title + dim(&format!(" {rule}╮"))];
    rows.extend(content(inner).into_iter().map(|row| dim("│") + pad(row, inner + 2) + dim("│")));
    rows.push(dim(&format!("╰{}╯", "─".repeat(inner + 2))));
    rows
}

/// The last `count` of `rows`.
pub fn last_rows(mut rows: Vec<Line>, count: usize) -> Vec<Line> {
    rows.split_off(rows.len().saturating_sub(count))
}

/// The `count` places around `selected` among `length`.
pub fn window(selected: usize, length: usize, count: usize) -> Range<usize> {
    let start = selected.saturating_sub(count / 2).min(length.saturating_sub(count));
    start..length.min(start + count)
}

#[cfg(test)]
pub fn texts(rows: &[Line]) -> Vec<&str> {
    rows.iter().map(|row| row.text().trim_end()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::theme::plain;

    #[test]
    fn rows_break_between_words_or_ideographs() {
        let wrapped = |text, width| Paragraph::hanging(plain("- "), plain(text)).rows(width);
        assert_eq!(texts(&wrapped("one two three", 9)), ["- one two", "  three"]);
        assert_eq!(texts(&wrapped("a abcdefghij", 9)), ["- a", "  abcdefg", "  hij"]);
        assert_eq!(texts(&wrapped("你好世界。再见", 10)), ["- 你好世", "  界。再见"]);
    }

    #[test]
    fn wrapping_loses_nothing_and_never_overflows() {
        let pieces = ["a", "word", " ", "  ", "你", "。", "👨‍👩‍👧", "e\u{301}"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String = (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let width = random.usize(2..20);
            let ranges = row_ranges(&text, width, Breaks::BetweenWords);
            assert_eq!(ranges.iter().map(|range| &text[range.clone()]).collect::<String>(), text);
            assert!(ranges.into_iter().all(|range| text[range].trim_end().width() <= width), "{text:?} in {width}");
        }
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!(clip(plain("你好世界"), 6).text(), "你好…");
        assert_eq!(clip(plain("你好世"), 6).text(), "你好世");
    }
}
