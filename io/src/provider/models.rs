//! Describes the models that a [`Chooser`](crystal_state::catalogue::Chooser) picks, asking a server for
//! what the catalogue lacks.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use crystal_state::catalogue::{Layers, ModelEntry, Protocol, Start};
use crystal_state::model::{Model, ModelId};
use crystal_state::request::ModelError;

use super::Providers;
use super::discovery::Listing;
use super::server::ModelServer;

impl Providers {
    /// The model to start with.
    pub fn select(&self, provider: Option<&str>, model: Option<&str>) -> Result<Model> {
        let start = self.chooser().start(provider, model)?;
        self.model(self.remember_start(start), start.model)
    }

    /// The model to start with, named without a provider. It may belong to another than the `usual` one.
    pub fn select_near(&self, usual: Option<&str>, model: &str) -> Result<Model> {
        let start = self.chooser().start_near(usual, model)?;
        self.model(self.remember_start(start), start.model)
    }

    /// The provider to start with, when no model is needed.
    pub fn launch(&self, provider: Option<&str>) -> Result<&str> {
        Ok(self.remember_start(self.chooser().start(provider, None)?))
    }

    /// Remembers where the process started, and returns that provider.
    fn remember_start<'a>(&self, start: Start<'a>) -> &'a str {
        if let Some(like) = start.like {
            self.given_is_like.get_or_init(|| like.into());
        }
        self.launched.get_or_init(|| start.provider.into());
        start.provider
    }

    /// Another model, for a switch or a helper. With no provider, `model` is `provider/model` or a bare name.
    pub fn describe(&self, provider: Option<&str>, model: &str, current_provider: &str) -> Result<Model> {
        let (provider, model) = match provider {
            Some(provider) => (provider, model),
            None => self.chooser().locate(model, Some(current_provider)).unwrap_or((current_provider, model)),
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
        let others = self.chooser().usable().filter(move |provider| !provider.eq_ignore_ascii_case(selected_provider));
        others.flat_map(|provider| self.catalogued(provider))
    }

    /// A provider's models in the catalogue, and those that its server lists.
    pub fn served(&self, provider: &str) -> Result<Vec<Model>> {
        let (server, listing) = self.list_models(self.server(provider)?);
        let mut models = self.catalogue.models(server.kind);
        for (name, listed) in listing? {
            models.entry(name).or_default().add_listed(listed);
        }
        Ok(self.described(&server, models))
    }

    /// A provider's models in the catalogue. It needs no key and contacts nobody.
    pub fn catalogued(&self, provider: &str) -> Vec<Model> {
        let Ok(server) = self.known(provider).and_then(|name| self.keyless_server(name)) else { return Vec::new() };
        self.described(&server, self.catalogue.models(server.kind))
    }

    fn described(&self, server: &ModelServer, mut models: BTreeMap<String, Layers>) -> Vec<Model> {
        self.catalogue.add_namesakes(&mut models);
        models.into_iter().map(|(name, layers)| layers.over(server.assumed(name))).collect()
    }

    /// A model of a provider, by default its usual one. The server is asked only for what the catalogue lacks.
    fn model(&self, provider: &str, name: Option<&str>) -> Result<Model> {
        let server = self.server(provider)?;
        let (name, layers) = self.catalogue.find(server.kind, name);
        if let Some(name) = name.clone().filter(|_| layers.has_window()) {
            return Ok(layers.over(server.assumed(name)));
        }

        let (server, listing) = self.list_models(server);
        // A server that cannot list its models may still serve one that is named.
        let listing = if name.is_some() { listing.unwrap_or_default() } else { listing? };
        let name = name.or_else(|| Some(listing.first()?.0.clone()));
        let name = name.with_context(|| format!("{provider} lists no model. Load one, or name one with --model."))?;
        let (_, mut layers) = self.catalogue.find(server.kind, Some(&name));
        layers.add_listed(listed(&server, listing, &name));
        Ok(layers.over(server.assumed(name)))
    }

    /// Ollama's Chat Completions cuts a long prompt without a word, so a `--base-url` that turns out to be Ollama
    /// changes to its own protocol.
    fn list_models<'a>(&'a self, server: ModelServer<'a>) -> (ModelServer<'a>, Result<Listing, ModelError>) {
        let listing = server.list();
        if self.given.as_deref() == Some(server.kind) && listing.as_ref().is_ok_and(|listing| server.is_ollama(listing))
        {
            let kind = self.given_is_like.get_or_init(|| "ollama".into());
            return self.list_models(ModelServer { kind, protocol: Protocol::Ollama, ..server });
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
