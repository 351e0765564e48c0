//! The sizes that follow from a model's window.

use crate::model::Model;
use crate::tokens::Tokens;

const LARGEST_RESERVE: Tokens = 16_384;
const SMALLEST_TAIL: Tokens = 2_000;
const LARGEST_TAIL: Tokens = 32_000;
/// A request that leaves less room than this for a reply does not fit.
const SMALLEST_REPLY: Tokens = 256;

/// A model's context budget, in tokens, and how it is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub size: Tokens,
    /// Kept free for the reply.
    pub reserve: Tokens,
    /// A request larger than this is compacted.
    pub trigger: Tokens,
    longest_reply: Tokens,
}

impl Window {
    pub fn new(size: Tokens, model: &Model, threshold: f64) -> Self {
        let reserve = match model.max_tokens {
            Some(limit) => limit.min(LARGEST_RESERVE),
            None if model.discovered => size / 8,
            None => LARGEST_RESERVE,
        };
        let reserve = reserve.min(size / 2);
        let trigger = ((size as f64 * threshold) as Tokens).min(size - reserve);
        Self { size, reserve, trigger, longest_reply: model.max_tokens.unwrap_or(LARGEST_RESERVE) }
    }

    pub fn usable(&self) -> Tokens {
        self.size - self.reserve
    }

    /// How much of the newest history a summary leaves word for word.
    pub fn tail(&self) -> Tokens {
        (self.usable() / 4).clamp(SMALLEST_TAIL, LARGEST_TAIL)
    }

    /// How long a summary is asked to be. It has to end well inside the reserve, or it is lost.
    pub fn summary(&self) -> Tokens {
        (self.usable() / 10).min(self.reserve / 4 * 3)
    }

    /// How much of the user's earlier words a summary quotes.
    pub fn quotes(&self) -> Tokens {
        self.usable() / 10
    }

    pub fn fits(&self, request: Tokens) -> bool {
        request.saturating_add(SMALLEST_REPLY.min(self.reserve)) <= self.size
    }

    /// The output limit for a request of this size, with a margin for the error of its estimate.
    pub fn output_limit(&self, request: Tokens) -> Tokens {
        let left = self.size.saturating_sub(request);
        let margin = (request / 16).min(left / 4);
        self.longest_reply.min(left - margin).max(1)
    }
}
