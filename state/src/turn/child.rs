//! A subagent: one turn of a fresh conversation, on the parent's approvals and budgets.

use std::sync::Arc;

use super::{Stop, Turn};
use crate::context::{Context, Scope};
use crate::conversation::{Call, Conversation, Message};
use crate::front_end::Ending;
use crate::mode::Mode;
use crate::prompt::{Prompt, Role};
use crate::tool::{Allowance, Fact, Outcome};
use crate::{Input, Text};

pub struct Child {
    scope: Scope,
    conversation: Conversation,
    turn: Turn,
}

impl Child {
    pub fn start(cx: &mut Context, parent: &Conversation, call: &Call, task: Text, read_only: bool) -> Self {
        let archive = format!("{}-{}", parent.last, cx.account.turn.tool_calls).into();
        let scope = Scope::Child { call: call.id.clone(), archive };
        let prompt = Arc::new(Prompt::build(&cx.setup, if read_only { Mode::Plan } else { Mode::Work }, Role::Child));
        let mut conversation = Conversation::default();
        let message = Message { text: task, ..Message::default() };
        let turn = cx.within(scope.clone(), |cx| Turn::start(cx, &mut conversation, prompt, message));
        // A reviewer must judge by what the user asked for, not by what a model says was asked.
        conversation.trail.requests.clone_from(&parent.trail.requests);
        Self { scope, conversation, turn }
    }

    pub fn handle(&mut self, cx: &mut Context, input: &Input) {
        cx.within(self.scope.clone(), |cx| self.turn.handle(cx, &mut self.conversation, input));
    }

    pub fn cancel(&mut self, cx: &mut Context) {
        cx.within(self.scope.clone(), |cx| self.turn.stop(cx, &mut self.conversation, Stop::INTERRUPTED));
    }

    pub fn outcome(&self, allowance: Allowance) -> Option<Outcome> {
        let stop = self.turn.outcome()?;
        let answer = self.turn.answer();
        let outcome = if stop.ending == Ending::Completed {
            Outcome::success(allowance.fit(answer))
        } else {
            let why = stop.reason.as_deref().unwrap_or("It was interrupted.");
            Outcome::failure(allowance.fit(format!("The subagent did not finish. {why}\n{answer}").trim_end()))
        };
        Some(self.conversation.trail.changes.iter().cloned().map(Fact::Changed).fold(outcome, Outcome::with))
    }
}
