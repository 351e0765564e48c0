//! The calls of one reply. Reads run side by side; anything else runs alone, in order.

use std::collections::VecDeque;
use std::sync::Arc;

use super::call::{Pace, Run, Step};
use super::{Stop, budget};
use crate::Input;
use crate::context::Context;
use crate::conversation::{Call, Conversation};
use crate::front_end::Event;
use crate::prompt::Prompt;
use crate::tokens::{Tokens, estimate};
use crate::tool::{Allowance, Outcome};

const SIDE_BY_SIDE: usize = 8;
/// However many calls share a batch, each may say this much.
const SMALLEST_ALLOWANCE: Tokens = 100;

pub struct Batch {
    prompt: Arc<Prompt>,
    waiting: VecDeque<Call>,
    /// In the order of the reply. All but the last are reads that have started.
    active: Vec<Run>,
    /// What the results still to come may cost together.
    room: Tokens,
    over_budget: Option<Stop>,
}

impl Batch {
    pub fn start(cx: &mut Context, conversation: &mut Conversation, prompt: &Arc<Prompt>, calls: Vec<Call>) -> Self {
        cx.emit(Event::ToolCallsIssued(calls.clone()));
        let room = cx.setup.window().usable() / 2;
        let mut batch =
            Self { prompt: prompt.clone(), waiting: calls.into(), active: Vec::new(), room, over_budget: None };
        batch.schedule(cx, conversation);
        batch
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.active.is_empty()
    }

    pub fn over_budget(&self) -> Option<&Stop> {
        self.over_budget.as_ref()
    }

    pub fn handle(&mut self, cx: &mut Context, conversation: &mut Conversation, input: &Input) {
        self.each(cx, conversation, |run, cx, conversation| run.handle(cx, conversation, input));
        self.schedule(cx, conversation);
    }

    /// Calls that have started are told to stop, and the batch is done once they have answered.
    pub fn cancel(&mut self, cx: &mut Context, conversation: &mut Conversation) {
        self.each(cx, conversation, |run, cx, _| run.cancel(cx));
        self.skip_waiting(cx, conversation, "the turn was interrupted");
    }

    fn schedule(&mut self, cx: &mut Context, conversation: &mut Conversation) {
        loop {
            match self.active.last().map(Run::pace) {
                Some(Pace::WaitsForItsTurn) if self.active.len() == 1 => {
                    self.each(cx, conversation, |run, cx, conversation| run.take_turn(cx, conversation));
                }
                None | Some(Pace::Shares) if self.active.len() < SIDE_BY_SIDE && !self.waiting.is_empty() => {
                    self.admit_next(cx, conversation);
                }
                _ => return,
            }
        }
    }

    fn admit_next(&mut self, cx: &mut Context, conversation: &mut Conversation) {
        if let Err(stop) = budget::spend_tool_call(cx) {
            self.over_budget = Some(stop);
            return self.skip_waiting(cx, conversation, "the turn reached its budget of tool calls");
        }
        let promised: Tokens = self.active.iter().map(|run| run.allowance.tokens).sum();
        let share = self.room.saturating_sub(promised) / self.waiting.len() as Tokens;
        let allowance = Allowance { tokens: share.min(cx.setup.window().usable() / 4).max(SMALLEST_ALLOWANCE) };
        let Some(call) = self.waiting.pop_front() else { return };
        let mut run = Run::new(call, allowance);
        match run.start(cx, conversation, &self.prompt) {
            Step::Pending => self.active.push(run),
            Step::Done(outcome) => self.finish(cx, conversation, &run.call, outcome),
        }
    }

    fn each(
        &mut self,
        cx: &mut Context,
        conversation: &mut Conversation,
        step: impl Fn(&mut Run, &mut Context, &Conversation) -> Step,
    ) {
        for mut run in std::mem::take(&mut self.active) {
            match step(&mut run, cx, conversation) {
                Step::Pending => self.active.push(run),
                Step::Done(outcome) => self.finish(cx, conversation, &run.call, outcome),
            }
        }
    }

    fn skip_waiting(&mut self, cx: &mut Context, conversation: &mut Conversation, why: &str) {
        while let Some(call) = self.waiting.pop_front() {
            self.finish(cx, conversation, &call, Outcome::failure(format!("This call did not run: {why}.")));
        }
    }

    fn finish(&mut self, cx: &mut Context, conversation: &mut Conversation, call: &Call, outcome: Outcome) {
        self.room = self.room.saturating_sub(estimate(&outcome.text));
        let result = cx.record_result(conversation, call, outcome);
        cx.emit(Event::ToolResultsReceived(vec![result]));
    }
}
