//! One provider, ready to be called.

use std::io::Read;
use std::time::Duration;

use crystal_state::catalogue::Protocol;
use crystal_state::request::{ErrorKind, ModelError};
use crystal_state::text::preview;
use serde_json::Value;
use ureq::http::header::CONTENT_TYPE;
use ureq::http::{HeaderMap, HeaderValue};

use super::failure::{Failure, Remedy};
use super::keys::Key;
use super::protocol::{self, Wire};
use super::transport::{Address, HttpRequest, Patience, Transport};
use crate::Secrets;

const LOOKUP_TIME: Duration = Duration::from_secs(10);
const MAX_LOOKUP_BYTES: u64 = 16 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 1_000;

/// One provider, with all that is needed to call it. It is made anew for each request.
pub struct ModelServer<'a> {
    pub name: &'a str,
    /// The provider of the catalogue whose models it has.
    pub kind: &'a str,
    pub protocol: Protocol,
    pub address: &'a Address,
    pub key: Option<Key>,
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

    pub fn is_openrouter(&self) -> bool {
        self.kind == "openrouter" || self.address.host() == "openrouter.ai"
    }

    pub fn url(&self, path: &str) -> String {
        self.address.url(self.wire().root, path)
    }

    /// How long it may stay silent. A local server says nothing while it reads a long prompt.
    pub fn idle_time(&self) -> Duration {
        Duration::from_secs_f64(self.idle_seconds.unwrap_or(if self.address.is_plain() { 900.0 } else { 300.0 }))
    }

    /// The protocol's headers and the key, under those that the user has set.
    pub fn all_headers(&self, extra: &[(&'static str, &'static str)]) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in self.wire().headers.iter().chain(extra) {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        let (name, scheme) = self.wire().key_header;
        if let Some(mut value) =
            self.key.as_ref().and_then(|key| HeaderValue::try_from([scheme, &key.value].concat()).ok())
        {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        headers.extend(self.headers.clone());
        headers
    }

    /// A small JSON answer, to a GET or to a POST of `body`.
    pub fn fetch(&self, url: &str, body: Option<&Value>) -> Result<Value, ModelError> {
        let fetch = || {
            let body = body.map(Value::to_string);
            let (headers, patience) = (self.all_headers(&[]), Patience::InAll(LOOKUP_TIME));
            let connection = self.transport.connection(self.address)?;
            let reply =
                connection.send(HttpRequest { url, headers, body: body.as_ref().map(String::as_bytes), patience })?;
            let mut bytes = Vec::new();
            reply.take(MAX_LOOKUP_BYTES).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
            connection.release();
            serde_json::from_slice(&bytes).map_err(|_| Failure::foreign(&bytes))
        };
        fetch().map_err(|failure| self.explain(failure))
    }

    /// A failure as the user reads it: who said what, and the next step.
    pub fn explain(&self, failure: Failure) -> ModelError {
        let remedy = match (failure.remedy, &self.key) {
            (Remedy::None, _) => String::new(),
            (Remedy::Key, Some(key)) => format!(" Check the key in {}.", key.source),
            (Remedy::Key, None) => format!(" Set {} to your key.", self.key_variable),
            (Remedy::Billing, _) => " Add credit or raise the limit, or choose another provider.".into(),
            (Remedy::Model, _) => {
                format!(" Check the model's name (`crystal models`) and the address, {}.", self.address)
            }
            (Remedy::Address, _) => format!(" Check the address, {}, and the protocol.", self.address),
            (Remedy::Reach, _) => format!(" Check that {} is up and can be reached.", self.address),
            (Remedy::Certificate, _) => {
                " If it uses a private authority, name its certificate in SSL_CERT_FILE.".into()
            }
        };
        let own_key = Secrets::new(self.key.iter().map(|key| key.value.clone()).collect(), Vec::new());
        let said = preview(&own_key.mask(&self.secrets.mask(&failure.message)), MAX_MESSAGE_CHARACTERS);
        let stop = if said.ends_with(['.', '!', '?', '…', '。']) { "" } else { "." };
        ModelError { kind: failure.kind, message: format!("{}: {said}{stop}{remedy}", self.name) }
    }
}

/// A fault in the set-up, met only when a request is made.
pub fn unusable(error: &anyhow::Error) -> ModelError {
    ModelError { kind: ErrorKind::Refused, message: format!("{error:#}") }
}
