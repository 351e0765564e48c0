//! The few kinds of request that signing in needs.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use crystal_state::text::preview;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method};

use crate::provider::{Address, HttpRequest, Timeout, Transport};

const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_ANSWER: u64 = 1 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Fails unless `url` may be used to sign in to `server`. A server elsewhere cannot send Crystal to this machine.
pub fn check(url: &str, server: &str) -> Result<Address> {
    let address = Address::parse(url).context("it names an address for signing in that is not http:// or https://")?;
    let is_local = Address::parse(server).is_some_and(|server| server.is_loopback());
    let is_safe = if address.is_loopback() { is_local } else { !address.is_plain() };
    ensure!(is_safe, "signing in needs https:// on another machine, which {address} is not");
    Ok(address)
}

/// The JSON that `url` answers with, on behalf of `server`. With a `body`, the request is a POST.
pub fn request(url: &str, server: &str, headers: &[(&'static str, &str)], body: Option<&str>) -> Result<Value> {
    let (address, transport) = (check(url, server)?, Transport::default());
    let mut all = HeaderMap::new();
    for (name, value) in [("accept", "application/json")].iter().chain(headers) {
        all.insert(HeaderName::from_static(name), HeaderValue::try_from(*value)?);
    }
    let method = if body.is_some() { Method::POST } else { Method::GET };
    let call = HttpRequest { url, headers: all, body: body.map(str::as_bytes), timeout: Timeout::InAll(PATIENCE) };
    let response = transport.connection(&address).and_then(|connection| connection.exchange(method, call));
    let (head, body) =
        response.map_err(|failure| anyhow!("{address} cannot be reached: {}", failure.message))?.into_parts();
    let mut bytes = Vec::new();
    body.into_reader().take(LONGEST_ANSWER + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LONGEST_ANSWER, "{address} answers with over {} MiB", LONGEST_ANSWER >> 20);
    let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if !head.status.is_success() || !answer.is_object() {
        let reason = answer["error_description"].as_str().or(answer["error"].as_str()).unwrap_or("no JSON");
        bail!("{address} answers {} with {}", head.status.as_u16(), preview(reason, 200));
    }
    Ok(answer)
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A query, or the body of a form.
pub fn form(fields: &[(&str, &str)]) -> String {
    fields.iter().map(|(name, value)| format!("{name}={}", escaped(value))).collect::<Vec<_>>().join("&")
}
