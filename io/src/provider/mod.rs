//! Model providers: which there are, how each is reached, and one attempt at a request.

mod discovery;
mod failure;
mod keys;
mod models;
mod protocol;
mod server;
mod setup;
mod stream;
mod transport;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use crystal_state::catalogue::{Catalogue, Chooser, ProviderEntry};
pub(crate) use failure::{Failure, Remedy};
use keys::Keys;
use server::ModelServer;
pub use setup::{Hosted, Local};
pub(crate) use transport::{Address, HttpRequest, Patience, Transport, successful};

use crate::Secrets;
use crate::home::{CREDENTIALS, Home, PROVIDERS};

/// Every provider, with its address and its key. It is shared by the threads that make requests.
pub struct Providers {
    home: Home,
    providers_file: PathBuf,
    catalogue: Catalogue<'static>,
    addresses: BTreeMap<String, Address>,
    with_key: BTreeSet<String>,
    without_tls: BTreeSet<String>,
    /// The name of the provider that `--base-url` makes: its host and port.
    given: Option<String>,
    /// The provider whose protocol and models that one borrows, if any.
    given_is_like: OnceLock<String>,
    /// The one provider that `CRYSTAL_API_KEY` serves.
    launched: OnceLock<String>,
    keys: Keys,
    transport: Transport,
}

impl Providers {
    /// Reads the providers and their keys. It contacts none of them.
    pub fn open(home: &Home, base_url: Option<&str>, notes: &mut Vec<String>) -> Result<Self> {
        let file = home.file(PROVIDERS);
        let mut catalogue = file.parse(notes, Catalogue::parse)?;
        let mut addresses = BTreeMap::new();
        for (name, entry) in &catalogue.providers {
            let address = Address::parse(entry.base_uri.as_deref().unwrap_or_default())
                .with_context(|| format!("{}: `{name}.baseUri` must be {}.", file.path.display(), Address::FORM))?;
            addresses.insert(name.clone(), address);
        }
        let mut keys = Keys::gather(home, &catalogue.providers, notes)?;

        let mut given = None;
        if let Some(url) = base_url {
            let address = Address::parse(url).with_context(|| format!("--base-url must be {}.", Address::FORM))?;
            let name = address.name();
            keys.withhold(&name);
            catalogue.providers.insert(name.clone(), ProviderEntry { requires_api_key: Some(false), ..<_>::default() });
            addresses.insert(name.clone(), address);
            given = Some(name);
        }
        Ok(Self {
            home: home.clone(),
            providers_file: file.path,
            with_key: addresses.keys().filter(|name| keys.has_key(name)).cloned().collect(),
            without_tls: addresses.keys().filter(|name| addresses[*name].is_plain()).cloned().collect(),
            catalogue,
            addresses,
            given,
            given_is_like: OnceLock::new(),
            launched: OnceLock::new(),
            keys,
            transport: Transport::default(),
        })
    }

    pub fn secrets(&self) -> Secrets {
        self.keys.secrets.clone()
    }

    fn chooser(&self) -> Chooser<'_> {
        Chooser {
            catalogue: &self.catalogue,
            with_key: &self.with_key,
            without_tls: &self.without_tls,
            given: self.given.as_deref(),
            given_is_like: self.given_is_like.get().map(String::as_str),
            providers_file: &self.providers_file,
        }
    }

    /// The catalogue's spelling of a provider's name.
    fn known(&self, provider: &str) -> Result<&str> {
        Ok(self.chooser().known(provider)?)
    }

    /// A provider that is ready to be called.
    fn server(&self, provider: &str) -> Result<ModelServer<'_>> {
        let name = self.known(provider)?;
        let mut server = self.keyless_server(name)?;
        server.key = self.keys.key(name, self.launched.get().is_some_and(|launched| launched == name))?;
        if server.key.is_none() && self.chooser().requires_key(name) {
            let variable = keys::variable(name, &self.catalogue.providers[name]);
            let file = self.home.file(CREDENTIALS).path;
            bail!("There is no API key for {name}. Set {variable}, or add it to {}.", file.display());
        }
        Ok(server)
    }

    fn keyless_server<'a>(&'a self, name: &'a str) -> Result<ModelServer<'a>> {
        let kind = self.chooser().kind(name);
        Ok(ModelServer {
            name,
            kind,
            protocol: self.catalogue.providers[kind].protocol.unwrap_or_default(),
            address: &self.addresses[name],
            key: None,
            key_variable: match self.given.as_deref() == Some(name) {
                true => keys::LAUNCH_VARIABLE.into(),
                false => keys::variable(name, &self.catalogue.providers[name]),
            },
            headers: self.keys.headers(name)?,
            idle_seconds: self.catalogue.providers[name].idle_timeout_seconds,
            secrets: &self.keys.secrets,
            transport: &self.transport,
        })
    }
}
