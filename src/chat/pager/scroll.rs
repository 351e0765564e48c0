//! The stretches that the pager holds, and the place in them that it shows.

use std::cell::OnceCell;
use std::collections::VecDeque;

use crystal_io::store::Edge;
use crystal_io::terminal::Line;

use super::parts::Part;
use super::search::Needle;

/// Stretches that are more parts than this away from the screen are let go, and so are the rows of parts.
const KEPT_PARTS: usize = 200;

/// A row, by the index of its part and its own in that.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Place {
    part: usize,
    row: usize,
}

/// Parts that follow each other in the archive. Each is laid out when it is first needed.
#[derive(Default)]
pub struct Scroll {
    parts: VecDeque<(Part, OnceCell<Vec<Line>>)>,
    has_end: bool,
    width: usize,
    top: Place,
    /// The row of the last match.
    found: Option<Place>,
}

impl Scroll {
    pub fn new(parts: Vec<Part>, has_end: bool, width: usize) -> Self {
        Self {
            parts: parts.into_iter().map(|part| (part, OnceCell::new())).collect(),
            has_end,
            width,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn prepend(&mut self, parts: Vec<Part>) {
        self.shift(parts.len() as isize);
        parts.into_iter().rev().for_each(|part| self.parts.push_front((part, OnceCell::new())));
        let last_kept = self.parts.get(self.top.part + KEPT_PARTS).map(|(part, _)| part.stretch.end);
        while self.parts.pop_back_if(|(part, _)| last_kept.is_some_and(|end| part.stretch.end > end)).is_some() {
            self.has_end = false;
        }
        self.found.take_if(|found| found.part >= self.parts.len());
    }

    pub fn append(&mut self, parts: Vec<Part>, has_end: bool) {
        self.parts.extend(parts.into_iter().map(|part| (part, OnceCell::new())));
        self.has_end = has_end;
        let first_kept = self.parts[self.top.part.saturating_sub(KEPT_PARTS)].0.stretch.start;
        let dropped = self.parts.iter().take_while(|(part, _)| part.stretch.start < first_kept).count();
        self.parts.drain(..dropped);
        self.found.take_if(|found| found.part < dropped);
        self.shift(-(dropped as isize));
    }

    fn shift(&mut self, parts: isize) {
        for place in [Some(&mut self.top), self.found.as_mut()].into_iter().flatten() {
            place.part = place.part.saturating_add_signed(parts);
        }
    }

    pub fn set_width(&mut self, width: usize) {
        if std::mem::replace(&mut self.width, width) != width {
            self.parts.iter_mut().for_each(|(_, rows)| drop(rows.take()));
            (self.top.row, self.found) = (0, None);
        }
    }

    fn rows(&self, part: usize) -> &[Line] {
        self.parts.get(part).map_or(&[], |(part, rows)| rows.get_or_init(|| part.rows(self.width)))
    }

    /// The places from `first` on, upwards or downwards.
    fn walk(&self, first: Place, is_upwards: bool) -> impl Iterator<Item = Place> {
        std::iter::successors(Some(first).filter(|_| !self.is_empty()), move |&Place { part, row }| match is_upwards {
            true if row > 0 => Some(Place { part, row: row - 1 }),
            true => part.checked_sub(1).map(|part| Place { part, row: self.rows(part).len() - 1 }),
            false if row + 1 < self.rows(part).len() => Some(Place { part, row: row + 1 }),
            false => (part + 1 < self.parts.len()).then_some(Place { part: part + 1, row: 0 }),
        })
    }

    fn moved(&self, from: Place, rows: isize) -> Place {
        self.walk(from, rows < 0).take(rows.unsigned_abs() + 1).last().unwrap_or(from)
    }

    /// It goes no further down than leaves a screen of `height` rows full.
    pub fn scroll(&mut self, rows: isize, height: usize) {
        let top = self.moved(self.top, rows);
        let missing = height - self.walk(top, false).take(height).count();
        self.top = self.moved(top, -(missing as isize));
        let near = self.top.part.saturating_sub(KEPT_PARTS)..self.top.part + KEPT_PARTS;
        for (_, (_, rows)) in self.parts.iter_mut().enumerate().filter(|(index, _)| !near.contains(index)) {
            rows.take();
        }
    }

    pub fn go_to_end(&mut self, height: usize) {
        let part = self.parts.len().saturating_sub(1);
        self.top = Place { part, row: self.rows(part).len().saturating_sub(1) };
        self.scroll(0, height);
    }

    pub fn screen(&self, height: usize) -> impl Iterator<Item = &Line> {
        self.walk(self.top, false).take(height).map(|place| &self.rows(place.part)[place.row])
    }

    pub fn shows_start(&self) -> bool {
        self.top == Place::default() && self.beyond(true).is_none()
    }

    pub fn shows_end(&self, height: usize) -> bool {
        self.has_end && self.walk(self.top, false).nth(height).is_none()
    }

    /// Where the stretch before all of these is, or the one after, if the archive has one.
    pub fn beyond(&self, is_upwards: bool) -> Option<Edge> {
        match is_upwards {
            true => self.parts.front().map(|(part, _)| part.stretch.start).filter(|start| *start > 0).map(Edge::Before),
            false => self.parts.back().filter(|_| !self.has_end).map(|(part, _)| Edge::From(part.stretch.end)),
        }
    }

    /// The stretch that the next two screens in either direction would reach into.
    pub fn wanted(&self, height: usize) -> Option<Edge> {
        let is_near_edge = |is_upwards, rows| self.walk(self.top, is_upwards).nth(rows).is_none();
        let edge = |is_upwards, rows| self.beyond(is_upwards).filter(|_| is_near_edge(is_upwards, rows));
        edge(true, 2 * height).or_else(|| edge(false, 3 * height))
    }

    /// Shows the next match after the last one, or else from the screen on. Tells whether these parts have one.
    pub fn find(&mut self, needle: &Needle, is_upwards: bool, height: usize) -> bool {
        let bottom = self.moved(self.top, height as isize - 1);
        let last = self.found.filter(|found| self.top <= *found && *found <= bottom);
        let from = last.unwrap_or(if is_upwards { bottom } else { self.top });
        let is_ahead =
            |place: &Place| (if is_upwards { *place <= from } else { *place >= from }) && Some(*place) != last;
        let in_part = |part: usize| {
            let matches = self.matches_in(part, needle).into_iter().filter(is_ahead);
            matches.reduce(|first, later| if is_upwards { later } else { first })
        };
        let found = if is_upwards {
            (0..=from.part).rev().find_map(in_part)
        } else {
            (from.part..self.parts.len()).find_map(in_part)
        };
        let Some(found) = found else { return false };
        (self.found, self.top) = (Some(found), found);
        self.scroll(-(height as isize) / 3, height);
        true
    }

    pub fn forget_match(&mut self) {
        self.found = None;
    }

    /// A match that wrapping or Markdown has broken up counts as being in the part's first row.
    fn matches_in(&self, part: usize, needle: &Needle) -> Vec<Place> {
        if !self.parts.get(part).is_some_and(|(part, _)| needle.is_in(&part.text)) {
            return Vec::new();
        }
        let rows = self.rows(part).iter().enumerate().filter(|(_, row)| needle.is_in(row.text()));
        let places: Vec<_> = rows.map(|(row, _)| Place { part, row }).collect();
        if places.is_empty() { vec![Place { part, row: 0 }] } else { places }
    }
}
