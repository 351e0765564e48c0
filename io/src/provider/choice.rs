//! From the names that the user gives, or leaves out, to a model.

use anyhow::{Context, Result};
use crystal_state::catalogue::{ModelEntry, Protocol};
use crystal_state::model::{Model, ModelId};
use crystal_state::request::ModelError;

use super::Providers;
use super::discovery::Listing;
use super::server::ModelServer;

/// No provider is chosen and none has a key: the first run.
#[derive(Debug, thiserror::Error)]
#[error(
    "No model is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY or \
     OPENROUTER_API_KEY, or name a local server with --base-url URL or --provider ollama."
)]
pub struct NothingConfigured;

impl Providers {
    /// The model to start with.
    pub fn select(&self, provider: Option<&str>, model: Option<&str>) -> Result<Model> {
        let (provider, model) = match (provider, model) {
            (Some(provider), Some(model)) if !self.lists(self.known(provider)?, model) => {
                (Some(provider), Some(model.strip_prefix(&format!("{provider}/")).unwrap_or(model)))
            }
            (None, Some(model)) => return self.select_near(None, model),
            as_named => as_named,
        };
        self.model(self.launch(provider)?, model)
    }

    /// The model to start with, named without a provider. It may belong to another than the `usual` one.
    pub fn select_near(&self, usual: Option<&str>, model: &str) -> Result<Model> {
        let usual = usual.map(|usual| self.known(usual)).transpose()?.or_else(|| self.usable().next());
        let (provider, model) = match self.given {
            Some(_) => (None, Some(model)),
            None => self.locate(model, usual).unzip(),
        };
        self.model(self.launch(provider)?, model)
    }

    /// Settles the provider to start with. Beside `--base-url`, `provider` lends its protocol and models, never its key.
    pub fn launch(&self, provider: Option<&str>) -> Result<&str> {
        let named = provider.map(|provider| self.known(provider)).transpose()?;
        if let (Some(_), Some(like)) = (&self.given, named) {
            self.given_is_like.get_or_init(|| like.into());
        }
        let provider = self.given.as_deref().or(named).or_else(|| self.usable().next()).ok_or(NothingConfigured)?;
        self.launched.get_or_init(|| provider.into());
        Ok(provider)
    }

    /// Another model, for a switch or a helper. With no provider, `model` is `provider/model` or a bare name.
    pub fn describe(&self, provider: Option<&str>, model: &str, current_provider: &str) -> Result<Model> {
        let (provider, model) = match provider {
            Some(provider) => (provider, model),
            None => self.locate(model, Some(current_provider)).unwrap_or((current_provider, model)),
        };
        self.model(provider, Some(model).filter(|model| !model.is_empty()))
    }

    /// The models that can be used now, the selected provider's first. Only that provider is asked for its list.
    pub fn models(&self, selected_provider: &str) -> Vec<Model> {
        let own = self.served(selected_provider).unwrap_or_else(|_| self.catalogued(selected_provider));
        own.into_iter().chain(self.others(selected_provider)).collect()
    }

    /// The catalogue's models of every other provider that is set up.
    pub fn others(&self, selected_provider: &str) -> impl Iterator<Item = Model> {
        let others = self.usable().filter(move |provider| !provider.eq_ignore_ascii_case(selected_provider));
        others.flat_map(|provider| self.catalogued(provider))
    }

    /// A provider's models in the catalogue, and those that its server lists.
    pub fn served(&self, provider: &str) -> Result<Vec<Model>> {
        let (server, listing) = self.ask(self.server(provider)?);
        let mut models = self.catalogue.models(server.kind);
        for (name, listed) in listing? {
            let entries = models.entry(name).or_default();
            if !has_window(entries) {
                entries.insert(0, listed);
            }
        }
        Ok(models.into_iter().map(|(name, entries)| layered(server.assumed(name), &entries)).collect())
    }

    /// A provider's models in the catalogue. It needs no key and contacts nobody.
    pub fn catalogued(&self, provider: &str) -> Vec<Model> {
        let Ok(server) = self.known(provider).and_then(|name| self.keyless_server(name)) else { return Vec::new() };
        let models = self.catalogue.models(server.kind);
        models.into_iter().map(|(name, entries)| layered(server.assumed(name), &entries)).collect()
    }

    /// The providers that the user has set up, in order of preference: those of `providers.json` come first.
    fn usable(&self) -> impl Iterator<Item = &str> {
        let ready = |name: &&str| self.keys.has_key(name) || !self.requires_key(name);
        let configured = self.catalogue.configured.iter().map(String::as_str).filter(ready);
        let keyed = self.catalogue.providers.keys().filter(|name| !self.catalogue.configured.contains(*name));
        let keyed = keyed.map(String::as_str).filter(|name| self.keys.has_key(name) && self.requires_key(name));
        self.given.as_deref().into_iter().chain(configured).chain(keyed)
    }

    fn lists(&self, provider: &str, model: &str) -> bool {
        self.catalogue.models(self.kind(provider)).keys().any(|name| name.eq_ignore_ascii_case(model))
    }

    /// The provider that `model` most likely means, and the model's name there.
    fn locate<'a>(&'a self, model: &'a str, current: Option<&'a str>) -> Option<(&'a str, &'a str)> {
        if let Some(current) = current.filter(|current| self.lists(current, model)) {
            return Some((current, model));
        }
        // On a router or a local server, `openai/…` may be a model's whole name.
        let current_routes = current.is_some_and(|name| name == "openrouter" || !self.catalogue.is_hosted(name));
        if let Some((provider, name)) = model.split_once('/')
            && let Ok(provider) = self.known(provider)
            && !(current_routes
                && self.catalogue.is_hosted(provider)
                && self.requires_key(provider)
                && !self.keys.has_key(provider))
        {
            return Some((provider, name));
        }
        // A bare name never takes a conversation from the user's own server to a vendor's.
        let may_leave = current.is_none_or(|current| self.catalogue.is_hosted(current));
        let all = self.catalogue.providers.keys().map(String::as_str);
        let mut candidates = self.usable().chain(all).filter(|name| may_leave || !self.catalogue.is_hosted(name));
        Some((candidates.find(|provider| self.lists(provider, model)).or(current)?, model))
    }

    /// A model of a provider, by default its usual one. The server is asked only for what the catalogue lacks.
    fn model(&self, provider: &str, name: Option<&str>) -> Result<Model> {
        let server = self.server(provider)?;
        let mut models = self.catalogue.models(server.kind);
        let name = name.or(self.catalogue.providers[server.kind].default_model.as_deref());
        let catalogued = models.keys().find(|known| name.is_none_or(|name| known.eq_ignore_ascii_case(name))).cloned();
        let entries = catalogued.as_ref().and_then(|name| models.remove(name)).unwrap_or_default();
        let name = catalogued.or(name.map(String::from));
        if let Some(name) = name.clone().filter(|_| has_window(&entries)) {
            return Ok(layered(server.assumed(name), &entries));
        }

        let (server, listing) = self.ask(server);
        // A server that cannot list its models may still serve one that is named.
        let listing = if name.is_some() { listing.unwrap_or_default() } else { listing? };
        let name = name.or_else(|| Some(listing.first()?.0.clone()));
        let name = name.with_context(|| format!("{provider} lists no model. Load one, or name one with --model."))?;
        let listed = listed(&server, listing, &name);
        Ok(layered(listed.over(server.assumed(name)), &entries))
    }

    /// Ollama's Chat Completions cuts a long prompt without a word, so a `--base-url` that turns out to be Ollama
    /// changes to its own protocol.
    fn ask<'a>(&'a self, server: ModelServer<'a>) -> (ModelServer<'a>, Result<Listing, ModelError>) {
        let listing = server.list();
        if self.given.as_deref() == Some(server.kind) && listing.as_ref().is_ok_and(|listing| server.is_ollama(listing))
        {
            let kind = self.given_is_like.get_or_init(|| "ollama".into());
            return self.ask(ModelServer { kind, protocol: Protocol::Ollama, ..server });
        }
        (server, listing)
    }
}

impl ModelServer<'_> {
    /// What is taken to hold of a model of which nothing is known. An overflow corrects the window.
    fn assumed(&self, name: String) -> Model {
        Model {
            id: ModelId { provider: self.name.into(), name },
            window: if self.address.is_loopback() { 32_768 } else { 128_000 },
            image_input: self.wire().takes_images,
            discovered: true,
            ..Model::default()
        }
    }
}

/// What the server says of a model. One that has a single model answers to any name.
fn listed(server: &ModelServer, listing: Listing, name: &str) -> ModelEntry {
    let only = listing.len() == 1;
    let mut entries = listing.into_iter();
    let exact = entries.clone().find(|(listed, _)| listed == name).map(|(_, entry)| entry);
    exact.or_else(|| server.show(name)).or_else(|| Some(entries.next().filter(|_| only)?.1)).unwrap_or_default()
}

fn has_window(entries: &[ModelEntry]) -> bool {
    entries.iter().any(|entry| entry.window().is_some())
}

fn layered(base: Model, entries: &[ModelEntry]) -> Model {
    let model = entries.iter().fold(base, |model, entry| entry.over(model));
    Model { discovered: !has_window(entries), ..model }
}
