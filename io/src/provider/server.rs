//! One provider, ready to be called.

use std::io::Read;
use std::time::Duration;

use crystal_state::catalogue::{Dialect, Protocol};
use crystal_state::request::{ErrorKind, ModelError};
use crystal_state::text::preview;
use serde_json::Value;
use ureq::http::header::CONTENT_TYPE;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::failure::{Failure, Remedy};
use super::keys::{Key, KeySource};
use super::protocol::{self, BEARER, Wire};
use super::transport::{Address, HttpRequest, Timeout, Transport};
use crate::{Cancel, Secrets};

const LOOKUP_TIME: Duration = Duration::from_secs(10);
const MAX_LOOKUP_BYTES: u64 = 16 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 1_000;

/// One provider, with all that is needed to call it. It is made anew for each request.
#[derive(Clone)]
pub struct ModelServer<'a> {
    pub name: &'a str,
    /// The provider of the catalogue whose models it has.
    pub kind: &'a str,
    pub protocol: Protocol,
    pub dialect: Dialect,
    /// It has a vendor's models, which the catalogue lists.
    pub is_hosted: bool,
    pub address: &'a Address,
    /// The variable that gave the address, if one did.
    pub address_variable: Option<&'a str>,
    pub key: Option<KeySource>,
    /// Where a key could be put, if it has none.
    pub key_variable: String,
    pub headers: HeaderMap,
    pub idle_seconds: Option<f64>,
    pub secrets: &'a Secrets,
    pub transport: &'a Transport,
}

impl ModelServer<'_> {
    pub fn wire(&self) -> &'static Wire {
        protocol::wire(self.protocol)
    }

    pub fn url(&self, path: &str) -> String {
        self.address.url(self.wire().root, path)
    }

    /// How long it may stay silent. A local server says nothing while it reads a long prompt.
    pub fn idle_time(&self) -> Duration {
        Duration::from_secs_f64(self.idle_seconds.unwrap_or(if self.address.is_plain() { 900.0 } else { 300.0 }))
    }

    /// The protocol's headers and the key, under those that the user has set.
    pub fn all_headers(&self, key: Option<&Key>, extra: &[(&str, &str)]) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let mut insert = |name: &str, value: &str, is_secret| {
            if let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
                value.set_sensitive(is_secret);
                headers.insert(name, value);
            }
        };
        self.wire().headers.iter().chain(extra).for_each(|(name, value)| insert(name, value, false));
        if let Some(key) = key {
            match self.dialect.key_header.as_deref().unwrap_or(self.wire().key_header) {
                name if key.is_token || name.eq_ignore_ascii_case(BEARER) => {
                    insert(BEARER, &format!("Bearer {}", key.value), true);
                }
                name => insert(name, &key.value, true),
            }
        }
        headers.extend(self.headers.clone());
        headers
    }

    /// Makes an `attempt` with the key. If a command printed that and the server refuses it, tries a new one.
    pub fn with_key<T>(
        &self,
        cancel: &Cancel,
        mut attempt: impl FnMut(Option<&Key>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let command = match &self.key {
            None => return attempt(None),
            Some(KeySource::Given(key)) => return attempt(Some(key)),
            Some(KeySource::Command(command)) => command,
        };
        let key = command.key(None, self.secrets, cancel)?;
        match attempt(Some(&key)) {
            Err(failure) if failure.remedy == Remedy::Key => {
                attempt(Some(&command.key(Some(&key), self.secrets, cancel)?))
            }
            result => result,
        }
    }

    /// A small JSON answer, to a GET or to a POST of `body`.
    pub fn fetch(&self, url: &str, body: Option<&Value>) -> Result<Value, Failure> {
        self.with_key(&Cancel::default(), |key| {
            let body = body.map(Value::to_string);
            let (headers, timeout) = (self.all_headers(key, &[]), Timeout::InAll(LOOKUP_TIME));
            let connection = self.transport.connection(self.address)?;
            let reply =
                connection.send(HttpRequest { url, headers, body: body.as_ref().map(String::as_bytes), timeout })?;
            let mut bytes = Vec::new();
            reply.take(MAX_LOOKUP_BYTES).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
            connection.release();
            serde_json::from_slice(&bytes).map_err(|_| Failure::foreign(&bytes))
        })
    }

    /// What the server answers at `path`. Some vendors list no models, which is no fault, as the catalogue has them.
    pub fn look_up(&self, path: &str) -> Result<Value, ModelError> {
        match self.fetch(&self.url(path), None) {
            Err(failure) if self.is_hosted && failure.remedy == Remedy::Model => Ok(Value::Null),
            result => result.map_err(|failure| self.explain(failure)),
        }
    }

    /// A failure as the user reads it: who said what, and the next step.
    pub fn explain(&self, failure: Failure) -> ModelError {
        let address =
            self.address_variable.map_or(self.address.to_string(), |name| format!("{} ({name})", self.address));
        let remedy = match (failure.remedy, &self.key) {
            (Remedy::None, _) => String::new(),
            (Remedy::Key, Some(key)) => format!(" Check the key in {}.", key.place()),
            (Remedy::Key, None) => format!(" Set {} to your key.", self.key_variable),
            (Remedy::Billing, _) => " Add credit or raise the limit, or choose another provider.".into(),
            (Remedy::Model, _) => {
                format!(" Check the model's name (`crystal models`) and the address, {address}.")
            }
            (Remedy::Address, _) => format!(" Check the address, {address}, and the protocol."),
            (Remedy::Reach, _) => format!(" Check that {address} is up and can be reached."),
            (Remedy::Certificate, _) => {
                " If it uses a private authority, name its certificate in SSL_CERT_FILE.".into()
            }
        };
        // A key that is only being checked is not among the secrets yet.
        let own_key = match &self.key {
            Some(KeySource::Given(key)) => Secrets::new(vec![key.value.clone()], Vec::new()),
            _ => Secrets::default(),
        };
        let said = preview(&own_key.mask(&self.secrets.mask(&failure.message)), MAX_MESSAGE_CHARACTERS);
        let stop = if said.ends_with(['.', '!', '?', '…', '。']) { "" } else { "." };
        ModelError { kind: failure.kind, message: format!("{}: {said}{stop}{remedy}", self.name) }
    }
}

/// A fault in the set-up, met only when a request is made.
pub fn unusable(error: &anyhow::Error) -> ModelError {
    ModelError { kind: ErrorKind::Refused, message: format!("{error:#}") }
}
