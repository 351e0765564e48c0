//! The calls of one reply. Reads run side by side; anything else runs alone, in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::repeats::Repeats;
use super::{Stop, budget};
use crate::call::{ActiveCall, Pace};
use crate::conversation::{Call, Item, Message};
use crate::front_end::{Event, FinishedCall, IssuedCall};
use crate::instructions::Instructions;
use crate::scope::Scope;
use crate::tokens::{Tokens, estimate};
use crate::tool::{Allowance, Invocation, Operation, Outcome};
use crate::{Input, Text};

const SIDE_BY_SIDE: usize = 8;
/// However many calls share a batch, each may say this much.
const SMALLEST_ALLOWANCE: Tokens = 100;

/// Records each result as it comes, and reports them in the order asked.
pub struct Batch {
    /// Each with what it asks for, or what is wrong with it.
    waiting: VecDeque<(Arc<IssuedCall>, Result<Invocation, String>)>,
    /// In the order asked. All but the last are reads that have started.
    active: Vec<ActiveCall>,
    /// The ids of the calls whose results have not been reported, in the order asked.
    unreported: VecDeque<Text>,
    /// Those among them that have finished.
    finished: BTreeMap<Text, FinishedCall>,
    /// What the results still to come may cost together.
    room: Tokens,
    over_budget: Option<Stop>,
    /// What the model is to be told of how each call was understood, by its id.
    remarks: BTreeMap<Text, Vec<String>>,
    /// The ids of the calls that wait for a job. They may be made any number of times.
    waits: BTreeSet<Text>,
    /// Those for the paths that the calls have touched. The model is told them once the batch is done.
    instructions: Vec<Instructions>,
    /// The turn's own, which it takes back when the batch is done.
    pub repeats: Repeats,
}

impl Batch {
    pub fn start(scope: &mut Scope, calls: Vec<Call>, mut repeats: Repeats) -> Self {
        repeats.begin_round();
        let (mut remarks, mut waits) = (BTreeMap::new(), BTreeSet::new());
        let unreported = calls.iter().map(|call| call.id.clone()).collect();
        let understand = |call: Call| {
            let invocation = scope.agent.prompt.understand(&call).map(|understood| {
                remarks.insert(call.id.clone(), understood.remarks);
                understood.invocation
            });
            if matches!(&invocation, Ok(Invocation::Operation(Operation::Job(job))) if job.waits()) {
                waits.insert(call.id.clone());
            }
            (Arc::new(IssuedCall::new(call, invocation.as_ref().ok())), invocation)
        };
        let waiting: VecDeque<_> = calls.into_iter().map(understand).collect();
        scope.emit(Event::ToolCallsIssued(waiting.iter().map(|(issued, _)| issued.clone()).collect()));
        let room = scope.window().usable() / 2;
        let mut batch = Self {
            waiting,
            active: Vec::new(),
            unreported,
            finished: BTreeMap::new(),
            room,
            over_budget: None,
            remarks,
            waits,
            instructions: Vec::new(),
            repeats,
        };
        batch.schedule(scope);
        batch
    }

    pub fn is_done(&self) -> bool {
        self.unreported.is_empty()
    }

    /// Why no round may follow this one.
    pub fn stop(&self) -> Option<&Stop> {
        self.over_budget.as_ref().or(self.repeats.stop.as_ref())
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        self.active.iter_mut().for_each(|call| call.handle(scope, input));
        self.schedule(scope);
    }

    /// Calls that have started are told to stop, and the batch is done once they have.
    pub fn cancel(&mut self, scope: &mut Scope) {
        self.active.iter_mut().for_each(|call| call.cancel(scope));
        self.record_finished(scope);
        self.skip_waiting(scope, "the turn was interrupted");
    }

    fn schedule(&mut self, scope: &mut Scope) {
        loop {
            self.record_finished(scope);
            match self.active.last().map(ActiveCall::pace) {
                Some(Pace::WaitsForItsTurn) if self.active.len() == 1 => self.active[0].take_turn(scope),
                None | Some(Pace::Shares) if self.active.len() < SIDE_BY_SIDE && !self.waiting.is_empty() => {
                    self.admit_next(scope);
                }
                _ => return,
            }
        }
    }

    fn admit_next(&mut self, scope: &mut Scope) {
        if let Err(stop) = budget::spend_tool_call(scope) {
            self.over_budget = Some(stop);
            return self.skip_waiting(scope, "the turn reached its budget of tool calls");
        }
        let promised: Tokens = self.active.iter().map(|call| call.allowance.tokens).sum();
        let share = self.room.saturating_sub(promised) / self.waiting.len() as Tokens;
        let allowance = Allowance { tokens: share.min(scope.window().usable() / 4).max(SMALLEST_ALLOWANCE) };
        match self.waiting.pop_front().expect("a call is waiting") {
            (issued, Ok(invocation)) => self.active.push(ActiveCall::start(scope, issued, invocation, allowance)),
            (issued, Err(problem)) => self.refuse(scope, issued, &allowance.fit(&problem)),
        }
    }

    fn skip_waiting(&mut self, scope: &mut Scope, why: &str) {
        while let Some((issued, _)) = self.waiting.pop_front() {
            self.refuse(scope, issued, &format!("This call did not run: {why}."));
        }
    }

    fn refuse(&mut self, scope: &mut Scope, call: Arc<IssuedCall>, reason: &str) {
        self.record(scope, FinishedCall { call, outcome: Outcome::failure(reason), changes: Vec::new() });
    }

    fn record_finished(&mut self, scope: &mut Scope) {
        let finished: Vec<_> = self.active.extract_if(.., |call| call.is_ready_to_record()).collect();
        for call in finished {
            self.instructions.extend(call.instructions(&scope.shared.setup.workspace));
            self.record(scope, call.into_finished());
        }
    }

    /// The Record stage of a call.
    fn record(&mut self, scope: &mut Scope, mut finished: FinishedCall) {
        let id = finished.call.id();
        let is_waiting = self.waits.contains(id) && finished.outcome.success && !finished.outcome.ends_a_job();
        let repeated = if is_waiting { None } else { self.repeats.count(&finished) };
        for remark in self.remarks.remove(id).into_iter().flatten().chain(repeated) {
            finished.outcome.remark(&remark);
        }
        self.room = self.room.saturating_sub(estimate(&finished.outcome.text));
        scope.record_result(&finished.call.written, finished.outcome.clone());
        let earlier = self.finished.insert(finished.call.id().clone(), finished);
        assert!(earlier.is_none(), "a call has two results");

        let mut ready = Vec::new();
        while let Some(next) = self.unreported.front().and_then(|id| self.finished.remove(id)) {
            self.unreported.pop_front();
            ready.push(next);
        }
        if !ready.is_empty() {
            scope.emit(Event::ToolResultsReceived(ready));
        }
        if self.is_done() {
            self.instructions.drain(..).for_each(|instructions| pass_on(scope, instructions));
        }
    }
}

/// Adds `instructions` to the conversation, unless the model has had them as they now stand.
fn pass_on(scope: &mut Scope, instructions: Instructions) {
    let mut in_prompt = scope.shared.setup.workspace.instructions.iter().filter(|known| known.only_for.is_empty());
    let text = Allowance { tokens: scope.window().usable() / 10 }.fit(&instructions.section()).into_owned();
    let was_told = scope.conversation.facts.instructions.get(&instructions.path).is_some_and(|told| **told == text);
    if was_told || in_prompt.any(|known| known.path == instructions.path) {
        return;
    }
    let message = Message { instructions_from: Some(instructions.path), ..Message::from_engine(text) };
    scope.record(Item::Message(Arc::new(message)));
}
