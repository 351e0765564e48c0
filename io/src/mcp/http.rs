//! A server at a URL: each message is a POST, answered by one message or by a stream of them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use sse_core::{SseDecoder, SseEvent};
use ureq::Body;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};

use super::client::{CANCELLED, INITIALIZED, Link, Listener, REVISION_KEY};
use super::oauth::{Challenge, Tokens};
use crate::Cancel;
use crate::jsonrpc::{Error, LONGEST_MESSAGE, Message, Peer};
use crate::provider::{Address, Connection, Failure, HttpRequest, Remedy, Timeout, Transport, successful};

/// The code of a request that was turned away, as the server no longer knows its session.
pub const EXPIRED: i64 = -2;
/// The code of a request that needs the user to sign in. Its data is the [`Challenge`].
pub const UNAUTHORIZED: i64 = -3;
/// Stands for a request's id in the stream that belongs to no request. Ids start from 1.
const OWN_STREAM: u64 = 0;
const SESSION: &str = "mcp-session-id";
const REVISION: &str = "mcp-protocol-version";
/// How long it may take to send a message that has no answer.
const DELIVERY_TIME: Duration = Duration::from_secs(5);
/// How long it may take to end a session. It is short, because Crystal's exit waits for it.
const CLOSING_TIME: Duration = Duration::from_millis(300);
/// The most bytes in one answer, with all the events that come before it.
const LONGEST_STREAM: u64 = 2 * LONGEST_MESSAGE;
/// A stream is silent while the user fills in a form. Whoever waits for an answer keeps the time, and cancels.
const LONGEST_SILENCE: Duration = Duration::from_secs(86_400);
/// Before a stream is resumed, unless the server names another.
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
/// How often in a row a stream is resumed that then ends with no new event.
const MOST_EMPTY_RESUMES: u32 = 3;

/// Where a stream has got to.
#[derive(Default)]
struct StreamPosition {
    last_event: Option<String>,
    pause: Option<Duration>,
}

struct Remote {
    url: String,
    address: Address,
    tokens: Tokens,
    transport: Transport,
    /// The configured headers, and after the handshake the session and the revision.
    headers: Mutex<HeaderMap>,
    in_flight: Mutex<BTreeMap<u64, Cancel>>,
    peer: Weak<Peer>,
    listener: Arc<Listener>,
}

pub fn open(url: &str, given: &BTreeMap<String, String>, tokens: Tokens, listener: Arc<Listener>) -> Result<Link> {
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
            Arc::new(Remote { url, address, tokens, transport, headers, in_flight, peer: peer.clone(), listener });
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
            Message::Call(call) if call.method == INITIALIZED => {
                self.deliver(message).map_err(io::Error::other)?;
                let cancel = self.in_flight.lock().unwrap().entry(OWN_STREAM).or_default().clone();
                thread::Builder::new().spawn(move || remote.listen(&cancel)).map(drop)
            }
            _ => self.deliver(message).map_err(io::Error::other),
        }
    }

    fn deliver(&self, message: Message) -> Result<(), Error> {
        let (connection, body) = (self.transport.connection(&self.address)?, message.into_line());
        let headers = self.headers.lock().unwrap().clone();
        let response = self.authorized(&connection, Method::POST, headers, Some(&body), DELIVERY_TIME)?;
        connection.release_after(successful(response)?.1);
        Ok(())
    }

    /// Sends the user's token, if they have signed in, and renews it once if the server turns it away.
    fn authorized(
        &self,
        connection: &Connection,
        method: Method,
        headers: HeaderMap,
        body: Option<&str>,
        timeout: Duration,
    ) -> Result<Response<Body>, Error> {
        let send = |token: Option<&String>| {
            let mut headers = headers.clone();
            let bearer = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
            headers.extend(bearer.map(|bearer| (AUTHORIZATION, bearer)));
            let (body, timeout) = (body.map(str::as_bytes), Timeout::EachRead(timeout));
            connection.exchange(method.clone(), HttpRequest { url: &self.url, headers, body, timeout })
        };
        if headers.contains_key(AUTHORIZATION) {
            return Ok(send(None)?);
        }
        let token = self.tokens.current();
        let mut response = send(token.as_ref())?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(renewed) = token.and_then(|stale| self.tokens.renew(&stale))
        {
            response = send(Some(&renewed))?;
        }
        let challenge = Challenge::of(response.headers());
        let lacks_scope = response.status() == StatusCode::FORBIDDEN && challenge.lacks_scope;
        if response.status() != StatusCode::UNAUTHORIZED && !lacks_scope {
            return Ok(response);
        }
        if let Some(scope) = challenge.scope.as_ref().filter(|_| lacks_scope) {
            self.tokens.want(scope);
        }
        let problem = if lacks_scope { "it wants more rights than you gave it" } else { "it wants you to sign in" };
        Err(Error { data: json!(challenge), ..Error::new(UNAUTHORIZED, problem) })
    }

    /// Receives what the server sends of its own accord, for as long as it offers a stream for that.
    fn listen(&self, cancel: &Cancel) {
        let mut position = StreamPosition::default();
        let _ = self.reopen(OWN_STREAM, &mut position, cancel).and_then(|_| self.resume(OWN_STREAM, position, cancel));
    }

    /// Follows a stream that has ended early from where it stopped, until it answers request `id`.
    fn resume(&self, id: u64, mut position: StreamPosition, cancel: &Cancel) -> Result<(), Error> {
        let (wake, cancelled) = mpsc::sync_channel(1);
        let mut empty_resumes = 0;
        while empty_resumes < MOST_EMPTY_RESUMES && (id == OWN_STREAM || position.last_event.is_some()) {
            let (wake, before) = (wake.clone(), position.last_event.clone());
            cancel.on_cancel(move || _ = wake.try_send(()));
            if cancelled.recv_timeout(position.pause.unwrap_or(USUAL_PAUSE).max(SHORTEST_PAUSE)).is_ok() {
                break;
            }
            if self.reopen(id, &mut position, cancel)? {
                return Ok(());
            }
            empty_resumes = if position.last_event == before { empty_resumes + 1 } else { 0 };
        }
        Err(broken("its stream ended with no answer"))
    }

    /// Asks for a stream from `position` on, and tells whether it has answered request `id`.
    fn reopen(&self, id: u64, position: &mut StreamPosition, cancel: &Cancel) -> Result<bool, Error> {
        let mut headers = self.headers.lock().unwrap().clone();
        headers.insert("accept", HeaderValue::from_static("text/event-stream"));
        if let Some(Ok(last)) = position.last_event.as_deref().map(HeaderValue::try_from) {
            headers.insert("last-event-id", last);
        }
        let connection = self.transport.connection(&self.address)?.closed_by(cancel);
        let (head, body) = successful(self.authorized(&connection, Method::GET, headers, None, LONGEST_SILENCE)?)?;
        if !is_stream(&head) {
            return Err(broken("its stream ended with no answer, and cannot be resumed"));
        }
        self.follow(id, body, position)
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
        let response = self.authorized(&connection, Method::POST, headers, Some(&body), LONGEST_SILENCE)?;
        if had_session && response.status() == StatusCode::NOT_FOUND {
            return Err(Error::new(EXPIRED, "it has forgotten the session"));
        }
        let (head, mut body) = successful(response)?;
        if let Some(session) = head.get(SESSION) {
            self.headers.lock().unwrap().insert(SESSION, session.clone());
        }
        if is_stream(&head) {
            let mut position = StreamPosition::default();
            if !self.follow(id, &mut body, &mut position)? {
                return self.resume(id, position, cancel);
            }
        } else {
            let mut bytes = Vec::new();
            body.by_ref().take(LONGEST_MESSAGE + 1).read_to_end(&mut bytes).map_err(broken)?;
            if bytes.len() as u64 > LONGEST_MESSAGE {
                return Err(Error::too_long());
            }
            if !self.deliver_to_peer(id, &bytes) {
                return Err(Error::new(Error::CLOSED, "what it answers is not MCP; check its `url`"));
            }
        }
        connection.release_after(body);
        Ok(())
    }

    /// Reads events until one answers request `id` or the stream ends, and tells whether one did.
    fn follow(&self, id: u64, stream: impl Read, position: &mut StreamPosition) -> Result<bool, Error> {
        let mut stream = BufReader::new(stream.take(LONGEST_STREAM));
        let mut events = SseDecoder::with_limit((LONGEST_MESSAGE as usize).try_into().map_err(broken)?);
        // A stream that breaks is resumed as one that ends is.
        while let Ok(mut bytes @ [_, ..]) = stream.fill_buf() {
            let available = bytes.len();
            let event = events.next(&mut bytes).transpose().or(Err(Error::too_long()))?;
            let used = available - bytes.len();
            stream.consume(used);
            position.last_event = events.last_event_id().map(|id| id.to_string()).or(position.last_event.take());
            match event {
                Some(SseEvent::Message(event)) if self.deliver_to_peer(id, event.data.as_bytes()) => return Ok(true),
                Some(SseEvent::Retry(milliseconds)) => {
                    position.pause = Some(Duration::from_millis(milliseconds.into()))
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// Tells whether `bytes` were the answer to request `id`.
    fn deliver_to_peer(&self, id: u64, bytes: &[u8]) -> bool {
        let (Ok(message), Some(peer)) = (Message::parse(bytes), self.peer.upgrade()) else { return false };
        let is_answer = matches!(&message, Message::Response { id: answered, .. } if *answered == id);
        if let Message::Response { answer: Ok(result), .. } = &message
            && let Some(Ok(revision)) = result["protocolVersion"].as_str().map(HeaderValue::try_from)
        {
            self.headers.lock().unwrap().insert(REVISION, revision);
        }
        self.listener.handle(&peer, message);
        is_answer
    }

    /// A request of the stateless revision repeats in its headers what it asks for, so that proxies can route it.
    fn headers_for(&self, request: &Message) -> HeaderMap {
        let mut headers = self.headers.lock().unwrap().clone();
        if let Message::Call(call) = request
            && let revision @ Some(_) = call.params["_meta"][REVISION_KEY].as_str()
        {
            let repeated = [
                (REVISION, revision),
                ("mcp-method", Some(&call.method)),
                ("mcp-name", call.params["name"].as_str().or(call.params["uri"].as_str())),
            ];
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
        let mut headers = std::mem::take(&mut *self.headers.lock().unwrap());
        if let Some(Ok(bearer)) = self.tokens.in_use().map(|token| HeaderValue::try_from(format!("Bearer {token}"))) {
            headers.insert(AUTHORIZATION, bearer);
        }
        if headers.contains_key(SESSION)
            && let Ok(connection) = self.transport.connection(&self.address)
        {
            let call = HttpRequest { url: &self.url, headers, body: None, timeout: Timeout::InAll(CLOSING_TIME) };
            // The server forgets the session by itself in time.
            let _ = connection.exchange(Method::DELETE, call);
        }
    }
}

fn is_stream(head: &HeaderMap) -> bool {
    head.get("content-type").is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream"))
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
