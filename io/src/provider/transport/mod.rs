//! HTTP for every protocol: connections that are reused, and that an interrupt closes at once.

mod address;
mod proxy;

use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

pub use address::{Address, Root};
use ureq::http::{self, HeaderMap, Method, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, BodyReader};

use super::failure::Failure;
use crate::Cancel;

const CONNECT_TIME: Duration = Duration::from_secs(15);
/// How long an idle connection is kept: longer than most tool calls, and less than routers take to forget it.
const KEEP_TIME: Duration = Duration::from_secs(55);
/// How long the end of a body may lag behind its last event.
const CLOSING_TIME: Duration = Duration::from_millis(100);
const MAX_ERROR_BYTES: u64 = 64 << 10;

/// Closing an agent closes all its connections for good, so each request in flight has an agent to itself.
#[derive(Default)]
pub struct Transport {
    idle: Mutex<Vec<(String, Agent)>>,
}

impl Transport {
    pub fn connection(&self, address: &Address) -> Result<Connection<'_>, Failure> {
        let server = address.to_string();
        let idle = self.idle.lock().unwrap().extract_if(.., |(kept, _)| *kept == server).next();
        let agent = idle.map_or_else(|| agent(address), |(_, agent)| Ok(agent))?;
        Ok(Connection { transport: self, server, agent, cancel: Cancel::default() })
    }
}

fn agent(address: &Address) -> Result<Agent, Failure> {
    let config = Agent::config_builder()
        .proxy(proxy::choose(address, |name| env::var(name).ok())?)
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("crystal/", env!("CARGO_PKG_VERSION")))
        // A server that compresses a stream holds its events back.
        .accept_encoding("identity")
        .http_status_as_error(false)
        // A redirect would take the key and the conversation to an address that nobody chose.
        .max_redirects(0)
        .max_idle_age(KEEP_TIME)
        .timeout_connect(Some(CONNECT_TIME));
    Ok(config.build().into())
}

/// The headers and body of an answer, unless its status is an error.
pub fn successful(response: Response<Body>) -> Result<(HeaderMap, BodyReader<'static>), Failure> {
    let (head, body) = response.into_parts();
    if head.status.is_success() {
        return Ok((head.headers, body.into_reader()));
    }
    let mut text = Vec::new();
    // The status says enough if the body breaks off.
    _ = body.into_reader().take(MAX_ERROR_BYTES).read_to_end(&mut text);
    Err(Failure::reported(Some(head.status.as_u16()), &head.headers, &text))
}

/// One request to a model server or an MCP server.
pub struct HttpRequest<'a> {
    pub url: &'a str,
    pub headers: HeaderMap,
    /// A request with a body is a POST, and any other is a GET.
    pub body: Option<&'a [u8]>,
    pub timeout: Timeout,
}

/// How long to wait for an answer: between two reads of a stream, or for the whole of it.
pub enum Timeout {
    EachRead(Duration),
    InAll(Duration),
}

/// A connection to one server. It closes when dropped, unless it is released for reuse.
pub struct Connection<'a> {
    transport: &'a Transport,
    server: String,
    agent: Agent,
    cancel: Cancel,
}

impl Connection<'_> {
    pub fn closed_by(self, cancel: &Cancel) -> Self {
        let agent = self.agent.clone();
        cancel.on_cancel(|| agent.shutdown());
        Self { cancel: cancel.clone(), ..self }
    }

    /// The body of a successful answer.
    pub fn send(&self, call: HttpRequest) -> Result<BodyReader<'static>, Failure> {
        let method = if call.body.is_some() { Method::POST } else { Method::GET };
        Ok(successful(self.exchange(method, call)?)?.1)
    }

    /// The answer, whatever its status.
    pub fn exchange(&self, method: Method, call: HttpRequest) -> Result<Response<Body>, Failure> {
        let mut request = http::Request::builder().method(method).uri(call.url).body(()).map_err(ureq::Error::from)?;
        *request.headers_mut() = call.headers;
        let config = self.agent.configure_request(request);
        let request = match call.timeout {
            Timeout::EachRead(time) => config.timeout_per_read(Some(time)).timeout_per_write(Some(time)).build(),
            Timeout::InAll(time) => config.timeout_global(Some(time)).build(),
        };
        Ok(match call.body {
            Some(body) => self.agent.run(request.map(|()| body)),
            None => self.agent.run(request),
        }?)
    }

    pub fn release(self) {
        self.cancel.on_cancel(|| ());
        if !self.cancel.is_cancelled() {
            self.transport.idle.lock().unwrap().push((self.server, self.agent));
        }
    }

    /// Only a body that is read to its end frees its connection, and some servers never end theirs.
    pub fn release_after(self, mut rest: BodyReader<'static>) {
        let (done, drained) = mpsc::sync_channel(1);
        _ = thread::Builder::new().spawn(move || done.send(io::copy(&mut rest, &mut io::sink()).is_ok()));
        if drained.recv_timeout(CLOSING_TIME) == Ok(true) { self.release() } else { self.agent.shutdown() }
    }
}
