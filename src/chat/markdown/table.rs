//! Lines that may turn out to be a table.

use crystal_io::terminal::{Line, Style};
use pulldown_cmark::{Alignment, Event, Tag, TagEnd};

use super::prose::{self, Inline};
use crate::chat::layout::{Paragraph, columns, pad};
use crate::chat::theme::{dim, margin, spaces};

/// A longer table is drawn in parts of this many bytes, each under the heading.
const LONGEST_PART: usize = 6_000;
const MOST_ROWS: usize = 60;
const GAP: usize = 2;
/// Rather than squeeze a column below this, each row becomes a list.
const NARROWEST_COLUMN: usize = 8;

#[derive(Clone, Default)]
pub struct Table {
    lines: Vec<String>,
    /// It goes on from a part that is already drawn.
    continued: bool,
}

impl Table {
    /// Holds `line` back if it could be the next of a table.
    pub fn accept(&mut self, line: &str) -> bool {
        let fits = line.contains('|')
            && match &self.lines[..] {
                [head] => Grid::parse(&[head.clone(), line.into()]).is_some(),
                _ => true,
            };
        self.lines.extend(fits.then(|| line.to_owned()));
        fits
    }

    pub fn take_if_full(&mut self, width: usize) -> Vec<Line> {
        if self.lines.len() < MOST_ROWS && self.lines.iter().skip(2).map(String::len).sum::<usize>() < LONGEST_PART {
            return Vec::new();
        }
        let next = Self { lines: self.lines[..2].to_vec(), continued: true };
        std::mem::replace(self, next).rows(&mut false, width)
    }

    pub fn rows(self, in_list: &mut bool, width: usize) -> Vec<Line> {
        if self.lines.len() <= if self.continued { 2 } else { 0 } {
            return Vec::new();
        }
        match Grid::parse(&self.lines) {
            Some(grid) => self.continued.then(Line::default).into_iter().chain(grid.rows(width)).collect(),
            None => self.lines.iter().flat_map(|line| prose::line(line, in_list, width).rows(width)).collect(),
        }
    }
}

struct Grid {
    alignments: Vec<Alignment>,
    /// By row, the heading first.
    cells: Vec<Vec<Line>>,
}

impl Grid {
    /// `None` unless all of `lines` make one table.
    fn parse(lines: &[String]) -> Option<Self> {
        let source = lines.iter().map(|line| line.trim_start()).collect::<Vec<_>>().join("\n");
        let mut events = prose::parser(&source);
        let Event::Start(Tag::Table(alignments)) = events.next()? else { return None };
        let (mut cells, mut row, mut cell) = (Vec::new(), Vec::new(), Inline::default());
        for event in events.by_ref().take_while(|event| *event != Event::End(TagEnd::Table)) {
            match event {
                Event::Start(Tag::TableCell) => {
                    cell = Inline::in_style(Style { bold: cells.is_empty(), ..Style::PLAIN })
                }
                Event::End(TagEnd::TableCell) => row.push(std::mem::take(&mut cell.line)),
                Event::End(TagEnd::TableHead | TagEnd::TableRow) => cells.push(std::mem::take(&mut row)),
                event => cell.push(event),
            }
        }
        events.next().is_none().then_some(Self { alignments, cells })
    }

    fn rows(&self, width: usize) -> Vec<Line> {
        let Some(widths) = self.widths(width) else { return self.lists(width) };
        let rule = widths.iter().map(|&width| dim(&"─".repeat(width))).collect();
        let (head, body) = self.cells.split_at(1);
        head.iter().chain([&rule]).chain(body).flat_map(|cells| self.row(cells, &widths)).collect()
    }

    /// The widest columns give way until the table fits.
    fn widths(&self, width: usize) -> Option<Vec<usize>> {
        let widest = |column: usize| self.cells.iter().map(|row| row[column].width()).max().unwrap_or_default().max(1);
        let natural: Vec<usize> = (0..self.alignments.len()).map(widest).collect();
        let capped = |cap: usize| natural.iter().map(move |&column| column.min(cap));
        let cap =
            (NARROWEST_COLUMN..=width).rfind(|&cap| capped(cap).map(|column| column + GAP).sum::<usize>() <= width)?;
        Some(capped(cap).collect())
    }

    fn row(&self, cells: &[Line], widths: &[usize]) -> Vec<Line> {
        let wrap = |(cell, &width): (&Line, _)| Paragraph { body: cell.clone(), ..Paragraph::default() }.rows(width);
        let wrapped: Vec<Vec<Line>> = cells.iter().zip(widths).map(wrap).collect();
        let height = wrapped.iter().map(Vec::len).max().unwrap_or_default();
        let row = |index: usize| {
            let (mut row, mut start) = (margin(), GAP);
            for ((cell, width), alignment) in wrapped.iter().zip(widths).zip(&self.alignments) {
                if let Some(text) = cell.get(index) {
                    let spare = width.saturating_sub(text.width());
                    let before = match alignment {
                        Alignment::Right => spare,
                        Alignment::Center => spare / 2,
                        Alignment::Left | Alignment::None => 0,
                    };
                    row = pad(row, start) + spaces(before) + text.clone();
                }
                start += width + GAP;
            }
            row
        };
        (0..height).map(row).collect()
    }

    fn lists(&self, width: usize) -> Vec<Line> {
        let (head, body) = (&self.cells[0], &self.cells[1..]);
        let list = |row: &Vec<Line>| columns(head.iter().cloned().zip(row.iter().cloned()).collect(), width);
        body.iter().map(list).collect::<Vec<_>>().join(&Line::default())
    }
}

#[cfg(test)]
mod tests {
    use crate::chat::layout::texts;
    use crate::chat::markdown::Markdown;

    const SOURCE: &str = "| Key | What it does |\n|---|---|\n| Tab | completes a command or a path |";

    #[test]
    fn the_widest_column_wraps() {
        let expected =
            ["  Key  What it does", "  ───  ───────────────────", "  Tab  completes a command", "       or a path"];
        assert_eq!(texts(&Markdown::render(SOURCE, 26)), expected);
    }

    #[test]
    fn too_many_columns_become_a_list() {
        let source = "|a|b|c|\n|-|-|-|\n|first one|second one|third one|";
        assert_eq!(texts(&Markdown::render(source, 24)), ["  a  first one", "  b  second one", "  c  third one"]);
    }
}
