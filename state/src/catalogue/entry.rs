//! A provider and a model, as the catalogue and `providers.json` write them. Every key is optional.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{CacheSeconds, Model};
use crate::price::Price;
use crate::settings::Invalid;
use crate::tokens::Tokens;

/// A model with a larger window than this starts at [`WORKING_WINDOW`], since every round pays for all of its context.
const LARGE_WINDOW: Tokens = 300_000;
const WORKING_WINDOW: Tokens = 200_000;

/// The way in which a server is spoken to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// Chat Completions, which most servers speak.
    #[default]
    OpenAi,
    DeepSeek,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

/// How one provider is reached, as a file describes it.
///
/// It is neither `Debug` nor `Serialize`, so that a key cannot reach a log or a recording.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProviderEntry {
    pub title: Option<String>,
    pub protocol: Option<Protocol>,
    pub base_uri: Option<String>,
    pub requires_api_key: Option<bool>,
    pub api_key_environment: Option<String>,
    pub api_key: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub idle_timeout_seconds: Option<f64>,
    pub default_model: Option<String>,
    pub models: BTreeMap<String, ModelEntry>,
}

impl ProviderEntry {
    /// This entry, with what it leaves out taken from a built-in one.
    pub(super) fn over(self, built_in: Self) -> Self {
        Self {
            title: self.title.or(built_in.title),
            protocol: self.protocol.or(built_in.protocol),
            base_uri: self.base_uri.or(built_in.base_uri),
            requires_api_key: self.requires_api_key.or(built_in.requires_api_key),
            default_model: self.default_model.or(built_in.default_model),
            ..self
        }
    }

    pub(super) fn check(&self, name: &str) -> Result<(), Invalid> {
        let plain_name = !name.is_empty() && !name.contains('/');
        Invalid::unless(plain_name, name, "a provider's name, with no `/` in it")?;
        Invalid::unless(self.base_uri.is_some(), &format!("{name}.baseUri"), "set to the server's address")?;
        let idle = self.idle_timeout_seconds.is_none_or(|seconds| (0.01..=86_400.0).contains(&seconds));
        Invalid::unless(idle, &format!("{name}.idleTimeoutSeconds"), "from 0.01 to 86400")?;
        self.models.iter().try_for_each(|(id, model)| model.check(&format!("{name}.models.{id}")))
    }
}

/// What one source says of a model. A field is `None` where that source is silent.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelEntry {
    pub context_window: Option<Tokens>,
    pub context_windows: Option<Vec<Tokens>>,
    pub max_tokens: Option<Tokens>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub thinking: Option<bool>,
    pub thinking_efforts: Option<Vec<String>>,
    pub thinking_can_disable: Option<bool>,
    pub service_tiers: Option<Vec<String>>,
    pub speeds: Option<Vec<String>>,
    pub image_input: Option<bool>,
    pub price: Option<Price>,
    pub cache_seconds: Option<CacheSeconds>,
}

impl ModelEntry {
    /// The window in force unless another is selected.
    pub fn window(&self) -> Option<Tokens> {
        self.context_window.or_else(|| self.context_windows.as_ref()?.first().copied())
    }

    /// `model`, with all that this entry says of it.
    pub fn over(&self, model: Model) -> Model {
        let names =
            |names: &Option<Vec<String>>| Some(names.as_ref()?.iter().map(|name| name.to_lowercase()).collect());
        let window = self.window().unwrap_or(model.window);
        let mut windows = self.context_windows.clone().unwrap_or(model.windows);
        windows.retain(|other| *other != window);
        let has_efforts = self.thinking_efforts.as_ref().is_some_and(|efforts| !efforts.is_empty());
        Model {
            window,
            windows,
            max_tokens: self.max_tokens.or(model.max_tokens),
            temperature: self.temperature.or(model.temperature),
            top_p: self.top_p.or(model.top_p),
            thinks: self.thinking.unwrap_or(model.thinks || has_efforts),
            thinking_efforts: names(&self.thinking_efforts).unwrap_or(model.thinking_efforts),
            thinking_can_disable: self.thinking_can_disable.unwrap_or(model.thinking_can_disable),
            tiers: names(&self.service_tiers).unwrap_or(model.tiers),
            speeds: names(&self.speeds).unwrap_or(model.speeds),
            image_input: self.image_input.unwrap_or(model.image_input),
            price: self.price.clone().or(model.price),
            cache_seconds: self.cache_seconds.or(model.cache_seconds),
            ..model
        }
    }

    fn check(&self, key: &str) -> Result<(), Invalid> {
        let within = |value: Option<f64>, most| value.is_none_or(|value| (0.0..=most).contains(&value));
        [
            (self.context_window != Some(0), "contextWindow", "1 or more"),
            (!self.context_windows.iter().any(|all| all.contains(&0)), "contextWindows", "numbers of 1 or more"),
            (self.max_tokens != Some(0), "maxTokens", "1 or more"),
            (within(self.temperature, 2.0), "temperature", "from 0 to 2"),
            (within(self.top_p, 1.0), "topP", "from 0 to 1"),
            (self.price.as_ref().is_none_or(Price::is_plausible), "price", "dollars a million tokens, 0 or more"),
            (
                self.cache_seconds.is_none_or(|it| it.short <= it.long),
                "cacheSeconds.long",
                "at least as long as `short`",
            ),
        ]
        .into_iter()
        .try_for_each(|(holds, name, allowed)| Invalid::unless(holds, &format!("{key}.{name}"), allowed))
    }
}

/// All that the sources say of one model. A later entry overrides an earlier one, and the user's comes last.
#[derive(Clone, Debug, Default)]
pub struct Layers {
    pub(super) entries: Vec<ModelEntry>,
    /// The user's own entry gives a window, which then stands however large it is.
    pub(super) declares_window: bool,
}

impl Layers {
    /// Whether the model's window is known, so that its server need not be asked.
    pub fn has_window(&self) -> bool {
        self.entries.iter().any(|entry| entry.window().is_some())
    }

    /// Adds what the model's server says, beneath the rest. That is not needed once the window is known.
    pub fn add_listed(&mut self, listed: ModelEntry) {
        if !self.has_window() {
            self.entries.insert(0, listed);
        }
    }

    /// `base`, with all that the entries say of it.
    pub fn over(&self, base: Model) -> Model {
        let model = self.entries.iter().fold(base, |model, entry| entry.over(model));
        let model = if self.declares_window { model } else { with_working_window(model) };
        Model { discovered: !self.has_window(), ..model }
    }
}

fn with_working_window(mut model: Model) -> Model {
    if model.whole_window() > LARGE_WINDOW && model.window > WORKING_WINDOW {
        model.windows.push(std::mem::replace(&mut model.window, WORKING_WINDOW));
        model.windows.sort_unstable();
        model.is_working_window = true;
    }
    model
}
