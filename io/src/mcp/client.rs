//! One connection to a server, in whichever revision of the protocol it speaks.

use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::definition::{Definition, Endpoint};
use super::oauth::Tokens;
use super::{http, stdio};
use crate::home::Home;
use crate::jsonrpc::{Answer, Error, Message, Peer};
use crate::{Cancel, Secrets};

/// The last revision with a handshake, in which a server may name an older one.
const HANDSHAKE_REVISION: &str = "2025-11-25";
/// The stateless revision has no handshake, so each request names its revision under this key.
const STATELESS_REVISION: &str = "2026-07-28";
pub const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
const MOST_PAGES: usize = 500;
const MOST_LISTED: usize = 5_000;
/// How often one request may be sent again with what the user has filled in.
const MOST_INPUT_ROUNDS: usize = 16;
const ELICITATION: &str = "elicitation/create";

/// Carries messages to a server, over a pipe or over HTTP.
pub struct Link {
    pub peer: Arc<Peer>,
    /// Ends the process or the session. It may be called twice.
    pub close: Box<dyn Fn() + Send + Sync>,
}

/// An open connection to one server. Dropping it closes the connection.
pub struct Client {
    link: Link,
    listener: Arc<Listener>,
    timeout: Duration,
    is_stateless: bool,
    /// What the server said of itself: its `instructions` and its `capabilities`.
    pub server_info: Value,
}

/// Who waits for the answer to a request.
#[derive(Clone, Copy)]
pub struct Waiter<'a> {
    pub cancel: &'a Cancel,
    /// Gives the result of an elicitation, if there is a user to ask.
    pub elicit: Option<&'a dyn Fn(&Value) -> Value>,
}

impl<'a> From<&'a Cancel> for Waiter<'a> {
    fn from(cancel: &'a Cancel) -> Self {
        Self { cancel, elicit: None }
    }
}

/// Deals with whatever a server sends.
pub struct Listener {
    /// It is told whenever the server's tools or prompts change.
    stale: SyncSender<()>,
    /// The requests in flight that can ask the user, the newest last.
    askers: Mutex<Vec<Arc<Sender<Wakeup>>>>,
}

/// What wakes a request that waits.
enum Wakeup {
    Answer(Answer),
    Cancel,
    Elicitation { id: Value, params: Value },
}

impl Client {
    /// `stale` is told whenever the server's tools or prompts change.
    pub fn connect(
        definition: &Definition,
        home: &Home,
        secrets: &Secrets,
        stale: SyncSender<()>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let listener = Arc::new(Listener { stale, askers: Mutex::default() });
        let link = match &definition.endpoint {
            Endpoint::Command { words, variables } => {
                stdio::open(words, variables, &definition.folder, secrets, listener.clone())
            }
            Endpoint::Http { url, headers } => {
                http::open(url, headers, Tokens::new(home, secrets, url), listener.clone())
            }
        };
        let link = link.map_err(|error| Error::new(Error::CLOSED, format!("{error:#}")))?;
        let mut client =
            Self { link, listener, timeout: definition.timeout, is_stateless: false, server_info: Value::Null };
        client.server_info = client.handshake(cancel.into())?;
        Ok(client)
    }

    /// The handshake goes first, as an old server may hang or die on a request that it does not know.
    fn handshake(&mut self, waiter: Waiter) -> Answer {
        match self.request("initialize", handshake_params(), waiter) {
            Ok(server_info) => {
                // If this is lost, the next request says why.
                let _ = self.link.peer.notify(INITIALIZED, Value::Null);
                Ok(server_info)
            }
            Err(error) if [Error::CLOSED, http::UNAUTHORIZED].contains(&error.code) => Err(error),
            Err(error) => {
                self.is_stateless = true;
                self.request("server/discover", json!({}), waiter).or(Err(error))
            }
        }
    }

    /// Whether the server says that it has `prompts`, or `resources`.
    pub fn has(&self, capability: &str) -> bool {
        self.server_info["capabilities"][capability].is_object()
    }

    /// The items under `key` on all the pages of a list. A server that does not know the `method` has none.
    pub fn list(&self, method: &str, key: &str, waiter: Waiter) -> Result<Vec<Value>, Error> {
        let (mut items, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_PAGES {
            let page = match self.request(method, params, waiter) {
                Err(error) if error.code == Error::METHOD_NOT_FOUND => return Ok(items),
                page => page?,
            };
            let listed = page[key].as_array();
            items.extend_from_slice(
                listed.ok_or(Error::new(Error::INTERNAL, format!("its list of {key} is not a list")))?,
            );
            match page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
                _ if items.len() > MOST_LISTED => break,
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return Ok(items),
            }
        }
        Err(Error::new(
            Error::INTERNAL,
            format!("it lists more than {MOST_LISTED} {key} or {MOST_PAGES} pages of them"),
        ))
    }

    /// Blocks until the answer, the timeout or the cancel.
    pub fn request(&self, method: &str, mut params: Value, waiter: Waiter) -> Answer {
        if self.is_stateless {
            params["_meta"] = json!({
                REVISION_KEY: STATELESS_REVISION,
                "io.modelcontextprotocol/clientCapabilities": capabilities(),
                "io.modelcontextprotocol/clientInfo": crystal(),
            });
        }
        for _ in 0..MOST_INPUT_ROUNDS {
            let result = self.exchange(method, params.clone(), waiter)?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            // In the stateless revision a server asks by ending the request, which is then sent again with the answers.
            let mut responses = Map::new();
            for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
                let elicit =
                    waiter.elicit.filter(|_| request["method"] == ELICITATION && !waiter.cancel.is_cancelled());
                let elicit = elicit.ok_or(Error::new(Error::INTERNAL, "it wants input that Crystal cannot give"))?;
                responses.insert(key.clone(), elicit(&request["params"]));
            }
            params["inputResponses"] = responses.into();
            result.get("requestState").inspect(|state| params["requestState"] = Value::clone(state));
        }
        Err(Error::new(Error::INTERNAL, format!("it still wants input after {MOST_INPUT_ROUNDS} rounds")))
    }

    fn exchange(&self, method: &str, params: Value, waiter: Waiter) -> Answer {
        let (peer, (sender, wakeups)) = (&self.link.peer, mpsc::channel());
        let sender = Arc::new(sender);
        self.listener.askers.lock().unwrap().extend(waiter.elicit.map(|_| sender.clone()));
        let answers = sender.clone();
        let id = peer.request(method, params, move |answer| drop(answers.send(Wakeup::Answer(answer))));
        // The time that the user takes to reply is not the server's.
        let answer = loop {
            let interrupter = sender.clone();
            waiter.cancel.on_cancel(move || drop(interrupter.send(Wakeup::Cancel)));
            match (wakeups.recv_timeout(self.timeout), waiter.elicit) {
                (Ok(Wakeup::Answer(answer)), _) => break Some(answer),
                (Ok(Wakeup::Elicitation { id, params }), Some(elicit)) => drop(peer.respond(id, Ok(elicit(&params)))),
                _ => break None,
            }
        };
        self.listener.askers.lock().unwrap().retain(|asker| !Arc::ptr_eq(asker, &sender));
        answer.unwrap_or_else(|| {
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

fn capabilities() -> Value {
    json!({"elicitation": {"form": {}}})
}

fn handshake_params() -> Value {
    json!({"protocolVersion": HANDSHAKE_REVISION, "capabilities": capabilities(), "clientInfo": crystal()})
}

impl Listener {
    pub fn handle(&self, peer: &Peer, message: Message) {
        let Some(call) = peer.receive(message) else { return };
        match (call.id, call.method.as_str()) {
            (Some(id), "ping") => drop(peer.respond(id, Ok(json!({})))),
            (Some(id), ELICITATION) => match self.askers.lock().unwrap().last().cloned() {
                Some(asker) => drop(asker.send(Wakeup::Elicitation { id, params: call.params })),
                None => drop(peer.respond(id, Ok(json!({"action": "cancel"})))),
            },
            (Some(id), method) => drop(peer.respond(id, Err(Error::method_not_found(method)))),
            (None, "notifications/tools/list_changed" | "notifications/prompts/list_changed") => {
                _ = self.stale.try_send(())
            }
            (None, _) => {}
        }
    }
}
