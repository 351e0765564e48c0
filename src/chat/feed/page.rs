//! The lines that are finished and wait to be painted.

use std::collections::VecDeque;

use crystal_io::terminal::Line;

use crate::chat::layout::Paragraph;

/// How many paragraphs of a long block are laid out for one frame. Keys are read between frames.
const PARAGRAPHS_A_FRAME: usize = 12;
/// The rows of a line of code wait for its end, so that they are painted as one, unless there are more than this.
const MOST_HELD_ROWS: usize = 200;

#[derive(Default)]
pub struct Page {
    lines: Vec<Line>,
    /// What comes after `lines` and has not been laid out yet, as the rows of one paragraph at a time.
    later: VecDeque<Box<dyn Iterator<Item = Vec<Line>>>>,
    ends_with_brief: bool,
}

impl Page {
    /// Adds a block, with a blank line before it.
    pub fn add(&mut self, mut rows: Vec<Line>) {
        if !rows.is_empty() {
            rows.insert(0, Line::default());
            self.extend(rows);
        }
    }

    /// As [`add`](Self::add), but single rows stay together as a list.
    pub fn add_brief(&mut self, rows: Vec<Line>) {
        let is_brief = rows.len() == 1;
        if self.would_join(&rows) {
            self.extend(rows)
        } else {
            self.add(rows)
        }
        self.ends_with_brief = is_brief;
    }

    pub fn would_join(&self, rows: &[Line]) -> bool {
        self.ends_with_brief && rows.len() == 1
    }

    /// Continues the last block.
    pub fn extend(&mut self, rows: Vec<Line>) {
        self.ends_with_brief = false;
        if self.later.is_empty() {
            self.lines.extend(rows);
        } else {
            self.later.push_back(Box::new([rows].into_iter()));
        }
    }

    /// Continues the last block with `paragraphs`, which are laid out over as many frames as that takes.
    pub fn extend_gradually(&mut self, paragraphs: impl Iterator<Item = Paragraph> + 'static, width: usize) {
        self.ends_with_brief = false;
        self.later.push_back(Box::new(paragraphs.map(move |paragraph| paragraph.rows(width))));
    }

    pub fn waiting_rows(&self) -> usize {
        self.lines.len()
    }

    pub fn is_behind(&self) -> bool {
        !self.later.is_empty()
    }

    /// The lines for the next frame.
    pub fn take(&mut self) -> Vec<Line> {
        for _ in 0..PARAGRAPHS_A_FRAME {
            match self.later.front_mut().map(Iterator::next) {
                Some(Some(rows)) => self.lines.extend(rows),
                Some(None) => drop(self.later.pop_front()),
                None => break,
            }
        }
        let held = self.lines.iter().rev().take_while(|row| row.is_wrapped).count();
        let held = self.lines.split_off(self.lines.len() - if held > MOST_HELD_ROWS { 0 } else { held });
        std::mem::replace(&mut self.lines, held)
    }

    pub fn take_all(&mut self) -> Vec<Line> {
        self.lines.drain(..).chain(self.later.drain(..).flatten().flatten()).collect()
    }
}
