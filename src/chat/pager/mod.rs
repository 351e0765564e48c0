//! The pager: the whole session with nothing folded, read from the archive as it scrolls.

mod parts;
mod reader;
mod scroll;
mod search;

use crystal_io::store::Edge;
use crystal_io::terminal::{Key, Line, Tint, latin};
use crystal_state::id::SessionId;
pub use reader::{Reader, Request, Response};

use self::scroll::Scroll;
use self::search::Needle;
use super::Viewport;
use super::composer::paste;
use super::layout::clip;
use super::theme::{WARNING, accent, dim, margin, plain, styled};

const END: Edge = Edge::Before(u64::MAX);
const START: Edge = Edge::From(0);

pub struct Pager {
    session: SessionId,
    scroll: Scroll,
    /// What has been asked of the reader and not answered, and whether the reader has been told.
    asked: Option<(Request, bool)>,
    /// The user has not moved from the end, so the screen stays there as earlier stretches arrive.
    rests_at_end: bool,
    /// The search that is being typed.
    typed: Option<String>,
    /// The last search, and whether `n` takes it upwards.
    search: Option<(Needle, bool)>,
    message: Option<String>,
}

fn height(viewport: &Viewport) -> usize {
    viewport.size.rows.saturating_sub(1).max(1)
}

impl Pager {
    /// It opens at the end.
    pub fn new(session: SessionId) -> Self {
        let mut pager = Self {
            session,
            scroll: Scroll::default(),
            asked: None,
            rests_at_end: true,
            typed: None,
            search: None,
            message: None,
        };
        pager.ask(END, None);
        pager
    }

    fn ask(&mut self, edge: Edge, needle: Option<Needle>) {
        self.asked = Some((Request { session: self.session.clone(), edge, needle }, false));
    }

    /// What the reader is to do in place of whatever it is doing.
    pub fn next_request(&mut self, viewport: &Viewport) -> Option<Request> {
        if self.asked.is_none() && self.message.is_none() {
            self.ask(self.scroll.wanted(height(viewport))?, None);
        }
        let (request, is_told) = self.asked.as_mut()?;
        (!std::mem::replace(is_told, true)).then(|| request.clone())
    }

    pub fn receive(&mut self, Response { request, found }: Response, viewport: &Viewport) {
        if self.asked.take_if(|(asked, _)| *asked == request).is_none() {
            return;
        }
        let (height, is_upwards) = (height(viewport), matches!(request.edge, Edge::Before(_)));
        let (parts, has_end) = match found {
            Ok(Some(found)) => found,
            Ok(None) => return self.say_no_match(is_upwards),
            Err(problem) => return self.message = Some(problem),
        };
        if request.needle.is_some() || request.edge == END || request.edge == START {
            self.scroll = Scroll::new(parts, has_end, viewport.width());
        } else if is_upwards {
            self.scroll.prepend(parts);
        } else {
            self.scroll.append(parts, has_end);
        }
        if self.rests_at_end || (is_upwards && request.needle.is_some()) {
            self.scroll.go_to_end(height);
        }
        if let Some(needle) = &request.needle {
            self.scroll.find(needle, is_upwards, height);
        }
        self.scroll.scroll(0, height);
    }

    /// Tells whether the pager stays open.
    pub fn key(&mut self, key: Key, viewport: &Viewport) -> bool {
        let height = height(viewport);
        self.message = None;
        if self.typed.is_some() {
            self.type_key(key, height);
            return true;
        }
        let is_searching = self.asked.take_if(|(request, _)| request.needle.is_some()).is_some();
        let key = match key {
            Key::Char(letter) if letter.is_uppercase() => Key::Char(latin(letter).to_ascii_uppercase()),
            Key::Char(letter) => Key::Char(latin(letter)),
            key => key,
        };
        let rows = match key {
            Key::Escape | Key::Ctrl('c') if is_searching => 0,
            Key::Escape | Key::Char('q') | Key::Ctrl('o' | 'c') => return false,
            Key::Up | Key::Char('k') => -1,
            Key::Down | Key::Enter | Key::Char('j') => 1,
            Key::PageUp | Key::Char('b') | Key::Ctrl('b') => 1 - height as isize,
            Key::PageDown | Key::Char(' ' | 'f') | Key::Ctrl('f') => height as isize - 1,
            Key::Char('u') | Key::Ctrl('u') => -(height as isize) / 2,
            Key::Char('d') | Key::Ctrl('d') => height as isize / 2,
            key => {
                self.command(key, height);
                return true;
            }
        };
        self.rests_at_end = false;
        self.scroll.scroll(rows, height);
        true
    }

    fn command(&mut self, key: Key, height: usize) {
        match key {
            Key::Home | Key::End | Key::Char('g' | 'G') => {
                self.rests_at_end = matches!(key, Key::End | Key::Char('G'));
                self.ask(if self.rests_at_end { END } else { START }, None);
            }
            Key::Char('/' | '?') => self.typed = Some(String::new()),
            Key::Char(letter @ ('n' | 'N')) => self.find(letter == 'N', height),
            _ => {}
        }
    }

    fn type_key(&mut self, key: Key, height: usize) {
        let Some(typed) = &mut self.typed else { return };
        match key {
            Key::Char(character) => typed.push(character),
            Key::Backspace if !typed.is_empty() => drop(typed.pop()),
            Key::Ctrl('u') | Key::WordBackspace => typed.clear(),
            Key::Backspace | Key::Escape | Key::Ctrl('c') => self.typed = None,
            Key::Enter => {
                if let Some(text) = self.typed.take().filter(|text| !text.is_empty()) {
                    // The pager opens at the end, so a search goes back in time, unless there is nothing before.
                    self.search = Some((Needle(text), !self.scroll.shows_start() || self.scroll.shows_end(height)));
                    self.scroll.forget_match();
                }
                self.find(false, height);
            }
            _ => {}
        }
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(typed) = &mut self.typed {
            typed.extend(paste::clean(text).chars().take_while(|character| *character != '\n').take(200));
        }
    }

    fn find(&mut self, is_reversed: bool, height: usize) {
        let Some((needle, goes_up)) = self.search.clone() else { return };
        let is_upwards = goes_up != is_reversed;
        self.rests_at_end = false;
        if !self.scroll.find(&needle, is_upwards, height) {
            match self.scroll.beyond(is_upwards) {
                Some(edge) => self.ask(edge, Some(needle)),
                None => self.say_no_match(is_upwards),
            }
        }
    }

    fn say_no_match(&mut self, is_upwards: bool) {
        self.message = Some(format!("No {} match", if is_upwards { "earlier" } else { "later" }));
    }

    /// Whether it has anything to show yet. Until then the chat stays on the screen.
    pub fn is_ready(&self) -> bool {
        !self.scroll.is_empty() || self.message.is_some()
    }

    /// The whole screen. With `is_asked`, the chat has a question for the user.
    pub fn rows(&mut self, is_asked: bool, viewport: &Viewport) -> Vec<Line> {
        let (width, height) = (viewport.width(), height(viewport));
        self.scroll.set_width(width);
        let needle = self.search.as_ref().map(|(needle, _)| needle);
        let mut rows: Vec<_> =
            self.scroll.screen(height).map(|row| needle.map_or_else(|| row.clone(), |it| it.mark(row))).collect();
        rows.resize(height, Line::default());
        rows.push(clip(margin() + self.footer(is_asked, width, height), width).tinted(Tint::Neutral));
        rows
    }

    fn footer(&self, is_asked: bool, width: usize, height: usize) -> Line {
        if let Some(typed) = &self.typed {
            return accent("/") + plain(typed) + accent("▏");
        }
        let state = match &self.message {
            _ if is_asked => styled(WARNING.bold(), "Crystal needs your answer"),
            Some(message) => styled(WARNING, message),
            None if self.asked.as_ref().is_some_and(|(request, _)| request.needle.is_some()) => accent("Searching…"),
            None if self.scroll.shows_end(height) => accent("End of the session"),
            None if self.scroll.shows_start() => accent("Start of the session"),
            None => accent("Looking back"),
        };
        let again = if self.search.is_some() { " · n N next, previous" } else { " · g G start, end" };
        state + dim(" · q closes · / searches") + dim(if width >= 70 { again } else { "" })
    }
}
