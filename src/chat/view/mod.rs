//! All that the chat shows. Reports and keys update it, and it renders to a frame; it does no I/O.

#[cfg(test)]
mod tests;

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::time::Duration;

use crystal_io::file_search::FileMatches;
use crystal_io::session_search::SessionMatches;
use crystal_io::terminal::{Caret, Frame, Key, Line};
use crystal_state::Time;
use crystal_state::front_end::{Action, Answer, Event, MESSAGE_LIMIT, Report, StatusBar};
use crystal_state::text::preview;

use super::composer::{Composer, paste, too_long};
use super::dashboard::Dashboard;
use super::feed::Feed;
use super::prompt::{Entry, Form, Kind, OpenAsk, Response};
use super::{ViewEffect, Viewport, listing};

/// After a turn this long, the user may be looking elsewhere.
const WORTH_A_BELL: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct View {
    pub viewport: Viewport,
    feed: Feed,
    dashboard: Dashboard,
    composer: Composer,
    /// Only the first is shown.
    prompts: VecDeque<OpenAsk>,
    /// A search of the history, with the texts that its entries stand for.
    search: Option<(Form, Vec<String>)>,
    typed_at: Time,
    is_closing: bool,
    bell: bool,
    effects: VecDeque<ViewEffect>,
}

impl View {
    pub fn new(viewport: Viewport) -> Self {
        Self { viewport, ..Self::default() }
    }

    pub fn workspace(&self) -> Option<&Path> {
        self.status_bar().map(|bar| bar.workspace.as_path())
    }

    pub fn status_bar(&self) -> Option<&StatusBar> {
        self.dashboard.chrome.as_ref()
    }

    pub fn next_effect(&mut self) -> Option<ViewEffect> {
        self.effects.extend(self.composer.take_effects());
        self.effects.extend(self.prompts.front_mut().and_then(OpenAsk::next_search));
        self.effects.pop_front()
    }

    /// The work is over, something is being asked, or a screenful of lines is waiting.
    pub fn is_urgent(&self) -> bool {
        !self.dashboard.is_busy() || !self.prompts.is_empty() || self.feed.page.lines.len() >= self.viewport.size.rows
    }

    /// When the frame will change with no report or key.
    pub fn next_change(&self) -> Option<Time> {
        match self.prompts.front() {
            Some(prompt) => Some(prompt.armed_at(self.typed_at)).filter(|&at| at > self.viewport.now),
            None => self.dashboard.next_tick(self.viewport.now),
        }
    }

    pub fn report(&mut self, report: Report) {
        let in_front = self.prompts.front().map(|prompt| prompt.id);
        match report {
            Report::Event(event) => self.event(event),
            Report::Ask(id, ask) => self.prompts.push_back(OpenAsk::new(id, ask, &self.viewport)),
            Report::Withdraw(id) => self.prompts.retain(|prompt| prompt.id != id),
        }
        if let Some(prompt) = self.prompts.front_mut().filter(|prompt| Some(prompt.id) != in_front) {
            prompt.hold_off(self.viewport.now);
            self.bell |= prompt.is_unexpected();
            if !self.composer.is_empty() {
                prompt.form.drop_default();
            }
            self.search = None;
        }
    }

    fn event(&mut self, event: Event) {
        if let Event::ChromeChanged(chrome) = &event
            && self.workspace().is_none()
        {
            self.feed.page.add(listing::banner(&chrome.workspace, &self.viewport));
        }
        self.feed.show(&event, &self.viewport);
        self.dashboard.update(&event, self.viewport.now);
        match event {
            Event::PreferencesChanged { verbose } => self.feed.verbose = verbose,
            Event::SlashCommandsChanged(commands) => self.composer.set_commands(commands),
            Event::PromptHistoryLoaded(entries) => self.composer.history().load(entries),
            Event::ImageAttached { number, .. } => self.composer.attach(number),
            Event::ImageHistoryInvalidated => self.composer.forget_images(),
            Event::DraftReturned(text) => self.composer.take_back(&text),
            Event::TurnFinished(_) => self.bell |= self.dashboard.elapsed(self.viewport.now) >= WORTH_A_BELL,
            Event::LaunchFailed(reason) => self.effects.push_back(ViewEffect::Fail(reason.to_string())),
            Event::Closed { saved } => self.effects.push_back(ViewEffect::Leave(saved)),
            _ => {}
        }
    }

    pub fn key(&mut self, key: Key) {
        match key {
            Key::Ctrl('z') => self.effects.push_back(ViewEffect::Suspend),
            Key::Ctrl('l') => self.effects.push_back(ViewEffect::ClearScreen),
            Key::Ctrl('c') if !self.prompts.is_empty() || self.search.is_some() => self.key(Key::Escape),
            _ if !self.prompts.is_empty() => self.key_at_prompt(key),
            _ if self.search.is_some() => self.key_in_search(key),
            Key::Ctrl('c') if !self.composer.is_empty() => self.composer.clear(),
            Key::Ctrl('c') if self.dashboard.is_busy() && !self.dashboard.is_stopping() => self.send(Action::Interrupt),
            Key::Ctrl('c' | 'd') if self.composer.is_empty() => self.close(),
            Key::Escape if self.dashboard.is_busy() && !self.composer.is_completing() => self.send(Action::Interrupt),
            Key::BackTab => self.send(Action::TogglePlan),
            Key::Ctrl('o') => self.send(Action::SetVerbose(!self.feed.verbose)),
            Key::Ctrl('r') => self.search_history(),
            key => self.type_key(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        let (now, typed_at) = (self.viewport.now, self.typed_at);
        let prompt = self.prompts.front_mut().filter(|prompt| prompt.armed_at(typed_at) <= now);
        let form = prompt.map(|prompt| &mut prompt.form).or(self.search.as_mut().map(|(form, _)| form));
        if text.len() > MESSAGE_LIMIT {
            self.complain(&too_long("paste"));
        } else if let Some(form) = form.filter(|form| form.has_field()) {
            form.paste(text);
        } else if let Some(path) = paste::image_path(text, self.viewport.home.as_deref()) {
            self.effects.push_back(ViewEffect::AttachOrInsert { path, text: text.into() });
        } else {
            self.insert(text);
        }
    }

    pub fn insert(&mut self, text: &str) {
        self.typed_at = self.viewport.now;
        self.composer.paste(paste::clean(text));
    }

    pub fn replace_draft(&mut self, text: &str) {
        self.composer.replace(text);
    }

    pub fn found(&mut self, matches: FileMatches) {
        self.composer.found(matches);
    }

    pub fn found_sessions(&mut self, matches: &SessionMatches) {
        if let Some(prompt) = self.prompts.front_mut() {
            prompt.found(matches);
        }
    }

    pub fn complain(&mut self, text: &str) {
        self.feed.error(text, self.viewport.width());
    }

    /// Asked twice, it does not wait for the engine.
    pub fn close(&mut self) {
        let again = std::mem::replace(&mut self.is_closing, true);
        self.effects.push_back(if again {
            ViewEffect::Fail("left before the session had closed".into())
        } else {
            Action::Close.into()
        });
    }

    fn send(&mut self, action: Action) {
        self.effects.push_back(action.into());
    }

    fn type_key(&mut self, key: Key) {
        self.composer.key(key, self.viewport.width());
        // Sending a message ends the typing, so a prompt that follows at once need not wait for a pause.
        self.typed_at = if key == Key::Enter && self.composer.is_empty() { Time(0) } else { self.viewport.now };
    }

    /// Text that was not meant for the prompt goes to the draft, after which only an arrow leads to an answer.
    fn key_at_prompt(&mut self, key: Key) {
        let Some(prompt) = self.prompts.front_mut() else { return };
        let is_armed = prompt.armed_at(self.typed_at) <= self.viewport.now;
        let is_harmless =
            key == Key::Escape || (!prompt.is_unexpected() && prompt.form.has_field() && key != Key::Enter);
        if !(is_harmless || is_armed && prompt.form.takes(key)) {
            return match key {
                Key::Enter | Key::Up | Key::Down | Key::Tab => prompt.hold_off(self.viewport.now),
                key => {
                    prompt.form.drop_default();
                    self.type_key(key);
                }
            };
        }
        let Some(answer) = prompt.key(key) else { return };
        if answer == Answer::Dismissed && prompt.stops_the_turn_if_dismissed() {
            self.effects.push_back(Action::Interrupt.into());
        }
        let id = prompt.id;
        self.send(Action::Answer(id, answer));
        self.report(Report::Withdraw(id));
    }

    fn search_history(&mut self) {
        let mut seen = HashSet::new();
        let texts: Vec<String> =
            self.composer.history().newest_first().filter(|text| seen.insert(*text)).cloned().collect();
        let entries = texts.iter().map(|text| Entry::new(preview(text, 200), "").found_by(preview(text, 4_000)));
        self.search = Some((Form::new(Kind::Search, "Search your history", entries.collect()), texts));
    }

    fn key_in_search(&mut self, key: Key) {
        let Some(response) = self.search.as_mut().and_then(|(form, _)| form.key(key)) else { return };
        if let (Response::Chose(index), Some((_, texts))) = (response, self.search.take()) {
            self.composer.replace(&texts[index]);
        }
    }

    pub fn frame(&mut self) -> Frame {
        let width = self.viewport.width();
        let (mut live, (below, caret)) = match self.form_rows() {
            Some(form) => (Vec::new(), form),
            None => {
                let (mut above, progress) =
                    (self.feed.live_rows(width), self.dashboard.rows_above(self.viewport.now, width));
                above.extend((!progress.is_empty()).then(Line::default).into_iter().chain(progress));
                (above, self.input_rows())
            }
        };
        live.push(Line::default());
        let caret = caret.map(|caret| Caret { row: caret.row + live.len(), ..caret });
        live.extend(below);
        let finished = std::mem::take(&mut self.feed.page.lines);
        Frame { finished, live, caret, bell: std::mem::take(&mut self.bell) }
    }

    fn input_rows(&self) -> (Vec<Line>, Option<Caret>) {
        let (width, height) = (self.viewport.width(), self.viewport.size.rows);
        let (mut rows, caret) = self.composer.rows(self.dashboard.placeholder(width), width, height / 2);
        let footer = self.composer.footer(width, height.saturating_sub(rows.len() + 1));
        rows.extend(if footer.is_empty() { vec![self.dashboard.status_bar(width)] } else { footer });
        (rows, Some(caret))
    }

    /// A body too tall for the screen goes to the page, where the terminal can scroll through all of it.
    fn form_rows(&mut self) -> Option<(Vec<Line>, Option<Caret>)> {
        let (width, height) = (self.viewport.width(), self.viewport.size.rows);
        let Some(prompt) = self.prompts.front_mut() else {
            return self.search.as_ref().map(|(form, _)| form.rows(true, width, height));
        };
        let is_armed = prompt.armed_at(self.typed_at) <= self.viewport.now;
        let draft = (!self.composer.is_empty()).then(|| self.composer.rows("", width, 1).0.remove(1));
        let (mut lines, mut caret) = prompt.form.rows(is_armed, width, height);
        if lines.len() + 2 > height && prompt.form.has_body() {
            self.feed.page.add(prompt.form.take_body(width));
            (lines, caret) = prompt.form.rows(is_armed, width, height);
        }
        lines.extend(draft);
        Some((lines, caret))
    }
}
