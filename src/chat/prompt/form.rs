//! One thing asked of the user: a choice, a search through choices, or some text.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crystal_io::terminal::{Caret, Key, Line, Style, Tint};

use crate::chat::composer::{Draft, paste};
use crate::chat::layout::{Paragraph, clip, pad, rows, window};
use crate::chat::theme::{ACCENT, DIM, GOOD, accent, bold, dim, margin, plain, styled};

const MOST_LISTED: usize = 10;

#[derive(Clone, Default)]
pub struct Entry {
    pub label: String,
    note: String,
    /// Searched, but not shown.
    keywords: String,
    /// Why it is listed though it does not show the words of the search. This takes the place of the note.
    reason: Option<String>,
    ticked: bool,
    needs_enter: bool,
}

impl Entry {
    pub fn new(label: impl Into<String>, note: impl Into<String>) -> Self {
        Self { label: label.into(), note: note.into(), ..Self::default() }
    }

    /// Its number only selects it, so that a key pressed out of habit cannot choose it.
    pub fn needing_enter(self) -> Self {
        Self { needs_enter: true, ..self }
    }

    pub fn found_by(self, keywords: impl Into<String>) -> Self {
        Self { keywords: keywords.into(), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    One,
    /// Any number of all entries but the last, which is chosen alone.
    Several,
    Search,
    Text,
    Secret,
}

#[derive(Debug, PartialEq)]
pub enum Response {
    /// An index into the entries.
    Chose(usize),
    Ticked(Vec<usize>),
    Typed(String),
    Cancelled,
}

#[derive(Clone)]
pub struct Form {
    kind: Kind,
    title: Line,
    body: Vec<Paragraph>,
    /// It comes last, so that it is next to the choices however long the body is.
    warning: Vec<Paragraph>,
    entries: Vec<Entry>,
    /// The entries that the search leaves.
    listed: Vec<usize>,
    /// An index into `listed`.
    selected: usize,
    /// Neither Enter nor a digit chooses anything until an arrow has been pressed.
    needs_an_arrow: bool,
    field: Draft,
    /// What Escape does, in a word.
    escape: &'static str,
}

impl Form {
    pub fn new(kind: Kind, title: &str, entries: Vec<Entry>) -> Self {
        let listed = (0..entries.len()).collect();
        Self {
            kind,
            title: bold(title),
            body: Vec::new(),
            warning: Vec::new(),
            entries,
            listed,
            selected: 0,
            needs_an_arrow: false,
            field: Draft::default(),
            escape: "cancels",
        }
    }

    pub fn with_body(self, body: Vec<Paragraph>) -> Self {
        Self { body, ..self }
    }

    pub fn with_diffs(mut self, diffs: Vec<Paragraph>) -> Self {
        self.body.extend(diffs);
        self
    }

    pub fn with_warning(self, warning: Vec<Paragraph>) -> Self {
        Self { warning, ..self }
    }

    pub fn with_selected(self, selected: usize) -> Self {
        Self { selected: selected.min(self.entries.len().saturating_sub(1)), ..self }
    }

    pub fn with_escape(self, escape: &'static str) -> Self {
        Self { escape, ..self }
    }

    /// For when Enter or a digit might be meant for something else.
    pub fn drop_default(&mut self) {
        self.needs_an_arrow = !self.has_field();
    }

    pub fn has_body(&self) -> bool {
        !self.body.is_empty()
    }

    /// The title and body, for showing above the form.
    pub fn take_body(&mut self, width: usize) -> Vec<Line> {
        let mut lines = Paragraph::hanging(dim("? "), self.title.clone()).rows(width);
        lines.extend(rows(&std::mem::take(&mut self.body), width));
        self.title += dim(" · shown above");
        lines
    }

    pub fn has_field(&self) -> bool {
        !matches!(self.kind, Kind::One | Kind::Several)
    }

    /// Whether `key` means anything here.
    pub fn takes(&self, key: Key) -> bool {
        match key {
            Key::Char(_) if self.needs_an_arrow => false,
            Key::Char(' ') if self.kind == Kind::Several => true,
            Key::Char(digit) if !self.has_field() => self.numbered(digit).is_some(),
            Key::Enter | Key::Escape | Key::Up | Key::Down | Key::PageUp | Key::PageDown | Key::Tab => true,
            _ => self.has_field(),
        }
    }

    pub fn key(&mut self, key: Key) -> Option<Response> {
        let (count, last) = (self.listed.len().max(1), self.listed.len().saturating_sub(1));
        match (key, self.kind) {
            (Key::Escape, _) => return Some(Response::Cancelled),
            (Key::Enter, _) if self.needs_an_arrow => {}
            (Key::Up | Key::Down | Key::Tab, _) if self.needs_an_arrow => self.needs_an_arrow = false,
            (Key::Enter, Kind::Text | Kind::Secret) => return Some(Response::Typed(self.field.text().trim().into())),
            (Key::Enter, Kind::Several) if self.selected < last => {
                let ticked: Vec<usize> = (0..last).filter(|&index| self.entries[index].ticked).collect();
                return Some(Response::Ticked(if ticked.is_empty() { vec![self.selected] } else { ticked }));
            }
            (Key::Enter, _) => return self.listed.get(self.selected).copied().map(Response::Chose),
            (Key::NewLine, Kind::Text) => self.field.insert("\n"),
            (Key::Up, _) => self.selected = (self.selected + last) % count,
            (Key::Down | Key::Tab | Key::Ctrl('r'), _) => self.selected = (self.selected + 1) % count,
            (Key::PageUp, _) => self.selected = self.selected.saturating_sub(MOST_LISTED),
            (Key::PageDown, _) => self.selected = last.min(self.selected + MOST_LISTED),
            (Key::Char(digit), Kind::One) => match self.numbered(digit) {
                Some(index) if self.entries[index].needs_enter => self.selected = index,
                chosen => return chosen.map(Response::Chose),
            },
            (Key::Char(digit_or_space), Kind::Several) => {
                self.selected = self.numbered(digit_or_space).unwrap_or(self.selected);
                self.entries[self.selected].ticked ^= self.selected < last;
            }
            (key, _) => self.edit(|field| field.edit(key)),
        }
        None
    }

    /// The words of a search.
    pub fn query(&self) -> &str {
        self.field.text()
    }

    /// Lists further entries, each for a reason, until the search changes.
    pub fn also_list(&mut self, found: impl Iterator<Item = (usize, String)>) {
        let listed: BTreeSet<usize> = self.listed.iter().copied().collect();
        for (index, reason) in found.filter(|(index, _)| !listed.contains(index)) {
            self.entries[index].reason = Some(reason);
            self.listed.push(index);
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.edit(|field| field.insert(&paste::clean(text)));
    }

    /// Until it `is_armed`, it is drawn faint and names no keys.
    pub fn rows(&self, is_armed: bool, width: usize, height: usize) -> (Vec<Line>, Option<Caret>) {
        let mut lines = Paragraph::hanging(styled(ACCENT.bold(), "? "), self.title.clone()).rows(width);
        lines.extend(rows(&self.body, width));
        lines.extend(rows(&self.warning, width));
        lines.push(Line::default());
        let mut caret = None;
        if self.has_field() {
            let (mut field, at) = self.shown_field().rows(width - 2, if self.kind == Kind::Text { 6 } else { 1 });
            caret = Some(Caret { row: lines.len() + at.row, column: at.column + 2 });
            if self.kind == Kind::Search && self.field.text().is_empty() {
                field = vec![dim("Type to filter")];
            }
            lines.extend(field.into_iter().map(|row| (accent("┃ ") + row).tinted(Tint::Neutral)));
        }
        let shown = window(self.selected, self.listed.len(), height.saturating_sub(6).clamp(1, MOST_LISTED));
        let labels = self.listed[shown.clone()].iter().map(|&index| plain(&self.entries[index].label).width());
        let column = labels.max().unwrap_or_default().min(width * 3 / 5);
        lines.extend(shown.flat_map(|place| self.entry_rows(place, column, is_armed, width)));
        lines.extend([
            Line::default(),
            clip(margin() + dim(&if is_armed { self.hint() } else { String::new() }), width),
        ]);
        (lines, caret)
    }

    fn entry_rows(&self, place: usize, column: usize, is_armed: bool, width: usize) -> Vec<Line> {
        let Entry { label, note, reason, ticked, .. } = &self.entries[self.listed[place]];
        let note = reason.as_ref().unwrap_or(note);
        let (mark, style) = match (is_armed, place == self.selected && !self.needs_an_arrow) {
            (false, _) => (margin(), DIM),
            (true, true) => (accent("› "), ACCENT.bold()),
            (true, false) => (margin(), Style::PLAIN),
        };
        let (label, note) =
            (styled(style, label), if note.is_empty() { Line::default() } else { margin() + dim(note) });
        if self.kind == Kind::Search {
            return vec![clip(mark + pad(clip(label, column), column) + note, width)];
        }
        let tick = match (self.kind, ticked) {
            (Kind::Several, true) => styled(GOOD, "◉ "),
            (Kind::Several, false) if place + 1 < self.entries.len() => dim("○ "),
            _ => Line::default(),
        };
        Paragraph::hanging(mark + dim(&format!("{}. ", place + 1)) + tick, label + note).rows(width)
    }

    fn hint(&self) -> String {
        let keys = match self.kind {
            _ if self.needs_an_arrow => "An arrow and then Enter chooses".into(),
            Kind::One => "Enter chooses".into(),
            Kind::Several => "Space ticks · Enter sends".into(),
            Kind::Search if self.listed.is_empty() => "Nothing matches".into(),
            Kind::Search => format!("{}/{} · Enter chooses", self.selected + 1, self.listed.len()),
            Kind::Text | Kind::Secret => "Enter sends".into(),
        };
        format!("{keys} · Esc {}", self.escape)
    }

    fn shown_field(&self) -> Cow<'_, Draft> {
        if self.kind != Kind::Secret {
            return Cow::Borrowed(&self.field);
        }
        let mut dots = Draft::default();
        dots.insert(&"•".repeat(self.field.text().chars().count()));
        Cow::Owned(dots)
    }

    fn numbered(&self, digit: char) -> Option<usize> {
        (digit.to_digit(10)? as usize).checked_sub(1).filter(|&index| index < self.entries.len())
    }

    /// A search keeps the entries that hold all its words, in their order.
    fn edit(&mut self, change: impl FnOnce(&mut Draft)) {
        let before = self.query().to_owned();
        change(&mut self.field);
        if self.kind == Kind::Search && self.query() != before {
            self.entries.iter_mut().for_each(|entry| entry.reason = None);
            let query = self.field.text().to_lowercase();
            let matches = |&index: &usize| {
                let Entry { label, note, keywords, .. } = &self.entries[index];
                let text = format!("{label} {note} {keywords}").to_lowercase();
                query.split_whitespace().all(|word| text.contains(word))
            };
            (self.listed, self.selected) = ((0..self.entries.len()).filter(matches).collect(), 0);
        }
    }
}
