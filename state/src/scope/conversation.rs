//! One conversation in hand, and where its items and events go.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Delegation, Shared};
use crate::agent::Agent;
use crate::change::Changes;
use crate::conversation::{Call, CallChanges, Conversation, Item, Record, ToolResult};
use crate::front_end::Event;
use crate::id::{ArchiveId, TaskId};
use crate::tokens::Tokens;
use crate::tool::Outcome;
use crate::window::Window;
use crate::{Effect, Text};

/// One conversation, its agent, and the session that they work in. It is all that a machine is given.
pub struct Scope<'a> {
    pub shared: &'a mut Shared,
    pub agent: &'a Agent,
    pub conversation: &'a mut Conversation,
    pub owner: &'a Owner,
}

/// Whose conversation a [`Scope`] holds.
pub enum Owner {
    /// The session's own.
    Lead,
    /// A subagent's, which has an archive of its own.
    Subagent {
        task: TaskId,
        /// The lead's call that started it, under which its events are reported.
        call: Text,
        archive: Text,
        /// What the user had asked of the lead.
        user_requests: VecDeque<Text>,
    },
    /// A copy that is neither stored nor shown.
    Private,
}

impl Scope<'_> {
    pub fn is_lead(&self) -> bool {
        matches!(self.owner, Owner::Lead)
    }

    pub fn window(&self) -> Window {
        self.shared.setup.window(&self.agent.model)
    }

    /// Moves a working window up by as little as makes room, and tells whether there is room. If none would, it stays.
    pub fn widen_until(&mut self, has_room: impl Fn(&Self) -> bool) -> bool {
        if has_room(self) {
            return true;
        }
        let (model, needed) = (&self.agent.model, self.shared.setup.needed_window);
        for &size in model.windows.iter().filter(|&&size| model.is_working_window && size > needed) {
            self.shared.setup.change().needed_window = size;
            if has_room(self) {
                self.shared.note(format!(
                    "This needs more room, so the window is now {size} tokens for this session. \
                     A long context costs more with every round; `/context default` goes back."
                ));
                self.save();
                return true;
            }
            self.shared.setup.change().needed_window = needed;
        }
        false
    }

    /// The size of the next request, to hold against the [`window`](Self::window).
    pub fn size(&self) -> Tokens {
        self.conversation.size(&self.agent.basis(&self.shared.setup))
    }

    /// The user's latest messages. A subagent's task is not one of them, as a model wrote it.
    pub fn user_requests(&self) -> &VecDeque<Text> {
        match self.owner {
            Owner::Subagent { user_requests, .. } => user_requests,
            Owner::Lead | Owner::Private => &self.conversation.facts.requests,
        }
    }

    pub fn emit(&mut self, event: Event) {
        match self.owner {
            Owner::Lead => self.shared.emit(event),
            Owner::Subagent { call, .. } => {
                self.shared.emit(Event::SubagentProgressed { call: call.clone(), event: Box::new(event) });
            }
            Owner::Private => {}
        }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.emit(Event::NoteWritten(text.into()));
    }

    pub fn archive(&self) -> ArchiveId {
        let child = match self.owner {
            Owner::Subagent { archive, .. } => Some(archive.clone()),
            Owner::Lead | Owner::Private => None,
        };
        ArchiveId { session: self.shared.session.clone(), child }
    }

    /// Has the session saved at the end of this step, if this conversation is the session's own.
    pub fn save(&mut self) {
        self.shared.save_due |= self.is_lead();
    }

    /// Adds an item to the conversation and to its archive. No item joins either in any other way.
    pub fn record(&mut self, item: Item) {
        let record = Record { number: self.conversation.last.saturating_add(1), at: self.shared.now, item };
        self.conversation.apply(&record);
        if record.number == 1 {
            self.save();
        }
        if !matches!(self.owner, Owner::Private) {
            self.shared.effect(Effect::Append(self.archive(), record));
        }
    }

    /// Records changes to files at once. A subagent's go to the session's archive too, where undo reads them.
    pub fn record_changes(&mut self, call: Option<Text>, changes: &Changes) {
        self.record(Item::Changes(Arc::new(CallChanges { call, changes: changes.clone() })));
        match self.owner {
            Owner::Subagent { task, .. } => {
                self.shared.delegations.push_back(Delegation::Changed(*task, changes.clone()))
            }
            Owner::Lead | Owner::Private => self.shared.account.turn.tally.add(changes),
        }
        self.shared.job_watch.follow(changes);
    }

    /// Tells the model of the jobs that have ended since it was last asked.
    pub fn record_job_notices(&mut self) {
        if matches!(self.owner, Owner::Private) {
            return;
        }
        let archive = self.archive();
        for notice in self.shared.jobs.take_notices(archive.child.as_ref()) {
            self.record(Item::Message(notice.into()));
        }
        for notice in self.shared.jobs.notices_of_lost(&self.conversation.facts.commands.open_jobs) {
            self.record(Item::Message(notice.into()));
        }
    }

    pub fn record_result(&mut self, call: &Call, outcome: Outcome) -> Arc<ToolResult> {
        let archive = self.archive();
        self.shared.jobs.follow(&outcome.facts, archive.child.as_ref());
        let result = Arc::new(ToolResult { call: call.id.clone(), name: call.name.clone(), outcome });
        self.record(Item::Result(result.clone()));
        result
    }
}
