//! What every machine in the engine shares: the time, the set-up, the account, and the way out.

mod account;
mod jobs;

use std::mem;
use std::sync::Arc;

pub use account::{Account, TurnAccount};
pub use jobs::Jobs;

use crate::conversation::{Call, Conversation, Item, Message, Record, ToolResult};
use crate::effect::Preference;
use crate::front_end::{Ask, Event, Report};
use crate::id::{ArchiveId, AskId, QueryId, RequestId, SessionId, TaskId};
use crate::query::Query;
use crate::setup::Setup;
use crate::tool::{Fact, Outcome};
use crate::{Effect, Text, Time};

pub struct Context {
    pub now: Time,
    pub random: fastrand::Rng,
    pub session: SessionId,
    pub setup: Setup,
    pub account: Account,
    pub jobs: Jobs,
    /// Messages that wait for the next round or turn.
    pub queue: Vec<Message>,
    /// The session is to be saved at the end of this step.
    pub save_due: bool,
    scope: Scope,
    issued: Issued,
    effects: Vec<Effect>,
}

/// Whose conversation is being worked on.
#[derive(Clone, PartialEq)]
pub enum Scope {
    Session,
    /// A subagent's: it has an archive of its own, and its events are wrapped.
    Child {
        call: Text,
        archive: Text,
    },
    /// A copy that is neither stored nor shown.
    Private,
}

#[derive(Default)]
struct Issued {
    requests: u64,
    tools: u64,
    queries: u64,
    asks: u64,
}

fn next(counter: &mut u64) -> u64 {
    *counter += 1;
    *counter
}

impl Context {
    pub fn new(now: Time, seed: u64, setup: Setup) -> Self {
        Self {
            now,
            random: fastrand::Rng::with_seed(seed),
            session: SessionId::default(),
            setup,
            account: Account::default(),
            jobs: Jobs::default(),
            queue: Vec::new(),
            save_due: false,
            scope: Scope::Session,
            issued: Issued::default(),
            effects: Vec::new(),
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        mem::take(&mut self.effects)
    }

    pub fn within<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// It has none only while the first is being opened.
    pub fn has_session(&self) -> bool {
        self.session != SessionId::default()
    }

    /// The conversation in hand is the session's own, not a subagent's or a copy.
    pub fn in_main_scope(&self) -> bool {
        self.scope == Scope::Session
    }

    pub fn effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn remember(&mut self, preference: Preference) {
        self.effect(Effect::Remember(preference));
    }

    pub fn emit(&mut self, event: Event) {
        let event = match &self.scope {
            Scope::Session => event,
            Scope::Child { call, .. } => Event::ChildProgressed { call: call.clone(), event: Box::new(event) },
            Scope::Private => return,
        };
        self.effect(Effect::Report(Report::Event(event)));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.emit(Event::NoteWritten(text.into()));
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

    pub fn request_id(&mut self) -> RequestId {
        RequestId(next(&mut self.issued.requests))
    }

    pub fn start_tool(&mut self, effect: impl FnOnce(TaskId) -> Effect) -> TaskId {
        let id = TaskId(next(&mut self.issued.tools));
        self.effect(effect(id));
        id
    }

    pub fn new_session_id(&mut self) -> SessionId {
        let mut random = [0; 10];
        self.random.fill(&mut random);
        SessionId(uuid::Builder::from_unix_timestamp_millis(self.now.0, &random).into_uuid().to_string().into())
    }

    pub fn archive(&self) -> ArchiveId {
        let child = if let Scope::Child { archive, .. } = &self.scope { Some(archive.clone()) } else { None };
        ArchiveId { session: self.session.clone(), child }
    }

    pub fn save(&mut self) {
        self.save_due |= self.in_main_scope();
    }

    /// Adds an item to a conversation and to its archive. Nothing else adds to either.
    pub fn record(&mut self, conversation: &mut Conversation, item: Item) {
        let record = Record { number: conversation.last.saturating_add(1), at: self.now, item };
        conversation.apply(&record);
        if record.number == 1 {
            self.save();
        }
        if self.scope != Scope::Private {
            self.effect(Effect::Append(self.archive(), record));
        }
    }

    pub fn record_result(&mut self, conversation: &mut Conversation, call: &Call, outcome: Outcome) -> Arc<ToolResult> {
        for fact in &outcome.facts {
            if let Fact::JobStarted { id, command } = fact {
                self.jobs.started(*id, command);
            }
        }
        let result = Arc::new(ToolResult { call: call.id.clone(), name: call.name.clone(), outcome });
        self.record(conversation, Item::Result(result.clone()));
        result
    }
}
