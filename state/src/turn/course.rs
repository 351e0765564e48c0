//! What follows each phase of a turn.

use std::mem;
use std::sync::Arc;

use super::batch::Batch;
use super::round::{Asking, Heard};
use super::{Phase, Stop, budget, overflow};
use crate::compaction::{self, Compaction, Start};
use crate::context::Context;
use crate::conversation::{Author, Conversation, Item, Message, Revision};
use crate::front_end::{Ending, Event};
use crate::prompt::Prompt;
use crate::request::{Completion, ErrorKind, Finish, ModelError};

/// How often in a row the model is asked to try again after the output limit cut it off.
const CUT_OFFS: u32 = 2;

/// What a turn carries from phase to phase.
pub struct Course {
    pub prompt: Arc<Prompt>,
    /// A compaction has failed, and this turn makes no other attempt.
    pub compaction_failed: bool,
    cut_offs: u32,
    /// What the model has said since its last call.
    pub answer: String,
    /// The refusals that this round has been mended for already.
    mended: Vec<mem::Discriminant<ErrorKind>>,
}

impl Course {
    pub fn new(prompt: Arc<Prompt>) -> Self {
        Self { prompt, compaction_failed: false, cut_offs: 0, answer: String::new(), mended: Vec::new() }
    }

    pub fn admit(&self, cx: &mut Context, conversation: &mut Conversation, message: Message) -> Result<(), Stop> {
        overflow::check_message(cx, conversation, &self.prompt, &message)?;
        if !message.images.is_empty() && !cx.setup.model.image_input {
            cx.note(format!("{} cannot see images, so it is only told that there is one.", cx.setup.model.id));
        }
        let message = Arc::new(message);
        cx.emit(Event::UserMessageSent(message.clone()));
        cx.record(conversation, Item::Message(message));
        Ok(())
    }

    pub fn next_round(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        self.mended.clear();
        if let Err(stop) = budget::spend_model_call(cx) {
            return Phase::Over(stop);
        }
        self.prepare(cx, conversation)
    }

    /// Takes in queued messages and makes room, then asks.
    fn prepare(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        while cx.in_main_scope() && !cx.queue.is_empty() {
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

    pub fn after_compaction(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Phase {
        // The user may have written, or switched to a smaller model, while it ran.
        let size = conversation.size(&cx.setup, &self.prompt);
        let waiting = cx.in_main_scope() && !cx.queue.is_empty();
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

    pub fn replied(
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

    pub fn after_batch(&mut self, cx: &mut Context, conversation: &mut Conversation, batch: &Batch) -> Phase {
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
    pub fn refused(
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
