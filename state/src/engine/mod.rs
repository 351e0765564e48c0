//! The engine routes each input to the machine that it is for, then settles what follows from it.

mod announce;
mod draft;
mod errand;
mod opening;
mod shell;
mod side_question;
mod work;

use announce::Announced;
pub(crate) use draft::{Attachments, attach, enqueue};
pub(crate) use errand::Errands;
use opening::Stage;
pub(crate) use side_question::SideQuestion;
pub(crate) use work::Work;

use crate::context::Context;
use crate::conversation::Conversation;
use crate::extension::Loader;
use crate::front_end::{Action, Event};
use crate::launch::Launch;
use crate::mode::Mode;
use crate::session;
use crate::setup::Setup;
use crate::{Effect, Input, Time, command};

pub struct Engine {
    pub(crate) cx: Context,
    pub(crate) conversation: Conversation,
    pub(crate) work: Work,
    pub(crate) side_question: Option<SideQuestion>,
    pub(crate) errands: Errands,
    pub(crate) loader: Loader,
    pub(crate) attachments: Attachments,
    pub(crate) verbose: bool,
    /// A command that runs once the work that it interrupted has stopped, or the extensions are known.
    pub(crate) deferred: Option<String>,
    close_when_idle: bool,
    tell_when_settled: bool,
    stage: Stage,
    announced: Announced,
}

impl Engine {
    pub fn start(now: Time, launch: Launch) -> (Self, Vec<Effect>) {
        let opening = launch.opening.clone();
        let mut engine = Self {
            cx: Context::new(now, launch.seed, Setup::new(launch)),
            conversation: Conversation::default(),
            work: Work::Idle,
            side_question: None,
            errands: Errands::default(),
            loader: Loader::default(),
            attachments: Attachments::default(),
            verbose: false,
            deferred: None,
            close_when_idle: false,
            tell_when_settled: false,
            stage: Stage::Opening,
            announced: Announced::default(),
        };
        opening::begin(&mut engine, opening);
        let effects = engine.settle();
        (engine, effects)
    }

    pub fn step(&mut self, now: Time, input: Input) -> Vec<Effect> {
        if self.stage == Stage::Closed {
            return Vec::new();
        }
        self.cx.now = now;
        self.work.handle(&mut self.cx, &mut self.conversation, &input);
        self.side_question.take_if(|question| question.handle(&mut self.cx, &input));
        self.loader.handle(&mut self.cx, &input);
        match input {
            Input::Action(action) => self.act(action),
            Input::Found(id, found) => errand::found(self, id, found),
            Input::JobEnded(id) => self.cx.jobs.ended(id),
            Input::Noticed(text) => self.cx.note(text),
            Input::Failed(text) => self.cx.error(text),
            _ => {}
        }
        self.settle()
    }

    fn act(&mut self, action: Action) {
        match action {
            _ if self.stage == Stage::Closing => {}
            Action::Submit(text) => draft::submit(self, text),
            Action::Enqueue(text) => draft::enqueue(self, &text),
            Action::Interrupt => self.interrupt(),
            Action::TogglePlan => {
                self.set_mode(if self.cx.setup.mode() == Mode::Plan { Mode::Work } else { Mode::Plan })
            }
            Action::SetVerbose(verbose) => self.verbose = verbose,
            Action::DraftChanged { images } => self.attachments.keep(&images),
            Action::Attach(source) => draft::attach(self, source).unwrap_or_else(|problem| self.cx.error(problem)),
            Action::Answer(id, answer) => errand::answered(self, id, answer),
            Action::Close => self.close(),
            Action::CloseWhenIdle => self.close_when_idle = true,
            Action::TellWhenSettled => self.tell_when_settled = true,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.work.is_idle() || !self.errands.is_empty()
    }

    pub(crate) fn set_mode(&mut self, mode: Mode) {
        (self.cx.setup.saved_mode, self.cx.setup.flagged_mode) = (mode, None);
        self.cx.setup.rebuild_prompt();
    }

    pub(crate) fn interrupt(&mut self) {
        self.deferred = None;
        draft::return_queue(&mut self.cx);
        errand::dismiss_asks(self);
        self.loader.interrupt(&mut self.cx);
        if let Some(question) = self.side_question.take() {
            question.cancel(&mut self.cx);
        }
        self.work.stop(&mut self.cx, &mut self.conversation);
    }

    pub(crate) fn close(&mut self) {
        self.stage = Stage::Closing;
        self.interrupt();
    }

    /// Reports the failure of a command. During the launch, there is no session to carry on in.
    pub(crate) fn fail(&mut self, problem: String) {
        if matches!(self.stage, Stage::Opening | Stage::Trusting) {
            self.cx.emit(Event::LaunchFailed(problem));
            self.stage = Stage::Closing;
        } else {
            self.cx.error(problem);
        }
    }

    /// Moves on from whatever has just ended, saves, and tells the front end what has changed.
    fn settle(&mut self) -> Vec<Effect> {
        while self.advance() {}
        if self.cx.save_due {
            session::save(self);
        }
        announce::changes(self);
        if self.is_settled() && std::mem::take(&mut self.tell_when_settled) {
            self.cx.emit(Event::Settled);
        }
        if self.stage == Stage::Closed {
            let saved = (self.conversation.last > 0).then(|| self.cx.session.clone());
            self.cx.emit(Event::Closed { saved });
        }
        self.cx.take_effects()
    }

    fn is_settled(&self) -> bool {
        let waits = !self.cx.queue.is_empty() || self.side_question.is_some();
        let loads = self.loader.is_searching() || self.loader.activity(&self.cx).is_some();
        self.stage == Stage::Open && !self.is_busy() && !waits && !loads
    }

    /// Takes the next step that waits for no input, and tells whether there was one.
    fn advance(&mut self) -> bool {
        if self.stage == Stage::Open {
            self.loader.follow(&mut self.cx);
        }
        if let Some(report) = self.work.collect(&mut self.cx, &mut self.conversation) {
            if self.stage == Stage::Open {
                self.loader.turn_ended(&mut self.cx, &report);
            }
            return true;
        }
        if !self.work.is_idle() {
            return false;
        }
        match self.stage {
            Stage::Closed => return false,
            Stage::Closing => {
                self.cx.save();
                self.stage = Stage::Closed;
            }
            _ if !self.errands.is_empty() => return false,
            Stage::Opening | Stage::Trusting => opening::proceed(self),
            Stage::Open if self.deferred.is_some() && self.loader.is_searching() => return false,
            Stage::Open if let Some(line) = self.deferred.take() => command::run(self, &line),
            Stage::Open if self.loader.activity(&self.cx).is_some() => return false,
            Stage::Open if !self.cx.queue.is_empty() => {
                self.loader.turn_starts(&mut self.cx);
                self.work = Work::turn(&mut self.cx, &mut self.conversation);
            }
            Stage::Open if self.close_when_idle => self.close(),
            Stage::Open => return false,
        }
        true
    }
}
