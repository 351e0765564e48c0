//! From an input to the handler that it is for, and on to whatever can follow without another input.

use super::state::{Engine, Stage};
use super::work::Work;
use super::{command, message, opening, session};
use crate::approval::Grant;
use crate::front_end::{Action, Activity, Event};
use crate::launch::Launch;
use crate::mode::Mode;
use crate::scope::Shared;
use crate::setup::Setup;
use crate::{Effect, Input, Time};

impl Engine {
    /// An engine that has begun to open the session which `launch` asks for, and its first effects.
    pub fn start(now: Time, launch: Launch) -> (Self, Vec<Effect>) {
        let (wanted, unattended) = (launch.opening.clone(), launch.unattended);
        let mut engine = Self {
            shared: Shared::new(now, launch.seed, Setup::new(launch)),
            conversation: Default::default(),
            stage: Stage::Opening,
            work: Work::Idle,
            side_question: None,
            loader: Default::default(),
            attachments: Default::default(),
            queries: Default::default(),
            asks: Default::default(),
            held: Default::default(),
            deferred: None,
            names_in_data: Vec::new(),
            label: Default::default(),
            as_resumed: None,
            has_warned_of_jobs: false,
            verbose: false,
            close_when_idle: false,
            tell_when_settled: false,
            announced: Default::default(),
        };
        opening::begin(&mut engine, wanted, unattended);
        let effects = engine.settle();
        (engine, effects)
    }

    /// Takes in one input that came at `now`, and returns all that follows from it, in order.
    pub fn step(&mut self, now: Time, input: Input) -> Vec<Effect> {
        if self.stage == Stage::Closed {
            return Vec::new();
        }
        self.shared.now = now;
        self.work.handle(&mut self.shared, &mut self.conversation, &input);
        self.side_question.take_if(|question| question.handle(&mut self.shared, &input));
        match input {
            Input::Action(action) => self.act(action),
            Input::Found(id, found) => self.found(id, found),
            Input::Discovered(search, extensions) => self.loader.discovered(&mut self.shared, search, extensions),
            Input::JobEnded(end) => {
                if let Some(note) = self.shared.jobs.ended(end) {
                    self.shared.note(note);
                }
            }
            Input::Inspected(_, findings) => self.shared.note_once(findings.notes),
            Input::Noticed(text) => self.shared.note(text),
            Input::Failed(text) => self.shared.error(text),
            // The machines above have taken these.
            Input::Wake
            | Input::Streamed(..)
            | Input::Replied(..)
            | Input::Progressed(..)
            | Input::Asked(..)
            | Input::Changed(..)
            | Input::Finished(..) => {}
        }
        self.settle()
    }

    fn act(&mut self, action: Action) {
        match action {
            _ if self.stage == Stage::Closing => {}
            Action::Submit(_) | Action::SubmitWithData { .. } | Action::Enqueue(_) | Action::Attach(_)
                if self.stage < Stage::Open =>
            {
                self.held.push_back(action);
            }
            Action::Submit(text) => self.submit(text, Vec::new()),
            Action::SubmitWithData { text, own_words } => {
                let names = super::mentions::only_in_data(&text, &own_words);
                self.submit(text, names);
            }
            Action::Enqueue(text) => message::enqueue(self, &text),
            Action::Attach(source) => message::attach(self, source),
            Action::Interrupt => self.interrupt(),
            // The work in hand has taken it.
            Action::MoveToBackground => {}
            Action::AcceptPlan { allow_edits } => self.accept_plan(allow_edits),
            Action::TogglePlan => {
                let other = if self.shared.setup.mode() == Mode::Plan { Mode::Work } else { Mode::Plan };
                self.shared.setup.change().select_mode(other);
            }
            Action::SetMode(mode) => self.shared.setup.change().select_mode(mode),
            Action::SetVerbose(verbose) => self.verbose = verbose,
            Action::DraftChanged { images } => self.attachments.keep(&images),
            Action::Answer(id, answer) => self.answered(id, answer),
            Action::Close => self.close(),
            Action::CloseWhenIdle => self.close_when_idle = true,
            Action::TellWhenSettled => self.tell_when_settled = true,
        }
    }

    fn submit(&mut self, text: String, names_in_data: Vec<String>) {
        let line = text.trim();
        // A command whose message is still to come must find the names that it was submitted with.
        if !self.is_waiting() && self.deferred.is_none() && !matches!(self.work, Work::Expansion(_)) {
            self.names_in_data.clear();
        }
        self.names_in_data.extend(names_in_data);
        if line.is_empty() {
            // Stopping the turn lets the queued text start the next one.
            if !self.shared.queue.is_empty() {
                self.work.stop(&mut self.shared, &mut self.conversation);
            }
        } else if command::is_command(self, line) {
            command::run(self, line);
        } else if let Some(command) = line.strip_prefix('!').filter(|command| !command.is_empty()) {
            if self.is_busy() {
                self.shared.error("A command of your own cannot run during a turn. Wait for it, or interrupt it.");
                self.shared.emit(Event::DraftReturned(text));
            } else {
                self.work = Work::user_command(&mut self.shared, command.trim_start());
            }
        } else {
            message::enqueue_with_files(self, &text);
        }
    }

    fn accept_plan(&mut self, allow_edits: bool) {
        let setup = self.shared.setup.change();
        setup.select_mode(Mode::Work);
        if allow_edits && !setup.grants.contains(&Grant::Edits) {
            setup.grants.push(Grant::Edits);
        }
        self.act(Action::Enqueue("Carry out the plan.".into()));
    }

    /// Moves on from whatever has just ended, saves, and tells the front end what has changed.
    fn settle(&mut self) -> Vec<Effect> {
        // Before anything can move on to another session.
        session::archive_charges(self);
        while self.advance() {}
        if self.shared.save_due {
            session::save(self);
        }
        self.announce();
        if self.tell_when_settled && self.is_settled() {
            self.tell_when_settled = false;
            self.shared.emit(Event::Settled);
        }
        if self.stage == Stage::Closed {
            let saved = (self.conversation.last > 0).then(|| self.shared.session.clone());
            self.shared.emit(Event::Closed { saved });
        }
        self.shared.take_effects()
    }

    /// Takes the next step that waits for no input, and tells whether there was one.
    fn advance(&mut self) -> bool {
        if self.stage == Stage::Open {
            self.loader.follow(&mut self.shared);
        }
        if let Work::Expansion(expansion) = &mut self.work
            && let Some(text) = expansion.message.take()
        {
            message::enqueue_with_files(self, &text);
        }
        if self.work.move_on(&mut self.shared, &mut self.conversation, self.stage == Stage::Open) {
            return true;
        }
        if !self.work.is_idle() {
            return false;
        }
        match self.stage {
            Stage::Closed => return false,
            Stage::Closing => {
                self.shared.save_due = true;
                self.stage = Stage::Closed;
            }
            _ if self.is_waiting() => return false,
            Stage::Opening | Stage::Trusting => opening::proceed(self),
            Stage::Open => return self.begin_next(),
        }
        true
    }

    /// Begins whatever is next in an open session that is idle. What is checked first goes first.
    fn begin_next(&mut self) -> bool {
        if self.deferred.is_some() && self.loader.is_searching() {
            return false;
        }
        if let Some(line) = self.deferred.take() {
            command::run(self, &line);
            // It has been put off again if it waits for a server.
            return self.deferred.is_none();
        } else if let Some(action) = self.held.pop_front() {
            self.act(action);
        } else if !self.shared.queue.is_empty() {
            if message::awaits_overview(self) {
                message::survey(self);
                return false;
            }
            if self.loader.holds_turns(&self.shared) {
                return false;
            }
            self.has_warned_of_jobs = false;
            self.loader.turn_starts(&mut self.shared);
            self.work = Work::turn(&mut self.shared, &mut self.conversation);
        } else if self.close_when_idle {
            self.close();
        } else {
            return false;
        }
        true
    }

    fn is_settled(&self) -> bool {
        self.stage == Stage::Open && !self.is_busy() && !self.loader.is_searching() && self.activity() == Activity::Idle
    }

    fn activity(&self) -> Activity {
        let has_words = !self.shared.queue.is_empty() || self.deferred.is_some();
        let waits_for_extensions = has_words && self.loader.holds_turns(&self.shared);
        match self.work.activity() {
            Some(activity) => activity,
            None if self.stage == Stage::Closed => Activity::Idle,
            None if self.side_question.is_some() => Activity::AnsweringSideQuestion,
            None if !self.queries.is_empty() || waits_for_extensions => Activity::Loading,
            None => Activity::Idle,
        }
    }

    fn announce(&mut self) {
        let (activity, mut queue) = (self.activity(), self.unsent());
        let awaits_files = self.shared.files_awaited > 0 && self.work.is_idle() && !self.shared.queue.is_empty();
        if awaits_files || (message::awaits_overview(self) && !self.queries.is_empty()) {
            // It is as good as sent, and would only flicker in the queue.
            queue.remove(0);
        }
        let usage = self.work.usage(&self.shared, &self.conversation);
        let Self { shared, announced, conversation, verbose, label, .. } = self;
        announced.setup(shared, command::list);
        announced.usage.update(shared, &usage, Event::UsageChanged);
        announced.todos.update(shared, &conversation.facts.todos, Event::TodosChanged);
        announced.name.update(shared, &label.name, Event::NameChanged);
        announced.job_count.update(shared, &shared.jobs.running.len(), Event::JobCountChanged);
        announced.queue.update(shared, &queue, Event::QueueChanged);
        announced.verbose.update(shared, verbose, |verbose| Event::PreferencesChanged { verbose });
        announced.activity.update(shared, &activity, Event::ActivityChanged);
    }
}
