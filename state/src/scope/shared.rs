//! What all the conversations of a session share: the time, the set-up, the account, and the way out.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use super::{Account, JobWatch, Jobs};
use crate::agent::InForce;
use crate::change::Changes;
use crate::conversation::Message;
use crate::effect::Preference;
use crate::extension::NamedAgent;
use crate::front_end::{Ask, Event, Report};
use crate::id::{AskId, QueryId, RequestId, SessionId, TaskId};
use crate::model::Model;
use crate::query::Query;
use crate::setup::Setup;
use crate::text::few_notes;
use crate::tool::builtin::agent;
use crate::{Effect, Text, Time};

/// The state of a session, but for its conversations and the machines that work on them.
pub struct Shared {
    pub now: Time,
    pub random: fastrand::Rng,
    pub session: SessionId,
    pub setup: InForce,
    pub account: Account,
    pub jobs: Jobs,
    pub job_watch: JobWatch,
    /// Messages that wait for the next round or turn.
    pub queue: Vec<Message>,
    /// For how many of them the files that they name are still being read.
    pub files_awaited: usize,
    /// What the lead and its subagents have told each other. It is delivered before the step ends.
    pub delegations: VecDeque<Delegation>,
    /// The session is to be saved at the end of this step.
    pub save_due: bool,
    /// How many turns in a row a hook has started.
    pub hooked_turns: u32,
    /// The notes that are given only once.
    noted: BTreeSet<String>,
    issued: Issued,
    effects: Vec<Effect>,
}

/// A message between the lead and a subagent. To the call that started it, a subagent is a task like any other.
pub enum Delegation {
    Start(TaskId, Assignment),
    Cancel(TaskId),
    Changed(TaskId, Changes),
}

/// What a subagent is started with.
#[derive(Clone)]
pub struct Assignment {
    /// The lead's call that asked for it.
    pub call: Text,
    pub arguments: agent::Agent,
    pub named: Option<NamedAgent>,
    pub model: Arc<Model>,
}

/// How many ids of each kind have been handed out.
#[derive(Default)]
struct Issued {
    requests: u64,
    tasks: u64,
    queries: u64,
    asks: u64,
}

fn next(counter: &mut u64) -> u64 {
    *counter += 1;
    *counter
}

impl Shared {
    pub fn new(now: Time, seed: u64, setup: Setup) -> Self {
        Self {
            now,
            random: fastrand::Rng::with_seed(seed),
            session: SessionId::default(),
            setup: InForce::new(setup),
            account: Account::default(),
            jobs: Jobs::default(),
            job_watch: JobWatch::default(),
            queue: Vec::new(),
            files_awaited: 0,
            delegations: VecDeque::new(),
            save_due: false,
            hooked_turns: 0,
            noted: BTreeSet::new(),
            issued: Issued::default(),
            effects: Vec::new(),
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        assert!(self.delegations.is_empty(), "a subagent's message was not delivered");
        mem::take(&mut self.effects)
    }

    /// False only while the first session of this process is being opened.
    pub fn has_session(&self) -> bool {
        self.session != SessionId::default()
    }

    pub fn effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn remember(&mut self, preference: Preference) {
        self.effect(Effect::Remember(preference));
    }

    pub fn emit(&mut self, event: Event) {
        self.effect(Effect::Report(Report::Event(event)));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.emit(Event::NoteWritten(text.into()));
    }

    /// For notes about files, which would otherwise come again each time that the files are read.
    pub fn note_once(&mut self, notes: Vec<String>) {
        for note in few_notes(notes) {
            if self.noted.insert(note.clone()) {
                self.note(note);
            }
        }
    }

    pub fn error(&mut self, text: impl Into<String>) {
        self.emit(Event::ErrorWritten(text.into()));
    }

    pub fn ask(&mut self, ask: Ask) -> AskId {
        let id = AskId(next(&mut self.issued.asks));
        self.effect(Effect::Report(Report::Ask(id, ask)));
        id
    }

    pub fn withdraw(&mut self, ask: AskId) {
        self.effect(Effect::Report(Report::Withdraw(ask)));
    }

    pub fn query(&mut self, query: Query) -> QueryId {
        let id = QueryId(next(&mut self.issued.queries));
        self.effect(Effect::Query(id, query));
        id
    }

    pub fn new_request_id(&mut self) -> RequestId {
        RequestId(next(&mut self.issued.requests))
    }

    pub fn new_task_id(&mut self) -> TaskId {
        TaskId(next(&mut self.issued.tasks))
    }

    pub fn start_task(&mut self, effect: impl FnOnce(TaskId) -> Effect) -> TaskId {
        let id = self.new_task_id();
        self.effect(effect(id));
        id
    }

    pub fn new_session_id(&mut self) -> SessionId {
        let mut random = [0; 10];
        self.random.fill(&mut random);
        SessionId::new(self.now, &random)
    }
}
