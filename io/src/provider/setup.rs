//! What the first run needs. The next `Providers::open` sees whatever is saved here.

use std::thread;

use anyhow::{Context, Result, anyhow};
use crystal_state::model::{Model, ModelId};
use crystal_state::settings::Edit;

use super::Providers;
use super::keys::{self, Key, KeySource};
use super::server::ModelServer;
use crate::file::private;
use crate::home::CREDENTIALS;

/// A vendor's service, which needs a key.
#[derive(Clone, Debug, PartialEq)]
pub struct Hosted {
    pub title: String,
    /// Its usual model.
    pub model: ModelId,
    /// The variable that could hold its key instead.
    pub variable: String,
}

/// A server that is running on this machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub title: String,
    pub models: Vec<Model>,
}

impl Providers {
    /// The vendors for which a key is all that is missing.
    pub fn hosted(&self) -> Vec<Hosted> {
        let hosted =
            self.catalogue.names().filter(|name| self.catalogue.is_hosted(name) && self.addresses[*name].is_ok());
        let offer = hosted.filter_map(|name| {
            let entry = &self.catalogue.providers[name];
            let model = ModelId { provider: name.into(), name: entry.default_model.clone()? };
            Some(Hosted { title: self.title(name), model, variable: keys::variable(name, entry) })
        });
        offer.collect()
    }

    /// Asks the provider whether it accepts `key`, which costs nothing. It blocks for some seconds at most.
    pub fn check_key(&self, provider: &str, key: &str) -> Result<()> {
        let mut server = self.keyless_server(self.known(provider)?)?;
        server.key = Some(KeySource::Given(Key::new(key, "the text you entered").map_err(|problem| anyhow!(problem))?));
        ask_about_key(&server)
    }

    /// As [`check_key`](Self::check_key), for the key that a session would use.
    pub fn try_key(&self, provider: &str) -> Result<()> {
        ask_about_key(&self.server(provider)?)
    }

    /// Saves a key in a file that only its owner can read.
    pub fn save_key(&self, provider: &str, key: &str) -> Result<()> {
        let file = self.home.file(CREDENTIALS);
        if file.path.exists() {
            private::restrict(&file.path).with_context(|| format!("Cannot make {} private", file.path.display()))?;
        }
        file.edit(&Edit::set(&[self.known(provider)?, "apiKey"], key.trim()))
    }

    /// Tries the usual ports of local servers. It blocks for some seconds at most.
    pub fn find_local(&self) -> Vec<Local> {
        let local = self.addresses.iter().filter(|(name, located)| {
            let is_near = located.as_ref().is_ok_and(|it| it.address.is_loopback() || it.variable.is_some());
            is_near && !self.catalogue.is_hosted(name)
        });
        let ask = |name: &str| {
            let models = self.served(name).ok().filter(|models| !models.is_empty())?;
            Some(Local { title: self.title(name), models })
        };
        thread::scope(|scope| {
            let asked: Vec<_> = local.map(|(name, _)| scope.spawn(|| ask(name))).collect();
            asked.into_iter().filter_map(|answer| answer.join().ok()?).collect()
        })
    }

    /// Makes `model` the one that later launches start with.
    pub fn save_choice(&self, model: &ModelId) -> Result<()> {
        self.home.save_setting(&Edit::set(&["provider"], model.provider.as_str()))?;
        self.home.save_setting(&Edit::set(&["model"], model.name.as_str()))
    }

    fn title(&self, provider: &str) -> String {
        self.catalogue.providers[provider].title.clone().unwrap_or_else(|| provider.into())
    }
}

fn ask_about_key(server: &ModelServer) -> Result<()> {
    server.look_up(server.dialect.key_check.as_deref().unwrap_or(server.wire().listing))?;
    Ok(())
}
