//! What requests cost, in tokens and money.

use serde::{Deserialize, Serialize};

use crate::tokens::Tokens;

/// The tokens of one request, or a sum of them. Each token is counted once, in `input` or `output`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// The whole prompt, cached or not.
    pub input: Tokens,
    /// The part of `input` read from the provider's cache.
    pub cache_read: Tokens,
    /// The part of `input` written to the provider's cache.
    pub cache_write: Tokens,
    /// The part of `cache_write` that is kept for the longer lifetime, where the provider has two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_cache_write: Option<Tokens>,
    pub output: Tokens,
    /// The part of `output` spent on thinking.
    pub reasoning: Tokens,
    /// US dollars, where the provider bills it or a price is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

impl Usage {
    pub fn total(&self) -> Tokens {
        self.input.saturating_add(self.output)
    }

    pub fn add(&mut self, other: &Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.long_cache_write =
            [self.long_cache_write, other.long_cache_write].into_iter().flatten().reduce(Tokens::saturating_add);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
        self.cost = [self.cost, other.cost].into_iter().flatten().reduce(|sum, cost| sum + cost);
    }
}

/// Every figure about usage that a front end shows, already added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageReport {
    /// How much of the window is in use.
    pub context: Tokens,
    pub window: Tokens,
    /// `context` as a share of `window`, from 0 to 100.
    pub percent: u8,
    /// The running or last turn.
    pub turn: Usage,
    /// The whole session; unknown for a saved session that has no running total.
    pub session: Option<Usage>,
}

/// `part` as a percentage of `whole`, from 0 to 100. `None` if `whole` is 0.
pub(crate) fn percent(part: Tokens, whole: Tokens) -> Option<u8> {
    Some(part.saturating_mul(100).checked_div(whole)?.min(100) as u8)
}
