//! Where a session's money went.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::ModelId;
use crate::price::Cost;
use crate::tokens::Tokens;
use crate::usage::Usage;

/// What one request was billed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub model: ModelId,
    pub work: PaidWork,
    pub usage: Usage,
}

/// What a request was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaidWork {
    Round,
    Subagent,
    Summary,
    Review,
    SideQuestion,
}

/// Why a request could not read all of the one before it from the provider's cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MissCause {
    /// More time had passed than the cache lasts.
    Pause,
    Summary,
    /// Economy cleared old calls.
    Clearing,
    /// Results or images were pruned or shortened, or a message was taken back.
    Revision,
    Model,
    /// The mode, the instructions or the tools changed.
    Prompt,
    /// The thinking level, the tier or the speed changed.
    Dials,
    /// Nothing that Crystal knows of.
    Provider,
}

/// The requests that missed the cache for one cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Misses {
    pub count: u64,
    /// How many tokens were sent again.
    pub tokens: Tokens,
    /// How many more dollars that cost than reading them would have. It is 0 where no price is known.
    pub cost: f64,
}

/// A session's cost, divided in two ways, and the part of it that missed caches caused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub by_token: Cost,
    pub by_work: BTreeMap<PaidWork, f64>,
    pub misses: BTreeMap<MissCause, Misses>,
}

impl Spending {
    pub(crate) fn add_miss(&mut self, cause: MissCause, tokens: Tokens, cost: f64) {
        let misses = self.misses.entry(cause).or_default();
        misses.count = misses.count.saturating_add(1);
        misses.tokens = misses.tokens.saturating_add(tokens);
        misses.cost += cost;
    }
}
