//! One connection to a server, in whichever revision of the protocol it speaks.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Sender;
use serde_json::{Value, json};

use super::{Definition, Endpoint, http, stdio};
use crate::jsonrpc::{Answer, Error, Message, Peer};
use crate::{Cancel, Secrets};

/// The last revision with a handshake, in which a server may name an older one.
const GREETING_REVISION: &str = "2025-11-25";
/// The stateless revision has no handshake, so each request names its revision under this key.
const STATELESS_REVISION: &str = "2026-07-28";
pub const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CANCELLED: &str = "notifications/cancelled";
const MOST_PAGES: usize = 500;
const MOST_TOOLS: usize = 5_000;

/// Carries messages to a server, over a pipe or over HTTP.
pub struct Link {
    pub peer: Arc<Peer>,
    /// Ends the process or the session. It may be called twice.
    pub close: Box<dyn Fn() + Send + Sync>,
}

/// An open connection to one server. Dropping it closes the connection.
pub struct Client {
    link: Link,
    timeout: Duration,
    is_stateless: bool,
    pub instructions: String,
}

impl Client {
    /// `stale` is told whenever the server's tools change.
    pub fn connect(
        definition: &Definition,
        secrets: &Secrets,
        stale: Sender<()>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let link = match &definition.endpoint {
            Endpoint::Command { words, variables } => stdio::open(words, variables, &definition.folder, secrets, stale),
            Endpoint::Http { url, headers } => http::open(url, headers, definition.timeout, stale),
        };
        let link = link.map_err(|error| Error::new(Error::CLOSED, format!("{error:#}")))?;
        let mut client = Self { link, timeout: definition.timeout, is_stateless: false, instructions: String::new() };
        client.instructions = client.greet(cancel)?["instructions"].as_str().unwrap_or_default().into();
        Ok(client)
    }

    /// The handshake goes first, as an old server may hang or die on a request that it does not know.
    fn greet(&mut self, cancel: &Cancel) -> Answer {
        let greeting = json!({"protocolVersion": GREETING_REVISION, "capabilities": {}, "clientInfo": crystal()});
        match self.request("initialize", greeting, cancel) {
            Ok(welcome) => {
                // If this is lost, the next request says why.
                let _ = self.link.peer.notify("notifications/initialized", Value::Null);
                Ok(welcome)
            }
            Err(error) if error.code == Error::CLOSED => Err(error),
            Err(error) => {
                self.is_stateless = true;
                self.request("server/discover", json!({}), cancel).or(Err(error))
            }
        }
    }

    pub fn tools(&self, cancel: &Cancel) -> Result<Vec<Value>, Error> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_PAGES {
            let page = match self.request("tools/list", params, cancel) {
                // This server has only prompts or resources.
                Err(error) if error.code == Error::METHOD_NOT_FOUND => return Ok(tools),
                page => page?,
            };
            let listed =
                page["tools"].as_array().ok_or(Error::new(Error::INTERNAL, "its list of tools is not a list"))?;
            tools.extend_from_slice(listed);
            match page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
                _ if tools.len() > MOST_TOOLS => break,
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return Ok(tools),
            }
        }
        Err(Error::new(Error::INTERNAL, format!("it lists more than {MOST_TOOLS} tools or {MOST_PAGES} pages of them")))
    }

    /// Blocks until the answer, the timeout or the cancel.
    pub fn request(&self, method: &str, mut params: Value, cancel: &Cancel) -> Answer {
        if self.is_stateless {
            params["_meta"] = json!({
                REVISION_KEY: STATELESS_REVISION,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": crystal(),
            });
        }
        let (peer, (sender, answers)) = (&self.link.peer, crossbeam_channel::bounded(1));
        let interrupter = sender.clone();
        let id = peer.request(method, params, move |answer| drop(sender.try_send(Some(answer))));
        cancel.on_cancel(move || drop(interrupter.try_send(None)));
        answers.recv_timeout(self.timeout).ok().flatten().unwrap_or_else(|| {
            let reason = format!("it did not answer {method} within its timeoutSeconds, {}", self.timeout.as_secs());
            let error = Error::new(Error::CLOSED, reason);
            peer.settle(id, Err(error.clone()));
            let _ = peer.notify(CANCELLED, json!({"requestId": id}));
            Err(error)
        })
    }

    pub fn is_open(&self) -> bool {
        !self.link.peer.is_closed()
    }

    pub fn close(&self) {
        self.link.peer.close("it was stopped");
        (self.link.close)();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

fn crystal() -> Value {
    json!({"name": "crystal", "version": env!("CARGO_PKG_VERSION")})
}

/// Deals with whatever a server sends. Crystal declares no capabilities, so there is little to serve.
pub fn hear(peer: &Peer, message: Message, stale: &Sender<()>) {
    let Some(call) = peer.receive(message) else { return };
    match (call.id, call.method.as_str()) {
        (Some(id), "ping") => drop(peer.respond(id, Ok(json!({})))),
        (Some(id), method) => drop(peer.respond(id, Err(Error::method_not_found(method)))),
        (None, "notifications/tools/list_changed") => drop(stale.try_send(())),
        (None, _) => {}
    }
}
