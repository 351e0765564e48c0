//! A turn: a message, then rounds until the model answers without a call or is stopped.

mod batch;
mod budget;
mod call;
mod child;
mod course;
mod overflow;
mod review;
mod round;
mod served;

use std::mem;
use std::sync::Arc;

use batch::Batch;
use course::Course;
use round::Asking;

use crate::compaction::Compaction;
use crate::context::Context;
use crate::conversation::{Author, Conversation, Message};
use crate::front_end::{Activity, Ending, Event};
use crate::prompt::Prompt;
use crate::{Effect, Input, Time};

pub struct Turn {
    course: Course,
    phase: Phase,
    pub deadline: Option<Time>,
}

enum Phase {
    Compacting(Box<Compaction>),
    Asking(Asking),
    Running(Batch),
    /// Waiting for cancelled tools to answer.
    Stopping(Batch, Stop),
    Over(Stop),
}

/// How a turn ends and, unless that goes without saying, why.
#[derive(Clone)]
pub struct Stop {
    pub ending: Ending,
    pub reason: Option<String>,
}

impl Stop {
    pub const INTERRUPTED: Self = Self { ending: Ending::Interrupted, reason: None };
    const COMPLETED: Self = Self { ending: Ending::Completed, reason: None };

    fn because(ending: Ending, reason: impl Into<String>) -> Self {
        Self { ending, reason: Some(reason.into()) }
    }
}

impl Turn {
    pub fn start(cx: &mut Context, conversation: &mut Conversation, prompt: Arc<Prompt>, message: Message) -> Self {
        let deadline = cx.setup.budgets.duration.filter(|_| cx.in_main_scope()).map(|duration| cx.now + duration);
        if let Some(deadline) = deadline {
            cx.effect(Effect::Wake(deadline));
        }
        let mut course = Course::new(prompt);
        let admitted = course.admit(cx, conversation, Message { author: Author::User, ..message });
        cx.emit(Event::TurnStarted);
        let phase = admitted.map_or_else(Phase::Over, |()| course.next_round(cx, conversation));
        Self { course, phase, deadline }
    }

    pub fn handle(&mut self, cx: &mut Context, conversation: &mut Conversation, input: &Input) {
        if *input == Input::Wake && self.deadline.take_if(|deadline| cx.now >= *deadline).is_some() {
            return self.stop(cx, conversation, budget::out_of_time(cx));
        }
        let course = &mut self.course;
        self.phase = match &mut self.phase {
            Phase::Compacting(compaction) => {
                let Some(result) = compaction.handle(cx, conversation, input) else { return };
                course.compaction_failed = result.is_err();
                course.after_compaction(cx, conversation)
            }
            Phase::Asking(asking) => match asking.handle(cx, input) {
                Some(Ok(completion)) => course.replied(cx, conversation, asking, completion),
                Some(Err(error)) => course.refused(cx, conversation, asking, error),
                None => return,
            },
            Phase::Running(batch) => {
                batch.handle(cx, conversation, input);
                if !batch.is_done() {
                    return;
                }
                course.after_batch(cx, conversation, batch)
            }
            Phase::Stopping(batch, stop) => {
                batch.handle(cx, conversation, input);
                if !batch.is_done() {
                    return;
                }
                Phase::Over(stop.clone())
            }
            Phase::Over(_) => return,
        };
    }

    pub fn stop(&mut self, cx: &mut Context, conversation: &mut Conversation, stop: Stop) {
        match mem::replace(&mut self.phase, Phase::Over(stop.clone())) {
            Phase::Compacting(compaction) => compaction.cancel(cx),
            Phase::Asking(asking) => asking.interrupt(cx, conversation),
            Phase::Running(mut batch) => {
                batch.cancel(cx, conversation);
                if !batch.is_done() {
                    self.phase = Phase::Stopping(batch, stop);
                }
            }
            ending @ (Phase::Stopping(..) | Phase::Over(_)) => self.phase = ending,
        }
    }

    pub fn outcome(&self) -> Option<&Stop> {
        if let Phase::Over(stop) = &self.phase { Some(stop) } else { None }
    }

    /// What the model has said since its last call.
    pub fn answer(&self) -> &str {
        &self.course.answer
    }

    pub fn compaction_failed(&self) -> bool {
        self.course.compaction_failed
    }

    pub fn prompt(&self) -> &Prompt {
        &self.course.prompt
    }

    pub fn activity(&self) -> Activity {
        match &self.phase {
            Phase::Compacting(_) => Activity::Compacting,
            Phase::Asking(asking) if asking.is_backing_off() => Activity::BackingOff,
            Phase::Asking(_) => Activity::Requesting,
            Phase::Running(_) => Activity::RunningTools,
            Phase::Stopping(..) | Phase::Over(_) => Activity::Stopping,
        }
    }
}
