//! What is sent to a model and what comes back, in no provider's dialect.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::conversation::{Entry, Part};
use crate::id::SessionId;
use crate::model::{Model, Thinking};
use crate::tokens::{Tokens, estimate};
use crate::tool::ToolSpec;
use crate::usage::Usage;

/// All that a protocol needs to encode one request. Keys and headers are added outside the engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub model: Arc<Model>,
    /// Names the provider's prompt cache, and the files in which the images are kept.
    pub session: SessionId,
    pub system: Text,
    pub tools: Arc<[ToolSpec]>,
    /// Ready to send as it stands: stale opaque state is gone, and a summary is the first user message.
    pub entries: Vec<Entry>,
    /// The selected window, for servers that must be told it. An overflow must not shrink it, or theirs shrinks too.
    pub window: Tokens,
    pub max_tokens: Tokens,
    pub thinking: Thinking,
    /// Nobody will see the reasoning, so a model that writes its notes there is asked to tell them apart.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hides_reasoning: bool,
    pub tier: Option<String>,
    pub speed: Option<String>,
    /// The provider is to cache the prompt for the longer of its two lifetimes.
    pub long_cache: bool,
    /// The indices of entries that end a prefix which a later request will still start with, when it has changed what
    /// comes after. There are two at most, in order.
    pub cache_edges: Vec<usize>,
}

impl Request {
    /// The estimate of all of it.
    pub fn tokens(&self) -> Tokens {
        let tools = self.tools.iter().map(|tool| estimate(&tool.declaration()));
        estimate(&self.system) + tools.chain(self.entries.iter().map(Entry::tokens)).sum::<Tokens>()
    }
}

/// A piece of a reply, for showing while it streams.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delta {
    Text(String),
    Reasoning(String),
    /// The model has begun to write a call of this tool. In an event, it is the tool's title.
    Call(String),
}

/// A reply whose stream ended properly. It stands alone: deltas add nothing to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Completion {
    pub parts: Vec<Part>,
    pub finish: Finish,
    pub usage: Option<Usage>,
    /// The tier or the speed that the provider says it used, which need not be the one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served_as: Option<String>,
    /// What the user should know of the request, such as a field that the server refused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Completion {
    pub fn text(&self) -> String {
        self.parts.iter().filter_map(Part::text).collect()
    }
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model stopped by itself, with or without calls.
    #[default]
    Stop,
    /// Cut off by the output limit.
    Length,
    /// Stopped by a content filter.
    Filtered,
}

/// An attempt at a request that brought no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub kind: ErrorKind,
    /// The provider's own words and, where one is known, the next step.
    pub message: String,
}

/// What can be done about a [`ModelError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// A rate limit, a server error, a timeout, a network fault, or a stream that stalled or ended early.
    Transient { retry_after: Option<Duration> },
    /// The prompt is over the window. The figures are those that the provider named.
    Overflow { window: Option<Tokens>, prompt: Option<Tokens> },
    /// The server dropped a part of the prompt without a word, and so seems to have this window.
    Truncated { window: Tokens },
    /// The body has too many bytes.
    TooLarge,
    /// Opaque reasoning state was refused.
    StaleReasoning,
    /// A bad key, a spent quota or a bad request: sending it again cannot help.
    Refused,
}
