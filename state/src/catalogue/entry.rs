//! A provider and a model, as the catalogue and `providers.json` write them. Every key is optional.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Dialect;
use crate::model::{CacheSeconds, Model};
use crate::price::Price;
use crate::settings::Invalid;
use crate::tokens::Tokens;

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
    /// The variable in which the vendor's own tools look for another address.
    pub base_uri_environment: Option<String>,
    pub requires_api_key: Option<bool>,
    pub api_key_environment: Option<String>,
    /// The variable in which the vendor's own tools look for a gateway's bearer token.
    pub token_environment: Option<String>,
    pub api_key: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub idle_timeout_seconds: Option<f64>,
    pub default_model: Option<String>,
    pub dialect: Dialect,
    /// It comes before the others, in the first-run picker and among those that have a key.
    pub preferred: bool,
    pub models: BTreeMap<String, ModelEntry>,
}

impl ProviderEntry {
    /// This entry, with what it leaves out taken from a built-in one.
    pub(super) fn over(self, built_in: Self) -> Self {
        // An address in the file stands, whatever the environment says.
        let variable = built_in.base_uri_environment.filter(|_| self.base_uri.is_none());
        // Fields for the body belong to one protocol.
        let speaks_alike = self.protocol.is_none() || self.protocol == built_in.protocol;
        let dialect = Dialect { body: built_in.dialect.body.filter(|_| speaks_alike), ..built_in.dialect };
        Self {
            base_uri_environment: self.base_uri_environment.or(variable),
            api_key_environment: self.api_key_environment.or(built_in.api_key_environment),
            token_environment: self.token_environment.or(built_in.token_environment),
            dialect: self.dialect.over(dialect),
            preferred: self.preferred || built_in.preferred,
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
        self.dialect.check(&format!("{name}.dialect"))?;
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
    pub default_effort: Option<String>,
    pub progress_updates: Option<bool>,
    pub proprietary: Option<bool>,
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
    pub(super) fn over(&self, model: Model) -> Model {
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
            default_effort: self.default_effort.clone().or(model.default_effort),
            progress_updates: self.progress_updates.unwrap_or(model.progress_updates),
            proprietary: self.proprietary.unwrap_or(model.proprietary),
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
