//! The lines that are finished and wait to be painted.

use crystal_io::terminal::Line;

#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line>,
    ends_with_brief: bool,
}

impl Page {
    /// Adds a block, with a blank line before it.
    pub fn add(&mut self, rows: Vec<Line>) {
        if !rows.is_empty() {
            self.lines.push(Line::default());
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
        self.lines.extend(rows);
    }
}
