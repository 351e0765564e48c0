//! Draws inline: finished lines scroll away for good, and only the live rows below them are ever redrawn.

use std::env;
use std::ops::Add;

use termion::cursor::{Hide, Right, Show, Up};

use super::Line;
use super::palette::{Palette, Rgb};

const BEGIN_UPDATE: &str = "\x1b[?2026h";
const END_UPDATE: &str = "\x1b[?2026l";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
const ASK_BACKGROUND: &str = "\x1b]11;?\x1b\\";
/// This sequence leaves the first column before it erases, as some terminals save a screen that is erased from its corner.
const ERASE_DOWN: &str = "\x1b[K\x1b[C\x1b[J\r";

/// The size of the terminal, in cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// A cell of the live rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caret {
    pub row: usize,
    pub column: usize,
}

/// All that one paint draws.
#[derive(Debug, Default)]
pub struct Frame {
    /// The lines that were finished since the last frame.
    pub finished: Vec<Line>,
    /// What does not fit on the screen is cut from the top.
    pub live: Vec<Line>,
    pub caret: Option<Caret>,
    pub bell: bool,
    /// The live rows take the whole screen, and what was there comes back with the first frame that is not so.
    pub is_full_screen: bool,
}

/// Turns frames into bytes. It remembers the live rows, so that it redraws only those that changed.
#[derive(Default)]
pub struct Painter {
    palette: Palette,
    /// The terminal rewraps its rows when it narrows, where others cut them.
    rewraps: bool,
    size: Size,
    shown: Vec<Line>,
    /// Without a caret, the cursor is hidden at the start of the live rows.
    caret: Option<Caret>,
    stale: bool,
}

impl Painter {
    pub fn for_this_terminal() -> Self {
        let term = env::var("TERM").unwrap_or_default();
        let is_xterm = term.starts_with("xterm") && env::var_os("XTERM_VERSION").is_some();
        let cuts = is_xterm || ["linux", "st-", "vt"].iter().any(|name| term.starts_with(name));
        Self { palette: Palette::from_environment(), rewraps: !cuts, ..Self::default() }
    }

    /// What to send before the first frame. Nothing waits for the answer.
    pub fn opening(&self) -> &'static str {
        if self.palette.can_tint() { ASK_BACKGROUND } else { "" }
    }

    pub fn set_background(&mut self, color: Rgb) {
        self.palette.background = Some(color);
        self.stale = true;
    }

    /// Removes the live rows, and leaves the cursor where they began.
    pub fn erase(&mut self, size: Size) -> String {
        let Caret { mut row, column } = self.caret.take().unwrap_or_default();
        if self.rewraps && size.columns < self.size.columns {
            let above: usize = self.shown.iter().take(row).map(|line| line.width().div_ceil(size.columns).max(1)).sum();
            let last_cell = self.shown.get(row).map_or(0, Line::width).saturating_sub(1);
            row = above + column.min(last_cell) / size.columns;
        }
        self.shown.clear();
        format!("\r{}{ERASE_DOWN}", up(row))
    }

    pub fn paint(&mut self, frame: Frame, size: Size) -> String {
        let Frame { finished, mut live, caret, bell, .. } = frame;
        let cut = live.drain(..live.len().saturating_sub(size.rows)).len();
        let caret = caret.and_then(|caret| Some(Caret { row: caret.row.checked_sub(cut)?, ..caret }));
        // A line that the terminal wraps runs into rows that nothing else would erase.
        let has_tabs = |line: &Line| line.keeps_tabs && line.spans().any(|(style, _)| style.is_tab);
        let may_wrap = finished.iter().any(|line| line.is_wrapped || has_tabs(line));
        let redraws_all = std::mem::take(&mut self.stale) || size != self.size || may_wrap;
        if !redraws_all && !bell && finished.is_empty() && live == self.shown && caret == self.caret {
            return String::new();
        }
        let mut output = format!("{BEGIN_UPDATE}{Hide}");
        output += &if redraws_all { self.erase(size) } else { format!("\r{}", up(self.caret.unwrap_or_default().row)) };
        for rows in finished.split_inclusive(|row| !row.is_wrapped) {
            let with_tabs = rows.last().is_some_and(|row| row.keeps_tabs);
            match rows {
                [line] => self.palette.draw(line, with_tabs, &mut output),
                _ => self.palette.draw(&rows.iter().cloned().fold(Line::default(), Line::add), with_tabs, &mut output),
            }
            output += "\r\n";
        }
        // A terminal that finds a row wider than we do must not push the rest down.
        output += WRAP_OFF;
        for (row, line) in live.iter().enumerate() {
            if row > 0 {
                output += "\r\n";
            }
            if !finished.is_empty() || self.shown.get(row) != Some(line) {
                self.palette.draw(line, false, &mut output);
            }
        }
        output += WRAP_ON;
        let mut row = live.len().saturating_sub(1);
        if finished.len() + live.len() < self.shown.len() {
            output += if live.is_empty() { "" } else { "\r\n" };
            output += ERASE_DOWN;
            row = live.len();
        }
        output += &format!("\r{}", up(row.saturating_sub(caret.unwrap_or_default().row)));
        if let Some(Caret { column, .. }) = caret {
            output.extend((column > 0).then(|| Right(column as u16).to_string()));
            output += Show.as_ref();
        }
        output += END_UPDATE;
        output.extend(bell.then_some('\x07'));
        (self.shown, self.caret, self.size) = (live, caret, size);
        output
    }
}

/// A move by zero is left out, because terminals take it for a move by one.
fn up(rows: usize) -> String {
    if rows == 0 { String::new() } else { Up(rows as u16).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::Style;

    const WIDE: Size = Size { columns: 20, rows: 10 };

    fn frame(rows: &[&str]) -> Frame {
        let live = rows.iter().map(|text| Line::new(Style::PLAIN, text)).collect();
        Frame { live, caret: Some(Caret { row: rows.len() - 1, column: 0 }), ..Frame::default() }
    }

    #[test]
    fn only_rows_that_changed_are_written() {
        let mut painter = Painter::default();
        painter.paint(frame(&["same", "before"]), WIDE);
        let output = painter.paint(frame(&["same", "after"]), WIDE);
        assert!(output.contains("after") && !output.contains("same"), "{output:?}");
        assert_eq!(painter.paint(frame(&["same", "after"]), WIDE), "");
    }

    #[test]
    fn a_finished_line_that_keeps_its_tabs_is_written_with_them() {
        let row = Line::new(Style::PLAIN, "\t\ta    b\tc");
        for (keeps_tabs, written) in [(true, "\t\ta    b\tc"), (false, "        a    b    c")] {
            let mut row = row.clone();
            row.keeps_tabs = keeps_tabs;
            assert!(Painter::default().paint(Frame { finished: vec![row], ..frame(&[""]) }, WIDE).contains(written));
        }
    }

    #[test]
    fn narrowing_erases_the_rows_that_the_terminal_added() {
        for (rewraps, rows) in [(true, 4), (false, 2)] {
            let mut painter = Painter { rewraps, ..Painter::default() };
            painter.paint(frame(&["eighteen cells....", "", "input"]), WIDE);
            assert_eq!(painter.erase(Size { columns: 8, ..WIDE }), format!("\r{}{ERASE_DOWN}", Up(rows)));
        }
    }
}
