//! Keeping a conversation inside its window: prune old results, summarise the head, trim the tail.
//!
//! Only the transcript changes. The archive keeps every word, and `recall` fetches it back.

mod cut;
mod history;
mod ledger;
mod prune;
mod refusals;
mod summary;
mod trim;
mod window;

use std::sync::Arc;

use cut::Cut;
pub(crate) use refusals::LearnedLimits;
use summary::Summarising;
pub(crate) use trim::IMAGE_BYTES;
pub use window::Window;

use crate::Input;
use crate::context::Context;
use crate::conversation::{Conversation, Item, Revision, Summary};
use crate::front_end::Event;
use crate::prompt::Prompt;
use crate::settings::MicroCompaction;
use crate::tokens::estimate;

pub(crate) struct Compaction {
    prompt: Arc<Prompt>,
    cause: Cause,
    /// How many slots were to be folded.
    head: usize,
    pruned: bool,
    summarising: Summarising,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Size,
    User,
}

pub(crate) enum Start {
    Running(Box<Compaction>),
    /// There is no summary to wait for.
    Over(Result<(), Failed>),
}

/// No summary was stored and nothing was folded. The user has been told why.
pub(crate) struct Failed;

/// The cheap upkeep that comes before every request and after every turn.
pub(crate) fn tidy(cx: &mut Context, conversation: &mut Conversation) {
    let micro = cx.setup.settings.micro_compaction;
    if micro.enabled {
        revise(cx, prune::plan(&conversation.transcript, &micro), conversation);
    }
    revise(cx, trim::excess_images(&conversation.transcript), conversation);
}

/// Halves the bytes of a conversation's images, and tells whether it had any.
pub(crate) fn shed_images(cx: &mut Context, conversation: &mut Conversation) -> bool {
    let shed = revise(cx, trim::halve_images(&conversation.transcript), conversation);
    if shed {
        cx.note("The provider found the request too large, so its oldest images are left out.");
    }
    shed
}

fn revise(cx: &mut Context, revision: Option<Revision>, conversation: &mut Conversation) -> bool {
    revision.map(|revision| cx.record(conversation, Item::Revision(revision))).is_some()
}

impl Compaction {
    /// Compacts if the next request has outgrown the trigger.
    pub fn if_due(cx: &mut Context, conversation: &mut Conversation, prompt: &Arc<Prompt>) -> Start {
        let window = cx.setup.window();
        let size = conversation.size(&cx.setup, prompt);
        if size <= window.trigger {
            return Start::Over(Ok(()));
        }
        let freed = Cut::keeping(&conversation.transcript, window.tail()).freed;
        if window.fits(size) && freed < window.trigger / 5 {
            return Start::Over(Ok(()));
        }
        Self::start(cx, conversation, prompt, Cause::Size)
    }

    pub fn now(cx: &mut Context, conversation: &mut Conversation) -> Start {
        Self::start(cx, conversation, &cx.setup.prompt.clone(), Cause::User)
    }

    fn start(cx: &mut Context, conversation: &mut Conversation, prompt: &Arc<Prompt>, cause: Cause) -> Start {
        let pruned = revise(cx, prune::plan(&conversation.transcript, &MicroCompaction::default()), conversation);
        let mut cut = Cut::keeping(&conversation.transcript, cx.setup.window().tail());
        if cut.freed == 0 && (cause == Cause::User || pruned) {
            cut = Cut::before_latest_turn(&conversation.transcript);
        }
        if cut.freed == 0 {
            if cause == Cause::User {
                cx.note("Nothing earlier to compact");
            } else if fit_tail(cx, conversation, prompt) {
                cx.emit(Event::Compacted { summary: None });
            }
            return Start::Over(Ok(()));
        }
        match Summarising::start(cx, &conversation.transcript, cut.head) {
            Ok(summarising) => {
                Start::Running(Box::new(Self { prompt: prompt.clone(), cause, head: cut.head, pruned, summarising }))
            }
            Err(why) => Start::Over(Err(fail(cx, pruned, &why))),
        }
    }

    pub fn handle(
        &mut self,
        cx: &mut Context,
        conversation: &mut Conversation,
        input: &Input,
    ) -> Option<Result<(), Failed>> {
        let written = self.summarising.handle(cx, &conversation.transcript, input)?;
        Some(written.and_then(|text| self.store(cx, conversation, &text)).map_err(|why| fail(cx, self.pruned, &why)))
    }

    pub fn cancel(&self, cx: &mut Context) {
        self.summarising.cancel(cx);
    }

    fn store(&self, cx: &mut Context, conversation: &mut Conversation, text: &str) -> Result<(), String> {
        let (transcript, cut) = (&conversation.transcript, &self.summarising.cut);
        let replaced = cut.freed + transcript.summary_tokens();
        if self.cause == Cause::Size && estimate(text) >= replaced.max(cx.setup.window().summary()) {
            return Err("the summary was no shorter than what it would replace.".into());
        }
        let summary = Summary {
            text: text.into(),
            ledger: ledger::write(cx, conversation).into(),
            tail: transcript.slots()[cut.head].number,
            pinned: cut.pinned.clone(),
        };
        let shown = match self.cause {
            Cause::User => cx.setup.settings.show_compaction_summary,
            Cause::Size => cx.setup.settings.show_automatic_compaction_summary,
        };
        cx.emit(Event::Compacted { summary: shown.then(|| summary.whole().into()) });
        cx.record(conversation, Item::Summary(summary));
        if cut.head == self.head {
            fit_tail(cx, conversation, &self.prompt);
        }
        cx.save();
        Ok(())
    }
}

/// Shortens results and arguments if the request is still over the usable window, and tells whether it did.
fn fit_tail(cx: &mut Context, conversation: &mut Conversation, prompt: &Prompt) -> bool {
    let excess = conversation.size(&cx.setup, prompt).saturating_sub(cx.setup.window().usable());
    excess > 0 && revise(cx, trim::shorten(&conversation.transcript, excess), conversation)
}

fn fail(cx: &mut Context, pruned: bool, why: &str) -> Failed {
    if pruned {
        cx.emit(Event::Compacted { summary: None });
        cx.save();
    }
    cx.note(format!("No summary was stored and nothing was folded: {why}"));
    Failed
}
