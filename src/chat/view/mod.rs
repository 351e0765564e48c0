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
use crystal_state::front_end::{Action, Answer, Ending, Event, MESSAGE_LIMIT, Report, StatusBar};
use crystal_state::id::SessionId;
use crystal_state::mode::Mode;
use crystal_state::text::preview;

use super::composer::{Composer, paste, too_long};
use super::dashboard::Dashboard;
use super::feed::Feed;
use super::pager::{self, Pager};
use super::plan::{PlanChoice, Reaction};
use super::prompt::{Entry, Form, Kind, OpenAsk, Response};
use super::{ViewEffect, Viewport, listing};

/// After a turn this long, the user may be looking elsewhere.
const WORTH_A_BELL: Duration = Duration::from_secs(20);
/// Quitting would lose a draft that has just been cleared, so a second Ctrl+C this soon only warns.
const DOUBLE_PRESS: Duration = Duration::from_secs(1);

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
    plan: Option<PlanChoice>,
    /// While it is open it has the screen and the keys, and the page waits.
    pager: Option<Pager>,
    session: SessionId,
    typed_at: Time,
    cleared_at: Option<Time>,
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
        self.dashboard.bar.as_ref()
    }

    pub fn next_effect(&mut self) -> Option<ViewEffect> {
        if self.plan.as_ref().is_some_and(|plan| plan.is_answered(self.viewport.now)) {
            self.key_at_plan(Key::Enter);
        }
        self.effects.extend(self.composer.take_effects());
        self.effects.extend(self.prompts.front_mut().and_then(OpenAsk::next_search));
        let request = self.pager.as_mut().and_then(|pager| pager.next_request(&self.viewport));
        self.effects.extend(request.map(|request| ViewEffect::ReadHistory(Some(request))));
        self.effects.pop_front()
    }

    /// The work is over, something is being asked, or a screenful of lines is waiting.
    pub fn is_urgent(&self) -> bool {
        let page = &self.feed.page;
        let is_page_full = self.pager.is_none() && (page.is_behind() || page.waiting_rows() >= self.viewport.size.rows);
        !self.dashboard.is_busy() || !self.prompts.is_empty() || is_page_full
    }

    /// When the frame will change with no report or key.
    pub fn next_change(&self) -> Option<Time> {
        let now = self.viewport.now;
        match self.prompts.front() {
            _ if self.pager.is_some() => None,
            _ if self.feed.page.is_behind() => Some(now),
            Some(prompt) => Some(prompt.armed_at(self.typed_at)).filter(|&at| at > now),
            None => self.dashboard.next_tick(now).or(self.plan.as_ref().and_then(|plan| plan.next_change(now))),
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
        if let Event::ChromeChanged(bar) = &event
            && self.workspace().is_none()
        {
            self.feed.page.add(listing::banner(&bar.workspace, &self.viewport));
        }
        self.feed.show(&event, &self.viewport);
        self.dashboard.update(&event, self.viewport.now);
        self.follow_planning(&event);
        if matches!(event, Event::ChromeChanged(_) | Event::TurnStarted | Event::ToolResultsReceived(_)) {
            self.effects.push_back(ViewEffect::ReadBranch);
        }
        match event {
            Event::SessionStarted(id) => self.session = id,
            Event::NameChanged(name) => self.effects.push_back(ViewEffect::Title(name)),
            Event::CopyRequested(text) => self.effects.push_back(ViewEffect::Copy(text)),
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

    /// Offers the choice after a turn in Plan mode, and withdraws it once anything else has happened.
    fn follow_planning(&mut self, event: &Event) {
        let is_planning = self.status_bar().is_some_and(|bar| bar.mode == Mode::Plan);
        match event {
            Event::TurnFinished(turn)
                if is_planning && turn.ending == Ending::Completed && self.composer.is_empty() =>
            {
                self.plan = Some(PlanChoice::new(self.viewport.now));
            }
            Event::TurnStarted | Event::SessionStarted(_) | Event::DraftReturned(_) => self.plan = None,
            _ if !is_planning => self.plan = None,
            _ => {}
        }
    }

    pub fn key(&mut self, key: Key) {
        match key {
            Key::Ctrl('z') => self.effects.push_back(ViewEffect::Suspend),
            _ if self.pager.is_some() => self.key_in_pager(key),
            Key::Ctrl('o') => self.pager = Some(Pager::new(self.session.clone())),
            Key::Ctrl('l') => self.effects.push_back(ViewEffect::ClearScreen),
            Key::Ctrl('c') if !self.prompts.is_empty() || self.search.is_some() => self.key(Key::Escape),
            _ if !self.prompts.is_empty() => self.key_at_prompt(key),
            _ if self.search.is_some() => self.key_in_search(key),
            _ if self.plan.is_some() => self.key_at_plan(key),
            Key::Ctrl('b') if self.can_detach() && self.feed.is_running_a_command() => {
                self.send(Action::MoveToBackground)
            }
            Key::Ctrl('c') if !self.composer.is_empty() => {
                self.composer.clear();
                self.cleared_at = Some(self.viewport.now);
            }
            Key::Ctrl('c') if self.dashboard.is_busy() && !self.dashboard.is_stopping() => {
                self.cleared_at = None;
                self.send(Action::Interrupt);
            }
            Key::Ctrl('c') if self.cleared_at.take().is_some_and(|at| self.viewport.now.since(at) < DOUBLE_PRESS) => {
                self.feed.note("Up brings the draft back. Ctrl+C again quits.", self.viewport.width());
            }
            Key::Ctrl('c' | 'd') if self.composer.is_empty() && self.dashboard.job_count > 0 => {
                self.send(Action::Submit("/quit".into()))
            }
            Key::Ctrl('c' | 'd') if self.composer.is_empty() => self.close(),
            Key::Escape if self.dashboard.is_busy() && !self.composer.is_completing() => self.send(Action::Interrupt),
            Key::BackTab => self.send(Action::TogglePlan),
            Key::Ctrl('r') => self.search_history(),
            key => self.type_key(key),
        }
    }

    /// In a draft, Ctrl+B moves the cursor.
    fn can_detach(&self) -> bool {
        self.composer.is_empty() && self.status_bar().is_some_and(|bar| bar.mode == Mode::Work)
    }

    fn key_in_pager(&mut self, key: Key) {
        if self.pager.take_if(|pager| !pager.key(key, &self.viewport)).is_some() {
            self.effects.push_back(ViewEffect::ReadHistory(None));
            self.prompts.iter_mut().for_each(|prompt| prompt.hold_off(self.viewport.now));
        }
    }

    fn key_at_plan(&mut self, key: Key) {
        let Some(mut plan) = self.plan.take() else { return };
        match plan.key(key, self.viewport.now) {
            Reaction::Stays => self.plan = Some(plan),
            Reaction::Closes(action) => self.effects.extend(action.map(ViewEffect::from)),
            Reaction::GivesWay(number) => number.map(Key::Char).into_iter().chain([key]).for_each(|key| self.key(key)),
        }
    }

    pub fn read(&mut self, response: pager::Response) {
        if let Some(pager) = &mut self.pager {
            pager.receive(response, &self.viewport);
        }
    }

    pub fn set_branch(&mut self, branch: Option<String>) {
        self.dashboard.branch = branch;
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(pager) = &mut self.pager {
            return pager.paste(text);
        }
        if let Some(digit) = self.plan.take().and_then(|mut plan| plan.take_number()) {
            self.type_key(Key::Char(digit));
        }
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
        let Viewport { now, size, .. } = self.viewport;
        let (width, bell) = (self.viewport.width(), std::mem::take(&mut self.bell));
        if let Some(pager) = self.pager.as_mut().filter(|pager| pager.is_ready()) {
            let live = pager.rows(!self.prompts.is_empty(), &self.viewport);
            return Frame { live, bell, is_full_screen: true, ..Frame::default() };
        }
        let (mut live, (below, caret)) = match self.form_rows() {
            Some(form) => (Vec::new(), form),
            None => {
                let (mut above, progress) =
                    (self.feed.live_rows(now, self.can_detach(), width), self.dashboard.rows_above(now, width));
                above.extend((!progress.is_empty()).then(Line::default).into_iter().chain(progress));
                above.extend(self.plan.iter().flat_map(|plan| plan.rows(now, width, size.rows)));
                (above, self.input_rows())
            }
        };
        live.push(Line::default());
        let caret = caret.map(|caret| Caret { row: caret.row + live.len(), ..caret });
        live.extend(below);
        Frame { finished: self.feed.page.take(), live, caret, bell, is_full_screen: false }
    }

    /// All that is still to be printed, and nothing live.
    pub fn last_frame(&mut self) -> Frame {
        Frame { finished: self.feed.page.take_all(), ..Frame::default() }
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
        if self.feed.page.is_behind() {
            // Nobody can have read what has not been printed.
            prompt.hold_off(self.viewport.now);
        }
        let is_armed = prompt.armed_at(self.typed_at) <= self.viewport.now;
        let draft = (!self.composer.is_empty()).then(|| self.composer.rows("", width, 1).0.remove(1));
        let (mut lines, mut caret) = prompt.form.rows(is_armed, width, height);
        if lines.len() + 2 > height && prompt.form.has_body() {
            self.feed.page.add(prompt.form.take_body(width));
            if let Some(overflow) = prompt.overflow.take() {
                self.feed.page.extend_gradually(overflow, width);
            }
            (lines, caret) = prompt.form.rows(is_armed, width, height);
        }
        lines.extend(draft);
        Some((lines, caret))
    }
}
