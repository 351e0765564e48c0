//! What is known of a model.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::price::Price;
use crate::tokens::Tokens;

/// A model as one provider names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelId {
    pub provider: String,
    pub name: String,
}

impl fmt::Display for ModelId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.provider, self.name)
    }
}

/// What is known of a model, from the catalogue or from its server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    pub id: ModelId,
    pub window: Tokens,
    /// The other windows that `/context` may select.
    pub windows: Vec<Tokens>,
    /// `window` is less than the model can take, only to save money, and may move up to one of `windows`.
    pub is_working_window: bool,
    pub max_tokens: Option<Tokens>,
    /// Its provider's catalogue does not list it: the figures come from its server, or are assumed.
    pub discovered: bool,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub thinks: bool,
    pub thinking_efforts: Vec<String>,
    pub thinking_can_disable: bool,
    /// The level to send when none is chosen, for a model that would otherwise not think at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_effort: Option<String>,
    /// It writes its notes between calls as thinking, and can be asked for those alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub progress_updates: bool,
    /// Only its maker runs it, so every gateway passes on its price and none puts a chat template before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proprietary: bool,
    pub tiers: Vec<String>,
    pub speeds: Vec<String>,
    pub image_input: bool,
    pub price: Option<Price>,
    pub cache_seconds: Option<CacheSeconds>,
}

impl Model {
    /// The most that the model can take.
    pub fn whole_window(&self) -> Tokens {
        self.windows.iter().copied().fold(self.window, Tokens::max)
    }

    /// Whether it is one of Anthropic's, which cache nothing unless the request marks it, whoever serves them.
    pub fn is_claude(&self) -> bool {
        self.id.name.to_lowercase().contains("claude")
    }

    /// Whether it is trained to change files with `apply_patch`, as OpenAI's are from GPT-5 on, whoever serves it.
    pub fn writes_patches(&self) -> bool {
        let name = self.id.name.to_lowercase();
        let generation = name.split_once("gpt-").and_then(|(_, rest)| rest.chars().next()?.to_digit(10));
        generation.is_some_and(|generation| generation >= 5)
    }
}

/// How long a provider keeps a prompt in its cache: by itself, and when it is asked for longer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheSeconds {
    pub short: u64,
    pub long: u64,
}

/// What a request says about reasoning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    /// Nothing at all.
    #[default]
    Omitted,
    /// The model thinks, as hard as its provider sees fit.
    Default,
    Off,
    /// One of the model's `thinking_efforts`.
    Effort(String),
}

impl Thinking {
    /// The word for it, if anything is said.
    pub fn level(&self) -> Option<&str> {
        match self {
            Self::Omitted => None,
            Self::Default => Some("default"),
            Self::Off => Some("off"),
            Self::Effort(effort) => Some(effort),
        }
    }
}
