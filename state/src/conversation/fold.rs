//! A conversation as a fold over its archive.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::{Call, Entry, Facts, Item, Record, Reply, Round, ToolResult, Transcript, entry};
use crate::Time;
use crate::id::ItemNumber;
use crate::model::ModelId;
use crate::spending::MissCause;
use crate::tokens::Tokens;
use crate::tool::{Fact, Outcome};

/// What one agent has said and been told, as far as it is still needed.
///
/// The engine, recovery after a crash and a rewind all build it with [`Conversation::apply`], so they cannot disagree.
/// Only its size and the provider's cache and opaque state change without a record, as they depend on who is asked next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub(crate) transcript: Transcript,
    #[serde(rename = "trail")]
    pub(crate) facts: Facts,
    open: Option<OpenRound>,
    count: Option<Count>,
    binding: Option<Binding>,
    #[serde(default)]
    pub(crate) cache: Cache,
    pub(crate) last: ItemNumber,
    pub(crate) updated: Time,
}

/// A reply that joins the transcript once every call has its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OpenRound {
    number: ItemNumber,
    reply: Arc<Reply>,
    results: Vec<(ItemNumber, Arc<ToolResult>)>,
}

/// The provider's last count of a whole request, and the estimate of the transcript that was in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Count {
    counted: Tokens,
    estimated: Tokens,
}

/// What the transcript was last sent with. Counts and signatures hold only while it stays the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Binding {
    model: ModelId,
    prompt: u64,
}

/// What a transcript is sent with, as far as that bears on its size and on the provider's opaque state.
pub(crate) struct Basis<'a> {
    pub model: &'a ModelId,
    pub prompt_hash: u64,
    pub prompt_tokens: Tokens,
    /// How many tokens the provider counts for each that is estimated.
    pub density: f64,
}

impl Conversation {
    /// Takes in the next item of the archive.
    pub fn apply(&mut self, record: &Record) {
        (self.last, self.updated) = (record.number, record.at);
        let call = match (&record.item, &self.open) {
            (Item::Result(result), Some(open)) => open.reply.calls().find(|call| call.id == result.call),
            _ => None,
        };
        self.facts.follow(record, call);
        self.cache.follow(record);
        if !matches!(record.item, Item::Result(_) | Item::Changes(_) | Item::Charge(_)) {
            self.close_round();
        }
        match &record.item {
            Item::Message(message) => self.transcript.push(record.number, Entry::Message(message.clone())),
            Item::Command(command) => self.transcript.push(record.number, Entry::Message(command.message().into())),
            Item::Changes(_) | Item::Charge(_) => {}
            Item::Reply(reply) => {
                self.binding.take_if(|binding| binding.model != reply.model);
                if let Some(usage) = reply.usage.filter(|usage| usage.input > 0) {
                    let estimated = self.transcript.tokens() + entry::reply_tokens(reply);
                    self.count = Some(Count { counted: usage.total(), estimated });
                }
                self.open = Some(OpenRound { number: record.number, reply: reply.clone(), results: Vec::new() });
            }
            Item::Result(result) => {
                if let Some(open) = &mut self.open {
                    open.results.push((record.number, result.clone()));
                }
            }
            Item::Summary(summary) => {
                self.transcript.fold(summary);
                self.count = None;
            }
            Item::Revision(revision) => {
                self.transcript.revise(*revision);
                self.count = None;
            }
        }
        if self.open.as_ref().is_some_and(|open| open.results.len() >= open.reply.calls().count()) {
            self.close_round();
        }
    }

    fn close_round(&mut self) {
        let Some(OpenRound { number, reply, results }) = self.open.take() else { return };
        let round = Round::numbered(reply, |call| match results.iter().find(|(_, result)| result.call == call.id) {
            Some((number, result)) => {
                // These facts count for as long as the result is in the transcript. The others have been taken in.
                let lasting =
                    result.outcome.facts.iter().filter(|fact| matches!(fact, Fact::Read(_) | Fact::UserSaid(_)));
                let facts = lasting.cloned().collect();
                (*number, Outcome { facts, ..result.outcome.clone() })
            }
            None => (number, Outcome::failure("This result was lost from a damaged archive.")),
        });
        self.transcript.push(number, Entry::Round(Arc::new(round)));
    }

    /// Takes what a snapshot of format 1 lacks from a conversation that was `replayed` from the same archive.
    pub fn recover_from(&mut self, replayed: Self) {
        self.facts.words = replayed.facts.words;
        self.facts.commands = replayed.facts.commands;
        self.transcript.take_users_words(replayed.transcript);
        self.count = None;
    }

    /// The entries after the summary, oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.transcript.slots().iter().map(|slot| &slot.entry)
    }

    /// The calls that still wait for a result.
    pub(crate) fn unanswered(&self) -> Vec<Call> {
        let Some(open) = &self.open else { return Vec::new() };
        let answered = |call: &Call| open.results.iter().any(|(_, result)| result.call == call.id);
        open.reply.calls().filter(|call| !answered(call)).cloned().collect()
    }

    /// A copy that ends at the last whole round.
    pub(crate) fn settled(&self) -> Self {
        Self { open: None, ..self.clone() }
    }

    /// Readies the transcript to be sent on this `basis`, and tells whether that changed anything.
    pub(crate) fn bind(&mut self, basis: &Basis) -> bool {
        if self.is_bound(basis) {
            return false;
        }
        if let Some(earlier) = &self.binding {
            self.cache.note_change(if earlier.model == *basis.model { MissCause::Prompt } else { MissCause::Model });
        }
        self.transcript.keep_opaque(|reply, opaque| reply.model == *basis.model && !opaque.signed);
        self.count = None;
        self.binding = Some(Binding { model: basis.model.clone(), prompt: basis.prompt_hash });
        true
    }

    fn is_bound(&self, basis: &Basis) -> bool {
        self.binding
            .as_ref()
            .is_some_and(|binding| binding.model == *basis.model && binding.prompt == basis.prompt_hash)
    }

    /// The size of the next request, to hold against the window: the provider's last count, and an estimate of
    /// only what came since.
    pub(crate) fn size(&self, basis: &Basis) -> Tokens {
        match self.count.filter(|_| self.is_bound(basis)) {
            Some(Count { counted, estimated }) => ((counted as f64 / basis.density) as Tokens)
                .saturating_add(self.transcript.tokens().saturating_sub(estimated)),
            None => basis.prompt_tokens + self.transcript.tokens(),
        }
    }

    /// The size to show, which moves with the provider's reports and with tool batches but not with a new message.
    pub(crate) fn shown_size(&self, basis: &Basis) -> Tokens {
        let real = |estimated: Tokens| (estimated as f64 * basis.density) as Tokens;
        match self.count.filter(|_| self.is_bound(basis)) {
            Some(Count { counted, estimated }) => {
                let unanswered: Tokens = self.transcript.unanswered().iter().map(|slot| slot.tokens).sum();
                counted.saturating_add(real((self.transcript.tokens() - unanswered).saturating_sub(estimated)))
            }
            None => real(self.size(basis)),
        }
    }

    /// Whether a provider has counted the transcript, and it has only grown since.
    pub(crate) fn is_counted(&self) -> bool {
        self.count.is_some()
    }

    /// Goes by the estimate until a provider gives a count that can be believed.
    pub(crate) fn forget_count(&mut self) {
        self.count = None;
    }

    /// Takes the size of the request as it stands from a provider that refused it.
    pub(crate) fn recount(&mut self, counted: Tokens) {
        self.count = Some(Count { counted, estimated: self.transcript.tokens() });
    }
}
