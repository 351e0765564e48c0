//! A server at a URL: each message is a POST, answered by one message or by a stream of them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use sse_core::{SseDecoder, SseEvent};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};

use super::client::{CANCELLED, Link, REVISION_KEY, hear};
use crate::Cancel;
use crate::jsonrpc::{Error, LONGEST_MESSAGE, Message, Peer};
use crate::provider::{Address, Failure, HttpRequest, Patience, Remedy, Transport, successful};

/// The code of a request that was turned away, as the server no longer knows its session.
pub const EXPIRED: i64 = -2;
const SESSION: &str = "mcp-session-id";
const REVISION: &str = "mcp-protocol-version";
/// How long it may take to send a message that has no answer.
const DELIVERY_TIME: Duration = Duration::from_secs(5);
/// How long it may take to end a session. It is short, because Crystal's exit waits for it.
const FAREWELL_TIME: Duration = Duration::from_millis(300);
/// The most bytes in one answer, with all the events that come before it.
const LONGEST_STREAM: u64 = 2 * LONGEST_MESSAGE;

struct Remote {
    url: String,
    address: Address,
    timeout: Duration,
    transport: Transport,
    /// The configured headers, and after the handshake the session and the revision.
    headers: Mutex<HeaderMap>,
    in_flight: Mutex<BTreeMap<u64, Cancel>>,
    peer: Weak<Peer>,
    stale: Sender<()>,
}

pub fn open(url: &str, given: &BTreeMap<String, String>, timeout: Duration, stale: Sender<()>) -> Result<Link> {
    let address = Address::parse(url).context("its `url` is not an http:// or https:// address")?;
    let mut headers = HeaderMap::new();
    headers.insert("content-type", HeaderValue::from_static("application/json"));
    headers.insert("accept", HeaderValue::from_static("application/json, text/event-stream"));
    for (name, value) in given {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        let (name, value) = header.with_context(|| format!("its header {name:?} has a character that HTTP forbids"))?;
        headers.insert(name, value);
    }
    let mut closer = Weak::new();
    let peer = Arc::new_cyclic(|peer| {
        let (url, headers, (transport, in_flight)) = (url.trim().into(), headers.into(), Default::default());
        let remote =
            Arc::new(Remote { url, address, timeout, transport, headers, in_flight, peer: peer.clone(), stale });
        closer = Arc::downgrade(&remote);
        Peer::new(move |message| remote.send(message))
    });
    Ok(Link { peer, close: Box::new(move || closer.upgrade().iter().for_each(|remote| remote.close())) })
}

impl Remote {
    fn send(self: &Arc<Self>, message: Message) -> io::Result<()> {
        let remote = self.clone();
        match &message {
            Message::Call(call) if let Some(id) = call.id.as_ref().and_then(|id| id.as_u64()) => {
                let cancel = self.in_flight.lock().unwrap().entry(id).or_default().clone();
                thread::Builder::new().spawn(move || remote.ask(id, message, &cancel)).map(drop)
            }
            Message::Call(call) if call.method == CANCELLED => {
                let id = call.params["requestId"].as_u64().unwrap_or_default();
                self.in_flight.lock().unwrap().remove(&id).inspect(|cancel| cancel.cancel());
                thread::Builder::new().spawn(move || remote.deliver(message)).map(drop)
            }
            // This is sent at once, as the end of the handshake must arrive before the first request.
            _ => self.deliver(message).map_err(io::Error::other),
        }
    }

    fn deliver(&self, message: Message) -> Result<(), Error> {
        let (connection, body) = (self.transport.connection(&self.address)?, message.into_line());
        let headers = self.headers.lock().unwrap().clone();
        let patience = Patience::InAll(DELIVERY_TIME);
        let rest = connection.send(HttpRequest { url: &self.url, headers, body: Some(body.as_bytes()), patience })?;
        connection.release_after(rest);
        Ok(())
    }

    fn ask(&self, id: u64, request: Message, cancel: &Cancel) {
        let unanswered = self.exchange(id, request, cancel).err();
        self.in_flight.lock().unwrap().remove(&id);
        if let Some((peer, error)) = self.peer.upgrade().zip(unanswered) {
            if error.code == EXPIRED { peer.close_with(error) } else { peer.settle(id, Err(error)) }
        }
    }

    fn exchange(&self, id: u64, request: Message, cancel: &Cancel) -> Result<(), Error> {
        let headers = self.headers_for(&request);
        let had_session = headers.contains_key(SESSION);
        let (connection, body) = (self.transport.connection(&self.address)?.closed_by(cancel), request.into_line());
        let patience = Patience::EachRead(self.timeout.min(Duration::from_secs(u32::MAX.into())) + DELIVERY_TIME);
        let call = HttpRequest { url: &self.url, headers, body: Some(body.as_bytes()), patience };
        let response = connection.exchange(Method::POST, call)?;
        if had_session && response.status() == StatusCode::NOT_FOUND {
            return Err(Error::new(EXPIRED, "it has forgotten the session"));
        }
        let (head, mut body) = successful(response)?;
        if let Some(session) = head.get(SESSION) {
            self.headers.lock().unwrap().insert(SESSION, session.clone());
        }
        let kind = head.get("content-type").map(|kind| kind.as_bytes().to_ascii_lowercase()).unwrap_or_default();
        if kind.starts_with(b"text/event-stream") {
            self.follow(id, BufReader::new(body.by_ref().take(LONGEST_STREAM)))?;
        } else {
            let mut bytes = Vec::new();
            body.by_ref().take(LONGEST_MESSAGE + 1).read_to_end(&mut bytes).map_err(broken)?;
            if bytes.len() as u64 > LONGEST_MESSAGE {
                return Err(Error::too_long());
            }
            if !self.take_in(id, &bytes) {
                return Err(Error::new(Error::CLOSED, "what it answers is not MCP; check its `url`"));
            }
        }
        connection.release_after(body);
        Ok(())
    }

    /// Reads events until one answers the request.
    fn follow(&self, id: u64, mut stream: impl BufRead) -> Result<(), Error> {
        let mut events = SseDecoder::with_limit((LONGEST_MESSAGE as usize).try_into().map_err(broken)?);
        while let mut bytes @ [_, ..] = stream.fill_buf().map_err(broken)? {
            let available = bytes.len();
            let event = events.next(&mut bytes).transpose().or(Err(Error::too_long()))?;
            let used = available - bytes.len();
            stream.consume(used);
            if matches!(event, Some(SseEvent::Message(event)) if self.take_in(id, event.data.as_bytes())) {
                return Ok(());
            }
        }
        Err(broken("its stream ended with no answer"))
    }

    /// Tells whether `bytes` were the answer to request `id`.
    fn take_in(&self, id: u64, bytes: &[u8]) -> bool {
        let (Ok(message), Some(peer)) = (Message::parse(bytes), self.peer.upgrade()) else { return false };
        let is_answer = matches!(&message, Message::Response { id: answered, .. } if *answered == id);
        if let Message::Response { answer: Ok(result), .. } = &message
            && let Some(Ok(revision)) = result["protocolVersion"].as_str().map(HeaderValue::try_from)
        {
            self.headers.lock().unwrap().insert(REVISION, revision);
        }
        hear(&peer, message, &self.stale);
        is_answer
    }

    /// A request of the stateless revision repeats in its headers what it asks for, so that proxies can route it.
    fn headers_for(&self, request: &Message) -> HeaderMap {
        let mut headers = self.headers.lock().unwrap().clone();
        if let Message::Call(call) = request
            && let revision @ Some(_) = call.params["_meta"][REVISION_KEY].as_str()
        {
            let repeated =
                [(REVISION, revision), ("mcp-method", Some(&call.method)), ("mcp-name", call.params["name"].as_str())];
            for (name, value) in repeated {
                if let Some(Ok(value)) = value.map(HeaderValue::try_from) {
                    headers.insert(name, value);
                }
            }
        }
        headers
    }

    fn close(&self) {
        std::mem::take(&mut *self.in_flight.lock().unwrap()).values().for_each(Cancel::cancel);
        let headers = std::mem::take(&mut *self.headers.lock().unwrap());
        if headers.contains_key(SESSION)
            && let Ok(connection) = self.transport.connection(&self.address)
        {
            let call = HttpRequest { url: &self.url, headers, body: None, patience: Patience::InAll(FAREWELL_TIME) };
            // The server forgets the session by itself in time.
            let _ = connection.exchange(Method::DELETE, call);
        }
    }
}

fn broken(reason: impl ToString) -> Error {
    Error::new(Error::CLOSED, reason)
}

impl From<Failure> for Error {
    fn from(Failure { message, remedy, .. }: Failure) -> Self {
        match remedy {
            Remedy::Key => broken(format!("it refuses access: {message}. Give it a token in `headers`")),
            Remedy::Reach | Remedy::Certificate => broken(format!("it cannot be reached: {message}")),
            _ => Self::new(Self::INTERNAL, format!("it answers: {message}")),
        }
    }
}
