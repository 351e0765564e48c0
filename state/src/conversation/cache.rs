//! What the provider's cache should hold of a conversation, and what has happened to make it hold less.

use serde::{Deserialize, Serialize};

use super::{Item, Record, Revision};
use crate::Time;
use crate::model::Model;
use crate::spending::MissCause;
use crate::tokens::Tokens;
use crate::usage::Usage;

/// A provider caches in blocks, so a shortfall of fewer tokens than this is no miss.
const LEAST_MISS: Tokens = 2_000;

/// The state of the provider's cache, as far as the engine can tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cache {
    latest: Option<Cached>,
    /// The deepest change to what is sent since then.
    change: Option<MissCause>,
    /// The thinking level, tier and speed of the latest request.
    dials: String,
}

/// The latest request that was answered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cached {
    at: Time,
    prompt: Tokens,
    is_long: bool,
}

impl Cache {
    pub(super) fn follow(&mut self, record: &Record) {
        match &record.item {
            Item::Reply(reply) => {
                // A reply that was interrupted has no usage, but its prompt was cached in the same way as the last.
                let was_long = self.latest.is_some_and(|cached| cached.is_long);
                let is_long = reply.usage.map_or(was_long, |usage| usage.long_cache_write.is_some_and(|long| long > 0));
                let prompt = reply.usage.map_or(0, |usage| usage.input);
                (self.latest, self.change) = (Some(Cached { at: record.at, prompt, is_long }), None);
            }
            Item::Summary(_) => self.note_change(MissCause::Summary),
            Item::Revision(Revision::Clear { .. }) => self.note_change(MissCause::Clearing),
            Item::Revision(_) => self.note_change(MissCause::Revision),
            _ => {}
        }
    }

    pub(super) fn note_change(&mut self, cause: MissCause) {
        if !self.has_changed_from_the_start() {
            self.change = Some(cause);
        }
    }

    pub fn note_dials(&mut self, dials: String) {
        if !self.dials.is_empty() && self.dials != dials {
            self.note_change(MissCause::Dials);
        }
        self.dials = dials;
    }

    fn has_changed_from_the_start(&self) -> bool {
        matches!(self.change, Some(MissCause::Summary | MissCause::Model | MissCause::Prompt))
    }

    /// It is false where the model's entry does not say how long its cache lasts.
    fn has_expired(&self, model: &Model, now: Time) -> bool {
        let (Some(cached), Some(seconds)) = (self.latest, model.cache_seconds) else { return false };
        now.since(cached.at).as_secs() > if cached.is_long { seconds.long } else { seconds.short }
    }

    /// Whether the whole transcript has to be written to the cache again, so that editing it costs nothing.
    pub fn is_cold(&self, model: &Model, now: Time) -> bool {
        self.has_changed_from_the_start() || self.has_expired(model, now)
    }

    /// Why a request with this `usage` missed the cache, and by how many tokens, if it did.
    pub fn miss(&self, model: &Model, usage: &Usage, now: Time) -> Option<(MissCause, Tokens)> {
        let expected = self.latest?.prompt.min(usage.input);
        let missed = expected.saturating_sub(usage.cache_read);
        let cause = if self.has_expired(model, now) { Some(MissCause::Pause) } else { self.change };
        (missed > LEAST_MISS.max(expected / 10)).then_some((cause.unwrap_or(MissCause::Provider), missed))
    }
}
