//! Model providers: which there are, how each is reached, and one attempt at a request.

mod addresses;
mod concession;
mod discovery;
mod failure;
mod key_command;
mod keys;
mod models;
mod protocol;
mod server;
mod setup;
mod stream;
mod transport;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use addresses::Located;
use anyhow::{Context, Result, anyhow, bail};
use concession::Concession;
use crystal_state::catalogue::{Catalogue, Chooser, Dialect, Protocol, ProviderEntry};
use crystal_state::model::ModelId;
pub(crate) use failure::{Failure, Remedy};
use keys::{Checked, Keys};
use serde_json::Value;
use server::ModelServer;
pub use setup::{Hosted, Local};
pub(crate) use transport::{Address, Connection, HttpRequest, Timeout, Transport, successful};

use crate::Secrets;
use crate::foreign::crystal_code::{self, Route};
use crate::home::{CREDENTIALS, Home, PROVIDERS};

/// Every provider, with its address and its key. It is shared by the threads that make requests.
pub struct Providers {
    home: Home,
    providers_file: PathBuf,
    catalogue: Catalogue<'static>,
    addresses: BTreeMap<String, Checked<Located>>,
    /// The models that have a protocol and an address of their own.
    routes: BTreeMap<ModelId, (Protocol, Address)>,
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
    /// What the server of each model has turned out to need.
    concessions: Mutex<BTreeMap<ModelId, Vec<Concession>>>,
}

/// A provider needs a key, and has none.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoKey(String);

impl Providers {
    /// Reads the providers and their keys. It contacts none of them.
    pub fn open(home: &Home, base_url: Option<&str>, notes: &mut Vec<String>) -> Result<Self> {
        let file = home.file(PROVIDERS);
        let (entries, routes) = crystal_code::providers(home.path())?;
        let mut catalogue = file.check(notes, |notes| Catalogue::parse(&Value::from(entries).to_string(), notes))?;
        let route = |Route { model, endpoint }| {
            let located = addresses::locate(&model.provider, &endpoint, |variable| env::var(variable).ok());
            let address = located.map_err(|problem| anyhow!("{}: {problem}", file.path.display()))?.address;
            Ok((model, (endpoint.protocol.unwrap_or_default(), address)))
        };
        let routes = routes.into_iter().map(route).collect::<Result<_>>()?;
        let mut addresses = BTreeMap::new();
        for (name, entry) in &catalogue.providers {
            let environment = |variable: &str| {
                let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
                Some(value).filter(|value| !value.is_empty())
            };
            let located = addresses::locate(name, entry, environment);
            // A fault of the environment stops only the provider that it is for.
            let reads_environment =
                entry.base_uri_environment.is_some() || entry.base_uri.iter().any(|uri| uri.contains("{env:"));
            if let (Err(problem), false) = (&located, reads_environment) {
                bail!("{}: {problem}", file.path.display());
            }
            addresses.insert(name.clone(), located);
        }
        let mut keys = Keys::gather(home, &catalogue.providers, notes)?;

        let mut given = None;
        if let Some(url) = base_url {
            let address = Address::parse(url).with_context(|| format!("--base-url must be {}.", Address::FORM))?;
            let name = address.name();
            keys.withhold(&name);
            catalogue.providers.insert(name.clone(), ProviderEntry { requires_api_key: Some(false), ..<_>::default() });
            addresses.insert(name.clone(), Ok(Located { address, variable: None }));
            given = Some(name);
        }
        let is_plain = |located: &Checked<Located>| located.as_ref().is_ok_and(|located| located.address.is_plain());
        Ok(Self {
            home: home.clone(),
            providers_file: file.path,
            with_key: addresses.keys().filter(|name| keys.has_key(name)).cloned().collect(),
            without_tls: addresses.keys().filter(|name| is_plain(&addresses[*name])).cloned().collect(),
            catalogue,
            addresses,
            routes,
            given,
            given_is_like: OnceLock::new(),
            launched: OnceLock::new(),
            keys,
            transport: Transport::default(),
            concessions: Mutex::default(),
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
            bail!(NoKey(format!("There is no API key for {name}. Set {variable}, or add it to {}.", file.display())));
        }
        Ok(server)
    }

    /// As [`server`](Self::server), at the endpoint that serves this `model`.
    fn server_of(&self, model: &ModelId) -> Result<ModelServer<'_>> {
        let server = self.server(&model.provider)?;
        Ok(match self.routes.get(model) {
            Some((protocol, address)) => ModelServer { protocol: *protocol, address, ..server },
            None => server,
        })
    }

    fn keyless_server<'a>(&'a self, name: &'a str) -> Result<ModelServer<'a>> {
        let kind = self.chooser().kind(name);
        let Located { address, variable } = self.addresses[name].as_ref().map_err(|problem| anyhow!("{problem}"))?;
        Ok(ModelServer {
            name,
            kind,
            protocol: self.catalogue.providers[kind].protocol.unwrap_or_default(),
            dialect: self.dialect(kind, address),
            is_hosted: self.catalogue.is_hosted(kind),
            address,
            address_variable: variable.as_deref(),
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

    /// An entry of the user's that leads to a vendor's own host has that vendor's dialect under its own.
    fn dialect(&self, kind: &str, address: &Address) -> Dialect {
        let is_there = |name: &&str| {
            let located = self.addresses[*name].as_ref();
            located.is_ok_and(|located| located.variable.is_none() && located.address.name() == address.name())
        };
        let mut vendors = self.catalogue.names().filter(|name| !self.catalogue.configured.contains(*name));
        let vendor = vendors.find(|name| self.catalogue.is_hosted(name) && is_there(name));
        let [own, vendors] = [kind, vendor.unwrap_or(kind)].map(|name| self.catalogue.providers[name].dialect.clone());
        own.over(vendors)
    }
}
