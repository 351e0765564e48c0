//! Model providers: which there are, how each is reached, and one attempt at a request.

mod choice;
mod discovery;
mod failure;
mod keys;
mod protocol;
mod server;
mod setup;
mod stream;
mod transport;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
pub use choice::NothingConfigured;
use crystal_state::catalogue::{Catalogue, ProviderEntry};
use crystal_state::text::nearest;
pub(crate) use failure::{Failure, Remedy};
use keys::Keys;
use server::ModelServer;
pub use setup::{Hosted, Local};
pub(crate) use transport::{Address, HttpRequest, Patience, Transport, successful};

use crate::Secrets;
use crate::home::{CREDENTIALS, Home, PROVIDERS};

pub struct Providers {
    home: Home,
    catalogue: Catalogue<'static>,
    addresses: BTreeMap<String, Address>,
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
        let (given_is_like, launched, transport) = Default::default();
        Ok(Self { home: home.clone(), catalogue, addresses, given, given_is_like, launched, keys, transport })
    }

    pub fn secrets(&self) -> Secrets {
        self.keys.secrets.clone()
    }

    /// The catalogue's spelling of a provider's name.
    fn known(&self, provider: &str) -> Result<&str> {
        let names = || self.catalogue.providers.keys().map(String::as_str);
        names().find(|name| name.eq_ignore_ascii_case(provider)).ok_or_else(|| {
            anyhow!(
                "There is no provider `{provider}`; did you mean `{}`? Choose one of {}, or add it to {}.",
                nearest(provider, names()).unwrap_or_default(),
                names().collect::<Vec<_>>().join(", "),
                self.home.file(PROVIDERS).path.display(),
            )
        })
    }

    /// The provider whose protocol and models this one has: itself, unless it is a `--base-url`.
    fn kind<'a>(&'a self, provider: &'a str) -> &'a str {
        self.given_is_like.get().filter(|_| self.given.as_deref() == Some(provider)).map_or(provider, String::as_str)
    }

    /// Unless the entry says, a vendor does, and a server without TLS or with headers of its own does not.
    fn requires_key(&self, provider: &str) -> bool {
        let entry = &self.catalogue.providers[provider];
        let names_key = entry.api_key.is_some() || entry.api_key_environment.is_some();
        let is_remote = self.catalogue.is_hosted(provider) || !self.addresses[provider].is_plain();
        entry.requires_api_key.unwrap_or(names_key || is_remote && entry.headers.is_empty())
    }

    /// A provider that is ready to be called.
    fn server(&self, provider: &str) -> Result<ModelServer<'_>> {
        let name = self.known(provider)?;
        let mut server = self.keyless_server(name)?;
        server.key = self.keys.key(name, self.launched.get().is_some_and(|launched| launched == name))?;
        if server.key.is_none() && self.requires_key(name) {
            let variable = keys::variable(name, &self.catalogue.providers[name]);
            let file = self.home.file(CREDENTIALS).path;
            bail!("There is no API key for {name}. Set {variable}, or add it to {}.", file.display());
        }
        Ok(server)
    }

    fn keyless_server<'a>(&'a self, name: &'a str) -> Result<ModelServer<'a>> {
        let kind = self.kind(name);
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
