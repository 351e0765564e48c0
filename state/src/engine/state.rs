//! The engine's fields, and the small steps that many handlers take.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use serde_json::Value;

use super::announce::Announced;
use super::attachments::Attachments;
use super::loader::Loader;
use super::side_question::SideQuestion;
use super::work::Work;
use crate::Text;
use crate::conversation::Conversation;
use crate::effect::Preference;
use crate::front_end::{Action, Answer, Event, LaunchError};
use crate::id::{AskId, ItemNumber, QueryId};
use crate::query::Found;
use crate::scope::Shared;
use crate::session::Label;
use crate::settings::Edit;

/// Every decision of one Crystal process, as a state machine.
///
/// Create it with [`start`](Self::start), then feed it each input with [`step`](Self::step). Both return the effects
/// to carry out. It touches no file, clock or random source, so the same inputs at the same times always give the same
/// effects.
///
/// # What the driver must do
///
/// - Give it times that never run backwards.
/// - Begin the effects in the order given, and write an `Append` before the next effect begins, so that a call is in
///   the archive before it runs.
/// - Let a `Query` or a `Discover` see all that earlier `Save`, `Release` and `Remember` effects wrote.
/// - Answer every task, even after `CancelTask`. The turn waits for it, so an edit that lands late is still known.
///   A cancelled request or inspection need not answer.
///
/// # What the engine promises
///
/// - No step blocks, and any input is safe at any moment. An answer that nothing waits for is dropped.
/// - Every call gets exactly one result, whatever interrupts it.
/// - Text that the user sent is archived, is handed back with `DraftReturned`, or is refused with an error.
/// - Nothing of a workspace reaches a model, and nothing in it runs, before its trust is settled.
/// - `Closed` is the last event. After it, every step returns no effects.
///
/// # Panics
///
/// Only if one of its own invariants is broken. Nothing that a user, model, server or file can send does that.
pub struct Engine {
    pub(super) shared: Shared,
    pub(super) conversation: Conversation,
    pub(super) stage: Stage,
    pub(super) work: Work,
    pub(super) side_question: Option<SideQuestion>,
    pub(super) loader: Loader,
    pub(super) attachments: Attachments,
    /// What to do with each answer that a command of several steps is waiting for.
    pub(super) queries: BTreeMap<QueryId, Continuation<Found>>,
    pub(super) asks: BTreeMap<AskId, Continuation<Answer>>,
    /// What the user entered before the session was open and trusted.
    pub(super) held: VecDeque<Action>,
    /// A command that runs once the work that it interrupted has stopped, or the extensions are known.
    pub(super) deferred: Option<String>,
    /// The names that follow an `@` only in the data of what was last submitted. They attach nothing.
    pub(super) names_in_data: Vec<String>,
    pub(super) label: Label,
    /// The last item and the workspace of a session when it was resumed. It moves to this one once something is said.
    pub(super) as_resumed: Option<(ItemNumber, PathBuf)>,
    /// The user has been told that quitting would end their jobs.
    pub(super) has_warned_of_jobs: bool,
    pub(super) verbose: bool,
    pub(super) close_when_idle: bool,
    pub(super) tell_when_settled: bool,
    pub(super) announced: Announced,
}

/// Where the engine is in its life. It only moves down this list.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Opening,
    Trusting,
    Open,
    /// Waiting for the work in hand to stop.
    Closing,
    Closed,
}

/// How a handler ends. The error is for the user.
pub type Done = Result<(), String>;

/// The rest of a handler, which runs once its answer has come.
pub type Continuation<T> = Box<dyn FnOnce(&mut Engine, T) -> Done + Send>;

impl Engine {
    /// Whether a command of several steps is waiting for an answer.
    pub(super) fn is_waiting(&self) -> bool {
        !self.queries.is_empty() || !self.asks.is_empty()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.work.is_idle() || self.is_waiting()
    }

    pub(super) fn refuse_if_busy(&self, command: &str) -> Done {
        if self.is_busy() {
            return Err(format!("/{command} cannot run during a turn or a compaction. Wait for it, or interrupt it."));
        }
        Ok(())
    }

    /// Stops all that is running, and hands back whatever was waiting to be sent.
    pub(super) fn interrupt(&mut self) {
        self.deferred = None;
        self.return_unsent();
        self.dismiss_asks();
        if let Some(mut question) = self.side_question.take() {
            question.cancel(&mut self.shared);
        }
        self.work.stop(&mut self.shared, &mut self.conversation);
    }

    pub(super) fn close(&mut self) {
        self.stage = Stage::Closing;
        self.interrupt();
    }

    /// Reports the failure of a handler. During the launch, there is no session to carry on in.
    pub(super) fn fail(&mut self, problem: String) {
        if self.stage < Stage::Open {
            self.fail_launch(LaunchError::Other(problem));
        } else {
            self.shared.error(problem);
        }
    }

    pub(super) fn fail_launch(&mut self, error: LaunchError) {
        self.return_unsent();
        self.shared.emit(Event::LaunchFailed(error));
        self.stage = Stage::Closing;
    }

    /// Writes one key of `config.json`, or with no value removes it.
    pub(super) fn save_setting(&mut self, key: &[&str], value: Option<impl Into<Value>>) {
        let edit = value.map_or_else(|| Edit::remove(key), |value| Edit::set(key, value));
        self.shared.remember(Preference::Setting(edit));
    }

    /// The text that the user has entered and no model has been sent, oldest first.
    pub(super) fn unsent(&self) -> Vec<Text> {
        let held = self.held.iter().filter_map(|action| match action {
            Action::Submit(text) | Action::SubmitWithData { text, .. } | Action::Enqueue(text) => {
                Some(text.as_str().into())
            }
            _ => None,
        });
        self.shared.queue.iter().map(|message| message.text.clone()).chain(held).collect()
    }

    fn return_unsent(&mut self) {
        let texts = self.unsent();
        self.shared.queue.clear();
        self.held.clear();
        if !texts.is_empty() {
            self.shared.emit(Event::DraftReturned(texts.join("\n\n")));
        }
    }
}
