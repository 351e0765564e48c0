//! Keeping a conversation inside its window: prune old results, summarise the head, trim the tail.
//!
//! Only the transcript changes. The archive keeps every word, and `recall` fetches it back.

mod cut;
mod economy;
mod files;
mod history;
mod ledger;
mod prune;
mod quotes;
mod summary;
mod trim;

use cut::Cut;
pub(crate) use economy::clear_if_due;
use summary::Summarising;
pub(crate) use trim::IMAGE_BYTES;

use crate::Input;
use crate::conversation::{Item, Revision};
use crate::front_end::Event;
use crate::scope::Scope;
use crate::settings::MicroCompaction;
use crate::tokens::{Tokens, estimate};

/// A summary that is being written. The transcript stays as it is until the summary has come.
pub(crate) struct Compaction {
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

/// What came of starting a compaction.
pub(crate) enum Start {
    Running(Box<Compaction>),
    /// There is no summary to wait for.
    Over(Result<(), NoSummary>),
}

/// No summary was stored and nothing was folded. The user has been told why.
pub(crate) struct NoSummary;

/// The cheap upkeep that comes before every request and after every turn.
pub(crate) fn prune_and_trim(scope: &mut Scope) {
    let micro = scope.shared.setup.settings.micro_compaction;
    if micro.enabled {
        revise(scope, prune::plan(&scope.conversation.transcript, &micro));
    }
    revise(scope, trim::excess_images(&scope.conversation.transcript));
    // A summary of format 1 quotes nothing, and a plan may be accepted after it was folded away.
    let words = &scope.conversation.facts.words;
    if scope
        .conversation
        .transcript
        .summary()
        .is_some_and(|summary| summary.quoted != words.folded_into(summary).count())
    {
        requote(scope);
    }
}

/// Stores the summary again, with the user's words and the ledger as they would be written now.
fn requote(scope: &mut Scope) {
    let Some(stored) = scope.conversation.transcript.summary() else { return };
    let summary = ledger::complete(scope, stored.text.clone(), stored.tail, stored.pinned.clone());
    if (&summary.quotes, summary.quoted) != (&stored.quotes, stored.quoted) {
        scope.record(Item::Summary(summary));
    }
}

fn requote_if_over(scope: &mut Scope, budget: Tokens) {
    if scope.conversation.transcript.summary().is_some_and(|summary| estimate(&summary.quotes) > budget) {
        requote(scope);
    }
}

/// Halves the bytes of a conversation's images, and tells whether it had any.
pub(crate) fn shed_images(scope: &mut Scope) -> bool {
    let shed = revise(scope, trim::halve_images(&scope.conversation.transcript));
    if shed {
        scope.note("The provider found the request too large, so its oldest images are left out.");
    }
    shed
}

/// Records the revision, if there is one, and tells whether there was.
fn revise(scope: &mut Scope, revision: Option<Revision>) -> bool {
    if let Some(revision) = revision {
        scope.record(Item::Revision(revision));
    }
    revision.is_some()
}

impl Compaction {
    /// Compacts if the next request has outgrown the trigger.
    pub fn if_due(scope: &mut Scope) -> Start {
        let window = scope.window();
        if scope.size() > window.trigger {
            // The window may have become smaller since the user's words were quoted.
            requote_if_over(scope, window.quotes());
        }
        let size = scope.size();
        if size <= window.trigger {
            return Start::Over(Ok(()));
        }
        let freed = Cut::keeping(&scope.conversation.transcript, window.tail()).freed;
        if window.fits(size) && freed < window.trigger / 5 {
            return Start::Over(Ok(()));
        }
        Self::start(scope, Cause::Size)
    }

    pub fn now(scope: &mut Scope) -> Start {
        Self::start(scope, Cause::User)
    }

    fn start(scope: &mut Scope, cause: Cause) -> Start {
        let pruned = revise(scope, prune::plan(&scope.conversation.transcript, &MicroCompaction::default()));
        let mut cut = Cut::keeping(&scope.conversation.transcript, scope.window().tail());
        if cut.freed == 0 && (cause == Cause::User || pruned) {
            cut = Cut::before_latest_turn(&scope.conversation.transcript);
        }
        if cut.freed == 0 {
            if cause == Cause::User {
                scope.note("Nothing earlier to compact");
            } else if fit_tail(scope) {
                scope.emit(Event::Compacted { summary: None });
            }
            return Start::Over(Ok(()));
        }
        match Summarising::start(scope, cut.head) {
            Ok(summarising) => Start::Running(Box::new(Self { cause, head: cut.head, pruned, summarising })),
            Err(why) => Start::Over(Err(fail(scope, pruned, &why))),
        }
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Result<(), NoSummary>> {
        let written = self.summarising.handle(scope, input)?;
        Some(written.and_then(|text| self.store(scope, &text)).map_err(|why| fail(scope, self.pruned, &why)))
    }

    pub fn cancel(&self, scope: &mut Scope) {
        self.summarising.cancel(scope);
    }

    fn store(&self, scope: &mut Scope, text: &str) -> Result<(), String> {
        let (transcript, cut) = (&scope.conversation.transcript, &self.summarising.cut);
        let replaced = cut.freed + transcript.summary_tokens();
        if self.cause == Cause::Size && estimate(text) >= replaced.max(scope.window().summary()) {
            return Err("the summary was no shorter than what it would replace.".into());
        }
        let summary = ledger::complete(scope, text.into(), transcript.slots()[cut.head].number, cut.pinned.clone());
        let settings = &scope.shared.setup.settings;
        let shown = match self.cause {
            Cause::User => settings.show_compaction_summary,
            Cause::Size => settings.show_automatic_compaction_summary,
        };
        scope.emit(Event::Compacted { summary: shown.then(|| summary.whole().into()) });
        scope.record(Item::Summary(summary));
        if cut.head == self.head {
            fit_tail(scope);
        }
        scope.save();
        Ok(())
    }
}

/// Shortens results and arguments if the request is still over the usable window, and tells whether it did.
///
/// A working window moves up instead, and does so as soon as the next round would be compacted again.
fn fit_tail(scope: &mut Scope) -> bool {
    scope.widen_until(|scope| scope.size() <= scope.window().trigger);
    let excess = scope.size().saturating_sub(scope.window().usable());
    excess > 0 && revise(scope, trim::shorten(&scope.conversation.transcript, excess))
}

fn fail(scope: &mut Scope, pruned: bool, why: &str) -> NoSummary {
    if pruned {
        scope.emit(Event::Compacted { summary: None });
        scope.save();
    }
    scope.note(format!("No summary was stored and nothing was folded: {why}"));
    NoSummary
}
