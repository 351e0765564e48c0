//! What the model is sent of a conversation: at most one summary, then the recent entries.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clearing::{self, Cleared};
use super::{Author, Entry, Message, Opaque, Reply, Revision, Summary, revision};
use crate::id::ItemNumber;
use crate::tokens::Tokens;

const SUMMARY_PREFACE: &str = "The earlier part of this conversation was folded into the summary below. \
    The messages after it are word for word. Carry on from there, and do not redo finished work.";

/// The part of a conversation that is sent with the next request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Transcript {
    summary: Option<Summary>,
    slots: Vec<Slot>,
    clearings: Clearings,
    /// The estimate of all of it, kept so that a round costs only what is new.
    tokens: Tokens,
}

/// Where economy has cleared so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Clearings {
    /// The last slots of the two latest clearings, the latest last.
    edges: [ItemNumber; 2],
    /// The newest slot when the transcript was last cleared or folded.
    newest_then: ItemNumber,
}

/// An entry, with the number of its message or reply and its estimate.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub number: ItemNumber,
    pub entry: Entry,
    pub tokens: Tokens,
}

impl Slot {
    pub fn starts_turn(&self) -> bool {
        self.entry.message().is_some_and(|message| message.author == Author::User)
    }

    /// About how many tokens clearing it would free.
    pub fn freed_by_clearing(&self) -> Tokens {
        clearing::tokens_left(&self.entry).map_or(0, |left| self.tokens.saturating_sub(left))
    }

    pub fn is_users(&self) -> bool {
        self.entry.message().is_some_and(|message| message.author != Author::Engine)
    }
}

impl Transcript {
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn is_empty(&self) -> bool {
        self.summary.is_none() && self.slots.is_empty()
    }

    pub fn tokens(&self) -> Tokens {
        self.tokens
    }

    pub fn summary_tokens(&self) -> Tokens {
        self.summary_entry().map_or(0, |entry| entry.tokens())
    }

    /// The index of the slot at which the latest turn starts.
    pub fn latest_turn(&self) -> usize {
        self.slots.iter().rposition(Slot::starts_turn).unwrap_or(0)
    }

    /// The messages after the last round.
    pub fn unanswered(&self) -> &[Slot] {
        let last_round = self.slots.iter().rposition(|slot| slot.entry.round().is_some());
        &self.slots[last_round.map_or(0, |index| index + 1)..]
    }

    pub fn to_send(&self) -> Vec<Entry> {
        self.summary_entry().into_iter().chain(self.slots.iter().map(|slot| slot.entry.clone())).collect()
    }

    /// The indices in [`to_send`](Self::to_send) at which the two latest clearings ended.
    pub fn cleared_edges(&self) -> Vec<usize> {
        let index = |edge| self.slots.binary_search_by_key(edge, |slot| slot.number).ok();
        self.clearings.edges.iter().filter_map(index).map(|index| index + usize::from(self.summary.is_some())).collect()
    }

    /// The slots that no clearing has passed yet.
    pub fn uncleared(&self) -> &[Slot] {
        &self.slots[self.slots.partition_point(|slot| slot.number <= self.clearings.edges[1])..]
    }

    /// Whether a slot has come since the transcript was last cleared or folded.
    pub fn is_since_clearing(&self, slot: &Slot) -> bool {
        slot.number > self.clearings.newest_then
    }

    fn summary_entry(&self) -> Option<Entry> {
        let text = format!("{SUMMARY_PREFACE}\n\n{}", self.summary.as_ref()?.whole());
        Some(Entry::Message(Arc::new(Message::from_engine(text))))
    }

    pub(super) fn push(&mut self, number: ItemNumber, entry: Entry) {
        let tokens = entry.tokens();
        self.tokens += tokens;
        self.slots.push(Slot { number, entry, tokens });
    }

    pub(super) fn fold(&mut self, summary: &Summary) {
        self.slots.retain(|slot| !summary.stands_in_for(slot.number));
        self.summary = Some(summary.clone());
        self.clearings.newest_then = self.slots.last().map_or(0, |slot| slot.number);
        self.after_edit();
    }

    pub fn revise(&mut self, change: Revision) {
        match change {
            Revision::Withdraw { from } => self.slots.retain(|slot| slot.number < from),
            Revision::Clear { through } => self.clear(through),
            _ => {}
        }
        for slot in &mut self.slots {
            revision::apply(change, slot.number, &mut slot.entry);
        }
        self.after_edit();
    }

    fn clear(&mut self, through: ItemNumber) {
        let (mut edge, mut preface) = (None, self.cleared_edges().is_empty().then_some(clearing::PREFACE));
        for slot in std::mem::take(&mut self.slots) {
            let cleared = (slot.number <= through).then(|| clearing::clear(slot.number, &slot.entry)).flatten();
            let Some(Cleared { prose, lines, number }) = cleared else {
                self.slots.push(slot);
                continue;
            };
            if let Some(prose) = prose {
                self.push(slot.number, prose);
            }
            // The lines of one clearing share a message for as long as nothing comes between them.
            let earlier = self.slots.pop_if(|last| Some(last.number) == edge);
            let (number, text) = match earlier.as_ref().and_then(|slot| Some((slot.number, slot.entry.message()?))) {
                Some((number, message)) => (number, format!("{}\n{lines}", message.text)),
                None => (number, format!("{}{lines}", preface.take().unwrap_or_default())),
            };
            self.push(number, Entry::Message(Arc::new(Message::from_engine(text))));
            edge = Some(number);
        }
        if let (Some(edge), Some(newest)) = (edge, self.slots.last()) {
            self.clearings = Clearings { edges: [self.clearings.edges[1], edge], newest_then: newest.number };
        }
    }

    /// Takes the rounds that hold words of the user's from another transcript of the same items.
    pub(super) fn take_users_words(&mut self, other: Self) {
        let has_words = |slot: &Slot| {
            slot.entry.round().is_some_and(|round| round.results().any(|result| result.outcome.has_users_words()))
        };
        for theirs in other.slots.into_iter().filter(has_words) {
            if let Some(ours) = self.slots.iter_mut().find(|slot| slot.number == theirs.number) {
                *ours = theirs;
            }
        }
        self.after_edit();
    }

    pub(super) fn keep_opaque(&mut self, keep: impl Fn(&Reply, &Opaque) -> bool) {
        for slot in &mut self.slots {
            revision::keep_opaque(&mut slot.entry, &keep);
        }
    }

    fn after_edit(&mut self) {
        self.keep_opaque(|_, opaque| !opaque.signed);
        *self = Stored::from(std::mem::take(self)).into();
    }
}

/// A transcript without its estimates, which belong to one version of the estimator.
#[derive(Serialize, Deserialize)]
struct Stored {
    summary: Option<Summary>,
    entries: Vec<(ItemNumber, Entry)>,
    #[serde(default)]
    clearings: Clearings,
}

impl From<Transcript> for Stored {
    fn from(Transcript { summary, slots, clearings, .. }: Transcript) -> Self {
        Self { summary, clearings, entries: slots.into_iter().map(|slot| (slot.number, slot.entry)).collect() }
    }
}

impl From<Stored> for Transcript {
    fn from(Stored { summary, entries, clearings }: Stored) -> Self {
        let mut transcript = Self { summary, clearings, ..Self::default() };
        transcript.tokens = transcript.summary_tokens();
        for (number, entry) in entries {
            transcript.push(number, entry);
        }
        transcript
    }
}
