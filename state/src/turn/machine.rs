//! The turn of one agent: round after round, until it is over.

use std::mem;
use std::sync::Arc;

use super::batch::Batch;
use super::repeats::Repeats;
use super::reply::KeptReply;
use super::written_call::is_only_a_call;
use super::{Asking, Compacts, Stop, budget, overflow};
use crate::conversation::{Item, Message};
use crate::front_end::{Activity, Ending, Event};
use crate::mode::Mode;
use crate::request::Finish;
use crate::scope::Scope;
use crate::{Input, Text, tool};

/// How often in a row the model is asked to try again after the output limit cut it off.
const MOST_CUT_OFFS: u32 = 2;
/// How often it is asked again for an answer that does not fit the schema of the run.
const MOST_SCHEMA_RETRIES: u32 = 2;

/// One agent's work on one message. By the time it is over, every call in it has exactly one result.
pub struct Turn {
    phase: Phase,
    compacts: Compacts,
    cut_offs: u32,
    /// The last reply was a call written as text, and the model has been asked for it again.
    has_asked_again: bool,
    schema_retries: u32,
    repeats: Repeats,
    /// What the model has said since its last call.
    answer: String,
}

enum Phase {
    Asking(Box<Asking>),
    Running(Batch),
    /// Waiting for cancelled calls to finish.
    Stopping(Batch, Stop),
    Over(Stop),
}

impl Turn {
    pub fn start(scope: &mut Scope, message: Message) -> Self {
        let planning = scope.agent.mode == Mode::Plan;
        let overview = message.overview.clone().filter(|overview| !overview.is_empty());
        let admitted = overflow::admit(scope, Message { planning, overview, ..message });
        scope.emit(Event::TurnStarted);
        let compacts = Compacts::WhenDue;
        let phase = admitted.map_or_else(Phase::Over, |()| next_round(scope, compacts));
        Self {
            phase,
            compacts,
            cut_offs: 0,
            schema_retries: 0,
            has_asked_again: false,
            repeats: Repeats::default(),
            answer: String::new(),
        }
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        match &mut self.phase {
            Phase::Asking(asking) => {
                let Some(result) = asking.handle(scope, input) else { return };
                self.compacts = asking.compacts;
                self.phase = result.map_or_else(Phase::Over, |reply| self.replied(scope, reply));
            }
            Phase::Running(batch) | Phase::Stopping(batch, _) => batch.handle(scope, input),
            Phase::Over(_) => {}
        }
        self.leave_finished_batch(scope);
    }

    pub fn stop(&mut self, scope: &mut Scope, stop: Stop) {
        match mem::replace(&mut self.phase, Phase::Over(stop.clone())) {
            Phase::Asking(asking) => asking.interrupt(scope),
            Phase::Running(mut batch) => {
                batch.cancel(scope);
                self.phase = Phase::Stopping(batch, stop);
            }
            ending @ (Phase::Stopping(..) | Phase::Over(_)) => self.phase = ending,
        }
        self.leave_finished_batch(scope);
    }

    /// `None` until the turn is over.
    pub fn outcome(&self) -> Option<&Stop> {
        if let Phase::Over(stop) = &self.phase { Some(stop) } else { None }
    }

    /// What the model has said since its last call.
    pub fn answer(&self) -> &str {
        &self.answer
    }

    pub fn compaction_failed(&self) -> bool {
        self.compacts == Compacts::NoMore
    }

    pub fn activity(&self) -> Activity {
        match &self.phase {
            Phase::Asking(asking) => asking.activity(),
            Phase::Running(_) => Activity::RunningTools,
            Phase::Stopping(..) | Phase::Over(_) => Activity::Stopping,
        }
    }

    fn replied(&mut self, scope: &mut Scope, reply: KeptReply) -> Phase {
        if reply.unfinished {
            self.answer.clear();
        } else {
            self.answer += &reply.text;
        }
        match reply.finish {
            Finish::Length => self.cut_off(scope, reply.unfinished),
            Finish::Filtered => Phase::Over(Stop::because(
                Ending::ContentFiltered,
                "The provider's content filter stopped the reply. Reword the request, or use another model.",
            )),
            Finish::Stop if reply.calls.is_empty() && is_written_call(scope, &reply.text) => self.ask_again(scope),
            Finish::Stop if reply.calls.is_empty() => self.check_answer(scope),
            Finish::Stop => {
                (self.cut_offs, self.has_asked_again) = (0, false);
                Phase::Running(Batch::start(scope, reply.calls, mem::take(&mut self.repeats)))
            }
        }
    }

    fn leave_finished_batch(&mut self, scope: &mut Scope) {
        self.phase = match &mut self.phase {
            Phase::Running(batch) if batch.is_done() => match batch.stop() {
                Some(stop) => Phase::Over(stop.clone()),
                None => {
                    self.repeats = mem::take(&mut batch.repeats);
                    next_round(scope, self.compacts)
                }
            },
            Phase::Stopping(batch, stop) if batch.is_done() => Phase::Over(stop.clone()),
            _ => return,
        };
    }

    fn check_answer(&mut self, scope: &mut Scope) -> Phase {
        let Some(schema) = scope.shared.setup.answer_schema.as_ref().filter(|_| scope.is_lead()) else {
            return Phase::Over(Stop::COMPLETED);
        };
        let (faults, instruction) = match schema.check(&mem::take(&mut self.answer)) {
            Ok(json) => {
                self.answer = json.into();
                return Phase::Over(Stop::COMPLETED);
            }
            Err(faults) => (faults, schema.instruction()),
        };
        if self.schema_retries == MOST_SCHEMA_RETRIES {
            let reason =
                format!("The answer does not fit the schema, after {} tries: {faults}.", MOST_SCHEMA_RETRIES + 1);
            return Phase::Over(Stop::because(Ending::Failed, reason));
        }
        self.schema_retries += 1;
        scope.note(format!("The answer does not fit the schema, so the model is asked again: {faults}."));
        scope.record(Item::Message(Arc::new(Message::from_engine(format!(
            "That does not fit: {faults}. {instruction}"
        )))));
        next_round(scope, self.compacts)
    }

    fn ask_again(&mut self, scope: &mut Scope) -> Phase {
        self.answer.clear();
        if mem::replace(&mut self.has_asked_again, true) {
            return Phase::Over(Stop::because(
                Ending::Failed,
                "The model wrote a tool call as text twice, so nothing ran. Its server may not be set up for tools: \
                 llama.cpp needs --jinja, and vLLM a --tool-call-parser. Otherwise, use another model.",
            ));
        }
        scope.note("The model wrote a tool call as text. It did not run, and the model is asked for it again.");
        scope.record(Item::Message(Arc::new(Message::from_engine(
            "Your last reply was a tool call written as text, so nothing ran. Make it again as a real tool call. \
             If the text was meant as your answer, give it again with a sentence that says so.",
        ))));
        next_round(scope, self.compacts)
    }

    fn cut_off(&mut self, scope: &mut Scope, unfinished: bool) -> Phase {
        let can_make_room = scope.size() > scope.window().trigger && !self.compaction_failed();
        let advice = match (unfinished, can_make_room) {
            (true, _) => Some(
                "Your last reply was cut off by the output limit, so no call in it ran. \
                 Go on in smaller pieces: fewer calls at once, and a long file as a short write and then edits.",
            ),
            (false, true) => {
                Some("Your last reply was cut off because the context was full. Go on from where it stopped.")
            }
            (false, false) => None,
        };
        let Some(advice) = advice.filter(|_| self.cut_offs < MOST_CUT_OFFS) else {
            return Phase::Over(Stop::because(
                Ending::OutputLimit,
                "The reply was cut off by the output limit. Ask for less at once, or raise maxTokens in providers.json.",
            ));
        };
        self.cut_offs += 1;
        scope.note("The reply was cut off by the output limit, so the model is asked to go on.");
        scope.record(Item::Message(Arc::new(Message::from_engine(advice))));
        next_round(scope, self.compacts)
    }
}

fn is_written_call(scope: &Scope, text: &str) -> bool {
    // A script may ask for JSON that looks like a call.
    if scope.shared.setup.answer_schema.as_ref().is_some_and(|schema| schema.check(text).is_ok()) {
        return false;
    }
    let tools = scope.agent.prompt.callable();
    is_only_a_call(text, |name| tools.contains(&name) || tool::respell(name, &Text::default(), &tools).is_some())
}

fn next_round(scope: &mut Scope, compacts: Compacts) -> Phase {
    match budget::spend_model_call(scope).and_then(|()| Asking::start(scope, compacts)) {
        Ok(asking) => Phase::Asking(Box::new(asking)),
        Err(stop) => Phase::Over(stop),
    }
}
