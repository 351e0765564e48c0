//! A turn: a message, then rounds until the model answers without a call or is stopped.

mod batch;
mod budget;
mod call;
mod child;
mod overflow;
mod review;
mod round;
mod served;

use std::mem;
use std::sync::Arc;

use batch::Batch;
use round::{Asking, Heard};

use crate::compaction::{self, Compaction, Start};
use crate::context::Context;
use crate::conversation::{Author, Conversation, Item, Message, Revision};
use crate::front_end::{Activity, Ending, Event};
use crate::model::{Completion, ErrorKind, Finish, ModelError};
use crate::prompt::Prompt;
use crate::{Effect, Input, Time};

/// How often in a row the model is asked to try again after the output limit cut it off.
const CUT_OFFS: u32 = 2;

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

/// What a turn carries from phase to phase. Each of its methods returns the next phase.
struct Course {
    prompt: Arc<Prompt>,
    /// A compaction has failed, and this turn makes no other attempt.
    compaction_failed: bool,
    cut_offs: u32,
    /// What the model has said since its last call.
    answer: String,
    /// The refusals that this round has been mended for already.
    mended: Vec<mem::Discriminant<ErrorKind>>,
}

impl Turn {
    pub fn start(cx: &mut Context, conversation: &mut Conversation, prompt: Arc<Prompt>, message: Message) -> Self {
        let deadline = cx.setup.budgets.duration.filter(|_| cx.in_session()).map(|duration| cx.now + duration);
        if let Some(deadline) = deadline {
            cx.effect(Effect::Wake(deadline));
        }
        let mut course =
            Course { prompt, compaction_failed: false, cut_offs: 0, answer: String::new(), mended: Vec::new() };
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

impl Course {
    fn admit(&self, cx: &mut Context, conversation: &mut Conversation, message: Message) -> Result<(), Stop> {
        overflow::check_message(cx, conversation, &self.prompt, &message)?;
        if !message.images.is_empty() && !cx.setup.model.image_input {
            cx.note(format!("{} cannot see images, so it is only told that there is one.", cx.setup.model.id));
        }
        let message = Arc::new(message);
        cx.emit(Event::UserMessageSent(message.clone()));
        cx.record(conversation, Item::Message(message));
        Ok(())
    }

    fn next_round(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        self.mended.clear();
        if let Err(stop) = budget::spend_model_call(cx) {
            return Phase::Over(stop);
        }
        self.prepare(cx, conversation)
    }

    /// Takes in queued messages and makes room, then asks.
    fn prepare(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        while cx.in_session() && !cx.queue.is_empty() {
            let message = Message { author: Author::FollowUp, ..cx.queue.remove(0) };
            // A follow-up that is too long costs only itself: the task goes on.
            if let Err(Stop { reason: Some(reason), .. }) = self.admit(cx, conversation, message) {
                cx.error(reason);
            }
        }
        self.bind(cx, conversation);
        compaction::tidy(cx, conversation);
        if !self.compaction_failed {
            match Compaction::if_due(cx, conversation, &self.prompt) {
                Start::Running(compaction) => return Phase::Compacting(compaction),
                Start::Over(result) => self.compaction_failed = result.is_err(),
            }
        }
        self.ask(cx, conversation)
    }

    fn bind(&self, cx: &mut Context, conversation: &mut Conversation) {
        if conversation.bind(&cx.setup.model.id, &self.prompt) {
            cx.save();
        }
    }

    fn after_compaction(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        // The operator may have written, or switched to a smaller model, while it ran.
        let size = conversation.size(&cx.setup, &self.prompt);
        let waiting = cx.in_session() && !cx.queue.is_empty();
        if waiting || !cx.setup.window().fits(size) {
            self.prepare(cx, conversation)
        } else {
            self.ask(cx, conversation)
        }
    }

    fn ask(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        self.bind(cx, conversation);
        let size = conversation.size(&cx.setup, &self.prompt);
        if !cx.setup.window().fits(size) {
            return Phase::Over(overflow::give_up(cx, conversation, &self.prompt, None));
        }
        Phase::Asking(Asking::start(cx, conversation, &self.prompt, size))
    }

    fn replied(
        &mut self,
        cx: &mut Context,
        conversation: &mut Conversation,
        asking: &Asking,
        completion: Completion,
    ) -> Phase {
        let finish = completion.finish;
        let Heard { text, calls, unfinished } = asking.keep(cx, conversation, completion);
        self.answer = if unfinished { String::new() } else { mem::take(&mut self.answer) + &text };
        match finish {
            Finish::Length => self.cut_off(cx, conversation, unfinished),
            Finish::Filtered => Phase::Over(Stop::because(
                Ending::ContentFiltered,
                "The provider's content filter stopped the reply. Reword the request, or use another model.",
            )),
            Finish::Stop if calls.is_empty() => Phase::Over(Stop::COMPLETED),
            Finish::Stop => {
                self.cut_offs = 0;
                let batch = Batch::start(cx, conversation, &self.prompt, calls);
                if batch.is_done() { self.after_batch(cx, conversation, &batch) } else { Phase::Running(batch) }
            }
        }
    }

    fn after_batch(&mut self, cx: &mut Context, conversation: &mut Conversation, batch: &Batch) -> Phase {
        batch.over_budget().cloned().map_or_else(|| self.next_round(cx, conversation), Phase::Over)
    }

    fn cut_off(&mut self, cx: &mut Context, conversation: &mut Conversation, unfinished: bool) -> Phase {
        let window_is_full = conversation.size(&cx.setup, &self.prompt) > cx.setup.window().trigger;
        let advice = match (unfinished, window_is_full && !self.compaction_failed) {
            (true, _) => Some(
                "Your last reply was cut off by the output limit, so no call in it ran. \
                 Go on in smaller pieces: fewer calls at once, and a long file as a short write and then edits.",
            ),
            (false, true) => {
                Some("Your last reply was cut off because the context was full. Go on from where it stopped.")
            }
            (false, false) => None,
        };
        let Some(advice) = advice.filter(|_| self.cut_offs < CUT_OFFS) else {
            return Phase::Over(Stop::because(
                Ending::OutputLimit,
                "The reply was cut off by the output limit. Ask for less at once, or raise maxTokens in providers.json.",
            ));
        };
        self.cut_offs += 1;
        cx.note("The reply was cut off by the output limit, so the model is asked to go on.");
        cx.record(conversation, Item::Message(Arc::new(Message::from_engine(advice))));
        self.next_round(cx, conversation)
    }

    /// Mends what the provider objects to and sends the round again, once for each kind of objection.
    fn refused(
        &mut self,
        cx: &mut Context,
        conversation: &mut Conversation,
        asking: &Asking,
        error: ModelError,
    ) -> Phase {
        let kind = mem::discriminant(&error.kind);
        let again = self.mended.contains(&kind);
        self.mended.push(kind);
        match error.kind {
            ErrorKind::StaleReasoning if !again => cx.record(conversation, Item::Revision(Revision::DropOpaque)),
            ErrorKind::TooLarge if compaction::shed_images(cx, conversation) => drop(self.mended.pop()),
            ErrorKind::Overflow { .. } | ErrorKind::TooLarge => {
                overflow::learn(cx, conversation, asking.request(), error.kind);
                if again {
                    return Phase::Over(overflow::give_up(cx, conversation, &self.prompt, Some(&error.message)));
                }
            }
            _ => return Phase::Over(Stop::because(Ending::Failed, error.message)),
        }
        self.prepare(cx, conversation)
    }
}
